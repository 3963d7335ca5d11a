/* Makes a circuit from a function. The manual's page on finding designs explains the methods. */
#ifndef STOCHSIM_SYNTHESIS_H
#define STOCHSIM_SYNTHESIS_H

#include "builder.h"
#include "run.h"

STOCHSIM_BEGIN

#define STOCHSIM_MAX_VARIABLES 3

/* Start from {0}, and give a formula or a model. */
typedef struct {
    const char *formula; /* A Lua expression in any of x, y and z. */
    /* Or a function with one output, and its variables' names. */
    stochsim_model *model;
    void *context;
    const char *const *names;
    size_t n_variables;
    /* The lowest and highest value of all the variables, or of each in turn. With none, that is 0
     * and 1. */
    const double *domain;
    size_t n_domain_ends;
    const char *method;    /* gates, resc or fsm. NULL or auto tries them all. */
    const char *objective; /* core or whole. NULL is core. */
    /* The largest relative error of the fit. 0 stands for 0.02, or for no bound if a size is set.
     */
    double error;
    unsigned degree, n_states; /* Of resc and of fsm. 0 leaves them to be found. */
} stochsim_synthesis_request;

/* The library owns it; later versions may add members at its end. Each error is an L2 norm over the
 * fitted points, divided by that of the function. */
typedef struct {
    const char *lua; /* The circuit. It has an exact model if it came from a formula. */
    const char *method;
    unsigned degree, n_states; /* Each is 0 unless it is the method's size. */
    uint64_t core_area;
    uint64_t n_streams, n_input_streams; /* All that its generators make; those of the variables. */
    double relative_error;               /* Of the fit against the function. */
    double stream_error;                 /* Of one run against the fit. */
    double total_error;                  /* Of that run against the function. */
    double scale, offset;                /* Of its output. */
} stochsim_approximation;

/* Sets *found, to NULL on failure; free it with stochsim_approximation_free. It fails, and names
 * the closest circuit, if none meets the bound. The options are those of the run that measures the
 * streams' error, and of the whole cost. */
stochsim_status stochsim_approximate(stochsim_engine *engine,
                                     const stochsim_synthesis_request *request,
                                     const stochsim_options *options,
                                     stochsim_approximation **found, stochsim_error *error);
void stochsim_approximation_free(stochsim_approximation *found);

/* As stochsim_circuit_from_lua, for a text with no exact model of its own. The context must outlive
 * the circuit. */
stochsim_status stochsim_circuit_with_model(const char *name, const char *text, size_t n_bytes,
                                            stochsim_model *model, void *context,
                                            const stochsim_options *options,
                                            stochsim_circuit **circuit, stochsim_error *error);

STOCHSIM_END
#endif
