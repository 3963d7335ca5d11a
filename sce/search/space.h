/* The sources that a search may choose among. A choice is a row of digits, each with a base of its
 * own, so that listing, drawing and changing choices need not know what a digit means. */
#ifndef SCE_SEARCH_SPACE_H
#define SCE_SEARCH_SPACE_H

#include "sim/circuit.h"

/* In the order of a source's digits. Those before PART_ORDER choose its register. */
typedef enum {
    PART_SHARE,     /* 0 for a register of its own, or 1 + the earlier source that it copies. */
    PART_SEED,      /* The seed less 1. */
    PART_TAPS,      /* A place among the maximal taps, of which the first are the given ones. */
    PART_DIMENSION, /* The dimension less 1. */
    PART_ORDER,     /* Digit k swaps the bit at depth k with the one that much deeper. */
    PART_INVERT,    /* A digit for each bit. */
    PART_DELAY,
    N_PARTS
} source_part;

typedef struct {
    uint32_t base;
    uint32_t source;
    source_part part;
} digit_meaning;

typedef LIST(uint32_t) taps_list;

/* One of the sources that the circuit leaves to the run. */
typedef struct {
    number_source given;        /* As the option `source` describes it, perhaps as a copy. */
    number_source own;          /* The same with a register of its own. */
    uint32_t place;             /* Among all the circuit's sources. */
    unsigned n_bits;            /* The top bits of its number that are worth reordering. */
    size_t firsts[N_PARTS + 1]; /* Where each part's digits start. A fixed part has none. */
} source_space;

typedef struct {
    const stochsim_circuit *circuit;
    const stochsim_options *options;
    const char *given;
    LIST(source_space) sources;
    LIST(digit_meaning) digits;
    LIST(uint32_t) start;            /* The choice that is nearest to the given sources. */
    taps_list taps[SOURCE_BITS + 1]; /* By width. */
    double n_choices;
    /* Room for spelling one candidate. */
    number_source *described, *finished;
    char *text;
} search_space;

/* The circuit and the options must outlive it. */
stochsim_status space_make(const stochsim_circuit *circuit, const stochsim_options *options,
                           arena *memory, search_space *space, stochsim_error *error);

static inline size_t count_digits(const source_space *source, source_part part) {
    return source->firsts[part + 1] - source->firsts[part];
}

/* Whether the digit describes a register that the choice does without. */
bool is_idle_digit(const search_space *space, const uint32_t *choice, size_t digit);
/* Goes to the next choice, from all zeros on. Returns false after the last. */
bool next_choice(const search_space *space, uint32_t *choice);
/* Sets all of a candidate but how it was found. Its text lasts until the next call. NULL stands for
 * the given sources. */
stochsim_status describe_choice(const search_space *space, const uint32_t *choice,
                                stochsim_candidate *candidate, stochsim_error *error);

#endif
