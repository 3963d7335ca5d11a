/* Injects single faults, and reports what they do at each site. */
#ifndef APPS_UPSETS_H
#define APPS_UPSETS_H

#include "apps/jobs/prepared.h"

/* The job need not be prepared yet. */
stochsim_status study_upsets(prepared_job job, stochsim_engine *engine, stochsim_result **result,
                             stochsim_error *error);

#endif
