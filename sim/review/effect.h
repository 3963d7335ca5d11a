/* Whether a circuit's results feel a flaw in its numbers. A multiplexer's data inputs may be as
 * correlated as they like, and a toggle adder takes any streams. */
#ifndef SIM_REVIEW_EFFECT_H
#define SIM_REVIEW_EFFECT_H

#include "sim/circuit.h"
#include "sim/faults/run_numbers.h"

/* A circuit without faults, perhaps with other sources in its netlist. */
typedef struct {
    const stochsim_circuit *circuit;
    netlist net;
    run_numbers numbers;
} reviewed_run;

/* Runs made-up inputs on these sources and twice on ideal ones, and is true unless the first run
 * lies as near to the second as the third does. A circuit too large to try is taken to feel it.
 * `run` has no faults. Check memory->failed afterwards. */
bool sources_change_results(const reviewed_run *run, uint32_t trial, arena *memory);

#endif
