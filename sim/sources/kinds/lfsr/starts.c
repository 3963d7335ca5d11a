#include "sim/sources/kinds/lfsr/starts.h"

#include "sim/sources/kinds/lfsr/register.h"

#include <string.h>

enum {
    HEAVIEST = 4, /* A dependence of more weight is lost in the noise of a few thousand cycles. */
    N_PARITIES = 2 << HEAVIEST,
    N_REMEMBERED = 64,
    N_KEPT_FROM_PROGRESSION = 2,
    DRAWS_BEFORE_EASING = 48,
    TAKEN_BITS = 17 /* Twice as many places as a circuit may have sources. */
};

/* parities[m] is the XOR of the bits that m selects, bit 0 being the number's top bit, in each of
 * the first 64 cycles. That is long enough to tell any two registers' sequences apart. */
typedef struct {
    uint64_t parities[N_PARITIES];
    unsigned n_parities;
} signature;

/* A register is held against every set of up to `most_others` of its `n_neighbours` predecessors.
 * Sixteen bits cannot keep all large sets apart, so the wider tiers are the more lenient. */
typedef struct {
    unsigned n_neighbours, most_others;
    int heaviest;
} tier;

static const tier TIERS[] = {
    {15, 1, HEAVIEST}, {63, 1, 3}, {7, 7, 3}, {15, 3, 1}, {63, 2, 1},
};

typedef struct {
    signature remembered[N_REMEMBERED]; /* A ring. */
    size_t n_placed, n_tiers;
    signature candidate;
    uint8_t may_match[256]; /* By the low byte of one of the candidate's parities. */
} screen;

static bool is_register(const sequence *s) {
    return s->source->kind == &LFSR_SOURCE;
}

static unsigned depth_of(unsigned selection) {
    return bits_for(selection) - 1;
}

static signature signature_of(const sequence *s, uint32_t state) {
    lfsr r = lfsr_of(s);
    unsigned n_bits = MIN(MIN(s->source->n_bits_used, r.width), HEAVIEST + 1);
    signature result = {.n_parities = 1U << n_bits};
    for (unsigned cycle = 0; cycle < 64; cycle++) {
        for (unsigned depth = 0; depth < n_bits; depth++)
            result.parities[1U << depth] |= (uint64_t)(state >> (r.width - 1 - depth) & 1U)
                                            << cycle;
        state = lfsr_advance(r, state);
    }
    for (unsigned m = 3; m < result.n_parities; m++)
        result.parities[m] = result.parities[m & (m - 1)] ^ result.parities[m & ~(m - 1)];
    return result;
}

static bool candidate_matches(const screen *s, uint64_t parity, int spare_weight) {
    for (unsigned m = 1; m < s->candidate.n_parities && (int)depth_of(m) <= spare_weight; m++)
        if (s->candidate.parities[m] == parity)
            return true;
    return false;
}

/* Whether `parity`, with bits of up to n_more registers from `back` on, equals some of the
 * candidate's.
 * NOLINTNEXTLINE(misc-no-recursion): at most a tier's most_others deep. */
static bool depends(const screen *s, size_t back, size_t n_neighbours, unsigned n_more,
                    uint64_t parity, int spare_weight) {
    for (; back <= n_neighbours; back++) {
        const signature *other = &s->remembered[(s->n_placed - back) % N_REMEMBERED];
        for (unsigned m = 1; m < MIN(other->n_parities, 2U << spare_weight); m++) {
            uint64_t sum = parity ^ other->parities[m];
            int left = spare_weight - (int)depth_of(m);
            if (s->may_match[sum & UINT8_MAX] && sum && candidate_matches(s, sum, left))
                return true;
            if (n_more > 1 && depends(s, back + 1, n_neighbours, n_more - 1, sum, left))
                return true;
        }
    }
    return false;
}

/* A narrow register repeats so soon that even ideal numbers would be off by 2^-weight. So a state
 * that it already has is judged more easily than one that is drawn for it. */
