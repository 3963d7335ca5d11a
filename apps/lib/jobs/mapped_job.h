/* A job's hardware on a cell library, with the energy that the job's own inputs take. */
#ifndef APPS_MAPPED_JOB_H
#define APPS_MAPPED_JOB_H

#include "apps/lib/jobs/prepared.h"
#include "apps/lib/tables/table.h"

typedef struct {
    stochsim_cell_library *library;
    stochsim_engine *engine; /* Only frames need one. */
    uint32_t length;
    FILE *netlist, *switching; /* As in stochsim_mapping, for the first stage. */
} mapping_request;

/* Only the job's first four members need be set. With neither points nor frames, the inputs are
 * random. */
stochsim_status map_job(const prepared_job *job, const mapping_request *request,
                        stochsim_mapped_cost *cost, stochsim_error *error);
void describe_mapped_cost(const stochsim_mapped_cost *cost, stochsim_table *row);

#endif
