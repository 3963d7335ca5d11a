/* Faults in a source's registers. The host makes a source's numbers, so it makes these too, and all
 * the lanes that share the source see them. */
#ifndef SIM_SOURCE_FAULTS_H
#define SIM_SOURCE_FAULTS_H

#include "sim/faults/rate.h"
#include "sim/sources/kind.h"

/* A source's own counter, which goes from `first` up, and from `modulus` back to 0. */
typedef struct {
    uint32_t first, modulus;
    unsigned n_bits; /* 0 if it has none. */
} source_index;

typedef struct source_faults {
    bool is_stuck, is_burst;
    bool is_upset;            /* Then nothing is drawn, and only the origin's upset acts. */
    uint32_t clears, toggles; /* What a hit does, in this order; all zeros or all ones. */
    uint32_t number;          /* Of its state's random streams; its index has the next. */
    uint32_t bits[MOST_MULTIPLES][N_SOURCE_REGISTERS];
    source_index index; /* Left 0 if that takes no faults. */
} source_faults;

source_index index_of_source(const number_source *source, uint32_t length);
/* Gives the cycle's number, updates the registers, and then faults them. */
uint32_t next_with_faults(sequence *s);

#endif
