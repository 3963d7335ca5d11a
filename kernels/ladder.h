/* A ladder compares a value that is held with a number that all lanes share, in three loads and a
 * gate. Both have two digits of up to four bits, and the ladder's rungs are the verdicts on each
 * digit, for every digit that the number may have:
 *
 *     rung k, for k <= 16: k <= the value's high digit
 *     rung k, for k > 16: 32 - k <= its low digit
 *
 * Rung 16 is empty, and serves both. C11 and OpenCL C; include logic.h and rungs.h first. */
#ifndef KERNELS_LADDER_H
#define KERNELS_LADDER_H

/* `value` has 2 * DIGIT_BITS bits. */
KERNEL word make_rung(const word *value, uint k) {
    const bool is_high = k <= LADDER_RUNGS / 2;
    const uint least = is_high ? k : LADDER_RUNGS - k;
    word is_reached = splat(~0U);
    UNROLL
    for (uint i = 0; i < DIGIT_BITS; i++)
        is_reached = less_step(is_reached, splat(0U - (least >> i & 1U)),
                               is_high ? value[DIGIT_BITS + i] : value[i]);
    return is_reached & splat((least >> DIGIT_BITS) - 1U);
}

/* Number < value, from the rungs `high`, `high + 1` and `LADDER_RUNGS - 1 - low` of its digits. */
KERNEL word climb(word high_not_above, word high_below, word low_below) {
    return LOGIC3(0xec, high_not_above, high_below, low_below,
                  high_below | (high_not_above & low_below));
}

#endif
