/* Faults one site at a time, and ranks the sites by the error that they add. */
#ifndef APPS_SENSITIVITY_H
#define APPS_SENSITIVITY_H

#include "apps/lib/jobs/prepared.h"

#define DEFAULT_SENSITIVITY_RATE "0.01"

/* The job need not be prepared yet. */
stochsim_status rank_sites(prepared_job job, stochsim_engine *engine, stochsim_result **result,
                           stochsim_error *error);

#endif
