/* Searches, whose candidates run side by side with numbers of their own. */
#include "apps/cli/selftest/pins.h"

#include <math.h>

uint64_t digest_search(stochsim_engine *engine, const char *subject, named_list settings) {
    stochsim_error error;
    stochsim_options *options = options_of_line(settings);
    stochsim_circuit *circuit = NULL;
    stochsim_result *result = NULL;
    must(stochsim_circuit_from_name(subject, options, &circuit, &error), &error);
    stochsim_experiment *experiment = present(stochsim_experiment_new(circuit, options));
    stochsim_points *points = present(stochsim_points_new(circuit));
    must(stochsim_evaluate_search(engine, experiment, points, &result, &error), &error);
    const stochsim_table *rows = stochsim_result_rows(result);
    uint64_t digest = 0;
    for (size_t row = 0; row < stochsim_count_rows(rows); row++)
        digest = digest_whole(
            digest, (uint64_t)llround(1e6 * stochsim_number_at(rows, row, "sum_abs_error")));
    stochsim_result_free(result);
    stochsim_points_free(points);
    stochsim_experiment_free(experiment);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    return digest;
}
