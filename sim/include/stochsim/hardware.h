/* Verilog, drawings and cost. The caller checks its streams for write errors. */
#ifndef STOCHSIM_HARDWARE_H
#define STOCHSIM_HARDWARE_H

#include "circuit.h"

STOCHSIM_BEGIN

/* Writes the module, and a test bench that replays stochsim_trace on `codes`. */
stochsim_status stochsim_write_verilog(const stochsim_circuit *circuit,
                                       const stochsim_options *options, const char *module_name,
                                       const uint32_t *codes, FILE *module, FILE *bench,
                                       stochsim_error *error);
void stochsim_write_dot(const stochsim_circuit *circuit, FILE *file);

/* Estimates for one lane. Totals include the sources' share. */
typedef struct {
    uint64_t gates, flip_flops, source_gates, source_flip_flops, cycles;
    uint64_t ideal_sources;   /* Sources with no estimate, which count as nothing. */
    double toggles_per_cycle; /* Outside the sources, on uniform random inputs, without faults. */
} stochsim_cost;

stochsim_status stochsim_estimate_cost(const stochsim_circuit *circuit,
                                       const stochsim_options *options, stochsim_cost *cost,
                                       stochsim_error *error);

STOCHSIM_END
#endif
