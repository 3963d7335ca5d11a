/* A large circuit, as parts that take turns on each block of cycles. sim/engines/opencl/parts.c
 * defines the capitalised names that simulate.cl does not. */

/* So that several loads are under way at once. */
#define IN_EIGHTS _Pragma("unroll 8")

__kernel void simulate(SIMULATE_ARGUMENTS) {
    FIND_OWN_WORDS
    word kept[N_KEPT];
    generator *generators = (generator *)(kept + GENERATORS);
    uint count_planes[N_OUTPUTS + 1], n = 0;
    count_planes[0] = 0;
    PLACE_COUNTS
    ROLLED
    for (uint i = 0; are_counts_new && i < count_planes[N_OUTPUTS]; i++)
        counts[i * stride] = splat(0);
    IN_EIGHTS
    for (uint i = 0; i < N_INPUTS; i++)
        kept[FIRST_INPUT + i] = GIVEN(GIVEN_INPUTS + i);
    START_SET_UP
    SET_UP
    IN_EIGHTS
    for (uint i = CARRIED; i < CUTS; i++)
        kept[i] = is_first ? splat(0) : carried[(i - CARRIED) * stride];
    if (is_first) {
        RESET
    }
    ROLLED
    for (uint done = 0; done < n_cycles; done += n, row += n * ROW_GROUPS, streams += n * stride) {
        n = min(n_cycles - done, (uint)BLOCK_CYCLES);
        RUN_PARTS
    }
    IN_EIGHTS
    for (uint i = CARRIED; !is_last && i < CUTS; i++)
        carried[(i - CARRIED) * stride] = kept[i];
}
