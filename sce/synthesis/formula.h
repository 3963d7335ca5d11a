/* A function that is given as a Lua expression. It runs as a circuit's exact model, in the sandbox.
 */
#ifndef SCE_SYNTHESIS_FORMULA_H
#define SCE_SYNTHESIS_FORMULA_H

#include "sim/support/support.h"

typedef struct {
    const char *name;  /* Of the circuit's input. */
    const char *local; /* What the circuit's text calls it. */
    double low, high;
} variable;

typedef struct {
    const char *formula; /* It is NULL for a function that is given as a model. */
    variable variables[STOCHSIM_MAX_VARIABLES];
    size_t n_variables;
} function_head;

/* Whether it has this name by itself, and not as a part of another or as a table's member. */
bool formula_names(const char *formula, const char *name);
/* Writes the call of `exact`. */
void write_exact_model(const function_head *head, FILE *file);
stochsim_status evaluate_formula(const function_head *head, stochsim_model_batch *batch,
                                 stochsim_error *error);

#endif
