/* stochsim bench --layer. A run's time is the whole call, with generators, products, activations
 * and transfers. A network's goes from values to counts, and a layer plan's from codes. */
#include "apps/cli/bench/bench.h"
#include "apps/cli/made_up.h"

#include <stdlib.h>
#include <string.h>

enum { CHECKED_CYCLES = 40, MOST_SAMPLES = 1 << 17 };

typedef enum { AS_NETWORK, AS_PLAN, AS_PLAN_WITH_NEW_WEIGHTS } layer_form;

typedef struct {
    const char *name, *design, *source, *scales;
    layer_form form;
    stochsim_shape input;
    uint32_t n_outputs, side; /* The second is a convolution's; 0 for a dense layer. */
    uint32_t length;
    /* The samples for each thread, of which a GPU counts as 32. With none, it has n_in_all. */
    uint32_t n_a_thread, n_in_all;
} layer_case;

#define DENSE .input = {1024, 1, 1}, .n_outputs = 256
#define SMALL_WINDOWS \
    .input = {3, 32, 32}, .n_outputs = 16, .side = 3, .length = 256, .n_a_thread = 128

static const layer_case CASES[] = {
    {"apc", "Apc", "shared", DENSE, .length = 256, .n_a_thread = 1024},
    {"ugemm", "UGemm", "sobol", DENSE, .length = 256, .n_a_thread = 1024},
    {"hybrid", "Hybrid", "sobol", "layer", DENSE, .length = 256, .n_a_thread = 8192},
    {"hybrid-rows", "Hybrid", "sobol", "row", DENSE, .length = 256, .n_a_thread = 8192},
    {"hybrid-codes", "Hybrid", "sobol", "layer", AS_PLAN, DENSE, .length = 256, .n_a_thread = 8192},
    {"hybrid-4096", "Hybrid", "sobol", "layer", AS_PLAN, DENSE, .length = 4096, .n_a_thread = 8192},
    {"hybrid-new-weights",
     "Hybrid",
     "sobol",
     "layer",
     AS_PLAN_WITH_NEW_WEIGHTS,
     {784, 1, 1},
     128,
     .length = 8,
     .n_in_all = 64},
    {"apc-3x3x3", "Apc", "shared", SMALL_WINDOWS},
    {"hybrid-3x3x3", "Hybrid", "sobol", "layer", SMALL_WINDOWS},
    {"apc-one-sample", "Apc", "shared", DENSE, .length = 256, .n_in_all = 1},
    {"hybrid-one-picture",
     "Hybrid",
     "sobol",
     "layer",
     AS_NETWORK,
     {64, 56, 56},
     64,
     3,
     256,
     .n_in_all = 1}};

typedef struct {
    const layer_case *c;
    stochsim_network *network;
    stochsim_layer_plan *plan;
    stochsim_options *options;
    int32_t *weights;
    size_t n_inputs, n_outputs;
} timed_layer;

typedef struct {
    size_t n_samples;
    double *values;
    int32_t *codes, *counts;
} timed_samples;

static int32_t *made_up_codes(size_t n_codes, uint64_t salt, bool has_signs) {
    int32_t *codes = NEW(int32_t, n_codes);
    for (size_t i = 0; i < n_codes; i++)
        codes[i] =
            has_signs ? (int32_t)(scatter(i, salt) % 511) - 255 : (int32_t)(scatter(i, salt) >> 24);
    return codes;
}

