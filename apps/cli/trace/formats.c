/* The bits themselves, as text, CSV or a value change dump. */
#include "apps/cli/trace/trace.h"

#include <string.h>

typedef struct {
    const trace *trace;
    output *out;
    char lines[MAX_WATCHED][BLOCK_CYCLES];
    uint64_t ones[MAX_WATCHED];
    const char *columns[MAX_WATCHED][2];
    stochsim_table writer;
} printer;

static bool print_text(void *context, uint32_t cycle, const uint8_t *bits) {
    printer *p = context;
    const trace *t = p->trace;
    int n_bits = (int)(cycle % BLOCK_CYCLES) + 1, width = 5;
    for (size_t i = 0; i < t->wires.count; i++)
        p->lines[i][n_bits - 1] = bits[t->wires.items[i].wire] ? '1' : '0';
    if (n_bits < BLOCK_CYCLES && cycle + 1 < t->length)
        return true;
    for (size_t i = 0; i < t->wires.count; i++)
        width = MAX(width, (int)strlen(t->wires.items[i].name));
    fprintf(p->out->file, "%-*s %u\n", width, "cycle", cycle - cycle % BLOCK_CYCLES);
    for (size_t i = 0; i < t->wires.count; i++)
        fprintf(p->out->file, "%-*s %.*s\n", width, t->wires.items[i].name, n_bits, p->lines[i]);
    fputc('\n', p->out->file);
    output_check(p->out);
    return true;
}

void trace_write_text(const trace *t, output *out) {
    trace_run(t, print_text, &(printer){t, .out = out});
}

static bool print_row(void *context, uint32_t cycle, const uint8_t *bits) {
    printer *p = context;
    const watched *wires = p->trace->wires.items;
    set_whole(&p->writer, "cycle", cycle);
    for (size_t i = 0; i < p->trace->wires.count; i++) {
        p->ones[i] += bits[wires[i].wire];
        set_whole(&p->writer, p->columns[i][0], bits[wires[i].wire]);
    }
    for (size_t i = 0; i < p->trace->wires.count; i++)
        set_number(&p->writer, p->columns[i][1],
                   stochsim_output_value(&wires[i].coding, (double)p->ones[i], cycle + 1) -
                       wires[i].expected);
    output_open_row(p->out, &p->writer);
    return true;
}

void trace_write_csv(const trace *t, output *out) {
    printer p = {t, .out = out};
    set_text(&p.writer, "cycle", "");
    for (size_t k = 0; k < 2; k++) {
        for (size_t i = 0; i < t->wires.count; i++) {
            const char *name = KEPT_TEXT("%s%s", t->wires.items[i].name, k ? "_error" : "");
            while (stochsim_find_column(&p.writer, name) != SIZE_MAX)
                name = KEPT_TEXT("%s_", name);
            set_text(&p.writer, p.columns[i][k] = name, "");
        }
    }
    trace_run(t, print_row, &p);
    table_free(&p.writer);
}

static bool print_changes(void *context, uint32_t cycle, const uint8_t *bits) {
    printer *p = context;
    fprintf(p->out->file, "#%u\n", cycle);
    for (size_t i = 0; i < p->trace->wires.count; i++) {
        char bit = bits[p->trace->wires.items[i].wire] ? '1' : '0';
        if (bit != p->lines[i][0])
            fprintf(p->out->file, "%cw%zu\n", bit, i);
        p->lines[i][0] = bit;
    }
    output_check(p->out);
    return true;
}

static const char NOT_IN_VCD_NAMES[] = " $[]";

static const char *free_vcd_name(const char *wanted, const char *const taken[MAX_WATCHED]) {
    char *name = KEPT_TEXT("%s", wanted);
    for (char *c = name; (c = strpbrk(c, NOT_IN_VCD_NAMES));)
        *c = '_';
    for (size_t i = 0; i < MAX_WATCHED;) {
        bool clashes = taken[i] && same(taken[i], name);
        name = clashes ? KEPT_TEXT("%s_", name) : name;
        i = clashes ? 0 : i + 1;
    }
    return name;
}

void trace_write_vcd(const trace *t, output *out) {
    fprintf(out->file,
            "$version stochsim %s $end\n$timescale 1 ns $end\n$scope module circuit $end\n",
            stochsim_version());
    const char *names[MAX_WATCHED] = {NULL};
    /* Names that need no change come first, so that they keep their spelling. */
    for (size_t i = 0; i < t->wires.count; i++)
        if (!strpbrk(t->wires.items[i].name, NOT_IN_VCD_NAMES))
            names[i] = t->wires.items[i].name;
    for (size_t i = 0; i < t->wires.count; i++) {
        names[i] = names[i] ? names[i] : free_vcd_name(t->wires.items[i].name, names);
        fprintf(out->file, "$var wire 1 w%zu %s $end\n", i, names[i]);
    }
    fputs("$upscope $end\n$enddefinitions $end\n", out->file);
    trace_run(t, print_changes, &(printer){t, .out = out});
    fprintf(out->file, "#%u\n", t->length);
}
