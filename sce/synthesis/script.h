/* Writes a fitted circuit as Lua that a person can read. */
#ifndef SCE_SYNTHESIS_SCRIPT_H
#define SCE_SYNTHESIS_SCRIPT_H

#include "sce/synthesis/fitted.h"

/* Sets *text, which the caller frees. */
stochsim_status write_fitted_circuit(const target_function *target, const fitted_circuit *fitted,
                                     char **text, stochsim_error *error);

#endif
