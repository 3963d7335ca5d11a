/* Single faults. Each lane takes one, at a chosen site and cycle, so that a run makes as many
 * experiments as it has lanes. The option fault-sites gives the sites, and fault-model what the
 * fault does; a stuck one lasts for the whole run. */
#ifndef STOCHSIM_UPSETS_H
#define STOCHSIM_UPSETS_H

#include "jobs.h"

STOCHSIM_BEGIN

typedef struct {
    uint32_t site; /* In the order of stochsim_each_site. */
    uint32_t cycle;
} stochsim_upset;

/* The cycles in which a fault can start: those of all the runs of a repeat, or 1 if it is stuck. */
uint64_t stochsim_count_upset_cycles(const stochsim_options *options, uint32_t length);

/* As stochsim_run_work, for one block and one length, with an upset for each lane. A lane whose
 * upset is in a source needs numbers of its own, so it is slow, and its counts are written a second
 * time.
 */
stochsim_status stochsim_run_upsets(stochsim_engine *engine, const stochsim_circuit *circuit,
                                    const stochsim_options *options, const stochsim_work *work,
                                    const stochsim_upset *upsets, stochsim_error *error);

/* The same, with a fault-free copy of the circuit in each lane, on the same numbers. For a circuit
 * of n outputs, `write` gets 2 n + 1: those with the upset, those without, and the number of cycles
 * in which any output bit differed. The last is 0 under a repeat, whose only output is a count. */
stochsim_status stochsim_compare_upsets(stochsim_engine *engine, const stochsim_circuit *circuit,
                                        const stochsim_options *options, const stochsim_work *work,
                                        const stochsim_upset *upsets, stochsim_error *error);

/* For choosing test vectors. A value fills at most 30 bits of a module's port, so a module with a
 * wider one has a second circuit, with inputs for the other bits. The first call gives that, which
 * belongs to `circuit`, or else `circuit` itself. The second gives the bits of a module's port that
 * an input feeds, or 0 if the circuit is not a module. */
const stochsim_circuit *stochsim_circuit_with_every_bit(const stochsim_circuit *circuit);
unsigned stochsim_port_bits(const stochsim_circuit *circuit, size_t input);
bool stochsim_circuit_has_state(const stochsim_circuit *circuit);

/* These inject an upset for each point or pixel, site and cycle, or for a sample of them, and
 * compare each lane with its own fault-free run. There is a row for each site, and one of totals.
 * For stuck faults, points with no values and no grid stand for test vectors: all of them where
 * they are few, and otherwise random ones. They set *result, to NULL on failure. */
stochsim_status stochsim_evaluate_upsets(stochsim_engine *engine,
                                         const stochsim_experiment *experiment,
                                         stochsim_points *points, stochsim_result **result,
                                         stochsim_error *error);
stochsim_status stochsim_segment_upsets(stochsim_engine *engine,
                                        const stochsim_experiment *experiment,
                                        stochsim_frames *frames, stochsim_result **result,
                                        stochsim_error *error);
stochsim_status stochsim_filter_upsets(stochsim_engine *engine,
                                       const stochsim_experiment *experiment,
                                       stochsim_frames *frames, stochsim_result **result,
                                       stochsim_error *error);

/* For such a result, the mean error by row and then by time; NaN where no upset fell. The columns
 * divide the cycles evenly. NULL for other results. */
const double *stochsim_result_upset_map(const stochsim_result *result, size_t *n_columns);

STOCHSIM_END
#endif
