/* Circuits in which each variable gives a count or a state, and those select a constant's stream.
 */
#ifndef SCE_SYNTHESIS_SELECTIONS_H
#define SCE_SYNTHESIS_SELECTIONS_H

#include "sce/synthesis/fitted.h"

/* A size is a degree for METHOD_RESC, and a number of states for METHOD_FSM. */
unsigned least_size(synthesis_method method);
unsigned greatest_size(synthesis_method method, size_t n_variables);
/* Completes a circuit that has its method, size and n_bits. A counter reads its variable directly
 * if that meets a finite bound. */
stochsim_status fit_selection(const target_function *target, fitted_circuit *fitted, double bound,
                              stochsim_error *error);

#endif
