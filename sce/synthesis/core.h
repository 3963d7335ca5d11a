/* A circuit's core is its logic without generators and output counters. */
#ifndef SCE_SYNTHESIS_CORE_H
#define SCE_SYNTHESIS_CORE_H

#include "sim/circuit.h"

typedef struct {
    uint64_t area;      /* An inverter has 1, a NAND 2, an AND 3, an XOR or a multiplexer 5, and a
                           flip-flop 8. */
    uint64_t n_streams; /* Those that it reads from generators. */
} core_size;

stochsim_status measure_core(const stochsim_circuit *circuit, core_size *size,
                             stochsim_error *error);

#endif
