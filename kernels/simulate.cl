/* What the forms of a circuit's kernel share.
 *
 * A work item is one word of lanes. Buffers are bit planes, `stride` words long.
 * A launch runs n_cycles, from reset if is_first and otherwise from `carried`, and adds to `counts`
 * unless they are new. Each output has as many planes there as its largest count in `length` cycles
 * needs. `streams` has n_cycles planes for each fed stream, and then for each watched one. */

#define GIVEN(plane) given[(plane)*stride]
#define START(frame_mask, stream) \
    start_generator(key0, key1, GIVEN(0), GIVEN(1) & (frame_mask), GIVEN(2), stream)
#define START_OF_CHIP(stream) start_generator(key0, key1, splat(0), splat(0), GIVEN(3), stream)
#define STREAM(index) streams[(size_t)(index)*n_cycles * stride]
#define CELLS ((__global const volatile uint *)row)
#define COUNT_PLANES(n_bits) (64 - clz(length * ((1UL << (n_bits)) - 1)))

#define SIMULATE_ARGUMENTS                                                                \
    __global const word *restrict given, __global word *restrict counts,                  \
        __global word *restrict carried, __global const uint4 *restrict table,            \
        __constant uint *rates, __global word *restrict streams, uint n_items, uint key0, \
        uint key1, uint length, uint n_cycles, uint is_first, uint is_last, uint are_counts_new

#define FIND_OWN_WORDS                                      \
    const size_t item = get_global_id(0), stride = n_items; \
    if (item >= n_items)                                    \
        return;                                             \
    given += item;                                          \
    counts += item;                                         \
    carried += item;                                        \
    streams += item;                                        \
    __global const uint4 *row = table + *(__global const uint *)&GIVEN(4) * n_cycles;

KERNEL void add_carry(word *tally, int first, int end, word carry) {
    UNROLL
    for (int i = first; i < end; i++)
        carry = half_add(&tally[i], carry);
}

/* Adds a tally to an output's planes, which are taken to be 0 if is_new, and empties it. */
KERNEL __global word *flush(word *tally, int n_tally, __global word *counts, uint n_planes,
                            size_t stride, bool is_new) {
    word carry = splat(0);
    UNROLL
    for (int i = 0; i < n_tally; i++) {
        if (i < n_planes) {
            word sum = is_new ? splat(0) : counts[i * stride];
            carry = full_add(&sum, tally[i], carry);
            counts[i * stride] = sum;
        }
        tally[i] = splat(0);
    }
    for (uint i = n_tally; i < n_planes; i++) {
        word sum = is_new ? splat(0) : counts[i * stride];
        carry = half_add(&sum, carry);
        counts[i * stride] = sum;
    }
    return counts + n_planes * stride;
}
