/* Values, errors and correlations of the watched wires. */
#include "apps/cli/trace/trace.h"

#include <string.h>

enum { MOST_IN_A_MATRIX = 16 };

void trace_run(const trace *t, stochsim_cycle_visitor *visit, void *context) {
    stochsim_error error;
    must(stochsim_trace(t->choices->circuit, t->choices->options, t->codes, t->forced, visit,
                        context, &error),
         &error);
}

uint32_t checkpoint_cycles(const trace *t, size_t checkpoint) {
    return MAX(t->length >> (N_CHECKPOINTS - 1 - checkpoint), 1);
}

typedef struct {
    trace *trace;
    uint64_t blocks[MAX_WATCHED];
} counter;

static bool count_cycle(void *context, uint32_t cycle, const uint8_t *bits) {
    counter *c = context;
    trace *t = c->trace;
    size_t n_wires = t->wires.count;
    for (size_t i = 0; i < n_wires; i++) {
        watched *w = &t->wires.items[i];
        uint64_t bit = bits[w->wire];
        w->ones += bit;
        w->ones_twice_running += bit & w->last_bit;
        w->first_bit = cycle ? w->first_bit : bit;
        w->last_bit = bit;
        c->blocks[i] = c->blocks[i] << 1 | bit;
        for (size_t k = 0; k < N_CHECKPOINTS; k++)
            if (cycle + 1 == checkpoint_cycles(t, k))
                w->errors[k] = stochsim_output_value(&w->coding, (double)w->ones, cycle + 1);
    }
    if ((cycle + 1) % BLOCK_CYCLES == 0 || cycle + 1 == t->length) {
        for (size_t i = 0; i < n_wires * n_wires; i++)
            t->ones_together[i] +=
                (uint64_t)__builtin_popcountll(c->blocks[i / n_wires] & c->blocks[i % n_wires]);
        memset(c->blocks, 0, sizeof c->blocks);
    }
    return true;
}

static double value_of(const trace *t, const watched *w) {
    return stochsim_output_value(&w->coding, (double)w->ones, t->length);
}

void trace_measure(trace *t) {
    t->ones_together = NEW(uint64_t, t->wires.count * t->wires.count);
    trace_run(t, count_cycle, &(counter){.trace = t});
    EACH (w, t->wires) {
        w->expected = w->is_known ? w->expected : value_of(t, w);
        for (size_t k = 0; k < N_CHECKPOINTS; k++)
            w->errors[k] -= w->expected;
    }
}

/* Only inputs and outputs declare a coding, so other wires are read as their share of ones. */
static const char *coding_of(const watched *w) {
    if (w->coding.scale != 1 || w->coding.offset != 0)
        return "scaled";
    return w->coding.bipolar ? "bipolar" : "unipolar";
}

/* Between each bit and the next. */
static double autocorrelation(const trace *t, const watched *w) {
    return stochsim_pearson(t->length - 1, w->ones - w->last_bit, w->ones - w->first_bit,
                            w->ones_twice_running);
}

typedef double pair_measure(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);

static double measure_pair(const trace *t, pair_measure *measure, size_t a, size_t b) {
    return measure(t->length, t->wires.items[a].ones, t->wires.items[b].ones,
                   t->ones_together[a * t->wires.count + b]);
}

static void print_matrix(const trace *t, const char *title, pair_measure *measure, int width,
                         FILE *file) {
    const watched *wires = t->wires.items;
    fprintf(file, "\n%-*s", width, title);
    for (size_t b = 0; b + 1 < t->wires.count; b++)
        fprintf(file, " %10.10s", wires[b].name);
    for (size_t a = 1; a < t->wires.count; a++) {
        fprintf(file, "\n%-*s", width, wires[a].name);
        for (size_t b = 0; b < a; b++)
            fprintf(file, " %10.4f", measure_pair(t, measure, a, b));
    }
    fputc('\n', file);
}

void trace_print_statistics(const trace *t, FILE *file) {
    int width = 4;
    for (size_t i = 0; i < t->wires.count; i++)
        width = MAX(width, (int)strlen(t->wires.items[i].name));
    fprintf(file, "%-*s %-8s %10s %10s %16s", width, "wire", "read as", "value", "expected",
            "autocorrelation");
    for (size_t k = 0; k < N_CHECKPOINTS; k++)
        fprintf(file, " %14s", KEPT_TEXT("error at %u", checkpoint_cycles(t, k)));
    EACH (w, t->wires) {
        fprintf(file, "\n%-*s %-8s %10.6f %10s %16.4f", width, w->name, coding_of(w),
                value_of(t, w), w->is_known ? KEPT_TEXT("%.6f", w->expected) : "-",
                autocorrelation(t, w));
        for (size_t k = 0; k < N_CHECKPOINTS; k++)
            fprintf(file, " %14.6f", w->errors[k]);
    }
    fputc('\n', file);
    if (t->wires.count > MOST_IN_A_MATRIX) {
        fprintf(file,
                "\nFor SCC and ZCE, choose up to %d wires with --wires, or write --stats FILE.\n",
                MOST_IN_A_MATRIX);
    } else if (t->wires.count > 1) {
        print_matrix(t, "SCC", stochsim_scc, width, file);
        print_matrix(t, "ZCE", stochsim_zce, width, file);
    }
}

void trace_write_statistics(const trace *t, output *csv) {
    stochsim_table w = {0};
    for (size_t i = 0; i < t->wires.count * t->wires.count; i++) {
        size_t a = i / t->wires.count, b = i % t->wires.count;
        const watched *wire = &t->wires.items[a];
        set_text(&w, "wire", wire->name);
        set_text(&w, "coding", coding_of(wire));
        set_number(&w, "value", value_of(t, wire));
        set_text(&w, "expected", wire->is_known ? text_of_number(wire->expected).text : "");
        set_number(&w, "autocorrelation", autocorrelation(t, wire));
        set_text(&w, "other", t->wires.items[b].name);
        set_number(&w, "scc", measure_pair(t, stochsim_scc, a, b));
        set_number(&w, "zce", measure_pair(t, stochsim_zce, a, b));
        output_open_row(csv, &w);
    }
    table_free(&w);
}
