/* What the networks' kernels need from C, where a `word` is also a vector of 32-bit numbers.
 * Include word_c.h first. lanes.cl is the OpenCL twin. */
#ifndef KERNELS_LAYERS_LANES_C_H
#define KERNELS_LAYERS_LANES_C_H

#define GLOBAL
/* On a device, an array stays in registers only if its indices are constant. */
#define UNROLL_ON_DEVICE ROLLED
#define APART static __attribute__((noinline, unused))

enum {
    WINDOW_COLUMNS = VECTOR_UNITS,        /* The columns that lie together in the windows. */
    NEURONS = VECTOR_UNITS == 16 ? 4 : 2, /* The neurons that share a load of their inputs. */
    ADDERS = NEURONS                      /* The adders that step together, to hide latency. */
};

typedef int32_t signed_word __attribute__((vector_size(4 * VECTOR_UNITS)));

/* All ones where the top bit is set. */
KERNEL word sign_mask(word value) {
    return (word)((signed_word)value >> 31);
}

/* The larger of two signed values. */
KERNEL word larger(word a, word b) {
#if VECTOR_UNITS == 16
    return (word)_mm512_max_epi32((__m512i)a, (__m512i)b);
#elif VECTOR_UNITS == 8
    return (word)_mm256_max_epi32((__m256i)a, (__m256i)b);
#else
    return b ^ ((a ^ b) & (word)((signed_word)a > (signed_word)b));
#endif
}

KERNEL word count_ones(word bits) {
    bits -= bits >> 1 & 0x55555555U;
    bits = (bits & 0x33333333U) + (bits >> 2 & 0x33333333U);
    return ((bits + (bits >> 4)) & 0x0f0f0f0fU) * 0x01010101U >> 24;
}

KERNEL word load_each(const uint *memory, word places) {
#if VECTOR_UNITS == 8
    return (word)_mm256_i32gather_epi32((const int *)memory, (__m256i)places, 4);
#else
    word found = {0};
    for (int unit = 0; unit < VECTOR_UNITS; unit++)
        found[unit] = memory[places[unit]];
    return found;
#endif
}

#endif
