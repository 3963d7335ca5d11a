/* Makes `auto` look for a GPU, and exits with the engine unfreed as soon as the driver is at work.
 * The arguments are the option between-runs, and the file that the driver makes when it begins. */
#include <stochsim.h>
#include <unistd.h>

enum { N_LANES = 1 << 14 };

int main(int argc, char **argv) {
    static double values[N_LANES];
    static uint64_t counts[N_LANES];
    stochsim_options *options = stochsim_options_new();
    stochsim_circuit *circuit = NULL;
    stochsim_engine *engine = NULL;
    if (argc != 3 || !options || stochsim_options_set(options, "between-runs", argv[1], NULL) ||
        stochsim_options_set(options, "threads", "1", NULL) ||
        stochsim_circuit_from_name("sng", options, &circuit, NULL) ||
        stochsim_engine_new(options, &engine, NULL))
        return 1;
    stochsim_engine_expect(engine, circuit, 1e15);
    if (stochsim_run(engine, circuit, options, N_LANES, (const double *[]){values},
                     (uint64_t *[]){counts}, NULL))
        return 1;
    while (access(argv[2], F_OK) != 0)
        usleep(1000);
    return 0;
}
