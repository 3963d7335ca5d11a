/* stochsim bench --layer. A run's time is the whole call: values to codes, generators, products,
 * activations, transfers and counts. */
#include "apps/cli/bench/bench.h"
#include "apps/cli/made_up.h"

#include <stdlib.h>
#include <string.h>

enum { LENGTH = 256, SAMPLES_A_THREAD = 1024, GPU_SAMPLES = 32768, CHECKED_CYCLES = 40 };

typedef struct {
    const char *name, *design, *source;
    stochsim_shape input;
    uint32_t n_outputs, side; /* The second is a convolution's; 0 for a dense layer. */
    uint32_t fewer_samples;   /* It takes so many times fewer than the others; 0 for just one. */
} layer_case;

static const layer_case CASES[] = {
    {"apc", "Apc", "shared", {1024, 1, 1}, 256, 0, 1},
    {"ugemm", "UGemm", "sobol", {1024, 1, 1}, 256, 0, 1},
    {"hybrid", "Hybrid", "sobol", {1024, 1, 1}, 256, 0, 1},
    {"apc-3x3x3", "Apc", "shared", {3, 32, 32}, 16, 3, 8},
    {"hybrid-3x3x3", "Hybrid", "sobol", {3, 32, 32}, 16, 3, 8},
    {"apc-one-sample", "Apc", "shared", {1024, 1, 1}, 256, 0, 0},
    {"hybrid-one-picture", "Hybrid", "sobol", {64, 56, 56}, 64, 3, 0}};

typedef struct {
    const layer_case *c;
    stochsim_network *network;
    stochsim_options *options;
    size_t n_inputs, n_outputs;
} timed_layer;

static timed_layer make_layer(const layer_case *c) {
    size_t n_weights = (size_t)c->n_outputs * c->input.channels * MAX(c->side * c->side, 1);
    const stochsim_layer layers[] = {{c->side ? STOCHSIM_CONVOLUTION : STOCHSIM_DENSE,
                                      .n_outputs = c->n_outputs, .n_weights = n_weights,
                                      .window = {c->side, c->side},
                                      .padding_rule = STOCHSIM_PAD_SAME_UPPER},
                                     {.kind = STOCHSIM_TANH}};
    network_outline outline = {c->design,
                               {&(named_text){"sharing", "layer"}, .count = 1},
                               c->input,
                               layers,
                               .n_layers = same(c->design, "Apc") ? 2 : 1};
    timed_layer t = {c, made_up_network(&outline), present(stochsim_options_new()),
                     .n_inputs = values_in(c->input)};
    t.n_outputs = values_in(stochsim_layer_at(t.network, 0)->shape);
    set_option(t.options, "source", c->source);
    return t;
}

static double time_run(const timed_layer *t, stochsim_engine *engine, stochsim_samples samples,
                       uint32_t length, int32_t *counts) {
    stochsim_error error;
    stochsim_layer_result result = {.layer = stochsim_layer_at(t->network, 1) != NULL};
    result.counts = counts;
    samples.lengths = &length;
    samples.n_lengths = 1;
    double start = seconds_now();
    must(stochsim_network_run(engine, t->network, t->options, &samples, &result, 1, &error),
         &error);
    return seconds_now() - start;
}

static void report(bench *b, const timed_layer *t, stochsim_engine *engine, size_t n_samples,
                   double seconds, double first_seconds) {
    const stochsim_engine_report *r = stochsim_engine_describe(engine);
    double rate =
        (double)stochsim_layer_at(t->network, 0)->n_products * (double)n_samples * LENGTH / seconds;
    fprintf(b->table, "%-19s %7zu %-9s %3u %9.3g %9.4f %9.4f\n", t->c->name, n_samples, r->name,
            r->most_threads, rate, seconds, first_seconds);
    show_printed(b->table);
    set_text(&b->writer, "case", t->c->name);
    set_text(&b->writer, "source", t->c->source);
    set_text(&b->writer, "engine", r->name);
    set_text(&b->writer, "device", r->device);
    set_number(&b->writer, "threads", r->most_threads);
    set_number(&b->writer, "length", LENGTH);
    set_number(&b->writer, "samples", (double)n_samples);
    set_number(&b->writer, "rate", rate);
    set_number(&b->writer, "first_seconds", first_seconds);
    output_open_row(b->csv, &b->writer);
}

/* `wanted` is the first sample's counts, from the engine `reference`. */
static void time_engine(bench *b, const timed_layer *t, const contender *c, const int32_t *wanted) {
    const stochsim_engine_report *r = stochsim_engine_describe(c->engine);
    size_t usual =
        r->is_gpu ? GPU_SAMPLES : MIN((size_t)SAMPLES_A_THREAD * r->most_threads, GPU_SAMPLES);
    size_t n_samples = t->c->fewer_samples
                           ? whole_flag(b->args, "frames", usual / t->c->fewer_samples, 1, 1 << 16)
                           : 1;
    double *inputs = made_up_values(n_samples * t->n_inputs, 0), runs[MOST_REPEATS];
    int32_t *counts = NEW(int32_t, n_samples * t->n_outputs);
    stochsim_samples samples = {inputs, .n_samples = n_samples};
    double first_seconds = time_run(t, c->engine, samples, CHECKED_CYCLES, counts);
    if (memcmp(counts, wanted, t->n_outputs * sizeof *counts) != 0)
        die("%s and reference disagree on %s", c->name, t->c->name);
    for (size_t i = 0; i < b->n_repeats; i++)
        runs[i] = time_run(t, c->engine, samples, LENGTH, counts);
    report(b, t, c->engine, n_samples, median_of(runs, b->n_repeats), first_seconds);
    free(inputs);
    free(counts);
}

static void time_case(bench *b, const layer_case *c) {
    timed_layer t = make_layer(c);
    double *inputs = made_up_values(t.n_inputs, 0);
    int32_t *wanted = NEW(int32_t, t.n_outputs);
    time_run(&t, b->reference, (stochsim_samples){inputs, .n_samples = 1}, CHECKED_CYCLES, wanted);
    EACH (engine, b->engines) {
        bool is_on_cpu =
            same(engine->name, "opencl") && !stochsim_engine_describe(engine->engine)->is_gpu;
        if (!same(engine->name, "reference") && (!is_on_cpu || flag(b->args, "engine")))
            time_engine(b, &t, engine, wanted);
    }
    free(inputs);
    free(wanted);
    stochsim_network_free(t.network);
    stochsim_options_free(t.options);
}

void time_layers(bench *b, text_list names) {
    static const char *const OF_CIRCUITS[] = {"case",   "length",     "size",
                                              "source", "fault-rate", "without"};
    const char *known[COUNT_OF(CASES) + 1] = {"all"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        known[i + 1] = CASES[i].name;
    for (size_t i = 0; i < COUNT_OF(OF_CIRCUITS); i++)
        if (flag(b->args, OF_CIRCUITS[i]))
            die("--%s is for circuits; each --layer has settings of its own", OF_CIRCUITS[i]);
    EACH (name, names)
        if (!is_one_of(*name, known, COUNT_OF(known)))
            die("--layer: there is no '%s'%s", *name, suggestion(*name, known, COUNT_OF(known)));
    fprintf(b->table, "%-19s %7s %-9s %3s %9s %9s %9s\n", "layer", "samples", "engine", "thr",
            "rate", "seconds", "first run");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        if (is_one_of("all", names.items, names.count) ||
            is_one_of(CASES[i].name, names.items, names.count))
            time_case(b, &CASES[i]);
}
