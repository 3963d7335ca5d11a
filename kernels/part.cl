/* What a part of a large circuit uses. It runs for the n cycles of one block. */

#define PART_ARGUMENTS                                                                             \
    word *restrict held, generator *restrict generators, word *restrict states,                    \
        word *restrict cuts, __global const uint4 *restrict row, __constant uint *rates,           \
        __global word *restrict streams, __global word *restrict counts, const uint *count_planes, \
        uint stride, uint n_cycles, uint n
#define GIVEN_TO_PART(first_held, first_generator, first_state, first_group)                       \
    kept + (first_held), generators + (first_generator), kept + STATES + (first_state),            \
        kept + CUTS, row + (first_group), rates, streams, counts, count_planes, n_items, n_cycles, \
        n
#define CUT(index) cuts[(index)*BLOCK_CYCLES + t]

enum { TALLY_PLANES = 6 };

typedef struct {
    word planes[TALLY_PLANES];
} block_tally;

CALLED void add_tally(block_tally tally, __global word *counts, uint n_planes, size_t stride) {
    flush(tally.planes, TALLY_PLANES, counts, n_planes, stride, false);
}

#define ADD_TALLY(tally, output, bit)                                          \
    add_tally(tally, counts + (size_t)(count_planes[output] + (bit)) * stride, \
              count_planes[(output) + 1] - count_planes[output] - (bit), stride)

/* Copies of these in every part would take most of the compiler's time. They go by value, which
 * keeps the generators in registers. */
typedef struct {
    generator g;
    word mask;
} drawn_mask;

CALLED drawn_mask with_other_hits(drawn_mask d, __constant uint *rate, uint thinning, int n_likely,
                                  word first, word places) {
    place_other_hits(&d.g, rate, thinning, n_likely, first, &first, &places, &d.mask);
    return d;
}

CALLED drawn_mask with_dense_mask(drawn_mask d, __constant uint *rate) {
    draw_dense(&d.g, rate, &d.mask);
    return d;
}

KERNEL void call_other_hits(generator *g, __constant uint *rate, uint thinning, int n_likely,
                            word lowest, const word *first, word *places, word *mask) {
    uint tails[MOST_LIKELY_HITS + 1];
    copy_tails(rate, n_likely, tails);
    if (has_other_hits(tails, thinning, n_likely, lowest)) {
        drawn_mask d =
            with_other_hits((drawn_mask){*g, *mask}, rate, thinning, n_likely, *first, *places);
        *g = d.g;
        *mask = d.mask;
    }
}

KERNEL void call_dense(generator *g, __constant uint *rate, word *mask) {
    drawn_mask d = with_dense_mask((drawn_mask){*g, splat(0)}, rate);
    *g = d.g;
    *mask = d.mask;
}

CALLED generator call_start(uint key0, uint key1, word unit, word frame, word trial, uint stream) {
    return start_generator(key0, key1, unit, frame, trial, stream);
}

#define place_other_hits call_other_hits
#define draw_dense call_dense
#define start_generator call_start