static int easing_for(const sequence *s) {
    return 6 - (int)MIN(s->source->options[LFSR_WIDTH], 12) / 2;
}

/* Makes this state the candidate. Each step of `easing` accepts a lighter dependence. */
static bool passes(screen *s, const sequence *start, uint32_t state, int easing) {
    s->candidate = signature_of(start, state);
    memset(s->may_match, false, sizeof s->may_match);
    for (unsigned m = 1; m < s->candidate.n_parities; m++)
        s->may_match[s->candidate.parities[m] & UINT8_MAX] = true;
    for (const tier *t = TIERS; t < TIERS + s->n_tiers; t++)
        if (t->heaviest >= easing && depends(s, 1, MIN(t->n_neighbours, s->n_placed),
                                             t->most_others, 0, t->heaviest - easing))
            return false;
    return true;
}

static void place_candidate(screen *s) {
    if (s->candidate.n_parities > 1)
        s->remembered[s->n_placed++ % N_REMEMBERED] = s->candidate;
}

/* With many registers the wide tiers would take longer than the run. */
static void start_screen(screen *s, const sequence *sequences, size_t n_sequences) {
    size_t n_registers = 0;
    for (size_t i = 0; i < n_sequences; i++)
        n_registers += is_register(&sequences[i]);
    s->n_placed = 0;
    s->n_tiers = n_registers <= N_REMEMBERED ? COUNT_OF(TIERS) : 1;
}

/* Near a state with few ones, a wide register has too few for thousands of steps. */
static bool starts_sparsely(const sequence *s, uint32_t state) {
    enum { SIGMAS = 4, WIDEST_THAT_FILLS_AT_ONCE = 16 };
    uint32_t width = s->source->options[LFSR_WIDTH];
    if (width <= WIDEST_THAT_FILLS_AT_ONCE)
        return false;
    int64_t excess = 0, n_cycles = 4096;
    for (int64_t cycle = 1, checked = 256; cycle <= n_cycles; cycle++) {
        excess += state >> (width - 1) ? 1 : -1;
        state = lfsr_advance(lfsr_of(s), state);
        if (cycle == checked && excess * excess > cycle * SIGMAS * SIGMAS)
            return true;
        checked *= cycle == checked ? 4 : 1;
    }
    return false;
}

static bool seed_is_taken(const sequence *sequences, size_t n_sequences, uint32_t width,
                          uint32_t seed) {
    for (size_t i = 0; i < n_sequences; i++)
        if (is_register(&sequences[i]) && sequences[i].source->options[LFSR_SEED] == seed &&
            sequences[i].source->options[LFSR_WIDTH] == width)
            return true;
    return false;
}

/* The first candidates: the registers of one width walk through the states with a stride that is
 * coprime to their number. In trial 0 the walk starts at the run's seed. */
static void start_in_progression(sequence *sequences, size_t n_sequences, stream_key key,
                                 uint32_t width) {
    unit_generator g = unit_generator_start(key, 0, stream_id(PURPOSE_LFSR_SEEDS, width));
    uint64_t n_states = low_bits(width), stride = unit_draw(&g) % n_states;
    while (common_divisor(stride, n_states) != 1)
        stride++;
    uint64_t place = key.trial ? unit_draw(&g) : key.seed % n_states + n_states - 1;
    bool any_seeded = false;
    for (size_t i = 0; i < n_sequences; i++)
        any_seeded |= is_register(&sequences[i]) && sequences[i].source->options[LFSR_SEED] != 0;
    for (sequence *s = sequences; s < sequences + n_sequences; s++) {
        if (!is_register(s) || s->source->options[LFSR_WIDTH] != width ||
            s->source->options[LFSR_SEED])
            continue;
        do {
            s->state = (uint32_t)(place % n_states) + 1;
            place += stride;
        } while (any_seeded && seed_is_taken(sequences, n_sequences, width, s->state));
    }
}

