/* What runs and simulations need from an engine. */
#ifndef SIM_ENGINE_H
#define SIM_ENGINE_H

#include "sim/engines/plan.h"

/* plan_for, as this engine wants it; `without` is the engine's. */
stochsim_status engine_plan(stochsim_engine *engine, const stochsim_circuit *circuit,
                            plan_request request, plan **found, stochsim_error *error);
/* The words that a simulation must keep for each unit. */
size_t engine_carried_words(const stochsim_engine *engine, const plan *p);
/* `carried` and `pixels` may be NULL. */
stochsim_status engine_run(stochsim_engine *engine, const plan *p, const run_numbers *numbers,
                           const stochsim_work *work, const carried_state *carried,
                           const pixel_source *pixels, stochsim_error *error);

#endif
