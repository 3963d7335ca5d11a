/* Warnings that depend on a run's numbers or its length, and not on the circuit alone. */
#ifndef SIM_REVIEW_H
#define SIM_REVIEW_H

#include "sim/circuit.h"

/* Adds those of a run with these options to a finished circuit's own. */
stochsim_status circuit_review(stochsim_circuit *circuit, const stochsim_options *options,
                               stochsim_error *error);
/* Only the first step of that, which lets the circuit remember its reviews. */
stochsim_status circuit_start_reviews(stochsim_circuit *circuit, stochsim_error *error);

#endif
