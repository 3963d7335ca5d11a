/* Runs a job on one set of sources after another, and ranks them. */
#ifndef APPS_SEARCH_H
#define APPS_SEARCH_H

#include "apps/lib/jobs/prepared.h"

/* As stochsim_evaluate_search and its like, for a job of any kind. */
stochsim_status search_sources(prepared_job job, stochsim_engine *engine, stochsim_result **result,
                               stochsim_error *error);

#endif
