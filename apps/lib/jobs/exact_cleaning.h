/* Gives an exact mask the stages of the option `clean`. A stage's own exact model cleans it, or if
 * there is none, the stage's circuit does, without faults. */
#ifndef APPS_EXACT_CLEANING_H
#define APPS_EXACT_CLEANING_H

#include "apps/lib/jobs/own_model.h"

/* Start from {0}. */
typedef struct {
    stochsim_engine *engine; /* The job's own is busy with other frames meanwhile. */
    size_t n_stages;
    stochsim_experiment stages[MAX_CLEAN_STAGES];
    own_model models[MAX_CLEAN_STAGES];
} exact_cleaner;

stochsim_status clean_exact_mask(exact_cleaner *cleaner, const stochsim_experiment *e,
                                 double share_done, image *mask, stochsim_error *error);
void exact_cleaner_free(exact_cleaner *cleaner);

#endif
