/* Runs of small networks, with the counts, values and streams of each layer that has them. */
#include "apps/cli/made_up.h"
#include "apps/cli/selftest/pins.h"

#include <stdlib.h>
#include <string.h>

#define DESIGN_PREFIX "design_"

enum { N_SAMPLES = 19, FIRST_SAMPLE = 7, MOST_LAYERS = 5 };
/* The shorter one ends inside a step. */
enum { N_LENGTHS = 2, LONGEST = 64, STREAM_WORDS = LONGEST / 32 };
static const uint32_t LENGTHS[N_LENGTHS] = {21, LONGEST};

static const char CIRCUIT[] = "local B = {coding = 'bipolar'}\n"
                              "output('y', mux(stanh(stream('x', B)), 0, sng(0.75)), B)\n";

typedef struct {
    const char *name;
    stochsim_shape input;
    size_t n_layers;
    stochsim_layer layers[MOST_LAYERS];
} model;

/* A line chooses the activation, which is this layer of each. */
enum { ACTIVATION_LAYER = 1 };

static const model MODELS[] = {
    {"dense", .input = {37, 1, 1}, .n_layers = 3,
     .layers = {{STOCHSIM_DENSE, .n_outputs = 6, .n_weights = 222},
                {.kind = STOCHSIM_RELU},
                {STOCHSIM_DENSE, .n_outputs = 3, .n_weights = 18}}},
    {"convolution", .input = {2, 5, 4}, .n_layers = 5,
     .layers = {{STOCHSIM_CONVOLUTION, .n_outputs = 3, .n_weights = 54, .window = {3, 3},
                 .padding_rule = STOCHSIM_PAD_SAME_UPPER},
                {.kind = STOCHSIM_RELU},
                {STOCHSIM_MAX_POOL, .window = {2, 2}, .stride = {2, 2}},
                {STOCHSIM_AVERAGE_POOL, .window = {1, 2}},
                {STOCHSIM_DENSE, .n_outputs = 3, .n_weights = 18}}}};

static model model_named(const char *name) {
    for (size_t i = 0; i < COUNT_OF(MODELS); i++)
        if (same(name, MODELS[i].name))
            return MODELS[i];
    die("the self-test has no model '%s'", name);
}

static stochsim_layer activation_named(const char *name, const stochsim_circuit *circuit) {
    if (same(name, "relu") || same(name, "tanh"))
        return (stochsim_layer){.kind = same(name, "relu") ? STOCHSIM_RELU : STOCHSIM_TANH};
    if (!same(name, "circuit"))
        die("the self-test has no activation '%s'", name);
    return (stochsim_layer){STOCHSIM_ACTIVATION, .circuit = circuit};
}

/* From 0 to 1, which every design takes. Free them. */
static double *made_up_samples(stochsim_shape shape) {
    size_t n_values = N_SAMPLES * values_in(shape);
    double *values = made_up_values(n_values, 0);
    for (size_t i = 0; i < n_values; i++)
        values[i] = (values[i] + 1) / 2;
    return values;
}

/* Layers that share their hardware share their results, which may be asked for only once. */
static size_t ask_for_results(const stochsim_network *network, arena *memory,
                              stochsim_layer_result *results) {
    const stochsim_layer_summary *layer = NULL;
    bool is_asked[MOST_LAYERS] = {false};
    size_t n_results = 0;
    for (size_t i = 0; (layer = stochsim_layer_at(network, i)); i++) {
        if (!layer->has_values || is_asked[layer->carrier])
            continue;
        is_asked[layer->carrier] = true;
        size_t n_values = N_SAMPLES * values_in(layer->shape);
        results[n_results++] = (stochsim_layer_result){
            i, layer->has_counts ? ARENA_ARRAY(memory, int32_t, n_values * N_LENGTHS) : NULL,
            ARENA_ARRAY(memory, double, n_values *N_LENGTHS),
            layer->has_streams ? ARENA_ARRAY(memory, uint32_t, n_values * STREAM_WORDS) : NULL};
    }
    require_memory(memory);
    return n_results;
}

static uint64_t bits_of(double value) {
    uint64_t bits = 0;
    double without_negative_zero = value == 0 ? 0 : value;
    memcpy(&bits, &without_negative_zero, sizeof bits);
    return bits;
}

static uint64_t digest_result(uint64_t digest, const stochsim_network *network,
                              const stochsim_layer_result *result) {
    size_t n_values = N_SAMPLES * values_in(stochsim_layer_at(network, result->layer)->shape);
    for (size_t i = 0; i < n_values * N_LENGTHS; i++)
        digest = digest_whole(digest, bits_of(result->values[i]));
    for (size_t i = 0; result->counts && i < n_values * N_LENGTHS; i++)
        digest = digest_whole(digest, (uint32_t)result->counts[i]);
    for (size_t i = 0; result->streams && i < n_values * STREAM_WORDS; i++)
        digest = digest_whole(digest, result->streams[i]);
    return digest;
}

static uint64_t digest_run(stochsim_engine *engine, const network_outline *outline,
                           const stochsim_options *options) {
    stochsim_error error;
    arena memory = {0};
    stochsim_network *network = made_up_network(outline);
    stochsim_layer_result results[MOST_LAYERS];
    size_t n_results = ask_for_results(network, &memory, results);
    stochsim_samples samples = {outline->calibration_inputs, N_SAMPLES, FIRST_SAMPLE, LENGTHS,
                                .n_lengths = N_LENGTHS};
    must(stochsim_network_run(engine, network, options, &samples, results, n_results, &error),
         &error);
    uint64_t digest = 0;
    for (size_t i = 0; i < n_results; i++)
        digest = digest_result(digest, network, &results[i]);
    stochsim_network_free(network);
    arena_free(&memory);
    return digest;
}

uint64_t digest_network(stochsim_engine *engine, const char *subject, named_list settings) {
    stochsim_error error;
    stochsim_options *options = present(stochsim_options_new());
    named_list design_options = {0};
    const char *model_name = "dense", *activation = "relu";
    EACH (setting, settings) {
        if (same(setting->name, "model"))
            model_name = setting->value;
        else if (same(setting->name, "activation"))
            activation = setting->value;
        else if (starts_with(setting->name, DESIGN_PREFIX))
            PUSH(design_options,
                 (named_text){setting->name + strlen(DESIGN_PREFIX), setting->value});
        else
            set_option(options, setting->name, setting->value);
    }
    stochsim_circuit *circuit = NULL;
    must(stochsim_circuit_from_lua("selftest", CIRCUIT, sizeof CIRCUIT - 1, options, &circuit,
                                   &error),
         &error);
    model m = model_named(model_name);
    m.layers[ACTIVATION_LAYER] = activation_named(activation, circuit);
    double *inputs = made_up_samples(m.input);
    network_outline outline = {subject,
                               design_options,
                               m.input,
                               m.layers,
                               m.n_layers,
                               .has_biases = true,
                               .calibration_inputs = inputs,
                               .n_calibration_samples = N_SAMPLES};
    uint64_t digest = digest_run(engine, &outline, options);
    free(inputs);
    free(design_options.items);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    return digest;
}
