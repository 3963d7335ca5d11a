/* Runs an experiment over frames. Frames and trials go to the engine in batches. While it runs one,
 * the one before is delivered and the next is gathered. */
#ifndef APPS_PICTURES_H
#define APPS_PICTURES_H

#include "apps/lib/jobs/running.h"

stochsim_status prepare_pictures(prepared_job *job, stochsim_error *error);
stochsim_status count_pixels(const prepared_job *job, double *n_pixels, stochsim_error *error);
/* *found is NULL past the end. `is_first` says that the frame before it is not at hand. */
stochsim_status get_checked_frame(const prepared_job *job, size_t index, bool is_first,
                                  frame **found, stochsim_error *error);
void start_decoding(const running_job *run);
stochsim_status run_pictures(running_job *run, stochsim_error *error);

#endif
