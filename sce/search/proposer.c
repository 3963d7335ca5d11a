/* The order of a search: the given sources, the known constructions, and then every choice if they
 * all fit. Otherwise some are drawn at random, and the rest are bred from the best so far.
 *
 * The rounds' sizes depend only on the options, and every draw on the seed, so the candidates are
 * the same on every engine. */
#include "sce/search/known.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_CANDIDATE_SOURCES = 1 << 22,
    MOST_ROUND_DIGITS = 1 << 22,
    ROUNDS = 64, /* In a search that is long enough for so many. */
    SMALLEST_ROUND = 4,
    DRAWN_ONE_IN = 8, /* That part of a search is drawn at random before any is bred. */
    MOST_PARENTS = 12,
    MOST_BRED_REPEATS = 16,
    MOST_REPEATS = 4096 /* So many candidates in a row that are not new end a search. */
};

typedef struct {
    double loss;
    uint32_t *choice;
} parent;

struct stochsim_proposer {
    arena memory;
    stochsim_options *options;
    search_space space;
    unit_generator generator;
    size_t most_candidates, round_size;
    bool only_draws, tries_all, is_over;
    size_t n_known_tried;
    uint32_t *listed; /* The next choice, if all are tried. */
    name_set texts;
    LIST(stochsim_candidate) candidates;
    /* The last round starts at this candidate. */
    size_t first_of_round;
    uint32_t *choices;
    double *losses;
    parent
        parents[MOST_PARENTS]; /* The best first. Their losses differ, which keeps them varied. */
    size_t n_parents;
};

static uint32_t draw_below(stochsim_proposer *p, size_t limit) {
    return (uint32_t)((uint64_t)unit_draw(&p->generator) * limit >> 32);
}

static size_t choice_bytes(const stochsim_proposer *p) {
    return p->space.digits.count * sizeof(uint32_t);
}

static stochsim_status start(stochsim_proposer *p, const stochsim_circuit *circuit,
                             stochsim_error *error) {
    if (!p->options)
        return NO_MEMORY(error);
    const settings *values = &p->options->values;
    TRY(space_make(circuit, p->options, &p->memory, &p->space, error));
    size_t n_digits = p->space.digits.count;
    p->most_candidates = values->n_candidates;
    if (p->most_candidates * p->space.sources.count > MOST_CANDIDATE_SOURCES)
        return INVALID(error,
                       "%zu candidates of %zu sources are more than a search's limit of 2^22",
                       p->most_candidates, p->space.sources.count);
    p->only_draws = same(values->strategy, "random");
    p->tries_all = !p->only_draws && p->space.n_choices <= (double)p->most_candidates;
    p->most_candidates += p->tries_all; /* The given sources may be none of the choices. */
    p->round_size =
        MIN(MAX(p->most_candidates / ROUNDS, SMALLEST_ROUND), MOST_ROUND_DIGITS / n_digits);
    p->generator =
        unit_generator_start((stream_key){.seed = values->seed}, 0, stream_id(PURPOSE_SEARCH, 0));
    p->listed = ARENA_ARRAY(&p->memory, uint32_t, n_digits);
    p->choices = ARENA_ARRAY(&p->memory, uint32_t, p->round_size * n_digits);
    p->losses = ARENA_ARRAY(&p->memory, double, p->round_size);
    for (size_t i = 0; i < MOST_PARENTS; i++)
        p->parents[i].choice = ARENA_ARRAY(&p->memory, uint32_t, n_digits);
    return arena_status(&p->memory, error);
}

stochsim_status stochsim_proposer_new(const stochsim_circuit *circuit,
                                      const stochsim_options *options, stochsim_proposer **proposer,
                                      stochsim_error *error) {
    *proposer = calloc(1, sizeof **proposer);
    if (!*proposer)
        return NO_MEMORY(error);
    (*proposer)->options = stochsim_options_copy(options);
    stochsim_status status = start(*proposer, circuit, error);
    if (status != STOCHSIM_OK) {
        stochsim_proposer_free(*proposer);
        *proposer = NULL;
    }
    return status;
}

void stochsim_proposer_free(stochsim_proposer *p) {
    if (!p)
        return;
    stochsim_options_free(p->options);
    arena_free(&p->memory);
    free(p);
}

/* A newcomer replaces a parent of equal loss, so that the search drifts across a plateau. */
static void consider_as_parent(stochsim_proposer *p, const uint32_t *choice, double loss) {
    size_t place = 0;
    while (place < p->n_parents && p->parents[place].loss < loss)
        place++;
    if (place == MOST_PARENTS || isnan(loss))
        return;
    if (place == p->n_parents || p->parents[place].loss != loss) {
        p->n_parents = MIN(p->n_parents + 1, MOST_PARENTS);
        parent spare = p->parents[p->n_parents - 1];
        memmove(p->parents + place + 1, p->parents + place,
                (p->n_parents - 1 - place) * sizeof spare);
        p->parents[place] = spare;
    }
    p->parents[place].loss = loss;
    memcpy(p->parents[place].choice, choice, choice_bytes(p));
}

