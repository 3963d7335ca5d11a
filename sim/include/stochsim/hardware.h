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
/* Call this for the module's file and the test bench's before you write either. It fails if the
 * circuit was built from the file at `path`, under any name. Without `overwrite`, it also fails if
 * a file is there that stochsim_write_verilog did not write. */
stochsim_status stochsim_check_export_path(const stochsim_circuit *circuit, const char *path,
                                           bool overwrite, stochsim_error *error);
void stochsim_write_dot(const stochsim_circuit *circuit, FILE *file);

/* Estimates for one lane, with its output counters, the comparison of each output that has `above`,
 * and its protection. Totals include the sources, which are built from gates. */
typedef struct {
    uint64_t gates, flip_flops, source_gates, source_flip_flops, cycles;
    uint64_t ideal_sources;   /* Sources with no hardware, which count as nothing. */
    double toggles_per_cycle; /* Outside the sources, on uniform random inputs, without faults. */
} stochsim_cost;

stochsim_status stochsim_estimate_cost(const stochsim_circuit *circuit,
                                       const stochsim_options *options, stochsim_cost *cost,
                                       stochsim_error *error);

/* The same hardware, where as many lanes as the option `lanes` says share one set of sources. */
typedef struct {
    uint64_t lanes, shared_gates, shared_flip_flops;
    uint64_t uncosted_sources; /* Equal to ideal_sources. */
    double shared_toggles_per_cycle;
    double gates_per_lane, flip_flops_per_lane,
        toggles_per_lane_cycle; /* With its share of those. */
} stochsim_shared_cost;

/* Fills *cost too. `shared` may be NULL. */
stochsim_status stochsim_estimate_shared_cost(const stochsim_circuit *circuit,
                                              const stochsim_options *options, stochsim_cost *cost,
                                              stochsim_shared_cost *shared, stochsim_error *error);
/* The same for a job that makes a mask of one output, as `segment` does. If that output has no
 * `above`, it is compared with the middle of its range. SIZE_MAX stands for no output. */
stochsim_status stochsim_estimate_mask_cost(const stochsim_circuit *circuit,
                                            const stochsim_options *options, size_t output,
                                            stochsim_cost *cost, stochsim_shared_cost *shared,
                                            stochsim_error *error);

STOCHSIM_END
#endif
