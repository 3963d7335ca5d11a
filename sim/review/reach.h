/* What a netlist does with its sources' numbers. */
#ifndef SIM_REVIEW_REACH_H
#define SIM_REVIEW_REACH_H

#include "sim/circuit.h"

enum { MOST_LAGS = 8, NEAR_LAGS = 4 };

typedef struct {
    /* By source: a state machine that it feeds and that needs independent bits, or NULL. */
    const cell **machines;
    /* Distances in time at which numbers may meet. A circuit with state has the first NEAR_LAGS. */
    uint32_t lags[MOST_LAGS];
    size_t n_lags;
} source_reach;

/* Check memory->failed afterwards. */
source_reach reach_of_sources(const stochsim_circuit *circuit, arena *memory);

#endif
