/* Which source each generator of a layer plan reads.
 *
 * Input generators and weight generators are two sides, which never share a source. Each side has a
 * slot for every source that the sharing asks for. A kind has only so many independent sequences,
 * so later slots read the same ones again, each with other bits inverted. */
#ifndef SIM_LAYERS_SOURCES_H
#define SIM_LAYERS_SOURCES_H

#include "sim/engines/layers/stage.h"
#include "sim/settings/settings.h"
#include "sim/sources/sequence.h"

typedef enum { SIDE_INPUTS, SIDE_WEIGHTS } generator_side;

enum { ADDRESS_BITS = 24 };

/* How a slot reads the sources. */
typedef enum {
    TAPS_IN_TURN, /* Slots take their side's sources in turn. */
    /* Each side has one source. Each place in the fan-in inverts some bits of the weights' numbers.
     * Those masks are random, but any run of places has an even share of them. */
    TAPS_SHIFTED,
    TAPS_BY_PLACE, /* There is one source, and an input's mask is its place with the bits mirrored.
                    */
    /* There is a shift register for each seed, and both sides go through the seeds in turn. The
     * inputs are numbered with their padding. */
    TAPS_SEEDED
} tap_rule;

/* A source, and the bits of its numbers that are inverted. */
typedef struct {
    uint32_t source, inverted;
    bool is_mirrored; /* The bits that are read go in the opposite order. */
} number_tap;

typedef struct {
    size_t first_slot[2], n_slots[2]; /* By side. */
    size_t padding_slot;              /* The padding's generator, on the side of the inputs. */
    uint32_t first_own; /* The source of a MUX's address, or the first of a circuit's sources. */
} stage_sources;

typedef struct {
    LIST(number_source) all; /* The sides' sources come first, and take turns. */
    uint32_t n_sides, n_on_a_side;
    unsigned sharing[2]; /* By side, a SHARED_BY_ value. */
    tap_rule rule;
    uint64_t mask_key;        /* It chooses the masks of TAPS_SHIFTED. */
    uint32_t first_source[2]; /* With TAPS_SEEDED, that of each side's first slot. */
    bool is_random;           /* The kernels draw the generators' numbers. */
    bool depends_on_length;
    /* Unless this is 0, sources that depend on the length take it in the length's place. */
    uint32_t period;
    stage_sources *of_stage;
} layer_sources;

/* Sets all the sequences to cycle 0 of a run of this length. */
void start_layer_sources(const layer_sources *sources, const settings *values, uint32_t length,
                         sequence *sequences);
/* The numbers that a conditional multiplier steps through. */
stochsim_status conditional_source(uint32_t sobol_start, number_source *source,
                                   stochsim_error *error);

/* For a stage with directions of its own: the number at this index, for one place of the fan-in. */
uint32_t directed_number(const layer_stage *s, size_t place, uint32_t index);

number_tap tap_at(const layer_sources *sources, const layer_stage *s, generator_side side,
                  size_t slot);
/* These give a generator's slot, counted from the stage's first. */
size_t input_slot(const layer_sources *sources, stochsim_shape shape, size_t value);
size_t weight_slot(const layer_sources *sources, const layer_stage *s, size_t neuron, size_t input);

static inline uint32_t tapped_number(number_tap tap, const uint32_t *numbers, unsigned bits) {
    uint32_t number = numbers[tap.source] ^ tap.inverted;
    return tap.is_mirrored ? mirror_bits(number) & low_bits(bits) : number >> (SOURCE_BITS - bits);
}

/* The bit of its source that gives this bit of a tap's number. Both are counted from the lowest. */
static inline unsigned tapped_bit(number_tap tap, unsigned bits, unsigned bit) {
    return tap.is_mirrored ? SOURCE_BITS - 1 - bit : SOURCE_BITS - bits + bit;
}

static inline uint32_t mux_address(uint32_t number, uint32_t n_products) {
    return (uint32_t)((uint64_t)(number >> (SOURCE_BITS - ADDRESS_BITS)) * n_products >>
                      ADDRESS_BITS);
}

#endif
