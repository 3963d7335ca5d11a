/* The input is a design's kind, and then on each line an option of the design or of the run as
 * NAME=VALUE, or a layer as a row of digits. A network that builds must run alike on two engines.
 */
#include "tests/fuzz/running.h"

#include <ctype.h>

enum { MOST_LAYERS = 5, N_INPUTS = 2 * 3 * 3, N_WEIGHTS = 1024, MOST_OUTPUTS = 256 };

static uint32_t next_digit(const char **text) {
    return isdigit((unsigned char)**text) ? (uint32_t)(*(*text)++ - '0') : 0;
}

static stochsim_layer layer_of(const char *text, const double *weights) {
    stochsim_layer layer = {.name = "layer", .weights = weights, .low = -0.5, .high = 0.75};
    uint32_t tens = next_digit(&text);
    layer.kind = (stochsim_layer_kind)((10 * tens + next_digit(&text)) % (STOCHSIM_QUANTISE + 1));
    layer.n_outputs = next_digit(&text);
    for (size_t i = 0; i < 3; i++)
        layer.n_weights = 10 * layer.n_weights + next_digit(&text);
    layer.biases = next_digit(&text) % 2 ? weights : NULL;
    for (size_t i = 0; i < 2; i++) {
        layer.window[i] = next_digit(&text);
        layer.stride[i] = next_digit(&text);
        layer.dilation[i] = next_digit(&text);
        layer.n_skipped[i] = next_digit(&text);
    }
    for (size_t i = 0; i < COUNT_OF(layer.padding); i++)
        layer.padding[i] = next_digit(&text) % 4;
    layer.padding_rule = (stochsim_padding_rule)(next_digit(&text) % 4);
    layer.averages_padding = next_digit(&text) % 2;
    layer.n_groups = next_digit(&text);
    return layer;
}

static void use(const stochsim_network *network, size_t last, const stochsim_options *options,
                const double *inputs) {
    static const char *const ENGINES[] = {"reference", "single"};
    stochsim_shape shape = stochsim_layer_at(network, last)->shape;
    if ((size_t)shape.channels * shape.height * shape.width > MOST_OUTPUTS)
        return;
    stochsim_error error;
    uint32_t length = (uint32_t)stochsim_options_whole(options, "length");
    stochsim_samples samples = {inputs, 1, .lengths = &length, .n_lengths = 1};
    double values[2][MOST_OUTPUTS] = {{0}};
    for (size_t i = 0; i < COUNT_OF(ENGINES); i++) {
        stochsim_engine *engine = engine_named(ENGINES[i]);
        stochsim_network_run(engine, network, options, &samples,
                             &(stochsim_layer_result){last, .values = values[i]}, 1, &error);
        stochsim_engine_free(engine);
    }
    for (size_t i = 0; i < MOST_OUTPUTS; i++)
        EXPECT(values[0][i] == values[1][i]);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    double weights[N_WEIGHTS], inputs[N_INPUTS];
    for (size_t i = 0; i < N_WEIGHTS; i++)
        weights[i] = scatter(i, 0) * 0x1p-31 - 1;
    for (size_t i = 0; i < N_INPUTS; i++)
        inputs[i] = scatter(i, 1) * 0x1p-32;
    stochsim_error error;
    char *text = as_text(bytes, n_bytes), *rest = text;
    stochsim_options *options = present(stochsim_options_new());
    stochsim_design *design = NULL;
    stochsim_design_new(strsep(&rest, "\n"), &design, &error);
    stochsim_layer layers[MOST_LAYERS];
    size_t n_layers = 0;
    while (design && rest) {
        char *value = strsep(&rest, "\n");
        const char *name = strsep(&value, "=");
        if (!value && *name && n_layers < MOST_LAYERS)
            layers[n_layers++] = layer_of(name, weights);
        else if (value && stochsim_design_set(design, name, value, &error) != STOCHSIM_OK)
            stochsim_options_set(options, name, value, &error);
    }
    cap_option(options, "length", 33);
    stochsim_network *network = NULL;
    if (design && stochsim_network_new(design, (stochsim_shape){2, 3, 3}, layers, n_layers, inputs,
                                       n_bytes % 4 > 0, &network, &error) == STOCHSIM_OK)
        use(network, n_layers - 1, options, inputs);
    stochsim_network_free(network);
    stochsim_design_free(design);
    stochsim_options_free(options);
    free(text);
    return 0;
}
