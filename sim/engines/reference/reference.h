/* The oracle: evaluates a netlist as it was built, with one plain integer for each wire of each
 * lane. With the packed engines it shares only the number sequences and the faults' insertion. */
#ifndef SIM_REFERENCE_H
#define SIM_REFERENCE_H

#include "sim/engines/pass.h"

typedef uint32_t lane_numbers[STOCHSIM_UNIT_LANES];
typedef uint8_t lane_bits[STOCHSIM_UNIT_LANES];

/* The lanes of one unit, in one cycle. */
typedef struct {
    const faulted_circuit *faulted;
    run_numbers run;
    uint32_t cycle;        /* Since the last restart. */
    lane_numbers *codes;   /* By input; the caller fills these. */
    const char **forced;   /* By node: NULL, or a text of bits that replaces it. */
    lane_bits *bits;       /* By node. */
    lane_numbers *numbers; /* By source. */
    sequence *sequences;   /* By source. */
    /* By node, which of the following it owns. Random sources own the first generators. */
    uint32_t *own_index;
    lane_numbers *states;
    unit_generator *generators;
    size_t n_states, n_generators;
    lane_bits *fed;   /* By stream; the caller fills these for each cycle. */
    size_t only_lane; /* Set by reference_one_lane. */
} reference_unit;

/* Check memory->failed afterwards. */
reference_unit reference_new(const faulted_circuit *faulted, const run_numbers *run, arena *memory);
/* Goes back to before the first cycle, as the first lanes of `block`. */
void reference_restart(reference_unit *unit, stochsim_block block);
/* Sets `bits` and `numbers` for the next cycle, and updates the states. */
void reference_step(reference_unit *unit);
uint64_t reference_bus(const reference_unit *unit, const bus *b, size_t lane);

/* A unit ready to run these codes in its `only_lane`, as the options' trial of one point. */
stochsim_status reference_one_lane(const stochsim_circuit *circuit, const stochsim_options *options,
                                   const uint32_t *codes, arena *memory, reference_unit *unit,
                                   stochsim_error *error);

/* The words that one unit carries from pass to pass. */
size_t reference_carried_words(const faulted_circuit *faulted);
stochsim_status reference_run(const engine_pass *pass, stochsim_error *error);

#endif
