/* stochsim trace: chooses the wires and says what each should be. */
#include "apps/cli/commands.h"
#include "apps/cli/given_points.h"
#include "apps/cli/trace/trace.h"

#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { DEFAULT_LENGTH = 64, MOST_SHOWN_BY_DEFAULT = 64 };

_Noreturn static void die_of_unknown_wire(const run_choices *c, const char *flag_name,
                                          const char *name) {
    text_list names = {0};
    for (size_t i = 0; i < c->summary->n_wires; i++)
        PUSH(names, stochsim_wire_at(c->circuit, i));
    const char *hint = suggestion(name, names.items, names.count);
    die("--%s: %s has no wire '%s'%s", flag_name, c->summary->name, name,
        *hint ? hint : "; stochsim show --sites lists them");
}

/* Returns the longest text's length. */
static size_t force_wires(trace *t, const arguments *args) {
    const run_choices *c = t->choices;
    named_list given = pairs_flag(args, "bits");
    size_t longest = 0;
    EACH (pair, given) {
        size_t wire = stochsim_find_wire(c->circuit, pair->name);
        if (wire == SIZE_MAX)
            die_of_unknown_wire(c, "bits", pair->name);
        t->forced[wire] = pair->value;
        longest = MAX(longest, strlen(pair->value));
    }
    return longest;
}

/* An input whose own wire is given as bits takes their value, for the exact model's sake. */
static void settle_inputs(const trace *t, uint32_t *codes, const bool *is_given) {
    const run_choices *c = t->choices;
    for (size_t i = 0; i < c->summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(c->circuit, i);
        size_t wire = stochsim_find_wire(c->circuit, input->name), n_ones = 0;
        const char *bits = wire == SIZE_MAX ? NULL : t->forced[wire];
        if (!bits && !is_given[i])
            note("note: inputs that --in leaves out have a probability of 1/2");
        if (!bits || is_given[i])
            continue;
        for (const char *bit = bits; *bit; bit++)
            n_ones += *bit == '1';
        double share = (double)n_ones / (double)strlen(bits);
        stochsim_encode(input, stochsim_input_value(input, share), &codes[i], NULL);
    }
}

static void watch(trace *t, size_t wire, const char *name) {
    for (size_t i = 0; i < t->wires.count; i++)
        if (t->wires.items[i].wire == wire)
            return;
    if (t->wires.count == MAX_WATCHED)
        die("--wires: a trace shows at most %d wires", MAX_WATCHED);
    PUSH(t->wires, (watched){wire, name, .coding.scale = 1});
}

static void choose_wires(trace *t, const char *patterns) {
    const run_choices *c = t->choices;
    size_t n_wires = c->summary->n_wires;
    if (!patterns && n_wires > MOST_SHOWN_BY_DEFAULT)
        note("note: showing the last %d of %zu wires; --wires chooses others",
             MOST_SHOWN_BY_DEFAULT, n_wires);
    for (size_t wire = n_wires - MIN(n_wires, MOST_SHOWN_BY_DEFAULT); !patterns && wire < n_wires;
         wire++)
        watch(t, wire, stochsim_wire_at(c->circuit, wire));
    for (char *rest = patterns ? KEPT_TEXT("%s", patterns) : NULL; rest;) {
        const char *pattern = strsep(&rest, ",+");
        size_t named = stochsim_find_wire(c->circuit, pattern), n_matches = named != SIZE_MAX;
        if (n_matches)
            watch(t, named, pattern);
        for (size_t wire = 0; named == SIZE_MAX && wire < n_wires; wire++) {
            if (fnmatch(pattern, stochsim_wire_at(c->circuit, wire), 0) == 0) {
                watch(t, wire, stochsim_wire_at(c->circuit, wire));
                n_matches++;
            }
        }
        for (unsigned bit = 0, n_bits = n_matches ? 0 : 32; bit < n_bits; bit++) {
            size_t wire = stochsim_find_bus_wire(c->circuit, pattern, bit);
            if (wire != SIZE_MAX)
                watch(t, wire, KEPT_TEXT("%s_%u", pattern, bit));
            n_matches += wire != SIZE_MAX;
        }
        if (!n_matches)
            die_of_unknown_wire(c, "wires", pattern);
    }
    if (!t->wires.count)
        die("%s has no wires to show", c->summary->name);
}

static void expect(trace *t, const char *name, stochsim_output coding, double value) {
    size_t wire = stochsim_find_wire(t->choices->circuit, name);
    EACH (w, t->wires) {
        if (w->wire == wire) {
            w->coding = coding;
            w->expected = value;
            w->is_known = !isnan(value);
        }
    }
}

static void set_expectations(trace *t) {
    stochsim_error error;
    const run_choices *c = t->choices;
    for (size_t i = 0; i < c->summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(c->circuit, i);
        expect(t, input->name,
               (stochsim_output){.bipolar = input->bipolar,
                                 .scale = input->has_range ? input->high - input->low : 1,
                                 .offset = input->low},
               stochsim_decode(input, t->codes[i]));
    }
    double *exact = NEW(double, c->summary->n_outputs);
    must(stochsim_exact(c->circuit, t->codes, exact, &error), &error);
    for (size_t o = 0; o < c->summary->n_outputs - c->summary->n_kept; o++)
        expect(t, stochsim_output_at(c->circuit, o)->name, *stochsim_output_at(c->circuit, o),
               exact[o]);
    free(exact);
}

static void write_all(const trace *t, const arguments *args) {
    static const struct {
        const char *flag;
        void (*write)(const trace *, output *);
    } FORMATS[] = {
        {"csv", trace_write_csv}, {"vcd", trace_write_vcd}, {"stats", trace_write_statistics}};
    output *files[COUNT_OF(FORMATS)];
    size_t n_files = 0, n_on_stdout = 0;
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        files[i] = output_claim(flag(args, FORMATS[i].flag));
        n_files += files[i] != NULL;
        n_on_stdout += files[i] && files[i]->file == stdout;
    }
    if (n_on_stdout > 1)
        die("only one of --csv, --vcd and --stats can go to standard output");
    for (size_t i = 0; i < COUNT_OF(FORMATS); i++) {
        if (files[i]) {
            FORMATS[i].write(t, files[i]);
            output_finish(files[i]);
        }
    }
    if (!n_files) {
        output *terminal = output_open("-");
        trace_write_text(t, terminal);
        output_finish(terminal);
    }
    trace_print_statistics(t, n_on_stdout ? stderr : stdout);
}

void command_trace(const arguments *args) {
    run_choices c = choices_from(args, JOB_EVAL);
    bool *is_given = NEW(bool, c.summary->n_inputs);
    uint32_t *codes = codes_of_one_lane(args, &c, is_given);
    trace t = {&c, .codes = codes, .forced = NEW(const char *, c.summary->n_wires)};
    size_t n_bits_given = force_wires(&t, args);
    if (!flag(args, "length"))
        set_option(c.options, "length",
                   KEPT_TEXT("%zu", n_bits_given ? n_bits_given : DEFAULT_LENGTH));
    t.length = chosen_length(&c);
    warn_of_run(&c);
    settle_inputs(&t, codes, is_given);
    choose_wires(&t, flag(args, "wires"));
    set_expectations(&t);
    trace_measure(&t);
    write_all(&t, args);
    free(t.ones_together);
    free(t.wires.items);
    free(t.forced);
    free(codes);
    free(is_given);
    choices_free(&c);
}
