/* What the kernels need from OpenCL C: a `word` of VECTOR_UNITS 32-lane units.
 * The host defines VECTOR_UNITS and `word`.
 * word_c.h is the C twin and describes each function. */
#define WAYS 1
#define KERNEL static inline __attribute__((always_inline))
#define CALLED static __attribute__((noinline))
#define CONSTANT __constant
#define UNROLL _Pragma("unroll")
#define ROLLED _Pragma("unroll 1")
#define RARELY(condition) (condition)
#define LOGIC3(table, a, b, c, expression) (expression)

KERNEL word splat(uint value) {
    return (word)(value);
}

/* Mesa 22.3's rusticl miscompiles this if it is written as two shifts. */
KERNEL word rotate_left(word value, uint n_bits) {
    return rotate(value, splat(n_bits));
}

KERNEL word if_below(word a, uint b, word value) {
    return a < splat(b) ? value : splat(0);
}

KERNEL int any_below(word a, uint b) {
#if VECTOR_UNITS == 1
    return a < b;
#else
    return any(a < splat(b));
#endif
}

KERNEL word smaller(word a, word b) {
    return min(a, b);
}

KERNEL word bit_at(word place) {
    return rotate(splat(1), place);
}

KERNEL word multiply_high(word a, uint b) {
    return mul_hi(a, splat(b));
}