static void draw_choice(stochsim_proposer *p, uint32_t *choice) {
    for (size_t digit = 0; digit < p->space.digits.count; digit++)
        choice[digit] = draw_below(p, p->space.digits.items[digit].base);
}

/* The better parents are the likelier. */
static const uint32_t *draw_parent(stochsim_proposer *p) {
    return p->parents[draw_below(p, 1 + draw_below(p, p->n_parents))].choice;
}

static void change_a_digit(stochsim_proposer *p, uint32_t *choice) {
    size_t digit = draw_below(p, p->space.digits.count);
    while (is_idle_digit(&p->space, choice, digit))
        digit = draw_below(p, p->space.digits.count);
    uint32_t other = draw_below(p, p->space.digits.items[digit].base - 1);
    choice[digit] = other + (other >= choice[digit]);
}

/* A quarter of the children take one source from a second parent. */
static void breed_choice(stochsim_proposer *p, uint32_t *choice) {
    memcpy(choice, draw_parent(p), choice_bytes(p));
    if (draw_below(p, 4) == 0) {
        const uint32_t *other = draw_parent(p);
        const size_t *firsts = p->space.sources.items[draw_below(p, p->space.sources.count)].firsts;
        memcpy(choice + firsts[0], other + firsts[0],
               (firsts[N_PARTS] - firsts[0]) * sizeof *choice);
    }
    do
        change_a_digit(p, choice);
    while (draw_below(p, 2));
}

/* Returns how it was found. `n_repeats` choices in a row have been tried before. */
static const char *make_choice(stochsim_proposer *p, size_t n_repeats, uint32_t *choice) {
    if (!p->only_draws && known_choice(&p->space, p->n_known_tried, choice)) {
        p->n_known_tried++;
        return "known";
    }
    if (p->tries_all) {
        memcpy(choice, p->listed, choice_bytes(p));
        p->is_over = !next_choice(&p->space, p->listed);
        return "all";
    }
    p->is_over = n_repeats == MOST_REPEATS;
    if (p->only_draws || !p->n_parents || n_repeats >= MOST_BRED_REPEATS ||
        p->candidates.count < p->most_candidates / DRAWN_ONE_IN) {
        draw_choice(p, choice);
        return "random";
    }
    breed_choice(p, choice);
    return "evolved";
}

/* Adds nothing if the candidate has been tried. */
static stochsim_status add_candidate(stochsim_proposer *p, const uint32_t *choice,
                                     const char *found_by, stochsim_error *error) {
    stochsim_candidate candidate;
    TRY(describe_choice(&p->space, choice, &candidate, error));
    if (name_set_find(&p->texts, candidate.source) != SIZE_MAX)
        return STOCHSIM_OK;
    candidate.source = name_set_add(&p->texts, &p->memory, candidate.source);
    candidate.found_by = found_by;
    p->losses[p->candidates.count - p->first_of_round] = NAN;
    APPEND(&p->memory, p->candidates, candidate);
    return arena_status(&p->memory, error);
}

static stochsim_status add_round(stochsim_proposer *p, stochsim_error *error) {
    size_t n_digits = p->space.digits.count, n_repeats = 0;
    for (size_t i = 0; p->first_of_round && p->first_of_round + i < p->candidates.count; i++)
        consider_as_parent(p, p->choices + i * n_digits, p->losses[i]);
    p->first_of_round = p->candidates.count;
    if (!p->candidates.count)
        return add_candidate(p, NULL, "given", error);
    size_t end = MIN(p->first_of_round + p->round_size, p->most_candidates);
    while (p->candidates.count < end && !p->is_over) {
        size_t n_before = p->candidates.count;
        uint32_t *choice = p->choices + (n_before - p->first_of_round) * n_digits;
        const char *found_by = make_choice(p, n_repeats, choice);
        TRY(add_candidate(p, choice, found_by, error));
        n_repeats = p->candidates.count == n_before ? n_repeats + 1 : 0;
    }
    return STOCHSIM_OK;
}

stochsim_status stochsim_propose(stochsim_proposer *p, size_t *n_candidates,
                                 stochsim_error *error) {
    stochsim_status status = add_round(p, error);
    *n_candidates = p->candidates.count;
    return status;
}

const stochsim_candidate *stochsim_candidate_at(const stochsim_proposer *p, size_t index) {
    return index < p->candidates.count ? &p->candidates.items[index] : NULL;
}

void stochsim_rate_candidate(stochsim_proposer *p, size_t index, double loss) {
    if (index >= p->first_of_round && index < p->candidates.count)
        p->losses[index - p->first_of_round] = loss;
}

double stochsim_count_possible(const stochsim_proposer *p) {
    return p->space.n_choices;
}
