/* Between words that hold a stream's cycles, and words that hold a cycle's streams. */
#ifndef SCE_NETWORKS_TRANSPOSE_H
#define SCE_NETWORKS_TRANSPOSE_H

#include <stdint.h>

/* Bit j of word i trades places with bit i of word j. */
static inline void transpose_bits(uint32_t words[32]) {
#pragma GCC unroll 5
    for (unsigned gap = 1; gap < 32; gap *= 2) {
        uint32_t lower = ~0U / ((1U << gap) + 1);
        for (unsigned first = 0; first < 32; first += 2 * gap) {
            for (unsigned i = first; i < first + gap; i++) {
                uint32_t differences = (words[i] >> gap ^ words[i + gap]) & lower;
                words[i] ^= differences << gap;
                words[i + gap] ^= differences;
            }
        }
    }
}

#endif
