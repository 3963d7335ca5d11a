/* A plan is a circuit with its faults, scheduled. A circuit keeps its recent plans, so that a
 * second run pays nothing. Any threads may share them. */
#ifndef SIM_PLAN_H
#define SIM_PLAN_H

#include "sim/engines/pass.h"

#include <stdatomic.h>

typedef struct {
    faulted_circuit faulted;
    schedule program;
    uint64_t key, identity;
    atomic_size_t n_holders;
    arena memory;
} plan;

/* Lets a finished circuit keep plans. */
stochsim_status circuit_start_plans(stochsim_circuit *circuit, stochsim_error *error);
/* Finds or makes a plan, for plan_release. Adds the time that making one takes to *seconds. */
stochsim_status plan_for(const stochsim_circuit *circuit, fault_request request,
                         optimisation_off without, plan **found, double *seconds,
                         stochsim_error *error);
void plan_release(plan *held);

#endif