static timed_layer make_layer(const layer_case *c) {
    size_t n_weights = (size_t)c->n_outputs * c->input.channels * MAX(c->side * c->side, 1);
    const stochsim_layer layers[] = {{c->side ? STOCHSIM_CONVOLUTION : STOCHSIM_DENSE,
                                      .n_outputs = c->n_outputs, .n_weights = n_weights,
                                      .window = {c->side, c->side},
                                      .padding_rule = STOCHSIM_PAD_SAME_UPPER},
                                     {.kind = STOCHSIM_TANH}};
    named_text options[] = {{"sharing", "layer"}, {"scales", c->scales}};
    network_outline outline = {c->design,
                               {options, .count = c->scales ? 2 : 1},
                               c->input,
                               layers,
                               .n_layers = same(c->design, "Apc") ? 2 : 1};
    timed_layer t = {c, made_up_network(&outline), .options = present(stochsim_options_new()),
                     .n_inputs = values_in(c->input)};
    t.n_outputs = values_in(stochsim_layer_at(t.network, 0)->shape);
    set_option(t.options, "source", c->source);
    if (c->form == AS_NETWORK)
        return t;
    stochsim_error error;
    stochsim_design *design = design_of(&outline);
    t.weights = made_up_codes(n_weights, 1, true);
    must(stochsim_layer_plan_new(design, c->input, layers, t.options, &t.plan, &error), &error);
    must(stochsim_layer_plan_set_weights(t.plan, t.weights, &error), &error);
    stochsim_design_free(design);
    return t;
}

/* As in the yardstick, a plan's inputs are never negative. */
static timed_samples make_samples(const timed_layer *t, size_t n_samples) {
    return (timed_samples){.n_samples = n_samples,
                           .values = t->plan ? NULL : made_up_values(n_samples * t->n_inputs, 0),
                           .codes =
                               t->plan ? made_up_codes(n_samples * t->n_inputs, 0, false) : NULL,
                           .counts = NEW(int32_t, n_samples * t->n_outputs)};
}

static void free_samples(const timed_samples *s) {
    free(s->values);
    free(s->codes);
    free(s->counts);
}

static void set_length(const timed_layer *t, uint32_t length) {
    stochsim_error error;
    must(stochsim_options_set_whole(t->options, "length", length, &error), &error);
    if (t->plan)
        must(stochsim_layer_plan_set_options(t->plan, t->options, &error), &error);
}

static double time_run(const timed_layer *t, stochsim_engine *engine, const timed_samples *s) {
    stochsim_error error;
    uint32_t length = (uint32_t)stochsim_options_whole(t->options, "length");
    stochsim_samples samples = {s->values, s->n_samples, .lengths = &length, .n_lengths = 1};
    stochsim_layer_result result = {.layer = stochsim_layer_at(t->network, 1) != NULL,
                                    .counts = s->counts};
    double start = seconds_now();
    if (t->c->form == AS_PLAN_WITH_NEW_WEIGHTS)
        must(stochsim_layer_plan_set_weights(t->plan, t->weights, &error), &error);
    must(t->plan
             ? stochsim_layer_plan_run(
                   engine, t->plan, &(stochsim_coded_samples){s->codes, .n_samples = s->n_samples},
                   s->counts, NULL, &error)
             : stochsim_network_run(engine, t->network, t->options, &samples, &result, 1, &error),
         &error);
    return seconds_now() - start;
}

/* The median of the whole calls' times, or of their kernels'. */
static double time_runs(const bench *b, const timed_layer *t, stochsim_engine *engine,
                        const timed_samples *s, bool is_of_kernels) {
    const stochsim_engine_report *r = stochsim_engine_describe(engine);
    double runs[MOST_REPEATS];
    time_run(t, engine, s);
    for (size_t i = 0; i < b->n_repeats; i++) {
        double before = r->kernel_seconds, whole = time_run(t, engine, s);
        runs[i] = is_of_kernels ? r->kernel_seconds - before : whole;
    }
    return median_of(runs, b->n_repeats);
}

