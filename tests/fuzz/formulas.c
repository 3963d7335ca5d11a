/* The input's first bytes choose the settings of a synthesis, and the rest is its formula. The
 * circuit that comes of it must build. The list of trees takes seconds, so its bound is always met
 * at once. */
#include "tests/fuzz/running.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    enum { N_SETTINGS = 3 };
    static const double ENDS[] = {0, 1, -2, 1e300, -1e-300};
    if (n_bytes < N_SETTINGS)
        return 0;
    char *formula = as_text(bytes + N_SETTINGS, n_bytes - N_SETTINGS);
    const double domain[] = {ENDS[bytes[1] % COUNT_OF(ENDS)], ENDS[bytes[2] % COUNT_OF(ENDS)]};
    stochsim_synthesis_request request = {.formula = formula, .domain = domain, .n_domain_ends = 2};
    request.method = bytes[0] % 4 ? NULL : "gates";
    request.error = request.method ? 1 : 0;
    request.degree = bytes[0] % 4 == 1 ? 2 : 0;
    request.n_states = bytes[0] % 4 > 1 ? bytes[0] % 4 : 0;
    stochsim_options *options = present(stochsim_options_new());
    stochsim_engine *engine = engine_named("single");
    stochsim_approximation *found = NULL;
    stochsim_circuit *circuit = NULL;
    stochsim_error error;
    cap_option(options, "length", 4);
    if (stochsim_approximate(engine, &request, options, &found, &error) == STOCHSIM_OK)
        EXPECT(stochsim_circuit_from_lua("fuzzed", found->lua, strlen(found->lua), options,
                                         &circuit, &error) == STOCHSIM_OK);
    stochsim_circuit_free(circuit);
    stochsim_approximation_free(found);
    stochsim_engine_free(engine);
    stochsim_options_free(options);
    free(formula);
    return 0;
}