/* The states in use, by their low bits. Registers of several widths may crowd a narrow one out, so
 * a register takes a state twice rather than search for ever. */
typedef struct {
    uint64_t words[(1 << TAKEN_BITS) / 64];
} state_set;

/* Adds a state, and says whether it was new. */
static bool take(state_set *taken, uint32_t width, uint32_t state) {
    uint32_t place = (state ^ width * 0x9e3779b9U) & low_bits(TAKEN_BITS);
    bool is_new = !(taken->words[place / 64] >> place % 64 & 1U);
    taken->words[place / 64] |= UINT64_C(1) << place % 64;
    return is_new;
}

static uint32_t draw_state(screen *s, const sequence *start, unit_generator *g, state_set *taken) {
    uint32_t width = start->source->options[LFSR_WIDTH], n_states = low_bits(width);
    uint64_t most_draws = 64 * (uint64_t)MIN(n_states, 1U << TAKEN_BITS) + 1024;
    for (uint64_t n_draws = 0;; n_draws++) {
        uint32_t state = unit_draw(g) % n_states + 1;
        int easing = (int)MIN(n_draws / DRAWS_BEFORE_EASING, HEAVIEST + 1);
        bool is_sound =
            passes(s, start, state, easing) && (easing || !starts_sparsely(start, state));
        if (is_sound && (take(taken, width, state) || n_draws > most_draws))
            return state;
    }
}

/* The first registers keep their states from the progression if those pass. Two states of a
 * progression are as good as independent draws, but three are not. */
static void screen_starts(sequence *sequences, size_t n_sequences, stream_key key) {
    screen s;
    state_set taken = {{0}};
    start_screen(&s, sequences, n_sequences);
    for (const sequence *given = sequences; given < sequences + n_sequences; given++) {
        if (!is_register(given) || !given->source->options[LFSR_SEED])
            continue;
        s.candidate = signature_of(given, given->state);
        place_candidate(&s);
        take(&taken, given->source->options[LFSR_WIDTH], given->state);
    }
    unit_generator g = unit_generator_start(key, 0, stream_id(PURPOSE_LFSR_SEEDS, 0));
    size_t n_chosen = 0;
    for (sequence *next = sequences; next < sequences + n_sequences; next++) {
        if (!is_register(next) || next->source->options[LFSR_SEED] || !next->source->n_bits_used)
            continue;
        bool keeps_state = n_chosen++ < N_KEPT_FROM_PROGRESSION &&
                           passes(&s, next, next->state, easing_for(next)) &&
                           !starts_sparsely(next, next->state);
        if (keeps_state)
            take(&taken, next->source->options[LFSR_WIDTH], next->state);
        else
            next->state = draw_state(&s, next, &g, &taken);
        place_candidate(&s);
    }
}

void lfsr_choose_starts(sequence *sequences, size_t n_sequences, sequence_origin origin) {
    stream_key key = origin.key;
    uint64_t unseeded_widths = 0;
    key.frame = 0;
    for (const sequence *s = sequences; s < sequences + n_sequences; s++)
        if (is_register(s) && !s->source->options[LFSR_SEED])
            unseeded_widths |= UINT64_C(1) << s->source->options[LFSR_WIDTH];
    for (uint32_t width = LFSR_MIN_WIDTH; width <= SOURCE_BITS; width++)
        if (unseeded_widths >> width & 1U)
            start_in_progression(sequences, n_sequences, key, width);
    if (unseeded_widths)
        screen_starts(sequences, n_sequences, key);
}

size_t lfsr_find_dependent(const sequence *sequences, size_t n_sequences) {
    screen s;
    start_screen(&s, sequences, n_sequences);
    for (size_t i = 0; i < n_sequences; i++) {
        if (!is_register(&sequences[i]))
            continue;
        if (!passes(&s, &sequences[i], sequences[i].state, easing_for(&sequences[i])))
            return i;
        place_candidate(&s);
    }
    return SIZE_MAX;
}
