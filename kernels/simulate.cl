/* The frame of a circuit's kernel. The host defines the capitalised macros for each circuit.
 *
 * A work item is one word of lanes. Buffers are bit planes, `stride` words long.
 * A launch runs n_cycles, from reset if is_first and otherwise from `carried`, and adds to `counts`
 * unless they are new. Each output has as many planes there as its largest count in `length` cycles
 * needs. `streams` has n_cycles planes for each fed stream, and then for each watched one. */

/* A tally has 8 planes more than its output has bits, so it holds this many cycles. */
#define TALLY_CYCLES 252U

#define GIVEN(plane) given[(plane)*stride]
#define START(frame_mask, stream) \
    start_generator(key0, key1, GIVEN(0), GIVEN(1) & (frame_mask), GIVEN(2), stream)
#define START_OF_CHIP(stream) start_generator(key0, key1, h0, h0, GIVEN(3), stream)
#define STREAM(index) streams[(index)*n_cycles * stride]
#define LOAD(value, plane) value = carried[(plane)*stride]
#define STORE(value, plane) carried[(plane)*stride] = value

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

#define FLUSH(tally, n_bits)                                                                    \
    planes = flush(tally, n_bits + 8, planes, 64 - clz(length * ((1UL << n_bits) - 1)), stride, \
                   are_counts_new && done == 0)

__kernel void simulate(__global const word *restrict given, __global word *restrict counts,
                       __global word *restrict carried, __global const uint4 *restrict table,
                       __constant uint *rates, __global word *restrict streams, uint n_items,
                       uint key0, uint key1, uint length, uint n_cycles, uint is_first,
                       uint is_last, uint are_counts_new) {
    const size_t item = get_global_id(0), stride = n_items;
    if (item >= n_items)
        return;
    given += item;
    counts += item;
    carried += item;
    streams += item;
    __global const uint4 *row = table + *(__global const uint *)&GIVEN(4) * n_cycles;
    SET_UP
    if (is_first) {
        RESET
    } else {
        EACH_CARRIED(LOAD)
    }
    for (uint done = 0; done < n_cycles; done += TALLY_CYCLES) {
        uint left = min(n_cycles - done, TALLY_CYCLES);
#ifdef COUNT_FOUR
        for (; left >= 4; left -= 4) {
            CYCLE(0) CYCLE(1) CYCLE(2) CYCLE(3) COUNT_FOUR
        }
#endif
        ROLLED
        for (; left; left--) {
            CYCLE(0) COUNT_ONE
        }
        __global word *planes = counts;
        FLUSH_ALL
    }
    if (!is_last) {
        EACH_CARRIED(STORE)
    }
}
