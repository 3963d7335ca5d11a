/* What runs and simulations need from an engine. */
#ifndef SIM_ENGINE_H
#define SIM_ENGINE_H

#include "sim/engines/alike_store.h"
#include "sim/engines/layers/placement.h"
#include "sim/engines/layers/workspace.h"
#include "sim/engines/plan.h"

/* plan_for, as this engine wants it, and the numbers of its runs. On failure, *found is NULL. */
stochsim_status engine_plan(stochsim_engine *engine, const stochsim_circuit *circuit,
                            fault_request request, plan **found, run_numbers *numbers,
                            stochsim_error *error);
/* It is NULL for `reference`, which simulates every lane so that it can check the others. */
alike_lanes *engine_alike_lanes(stochsim_engine *engine);
/* The words that a simulation must keep for each unit. */
size_t engine_carried_words(const stochsim_engine *engine, const plan *p);
/* `carried` and `pixels` may be NULL. */
stochsim_status engine_run(stochsim_engine *engine, const plan *p, const run_numbers *numbers,
                           const stochsim_work *work, const carried_state *carried,
                           const pixel_source *pixels, stochsim_error *error);

/* Work that either a device or the CPU can do. */
typedef stochsim_status placed_work(stochsim_engine *engine, const void *context, bool is_on_device,
                                    stochsim_error *error);
/* Does the work on the engine's device, if it needs or prefers that, and otherwise on the CPU. Both
 * give the same bits, so under `auto` the CPU does what a device could not. *has_new_note then says
 * whether the engine's report has a note about it. */
stochsim_status engine_run_with_fallback(stochsim_engine *engine, bool prefers_device,
                                         placed_work *work, const void *context, bool *has_new_note,
                                         stochsim_error *error);

/* `auto` judges by the products, each of one input and one weight in one cycle. */
bool engine_prefers_device_for_layers(stochsim_engine *engine, double n_products);
/* This comes before a job's first use of the device. */
stochsim_status engine_start_device_layers(stochsim_engine *engine, stochsim_error *error);
layer_placement engine_layer_placement(stochsim_engine *engine, bool is_on_device);
/* Where the engine keeps a kind of layer plan, once its device has passed a check on that kind. */
uint64_t *engine_checked_plan(stochsim_engine *engine, uint64_t kind);
/* The arena of one worker, which it recycles after each job. */
arena *engine_worker_memory(stochsim_engine *engine, unsigned index);
/* The workspace of one worker, or NULL when memory runs out. A worker that `is_alone` may use the
 * engine's threads. */
workspace *engine_workspace(stochsim_engine *engine, layer_placement placement, unsigned index,
                            bool is_alone);

#endif
