/* Makes `auto` look for a GPU, and exits with the engine unfreed as soon as the driver is loading.
 */
#include <stochsim.h>
#include <unistd.h>

enum { N_LANES = 1 << 14 };

int main(void) {
    static double values[N_LANES];
    static uint64_t counts[N_LANES];
    stochsim_options *options = stochsim_options_new();
    stochsim_circuit *circuit = NULL;
    stochsim_engine *engine = NULL;
    if (!options || stochsim_options_set(options, "threads", "1", NULL) ||
        stochsim_circuit_from_name("sng", options, &circuit, NULL) ||
        stochsim_engine_new(options, &engine, NULL))
        return 1;
    stochsim_engine_expect(engine, circuit, 1e15);
    if (stochsim_run(engine, circuit, options, N_LANES, (const double *[]){values},
                     (uint64_t *[]){counts}, NULL))
        return 1;
    while (access("loading", F_OK) != 0)
        usleep(1000);
    return 0;
}
