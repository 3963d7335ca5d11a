/* What a job makes, on its way to the experiment's visitors or to be kept. */
#ifndef APPS_RESULT_H
#define APPS_RESULT_H

#include "apps/lib/jobs/curve.h"

struct stochsim_result {
    const stochsim_experiment *experiment; /* While the job runs. */
    arena memory;
    stochsim_table rows, totals;
    LIST(threshold_curve) curves; /* Of a segmentation, by trial and then length. */
    mask_reference curves_reference;
    stochsim_table curve_rows; /* It is filled when it is first asked for. */
    LIST(stochsim_picture) pictures;
    name_set warnings, notes;
    const double *upset_map;
    size_t n_map_columns;
};

/* NULL when memory runs out. */
stochsim_result *result_new(const stochsim_experiment *e);
/* Hands over the last rows, and then the result; on failure, frees it and leaves NULL. */
stochsim_status result_finish(stochsim_result **result, stochsim_status status,
                              stochsim_error *error);

/* Adds the open row of `rows`. */
stochsim_status result_add_row(stochsim_result *result, stochsim_error *error);
/* Gives the visitor the rows so far, without waiting for more. */
stochsim_status result_flush_rows(stochsim_result *result, stochsim_error *error);
/* May take the picture's pixels. */
stochsim_status result_add_picture(stochsim_result *result, stochsim_frame_result *made,
                                   stochsim_error *error);
/* A text visitor whose context is the result. The text may be NULL, for none. */
void result_add_note(void *result, const char *text);
/* Adds the warnings of the experiment's run. */
stochsim_status result_review_run(stochsim_result *result, stochsim_error *error);

#endif
