/* Which source each of a network's generators reads.
 *
 * Input generators and weight generators are two sides, which never share a source. Each side has a
 * slot for every source that the sharing asks for. A kind has only so many independent sequences,
 * so later slots read the same ones again, each with other bits inverted. */
#ifndef SCE_NETWORKS_SOURCES_H
#define SCE_NETWORKS_SOURCES_H

#include "sce/networks/network.h"
#include "sim/settings/options.h"
#include "sim/sources/sequence.h"

typedef enum { SIDE_INPUTS, SIDE_WEIGHTS } generator_side;

enum { ADDRESS_BITS = 24 };

typedef struct {
    uint32_t source, inverted;
} number_tap;

typedef struct {
    size_t first_slot[2], n_slots[2]; /* By side. */
    size_t padding_slot;              /* On the side of the inputs. */
    uint32_t first_own;               /* A MUX's address, or the first of a circuit's sources. */
} layer_sources;

typedef struct {
    LIST(number_source) all;
    uint32_t n_sides, n_on_a_side; /* The sides' sources come first, in turns. */
    bool is_random;                /* The kernels draw the generators' numbers. */
    bool depends_on_length;
    unsigned sharing;
    layer_sources *of_layer;
} source_plan;

stochsim_status plan_sources(const stochsim_network *network, const stochsim_options *options,
                             arena *memory, source_plan *plan, stochsim_error *error);
/* Sets all the sequences to cycle 0 of a run of this length. */
void start_sources(const stochsim_network *network, const source_plan *plan, const settings *values,
                   uint32_t length, sequence *sequences);

/* The numbers that uGEMM's multipliers step through. */
stochsim_status weight_source_of(const stochsim_design *design, number_source *source,
                                 stochsim_error *error);

number_tap tap_at(const source_plan *plan, generator_side side, size_t slot);
/* Slots, counted from the layer's first. */
size_t input_slot(const source_plan *plan, stochsim_shape shape, size_t value);
size_t weight_slot(const source_plan *plan, const layer *l, size_t neuron, size_t input);

/* Whether the layer's values come from generators, and not from the streams of the one before. */
static inline bool has_generators(const stochsim_network *network, size_t index) {
    return is_binary(&network->design) ? network->layers[index].stage == STAGE_SUM : index == 0;
}

static inline uint32_t tapped_number(number_tap tap, const uint32_t *numbers, unsigned bits) {
    return (numbers[tap.source] ^ tap.inverted) >> (SOURCE_BITS - bits);
}

static inline uint32_t mux_address(uint32_t number, uint32_t n_products) {
    return (uint32_t)((uint64_t)(number >> (SOURCE_BITS - ADDRESS_BITS)) * n_products >>
                      ADDRESS_BITS);
}

#endif
