/* What the kernels need from C: a `word` of VECTOR_UNITS 32-lane units, as a GCC vector.
 * The includer defines VECTOR_UNITS and WAYS. word_opencl.cl is the OpenCL twin. */
#ifndef KERNELS_WORD_C_H
#define KERNELS_WORD_C_H

#include <stdbool.h>
#include <stdint.h>
#ifdef __x86_64__
#include <immintrin.h>
#endif

typedef uint32_t uint;
#if VECTOR_UNITS == 1
typedef uint word;
#else
typedef uint word __attribute__((vector_size(4 * VECTOR_UNITS), may_alias));
#endif

#define KERNEL static inline __attribute__((always_inline, unused))
#define CONSTANT const
#define UNROLL _Pragma("GCC unroll 16")
#define ROLLED _Pragma("GCC unroll 1")
#define RARELY(condition) __builtin_expect(condition, 0)

KERNEL word splat(uint value) {
    return (word){0} + value;
}

KERNEL word rotate_left(word value, uint n_bits) {
    return value << n_bits | value >> (32 - n_bits);
}

/* `value` in the units where a < b, and 0 elsewhere. */
KERNEL word if_below(word a, uint b, word value) {
#if VECTOR_UNITS == 16
    __mmask16 below = _mm512_cmplt_epu32_mask((__m512i)a, (__m512i)splat(b));
    return (word)_mm512_maskz_mov_epi32(below, (__m512i)value);
#elif VECTOR_UNITS == 1
    return a < b ? value : 0;
#else
    return (word)(a < b) & value;
#endif
}

KERNEL int any_below(word a, uint b) {
#if VECTOR_UNITS == 16
    return _mm512_cmplt_epu32_mask((__m512i)a, (__m512i)splat(b)) != 0;
#elif VECTOR_UNITS == 8
    return _mm256_movemask_epi8((__m256i)(a < b)) != 0;
#elif VECTOR_UNITS == 1
    return a < b;
#else
    int found = 0;
    for (int unit = 0; unit < VECTOR_UNITS; unit++)
        found |= a[unit] < b;
    return found;
#endif
}

KERNEL word smaller(word a, word b) {
#if VECTOR_UNITS == 16
    return (word)_mm512_min_epu32((__m512i)a, (__m512i)b);
#elif VECTOR_UNITS == 8
    return (word)_mm256_min_epu32((__m256i)a, (__m256i)b);
#elif VECTOR_UNITS == 1
    return a < b ? a : b;
#else
    return b ^ ((a ^ b) & (word)(a < b));
#endif
}

/* The bit that the low five bits of `place` name. */
KERNEL word bit_at(word place) {
#if VECTOR_UNITS == 16
    return (word)_mm512_rolv_epi32((__m512i)splat(1), (__m512i)place);
#else
    return splat(1) << (place & 31U);
#endif
}

KERNEL word multiply_high(word a, uint b) {
#if VECTOR_UNITS == 1
    return (word)((uint64_t)a * b >> 32);
#else
    typedef uint64_t wide __attribute__((vector_size(8 * VECTOR_UNITS)));
    return __builtin_convertvector((__builtin_convertvector(a, wide) * b) >> 32, word);
#endif
}

/* Compilers do not always find the one instruction that AVX-512 has for any three-input gate. It
 * overwrites its first operand, so `a` should be the one that is no longer needed; it also takes
 * that as the table's highest index bit. */
#if VECTOR_UNITS == 16
#define LOGIC3(table, a, b, c, expression)                                     \
    ((word)_mm512_ternarylogic_epi32((__m512i)(a), (__m512i)(b), (__m512i)(c), \
                                     ((table)&0xa5) | ((table)&0x0a) << 3 | ((table)&0x50) >> 3))
#else
#define LOGIC3(table, a, b, c, expression) (expression)
#endif

#endif
