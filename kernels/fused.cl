/* A whole circuit as one loop. The host defines the capitalised macros that simulate.cl does not.
 */

/* A tally has 8 planes more than its output has bits, so it holds this many cycles. */
#define TALLY_CYCLES 252U

#define LOAD(value, plane) value = carried[(plane)*stride]
#define STORE(value, plane) carried[(plane)*stride] = value
#define FLUSH(tally, n_bits)                                                \
    planes = flush(tally, n_bits + 8, planes, COUNT_PLANES(n_bits), stride, \
                   are_counts_new && done == 0)

/* Each work item has rungs of its own. They are in local memory because registers have no index. */
#define DECLARE_LADDERS(n) \
    __local word ladders[(n)*LADDER_RUNGS * MOST_GROUP_SIZE], *own_rungs = ladders + get_local_id(0)
#define RUNG(ladder, k) (own_rungs + (k)*MOST_GROUP_SIZE)[(ladder)*LADDER_RUNGS * MOST_GROUP_SIZE]
#define MAKE_LADDER(ladder, value)          \
    UNROLL                                  \
    for (uint k = 0; k < LADDER_RUNGS; k++) \
    RUNG(ladder, k) = make_rung(value, k)
#define HIGH_RUNG(ladder, rungs) RUNG(ladder, (rungs) >> HIGH_RUNG_SHIFT(ladder) & 255U)
#define LOW_RUNG(ladder, rungs) RUNG(ladder, (rungs) >> LOW_RUNG_SHIFT(ladder) & 255U)
#define CLIMB(ladder, rungs)                                                      \
    climb(HIGH_RUNG(ladder, rungs), (&HIGH_RUNG(ladder, rungs))[MOST_GROUP_SIZE], \
          LOW_RUNG(ladder, rungs))

__kernel void simulate(SIMULATE_ARGUMENTS) {
    FIND_OWN_WORDS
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