static void report(bench *b, const timed_layer *t, const contender *c, const timed_samples *s,
                   double first_seconds) {
    const stochsim_engine_report *r = stochsim_engine_describe(c->engine);
    double n_products =
        (double)stochsim_layer_at(t->network, 0)->n_products * (double)s->n_samples * t->c->length;
    double seconds = time_runs(b, t, c->engine, s, false);
    double kernel_rate =
        n_products / (c->one_by_one ? time_runs(b, t, c->one_by_one, s, true) : seconds);
    fprintf(b->table, "%-19s %7zu %-9s %3u %9.3g %9.3g %9.4f %9.4f\n", t->c->name, s->n_samples,
            r->name, r->most_threads, n_products / seconds, kernel_rate, seconds, first_seconds);
    show_printed(b->table);
    set_text(&b->writer, "case", t->c->name);
    set_text(&b->writer, "source", t->c->source);
    set_text(&b->writer, "engine", r->name);
    set_text(&b->writer, "device", r->device);
    set_number(&b->writer, "threads", r->most_threads);
    set_number(&b->writer, "length", t->c->length);
    set_number(&b->writer, "samples", (double)s->n_samples);
    set_number(&b->writer, "rate", n_products / seconds);
    set_number(&b->writer, "kernel_rate", kernel_rate);
    set_number(&b->writer, "first_seconds", first_seconds);
    output_open_row(b->csv, &b->writer);
}

/* `wanted` is the first sample's counts, from the engine `reference`. */
static void time_engine(bench *b, const timed_layer *t, const contender *c, const int32_t *wanted) {
    const stochsim_engine_report *r = stochsim_engine_describe(c->engine);
    size_t usual =
        MIN((size_t)t->c->n_a_thread * (r->is_gpu ? 32 : MIN(r->most_threads, 32)), MOST_SAMPLES);
    timed_samples s = make_samples(t, usual ? whole_flag(b->args, "frames", usual, 1, MOST_SAMPLES)
                                            : t->c->n_in_all);
    set_length(t, CHECKED_CYCLES);
    double first_seconds = time_run(t, c->engine, &s);
    if (memcmp(s.counts, wanted, t->n_outputs * sizeof *wanted) != 0)
        die("%s and reference disagree on %s", c->name, t->c->name);
    set_length(t, t->c->length);
    report(b, t, c, &s, first_seconds);
    free_samples(&s);
}

static void time_case(bench *b, const layer_case *c) {
    timed_layer t = make_layer(c);
    timed_samples first = make_samples(&t, 1);
    set_length(&t, CHECKED_CYCLES);
    time_run(&t, b->reference, &first);
    EACH (engine, b->engines) {
        bool is_on_cpu =
            same(engine->name, "opencl") && !stochsim_engine_describe(engine->engine)->is_gpu;
        if (!same(engine->name, "reference") && (!is_on_cpu || flag(b->args, "engine")))
            time_engine(b, &t, engine, first.counts);
    }
    free_samples(&first);
    free(t.weights);
    stochsim_layer_plan_free(t.plan);
    stochsim_network_free(t.network);
    stochsim_options_free(t.options);
}

void time_layers(bench *b, text_list names) {
    static const char *const OF_CIRCUITS[] = {"case", "length", "size", "source", "fault-rate"};
    const char *known[COUNT_OF(CASES) + 1] = {"all"};
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        known[i + 1] = CASES[i].name;
    for (size_t i = 0; i < COUNT_OF(OF_CIRCUITS); i++)
        if (flag(b->args, OF_CIRCUITS[i]))
            die("--%s is for circuits; each --layer has settings of its own", OF_CIRCUITS[i]);
    EACH (name, names)
        if (!is_one_of(*name, known, COUNT_OF(known)))
            die("--layer: there is no '%s'%s", *name, suggestion(*name, known, COUNT_OF(known)));
    fprintf(b->table, "%-19s %7s %-9s %3s %9s %9s %9s %9s\n", "layer", "samples", "engine", "thr",
            "rate", "kernels", "seconds", "first run");
    for (size_t i = 0; i < COUNT_OF(CASES); i++)
        if (is_one_of("all", names.items, names.count) ||
            is_one_of(CASES[i].name, names.items, names.count))
            time_case(b, &CASES[i]);
}
