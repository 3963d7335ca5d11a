/* Whole arrays in one call, for languages in which a call is slow. */
#ifndef STOCHSIM_ARRAYS_H
#define STOCHSIM_ARRAYS_H

#include "jobs.h"

STOCHSIM_BEGIN

/* As stochsim_encode, stochsim_decode and stochsim_output_value. On failure, *bad is the index of
 * the first value that is out of range. */
stochsim_status stochsim_encode_all(const stochsim_input *input, const double *values,
                                    size_t n_values, uint32_t *codes, size_t *bad,
                                    stochsim_error *error);
void stochsim_decode_all(const stochsim_input *input, const uint32_t *codes, size_t n_codes,
                         double *values);
void stochsim_output_values(const stochsim_output *output, const uint64_t *counts, size_t n_counts,
                            uint32_t length, double *values);

/* Simulates the points from first_point on, of a job with total_points in each trial, at all the
 * experiment's lengths and trials. The counts are those of stochsim_evaluate on the whole job.
 * `codes` go by input, then point; `counts` by output, then length, then trial, then point. */
stochsim_status stochsim_count(stochsim_engine *engine, const stochsim_experiment *experiment,
                               size_t n_points, uint64_t first_point, uint64_t total_points,
                               const uint32_t *codes, uint64_t *counts, stochsim_error *error);
/* Checks the experiment's options, and visits the warnings that its jobs would give. */
stochsim_status stochsim_review(const stochsim_experiment *experiment, stochsim_text_visitor *visit,
                                void *context, stochsim_error *error);

/* As in an evaluation's summary, over the values whose exact one is finite. */
typedef struct {
    uint64_t n_scored;
    double bias, mae, rmse, max_error;
} stochsim_scores;

void stochsim_measure_errors(const double *values, const double *exact, size_t n_values,
                             stochsim_scores *errors);
/* Half the width of Student's 95% interval for the mean, without any NaN; NaN if fewer than two
 * values are left. */
double stochsim_interval(const double *values, size_t n_values);

/* Lets another thread follow a run and cancel it, with no call back. Start from {0}, and give it as
 * the context of stochsim_tell_monitor, which is a progress visitor. */
typedef struct {
    volatile double share_done;
    volatile bool is_cancelled;
} stochsim_monitor;

bool stochsim_tell_monitor(void *monitor, double share);

STOCHSIM_END
#endif
