/* A whole circuit as one loop. The host defines the capitalised macros that simulate.cl does not.
 */

/* A tally has 8 planes more than its output has bits, so it holds this many cycles. */
#define TALLY_CYCLES 252U

#define LOAD(value, plane) value = carried[(plane)*stride]
#define STORE(value, plane) carried[(plane)*stride] = value
#define FLUSH(tally, n_bits)                                                \
    planes = flush(tally, n_bits + 8, planes, COUNT_PLANES(n_bits), stride, \
                   are_counts_new && done == 0)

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
