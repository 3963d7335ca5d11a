/* Verilog, drawings and cost. The caller checks its streams for write errors. */
#ifndef STOCHSIM_HARDWARE_H
#define STOCHSIM_HARDWARE_H

#include "circuit.h"

STOCHSIM_BEGIN

/* Writes the module, and a test bench that replays stochsim_trace on `codes`, unless `bench` is
 * NULL. */
stochsim_status stochsim_write_verilog(const stochsim_circuit *circuit,
                                       const stochsim_options *options, const char *module_name,
                                       const uint32_t *codes, FILE *module, FILE *bench,
                                       stochsim_error *error);
void stochsim_write_dot(const stochsim_circuit *circuit, FILE *file);

/* Estimates for one lane, with its protection. Totals include the sources' share. */
typedef struct {
    uint64_t gates, flip_flops, source_gates, source_flip_flops, cycles;
    uint64_t ideal_sources;   /* Sources with no estimate, which count as nothing. */
    double toggles_per_cycle; /* Outside the sources, on uniform random inputs, without faults. */
} stochsim_cost;

stochsim_status stochsim_estimate_cost(const stochsim_circuit *circuit,
                                       const stochsim_options *options, stochsim_cost *cost,
                                       stochsim_error *error);

/* The sources are built from gates, and the option `lanes` says how many lanes share them. */
typedef struct {
    uint64_t lanes, shared_gates, shared_flip_flops;
    uint64_t uncosted_sources; /* Those with no hardware, which count as nothing. */
    double shared_toggles_per_cycle;
    double gates_per_lane, flip_flops_per_lane,
        toggles_per_lane_cycle; /* With its share of those. */
} stochsim_shared_cost;

/* Fills *cost too. `shared` may be NULL. */
stochsim_status stochsim_estimate_shared_cost(const stochsim_circuit *circuit,
                                              const stochsim_options *options, stochsim_cost *cost,
                                              stochsim_shared_cost *shared, stochsim_error *error);

STOCHSIM_END
#endif
