/* run_from_c LANES CYCLES CALLS: prints the processor time, in seconds, that one call of
 * stochsim_run on `mul` takes. */
#include <stdlib.h>
#include <stochsim.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    size_t n_lanes = strtoul(argv[1], NULL, 10), n_calls = strtoul(argv[3], NULL, 10);
    double *values = calloc(n_lanes, sizeof *values), start = 0;
    uint64_t *counts = calloc(n_lanes, sizeof *counts);
    stochsim_options *options = stochsim_options_new();
    stochsim_circuit *circuit = NULL;
    stochsim_engine *engine = NULL;
    bool failed = !values || !counts || !options ||
                  stochsim_options_set(options, "length", argv[2], NULL) ||
                  stochsim_circuit_from_name("mul", options, &circuit, NULL) ||
                  stochsim_engine_new(options, &engine, NULL);
    for (size_t i = 0; !failed && i < n_lanes; i++)
        values[i] = (double)i / (double)n_lanes;
    for (size_t call = 0; !failed && call <= n_calls; call++) {
        start = call == 1 ? now() : start;
        failed = stochsim_run(engine, circuit, options, n_lanes, (const double *[]){values, values},
                              &counts, NULL);
    }
    printf("%g\n", (now() - start) / (double)n_calls);
    stochsim_engine_free(engine);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    free(values);
    free(counts);
    return failed;
}
