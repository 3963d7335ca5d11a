/* What runs and simulations need from an engine. */
#ifndef SIM_ENGINE_H
#define SIM_ENGINE_H

#include "sim/engines/layers/workspace.h"
#include "sim/engines/plan.h"
#include "sim/engines/team.h"

/* plan_for, as this engine wants it, and the numbers of its runs. On failure, *found is NULL. */
stochsim_status engine_plan(stochsim_engine *engine, const stochsim_circuit *circuit,
                            fault_request request, plan **found, run_numbers *numbers,
                            stochsim_error *error);
/* The words that a simulation must keep for each unit. */
size_t engine_carried_words(const stochsim_engine *engine, const plan *p);
/* `carried` and `pixels` may be NULL. */
stochsim_status engine_run(stochsim_engine *engine, const plan *p, const run_numbers *numbers,
                           const stochsim_work *work, const carried_state *carried,
                           const pixel_source *pixels, stochsim_error *error);

/* How an engine runs a network. */
typedef struct {
    bool is_reference, is_on_device;
    thread_team *team;
    unsigned most_workspaces;
} layer_placement;

/* `auto` judges by the products, each of one input and one weight in one cycle. */
stochsim_status engine_place_layers(stochsim_engine *engine, double n_products,
                                    layer_placement *placement, stochsim_error *error);
/* Where it keeps this key, once its device has passed a check on such networks. */
uint64_t *engine_trusted_layers(stochsim_engine *engine, uint64_t key);
/* After a device has failed: whether the engine is `auto`, which then leaves it for the CPU. */
bool engine_leaves_device(stochsim_engine *engine, const stochsim_error *cause);
/* NULL when memory runs out. A workspace that is `alone` may use the engine's threads. */
workspace *engine_workspace(stochsim_engine *engine, layer_placement placement, unsigned index,
                            bool is_alone);

#endif
