/* Whether a circuit's results feel a flaw in its numbers. A multiplexer's data inputs may be as
 * correlated as they like, and a toggle adder takes any streams. */
#ifndef SIM_REVIEW_EFFECT_H
#define SIM_REVIEW_EFFECT_H

#include "sim/circuit.h"
#include "sim/faults/run_numbers.h"

enum { N_MADE_UP_POINTS = 768, MOST_REVIEWED_NODES = 100000 };

/* A circuit without faults, perhaps with other sources in its netlist. */
typedef struct {
    const stochsim_circuit *circuit;
    netlist net;
    run_numbers numbers;
} reviewed_run;

/* Check memory->failed after each of these two. The second gives counts by output, then lane, and
 * its lanes go through the made-up points in turn. */
reviewed_run with_ideal_sources(const reviewed_run *run, arena *memory);
const uint64_t *count_made_up_lanes(const reviewed_run *run, uint32_t trial, size_t n_lanes,
                                    arena *memory);

/* Runs made-up inputs on these sources and twice on ideal ones, and is true unless the first run
 * lies as near to the second as the third does. A circuit too large to try is taken to feel it.
 * `run` has no faults. Check memory->failed afterwards. */
bool sources_change_results(const reviewed_run *run, uint32_t trial, arena *memory);
/* Whether the results are biased by how the sources' numbers follow and meet each other. It runs
 * made-up inputs on the numbers as they come, and on two shuffles of each source's numbers, so that
 * a chance excess of ones does not count. `starts` are the run's sequences. It is false for a large
 * circuit. Check memory->failed afterwards. */
bool order_changes_results(const reviewed_run *run, uint32_t trial, const sequence *starts,
                           arena *memory);

#endif
