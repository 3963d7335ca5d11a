/* A function that is given as a Lua expression. It runs as a circuit's exact model, in the sandbox.
 */
#ifndef SCE_SYNTHESIS_FORMULA_H
#define SCE_SYNTHESIS_FORMULA_H

#include "sce/synthesis/target.h"

/* Whether it has this name by itself, and not as a part of another or as a table's member. */
bool formula_names(const char *formula, const char *name);
/* Writes the call of `exact`. */
void write_exact_model(const target_function *target, FILE *file);
stochsim_status evaluate_formula(const target_function *target, stochsim_model_batch *batch,
                                 stochsim_error *error);

#endif
