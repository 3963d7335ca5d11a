/* Area, delay and energy on a library of standard cells. Yosys maps the hardware, we simulate the
 * mapped netlist for its switching, and OpenSTA gives its timing and power. The manual's page on
 * hardware says what is counted. */
#ifndef STOCHSIM_MAPPING_H
#define STOCHSIM_MAPPING_H

#include "circuit.h"

STOCHSIM_BEGIN

/* It keeps the designs that have been mapped on it, so use one for many calls, and for one call at
 * a time. */
typedef struct stochsim_cell_library stochsim_cell_library;

/* The name is a Liberty file, which may be gzipped, or "osu018". Sets *library, to NULL on failure;
 * free it with stochsim_cell_library_free. */
stochsim_status stochsim_cell_library_read(const char *name, stochsim_cell_library **library,
                                           stochsim_error *error);
void stochsim_cell_library_free(stochsim_cell_library *library);
/* Equal for libraries with the same text. */
uint64_t stochsim_cell_library_digest(const stochsim_cell_library *library);
/* The version of the Yosys that maps on it. */
const char *stochsim_cell_library_yosys(const stochsim_cell_library *library);

/* For one lane and one result, with a share of the sources as the option `lanes` says. */
typedef struct {
    double area_um2, source_area_um2;
    double delay_ns;  /* The shortest clock period that it allows. */
    double period_ns; /* That, or the option `period`. */
    double energy_pj; /* It is dynamic_pj + period_ns * leakage_pj_per_ns. */
    double dynamic_pj, leakage_pj_per_ns;
    uint64_t n_simulated_results; /* Those whose switching was counted. */
} stochsim_mapped_cost;

/* What a circuit is mapped with. Start from {0}, which stands for uniform random inputs. */
typedef struct {
    /* The input codes of some results, by result and then input, and those of the result that
     * follows each. */
    size_t n_results;
    const uint32_t *codes, *next_codes;
    bool makes_mask; /* Then mask_output is compared as in stochsim_estimate_mask_cost. */
    size_t mask_output;
    /* Each may be NULL. They get the lane's mapped Verilog, and each pin's switching as CSV. */
    FILE *netlist, *switching;
} stochsim_mapping;

stochsim_status stochsim_map_circuit(stochsim_cell_library *library,
                                     const stochsim_circuit *circuit,
                                     const stochsim_options *options,
                                     const stochsim_mapping *mapping, stochsim_mapped_cost *cost,
                                     stochsim_error *error);

/* Adds `n_copies` of some hardware to a total that has the same clock, and sets the total's period
 * and energy. It fails if the option `period` is shorter than the delay. Start from {0}. */
stochsim_status stochsim_add_mapped_cost(stochsim_mapped_cost *total,
                                         const stochsim_mapped_cost *added, double n_copies,
                                         const stochsim_options *options, stochsim_error *error);

STOCHSIM_END
#endif
