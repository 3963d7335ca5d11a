/* What the networks' kernels need from OpenCL C, with words of four units.
 * lanes_c.h is the C twin and describes each name. */
#define GLOBAL __global
#define UNROLL_ON_DEVICE UNROLL
#define APART static __attribute__((noinline))

enum { WINDOW_COLUMNS = 32, NEURONS = 2, ADDERS = 1 };

KERNEL word sign_mask(word value) {
    return as_uint4(as_int4(value) >> 31);
}

KERNEL word larger(word a, word b) {
    return as_uint4(max(as_int4(a), as_int4(b)));
}

KERNEL word count_ones(word bits) {
    return popcount(bits);
}

KERNEL word load_each(GLOBAL const uint *memory, word places) {
    return (word)(memory[places.x], memory[places.y], memory[places.z], memory[places.w]);
}
