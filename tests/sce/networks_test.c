/* Networks through the C interface, so that the sanitizers see them. tests/python has many more
 * shapes, and the checks against theory. */
#include "tests/support.h"

#include <string.h>

enum {
    N_SAMPLES = 19,
    N_INPUTS = 2 * 5 * 4,
    N_OUTPUTS = 5,
    N_LAYERS = 5,
    N_COUNTS = 2 * N_SAMPLES * N_OUTPUTS
};

static const uint32_t LENGTHS[] = {20, 70};

static double *made_up(size_t n_values, double low) {
    double *values = test_alloc(n_values, sizeof *values);
    for (size_t i = 0; i < n_values; i++)
        values[i] = low + (1 - low) * scatter(i, n_values) / 0x1p32;
    return values;
}

static stochsim_network *network_of(const char *kind, stochsim_layer_kind activation) {
    const stochsim_layer layers[N_LAYERS] = {
        {STOCHSIM_CONVOLUTION, .n_outputs = 3, .weights = made_up(54, -1), .n_weights = 54,
         .biases = made_up(3, -1), .window = {3, 3}, .padding_rule = STOCHSIM_PAD_SAME_UPPER},
        {activation,
         .circuit = build(
             "output('y', stanh(stream('x', {coding = 'bipolar'})), {coding = 'bipolar'})", "")},
        {STOCHSIM_MAX_POOL, .window = {2, 2}, .stride = {2, 2}},
        {STOCHSIM_AVERAGE_POOL, .window = {1, 2}},
        {STOCHSIM_DENSE, .n_outputs = N_OUTPUTS, .weights = made_up(30, -1), .n_weights = 30}};
    stochsim_design *design = NULL;
    stochsim_network *network = NULL;
    stochsim_error error;
    cr_assert_eq(stochsim_design_new(kind, &design, NULL), STOCHSIM_OK);
    cr_assert_eq(stochsim_network_new(design, (stochsim_shape){2, 5, 4}, layers, N_LAYERS,
                                      made_up((size_t)N_SAMPLES * N_INPUTS, 0), N_SAMPLES, &network,
                                      &error),
                 STOCHSIM_OK, "%s", error.message);
    stochsim_design_free(design);
    return network;
}

static stochsim_samples some_samples(void) {
    return (stochsim_samples){made_up((size_t)N_SAMPLES * N_INPUTS, 0), N_SAMPLES, 7, LENGTHS,
                              .n_lengths = COUNT_OF(LENGTHS)};
}

static int32_t *counts_on(const char *engine, const stochsim_network *network,
                          const char *settings) {
    stochsim_layer_result result = {N_LAYERS - 1, .counts = test_alloc(N_COUNTS, sizeof(int32_t))};
    stochsim_samples samples = some_samples();
    stochsim_error error;
    cr_assert_eq(stochsim_network_run(engine_of(engine), network, options_of(settings), &samples,
                                      &result, 1, &error),
                 STOCHSIM_OK, "%s", error.message);
    return result.counts;
}

static const struct {
    const char *design;
    stochsim_layer_kind activation;
    bool is_binary;
} CASES[] = {{"Hybrid", STOCHSIM_ACTIVATION, true}, {"UGemm", STOCHSIM_RELU, false},
             {"UGemm", STOCHSIM_ACTIVATION, false}, {"Apc", STOCHSIM_TANH, false},
             {"Mux", STOCHSIM_SIGMOID, false},      {"SplitOr", STOCHSIM_RELU, true},
             {"Scmp", STOCHSIM_GELU, true}};

Test(networks, engines_match_the_reference) {
    const char *const settings[] = {"source=sobol", "source=random",
                                    "source=lfsr fault-rate=0.01 fault-sites=all"};
    for (size_t c = 0; c < COUNT_OF(CASES); c++) {
        stochsim_network *network = network_of(CASES[c].design, CASES[c].activation);
        for (size_t s = 0; s < COUNT_OF(settings); s++) {
            const int32_t *wanted = counts_on("engine=reference", network, settings[s]);
            for (const char *const *engine = cpu_engines(); *engine; engine++)
                cr_expect_arr_eq(counts_on(*engine, network, settings[s]), wanted,
                                 N_COUNTS * sizeof *wanted, "%s, %s, %s", CASES[c].design,
                                 settings[s], *engine);
        }
        stochsim_network_free(network);
    }
}

Test(networks, each_design_has_a_circuit_a_cost_and_early_termination) {
    const stochsim_options *options = options_of("source=sobol length=70");
    for (size_t c = 0; c < COUNT_OF(CASES); c++) {
        stochsim_network *network = network_of(CASES[c].design, CASES[c].activation);
        stochsim_circuit *circuit = NULL;
        stochsim_cost costs[N_LAYERS + 1];
        cr_assert_eq(stochsim_circuit_from_network(network, N_LAYERS - 1, options, &circuit, NULL),
                     STOCHSIM_OK);
        cr_expect_eq(stochsim_circuit_summary(circuit)->n_outputs, N_OUTPUTS);
        cr_assert_eq(stochsim_network_cost(network, options, costs, NULL), STOCHSIM_OK);
        cr_expect_gt(costs[0].gates, stochsim_layer_at(network, 0)->n_products);

        stochsim_samples samples = some_samples();
        double values[N_SAMPLES * N_OUTPUTS];
        uint64_t cycles[N_SAMPLES];
        cr_assert_eq(stochsim_network_decide(engine_of(""), network, options, &samples, INFINITY,
                                             values, cycles, NULL),
                     STOCHSIM_OK);
        cr_expect_eq(cycles[N_SAMPLES - 1], LENGTHS[1] + (CASES[c].is_binary ? LENGTHS[0] : 0));
        stochsim_circuit_free(circuit);
        stochsim_network_free(network);
    }
}

static bool refuse_to_go_on(void *context, double share) {
    (void)context, (void)share;
    return false;
}

Test(networks, a_run_can_be_cancelled) {
    stochsim_network *network = network_of("UGemm", STOCHSIM_RELU);
    stochsim_samples samples = some_samples();
    samples.lengths = (uint32_t[]){1, STOCHSIM_MAX_LENGTH};
    samples.progress = refuse_to_go_on;
    stochsim_layer_result result = {N_LAYERS - 1, .counts = test_alloc(N_COUNTS, sizeof(int32_t))};
    cr_expect_eq(
        stochsim_network_run(engine_of(""), network, options_of(""), &samples, &result, 1, NULL),
        STOCHSIM_CANCELLED);
    stochsim_network_free(network);
}
