/* The self-test's digests depend on the inputs and the sum here, so neither may change. */
#include "apps/cli/probe.h"

#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    const stochsim_circuit *circuit;
    atomic_uint_fast64_t digest;
} prober;

static uint32_t mix(uint32_t x) {
    x = (x ^ x >> 16) * 0x7feb352dU;
    x = (x ^ x >> 15) * 0x846ca68bU;
    return x ^ x >> 16;
}

static uint32_t salt(stochsim_span span, size_t port) {
    return mix((uint32_t)(span.block << 16 ^ port) + 1) + (uint32_t)span.lane;
}

/* The inputs of a lane lie near one level, as neighbouring pixels do, so that thresholds matter. */
ALSO_FOR_AVX2 static void make_inputs(void *context, stochsim_span span, size_t input,
                                      uint32_t *codes) {
    unsigned shift = 32 - stochsim_input_at(((prober *)context)->circuit, input)->n_bits;
    uint32_t level = salt(span, 0), noise = salt(span, input + 1) * 0x9e3779b9U,
             step = 0x9e3779b9U + 2 * mix((uint32_t)input);
    noise += (uint32_t)span.lane * (step - 0x9e3779b9U);
    level *= 0x61c88647U;
    for (size_t i = 0; i < span.n_lanes; i++, level += 0x61c88647U, noise += step)
        codes[i] = (level + (noise >> 2)) >> shift;
}

ALSO_FOR_AVX2 static void add_counts(void *context, stochsim_span span, size_t length_index,
                                     size_t output, const uint64_t *counts) {
    (void)length_index;
    uint64_t sum = 0;
    uint32_t weight = salt(span, output) * 0x9e3779b9U;
    for (size_t i = 0; i < span.n_lanes; i++, weight += 0x9e3779b9U)
        sum += (counts[i] + 1) * ((weight ^ weight >> 13) | 1U);
    ((prober *)context)->digest += sum * 0x9e3779b97f4a7c15U;
}

uint64_t probe(stochsim_engine *engine, const run_choices *c, probe_size size) {
    prober p = {c->circuit, 0};
    stochsim_block *blocks = NEW(stochsim_block, size.n_frames);
    for (uint32_t frame = 0; frame < size.n_frames; frame++)
        blocks[frame] = (stochsim_block){size.trial, frame, 0, size.n_lanes};
    stochsim_work work = {blocks,      size.n_frames, &size.length, 1,
                          make_inputs, add_counts,    NULL,         &p};
    stochsim_error error;
    must(stochsim_run_work(engine, c->circuit, c->options, &work, &error), &error);
    if (stochsim_engine_describe(engine)->note)
        note("note: %s", stochsim_engine_describe(engine)->note);
    free(blocks);
    return p.digest;
}

typedef struct {
    engine_list list;
    size_t n_devices;
} finder;

static void add_device(void *context, const char *kind, const char *name) {
    finder *f = context;
    const char *kept = KEPT_TEXT("%s", name);
    if (same(kind, "cpu"))
        PUSH(f->list, (engine_choice){"single", "vector", kept, kept});
    else
        PUSH(f->list, (engine_choice){"opencl", "device", KEPT_TEXT("%zu", f->n_devices++), kept});
}

engine_list available_engines(void) {
    finder f = {0};
    stochsim_each_device(add_device, &f);
    stochsim_engine *engine = NULL;
    stochsim_options *options = present(stochsim_options_new());
    set_option(options, "engine", "openmp");
    if (stochsim_engine_new(options, &engine, NULL) == STOCHSIM_OK)
        PUSH(f.list,
             (engine_choice){"openmp", "vector", "auto", stochsim_engine_describe(engine)->device});
    stochsim_engine_free(engine);
    stochsim_options_free(options);
    return f.list;
}
