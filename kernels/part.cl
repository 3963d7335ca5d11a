/* What a part of a large circuit uses. It runs for the n cycles of one block. */

/* The bases are constants in each call. Pointers made from them there would all be kept in
 * registers. */
#define PART_ARGUMENTS                                                                             \
    word *kept, __global const uint4 *restrict row, __constant uint *rates,                        \
        __global word *restrict streams, __global word *restrict counts, const uint *count_planes, \
        uint stride, uint n_cycles, uint n, uint first_held, uint first_generator,                 \
        uint first_state, uint first_group
#define GIVEN_TO_PART kept, row, rates, streams, counts, count_planes, n_items, n_cycles, n
#define BEGIN_PART                                                                              \
    word *held = kept + first_held, *states = kept + STATES + first_state, *cuts = kept + CUTS; \
    generator *generators = (generator *)(kept + GENERATORS) + first_generator;                 \
    word less, unused, h0 = splat(0), h1 = ~h0;                                                 \
    row += first_group
/* A compiler's time grows with the square of the loads that it may reorder. So the cuts are at
 * constant offsets from one pointer, and those past a part's first few stay in their order. */
#define CUT(index) (cuts + t)[(index)*BLOCK_CYCLES]
#define FAR_CUT(index) ((volatile word *)cuts + t)[(index)*BLOCK_CYCLES]

typedef struct {
    word planes[TALLY_PLANES];
} block_tally;

CALLED void add_tally(block_tally tally, __global word *counts, uint n_planes, size_t stride) {
    flush(tally.planes, TALLY_PLANES, counts, n_planes, stride, false);
}

#define ADD_TALLY(tally, output, bit)                                          \
    add_tally(tally, counts + (size_t)(count_planes[output] + (bit)) * stride, \
              count_planes[(output) + 1] - count_planes[output] - (bit), stride)

/* Copies of these in every part would take most of the compiler's time. They take a generator word
 * by word, since NVIDIA's compiler would pass the whole through memory. */
typedef struct {
    generator g;
    word mask;
} drawn_mask;

CALLED drawn_mask with_other_hits(word x, word y, word z, word mask, __constant uint *rate,
                                  uint thinning, int n_likely, word first, word places) {
    drawn_mask d = {{x, y, z}, mask};
    place_other_hits(&d.g, rate, thinning, n_likely, first, &first, &places, &d.mask);
    return d;
}

CALLED drawn_mask with_dense_mask(word x, word y, word z, __constant uint *rate) {
    drawn_mask d = {{x, y, z}, splat(0)};
    draw_dense(&d.g, rate, &d.mask);
    return d;
}

KERNEL void call_other_hits(generator *g, __constant uint *rate, uint thinning, int n_likely,
                            word lowest, const word *first, word *places, word *mask) {
    drawn_mask d =
        with_other_hits(g->x, g->y, g->z, *mask, rate, thinning, n_likely, *first, *places);
    *g = d.g;
    *mask = d.mask;
}

KERNEL void call_dense(generator *g, __constant uint *rate, word *mask) {
    drawn_mask d = with_dense_mask(g->x, g->y, g->z, rate);
    *g = d.g;
    *mask = d.mask;
}

CALLED generator call_start(uint key0, uint key1, word unit, word frame, word trial, uint stream) {
    return start_generator(key0, key1, unit, frame, trial, stream);
}

#define place_other_hits call_other_hits
#define draw_dense call_dense
#define start_generator call_start
