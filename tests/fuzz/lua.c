/* The input is a circuit file. One that builds must run alike on two engines, and export. */
#include "tests/fuzz/running.h"

/* A cost takes a hundred times as long as the rest, so only some inputs get one. */
static void use(const stochsim_circuit *circuit, stochsim_options *options, bool with_cost) {
    const uint32_t codes[MOST_PORTS] = {0};
    double exact[MOST_PORTS];
    stochsim_cost cost;
    stochsim_exact(circuit, codes, exact, NULL);
    expect_engines_to_agree(circuit, options);
    if (with_cost)
        stochsim_estimate_cost(circuit, options, &cost, NULL);
    FILE *nowhere = present(fopen("/dev/null", "w"));
    stochsim_write_verilog(circuit, options, "fuzzed", codes, nowhere, nowhere, NULL);
    stochsim_write_dot(circuit, nowhere);
    fclose(nowhere);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    static const double WEIGHTS[16] = {0.5, 0.25, 0, 0.75};
    stochsim_options *options = present(stochsim_options_new());
    stochsim_options_set(options, "length", "9", NULL);
    stochsim_options_set(options, "fault-rate", n_bytes % 2 ? "0.05" : "0", NULL);
    stochsim_options_set(options, "fault-sites", "all", NULL);
    stochsim_options_set_data(options, "w", WEIGHTS, 1, COUNT_OF(WEIGHTS), NULL);
    stochsim_circuit *circuit = NULL;
    stochsim_error error;
    if (stochsim_circuit_from_lua("fuzzed", (const char *)bytes, n_bytes, options, &circuit,
                                  &error) == STOCHSIM_OK &&
        is_small(circuit))
        use(circuit, options, n_bytes % 64 == 0);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    return 0;
}
