/* Fault masks: words in which each lane is 1, independently, with one probability p.
 *
 * A unit takes a Poisson number of hits, of mean -32 ln(1 - p), each on a random lane; a lane is
 * then missed with probability exactly 1 - p. The top 27 bits of one draw give the number and its
 * low 5 bits place the first hit, so at low rates that draw is nearly always the only one.
 * C11 and OpenCL C; include random.h and rate.h first. */
#ifndef KERNELS_CHANCE_H
#define KERNELS_CHANCE_H

/* For a rate with RATE_DENSE. Like draw_sparse, it leaves RATE_INVERT to the caller. */
KERNEL void draw_dense(generator *g, CONSTANT uint *rate, word *mask) {
    EACH_WAY (w)
        mask[w] = splat(0);
    UNROLL
    for (int i = 0; i < DENSE_BITS; i++) {
        word bit = splat(0U - (rate[RATE_DENSE] >> i & 1U));
        EACH_WAY (w)
            mask[w] = draw_less_step(&g[w], mask[w], bit);
    }
}

KERNEL word thin(generator *g, uint thinning, word hit) {
    return if_below(draw_where(g, hit) & thinning, 1, hit);
}

/* Adds a further hit in the units whose first draw is below `tail`. */
KERNEL void place_hit(generator *g, uint thinning, bool needs_places, uint tail, const word *first,
                      word *places, word *mask) {
    const word all = splat(~0U);
    if (needs_places)
        EACH_WAY (w)
            places[w] = draw_where(&g[w], if_below(first[w], tail, all));
    if (RARELY(thinning != 0)) {
        EACH_WAY (w)
            mask[w] |= thin(&g[w], thinning, if_below(first[w], tail, all)) & bit_at(places[w]);
    } else {
        EACH_WAY (w)
            mask[w] |= if_below(first[w], tail, bit_at(places[w]));
    }
    EACH_WAY (w)
        places[w] >>= 5;
}

enum { MOST_LIKELY_HITS = 1 + PLACES_IN_A_DRAW };

/* Copies what nearly every mask needs of a rate, so that a loop can keep it in registers. */
KERNEL void copy_tails(CONSTANT uint *rate, int n_likely, uint *tails) {
    UNROLL
    for (int k = 0; k <= n_likely; k++)
        tails[k] = rate[RATE_TAIL + k];
}

/* A sparse mask has two parts. The first n_likely hits are placed without a branch, which changes
 * only the speed; it is a constant, and 1 with thinning. `thinning` is RATE_THINNING. */
KERNEL void place_likely_hits(generator *g, const uint *tails, int n_likely, word *first,
                              word *places, word *mask) {
    EACH_WAY (w) {
        places[w] = first[w] = draw(&g[w]);
        mask[w] = if_below(first[w], tails[0], bit_at(first[w]));
    }
    UNROLL
    for (int k = 1; k < n_likely; k++)
        place_hit(g, 0, k % PLACES_IN_A_DRAW == 1, tails[k], first, places, mask);
}

/* `lowest` is the smallest of the first draws, here and below. */
KERNEL int has_other_hits(const uint *tails, uint thinning, int n_likely, word lowest) {
    return any_below(lowest, thinning ? tails[0] : tails[n_likely]);
}

KERNEL void place_other_hits(generator *g, CONSTANT uint *rate, uint thinning, int n_likely,
                             word lowest, const word *first, word *places, word *mask) {
    CONSTANT uint *tails = rate + RATE_TAIL;
    if (thinning)
        EACH_WAY (w)
            mask[w] &= thin(&g[w], thinning, if_below(first[w], tails[0], splat(~0U)));
    ROLLED
    for (int k = n_likely; any_below(lowest, tails[k]); k++)
        place_hit(g, thinning, k % PLACES_IN_A_DRAW == 1, tails[k], first, places, mask);
}

/* Fills WAYS masks from WAYS generators. */
KERNEL void draw_sparse(generator *g, CONSTANT uint *rate, uint thinning, int n_likely,
                        word *mask) {
    word first[WAYS], places[WAYS];
    uint tails[MOST_LIKELY_HITS + 1];
    copy_tails(rate, n_likely, tails);
    place_likely_hits(g, tails, n_likely, first, places, mask);
    word lowest = first[0];
    EACH_WAY (w)
        lowest = w ? smaller(lowest, first[w]) : lowest;
    if (RARELY(has_other_hits(tails, thinning, n_likely, lowest)))
        place_other_hits(g, rate, thinning, n_likely, lowest, first, places, mask);
}

/* For a fault that all the lanes of a chip share. */
KERNEL word spread_first_lane(word mask) {
    return splat(0) - (mask & 1U);
}

#endif
