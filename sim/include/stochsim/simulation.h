/* A simulation keeps the state of some lanes between advances, on any engine. Cutting a run into
 * advances changes no bit. From reset, its lanes are those of stochsim_run.
 *
 * A call that fails leaves the simulation as it was, a cancelled advance too. */
#ifndef STOCHSIM_SIMULATION_H
#define STOCHSIM_SIMULATION_H

#include "run.h"
#include "streams.h"

STOCHSIM_BEGIN

typedef struct stochsim_simulation stochsim_simulation;

/* Sets *simulation, to NULL on failure; free it with stochsim_simulation_free. The engine and the
 * circuit must outlive it. The options are copied; their length, and a circuit's fixed one, play no
 * part. Every input starts at the code 0. */
stochsim_status stochsim_simulation_new(stochsim_engine *engine, const stochsim_circuit *circuit,
                                        const stochsim_options *options, size_t n_lanes,
                                        stochsim_simulation **simulation, stochsim_error *error);
void stochsim_simulation_free(stochsim_simulation *simulation);

/* These five come before the first advance.
 * A ramp with no period, and `counter` faults, need the total length; no advance may pass it. */
stochsim_status stochsim_set_total_length(stochsim_simulation *simulation, uint32_t n_cycles,
                                          stochsim_error *error);
/* Makes it a signal: a ramp's default period is one sample, and `counter` faults are refused. */
stochsim_status stochsim_set_sample_length(stochsim_simulation *simulation, uint32_t n_cycles,
                                           stochsim_error *error);
/* Makes the lanes part of a larger job, as a stochsim_block does, but from any lane. */
stochsim_status stochsim_place_lanes(stochsim_simulation *simulation, uint32_t trial,
                                     uint32_t frame, uint64_t first_lane, stochsim_error *error);
/* The same, for some of the points of one trial of an evaluation. */
stochsim_status stochsim_place_points(stochsim_simulation *simulation, uint32_t trial,
                                      uint64_t first_point, uint64_t total_points,
                                      stochsim_error *error);
/* Keeps a wire's streams, which take memory for every cycle of an advance. stochsim_find_wire gives
 * the wire. */
stochsim_status stochsim_watch(stochsim_simulation *simulation, size_t wire, stochsim_error *error);

/* A value or a code for each lane, until the next is set. They are copied. */
stochsim_status stochsim_set_values(stochsim_simulation *simulation, size_t input,
                                    const double *values, stochsim_error *error);
stochsim_status stochsim_set_codes(stochsim_simulation *simulation, size_t input,
                                   const uint32_t *codes, stochsim_error *error);
/* Gives a stream input its next bits, in place of any that are left. They are copied. An input is
 * fed either from the first advance on, or never. */
stochsim_status stochsim_feed(stochsim_simulation *simulation, size_t input,
                              const stochsim_streams *streams, stochsim_error *error);
/* For each later advance; NULL for none. */
void stochsim_simulation_on_progress(stochsim_simulation *simulation,
                                     stochsim_progress_visitor *visit, void *context);

/* All advances together may take STOCHSIM_MAX_LENGTH cycles. */
stochsim_status stochsim_advance(stochsim_simulation *simulation, uint32_t n_cycles,
                                 stochsim_error *error);
uint32_t stochsim_cycles_done(const stochsim_simulation *simulation);
/* Each lane's count in the last advance. A counter with faults is the exception: it is read only at
 * the total length, and covers the whole run. */
stochsim_status stochsim_read_counts(const stochsim_simulation *simulation, size_t output,
                                     uint64_t *counts, stochsim_error *error);
/* A watched wire's bits in the last advance, after its faults. The simulation owns the words, which
 * are valid until the next advance. */
stochsim_status stochsim_read_streams(const stochsim_simulation *simulation, size_t wire,
                                      stochsim_streams *streams, stochsim_error *error);

STOCHSIM_END
#endif
