/* Chooses a job's batches and workers, and runs it. */
#ifndef SCE_NETWORKS_WORKERS_H
#define SCE_NETWORKS_WORKERS_H

#include "sce/networks/run/batches.h"

/* For a job that has its placement, and has not run before. */
stochsim_status run_job(network_job *job, arena *memory, stochsim_error *error);

#endif
