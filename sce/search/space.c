#include "sce/search/space.h"

#include "sim/sources/kinds/lfsr/register.h"
#include "sim/sources/list.h"

#include <string.h>

enum { LONGEST_DELAY = 15, WIDEST_WITH_ALL_TAPS = 16, MOST_WIDE_TAPS = 256 };

/* A digital shift of Sobol's sequence is an inversion of some of its bits. */
static const struct {
    const char *name;
    source_part part;
    const source_kind *only_kind;
} VARIED[] = {{"seed", PART_SEED, &LFSR_SOURCE},     {"taps", PART_TAPS, &LFSR_SOURCE},
              {"order", PART_ORDER, NULL},           {"invert", PART_INVERT, NULL},
              {"delay", PART_DELAY, NULL},           {"dimension", PART_DIMENSION, &SOBOL_SOURCE},
              {"shift", PART_INVERT, &SOBOL_SOURCE}, {"share", PART_SHARE, NULL}};

static uint32_t *dimension_of(number_source *sobol) {
    size_t option = 0;
    while (!same(SOBOL_SOURCE.options[option].name, "dimension"))
        option++;
    return &sobol->options[option];
}

/* Sets a bit of *names for each row of VARIED that the text names. */
static stochsim_status read_names(const char *text, unsigned *names, stochsim_error *error) {
    for (*names = 0;; text++) {
        size_t n_bytes = strcspn(text, ",+"), i = 0;
        while (i < COUNT_OF(VARIED) &&
               (strlen(VARIED[i].name) != n_bytes || !starts_with(text, VARIED[i].name)))
            i++;
        if (i == COUNT_OF(VARIED)) {
            describe_error(error, "a search cannot vary '%.*s'; it can vary", (int)MIN(n_bytes, 64),
                           text);
            for (i = 0; i < COUNT_OF(VARIED); i++)
                extend_error(error, "%s %s", i ? "," : "", VARIED[i].name);
            return STOCHSIM_INVALID;
        }
        *names |= 1U << i;
        text += n_bytes;
        if (!*text)
            return STOCHSIM_OK;
    }
}

static const char *usual_names(const source_kind *kind) {
    if (kind == &LFSR_SOURCE)
        return "seed,taps,order";
    return kind == &SOBOL_SOURCE ? "dimension,shift" : "order,invert";
}

/* Maximal taps are even in number, which spares half of the tests. */
static void list_maximal_taps(uint32_t width, uint32_t given, taps_list *list, arena *memory) {
    size_t most = width > WIDEST_WITH_ALL_TAPS ? MOST_WIDE_TAPS : SIZE_MAX;
    APPEND(memory, *list, given);
    for (uint32_t lower = 0; lower <= low_bits(width - 1) && list->count < most; lower++) {
        lfsr r = {.width = width, .taps = 1U << (width - 1) | lower, .steps = 1};
        if (r.taps != given && !__builtin_parity(r.taps) && lfsr_has_full_period(r))
            APPEND(memory, *list, r.taps);
    }
}

static void add_digit(search_space *space, arena *memory, digit_meaning meaning, uint32_t start) {
    APPEND(memory, space->digits, meaning);
    APPEND(memory, space->start, start < meaning.base ? start : 0);
}

static void add_digits(search_space *space, uint32_t index, source_part part, arena *memory) {
    const source_space *s = &space->sources.items[index];
    number_source settled = space->finished[s->place];
    const uint32_t *options = space->described[index].options;
    unsigned n_read = settled.n_bits_read;
    digit_meaning meaning = {.source = index, .part = part};
    uint32_t start = 0;
    if (part == PART_ORDER) {
        for (meaning.base = s->n_bits; meaning.base > 1 && s->n_bits - meaning.base < n_read;
             meaning.base--)
            add_digit(space, memory, meaning, 0);
        return;
    }
    if (part == PART_INVERT) {
        /* The next bit moves an even sequence's points to the middles of their intervals. */
        unsigned n_inverted = MIN(n_read, s->n_bits + !s->own.kind->is_shift_register);
        meaning.base = 2;
        for (unsigned depth = 0; depth < n_inverted; depth++)
            add_digit(space, memory, meaning, s->given.wiring.inverted >> depth & 1U);
        return;
    }
    if (part == PART_SHARE) {
        meaning.base = index + 1;
        start = s->given.copy_of;
    } else if (part == PART_DELAY) {
        meaning.base = index || space->sources.count == 1 ? LONGEST_DELAY + 1 : 1;
        start = s->given.wiring.delay;
    } else if (part == PART_SEED) {
        meaning.base = low_bits(options[LFSR_WIDTH]);
        start = options[LFSR_SEED] ? options[LFSR_SEED] - 1 : index;
    } else if (part == PART_TAPS) {
        taps_list *taps = &space->taps[options[LFSR_WIDTH]];
        if (!taps->count)
            list_maximal_taps(options[LFSR_WIDTH], options[LFSR_TAPS], taps, memory);
        meaning.base = (uint32_t)taps->count;
        while (start < taps->count && taps->items[start] != options[LFSR_TAPS])
            start++;
    } else {
        meaning.base = 1024;
        start = settled.kind == &SOBOL_SOURCE ? *dimension_of(&settled) - 1 : index;
    }
    if (meaning.base > 1)
        add_digit(space, memory, meaning, start);
}

/* Adds the rows of VARIED that apply to this source to *applied. */
static void lay_out_source(search_space *space, uint32_t index, unsigned names, unsigned *applied,
                           arena *memory) {
    source_space *s = &space->sources.items[index];
    bool is_varied[N_PARTS] = {false};
    for (size_t i = 0; i < COUNT_OF(VARIED); i++) {
        bool applies = names >> i & 1U && space->finished[s->place].n_bits_read &&
                       (!VARIED[i].only_kind || VARIED[i].only_kind == s->own.kind);
        is_varied[VARIED[i].part] |= applies;
        *applied |= (unsigned)applies << i;
    }
    double n_registers = 1, n_wirings = 1;
    for (source_part part = 0; part < N_PARTS; part++) {
        bool has_no_register = s->given.copy_of && !is_varied[PART_SHARE];
        s->firsts[part] = space->digits.count;
        if (is_varied[part] && (part >= PART_ORDER || !has_no_register))
            add_digits(space, index, part, memory);
        for (size_t d = s->firsts[part]; d < space->digits.count && part != PART_SHARE; d++)
            *(part < PART_ORDER ? &n_registers : &n_wirings) *= space->digits.items[d].base;
    }
    s->firsts[N_PARTS] = space->digits.count;
    space->n_choices *= (n_registers + (count_digits(s, PART_SHARE) ? index : 0)) * n_wirings;
}

/* It leaves the source's settled register in space->described. */
static stochsim_status read_source(search_space *space, size_t index, stochsim_error *error) {
    source_space *s = &space->sources.items[index];
    TRY(source_list_at(space->given, index, &s->given, error));
    s->own = s->given;
    if (s->given.copy_of) {
        s->own = space->sources.items[s->given.copy_of - 1].own;
        s->own.wiring = s->given.wiring;
        source_forget_identity(&s->own);
    }
    if (s->own.kind->is_per_lane)
        return INVALID(error, "the source random has nothing to vary; search on lfsr or sobol");
    number_source *settled = &space->described[index];
    *settled = s->own;
    TRY(sources_finish(settled, 1, error));
    uint32_t length = circuit_length(space->circuit, space->options);
    s->n_bits = MIN(MAX(bits_for(length - 1), 1), space->finished[s->place].n_bits_read);
    if (settled->kind->is_shift_register)
        s->n_bits = bits_for(settled->kind->state_bits(settled));
    return STOCHSIM_OK;
}

static stochsim_status read_sources(search_space *space, arena *memory, stochsim_error *error) {
    const stochsim_circuit *circuit = space->circuit;
    for (uint32_t i = 0; i < circuit->given_sources.count; i++)
        if (circuit->given_sources.items[i].is_of_run)
            APPEND(memory, space->sources, (source_space){.place = i});
    TRY(arena_status(memory, error));
    if (!space->sources.count)
        return INVALID(error,
                       "%s takes no source from the run, so a search has nothing to vary; write "
                       "source() with no kind",
                       circuit->name);
    if (space->sources.count > MOST_LISTED_SOURCES)
        return INVALID(error, "%s has %zu sources, and a search takes up to %d", circuit->name,
                       space->sources.count, MOST_LISTED_SOURCES);
    space->described = ARENA_ARRAY(memory, number_source, space->sources.count);
    space->finished = ARENA_ARRAY(memory, number_source, circuit->given_sources.count);
    space->text = ARENA_ARRAY(memory, char, space->sources.count *(MOST_DESCRIPTION_BYTES + 1));
    if (!space->described || !space->finished || !space->text)
        return NO_MEMORY(error);
    TRY(circuit_choose_sources(circuit, space->options, space->given, memory, space->finished,
                               error));
    for (size_t i = 0; i < space->sources.count; i++)
        TRY(read_source(space, i, error));
    return STOCHSIM_OK;
}

stochsim_status space_make(const stochsim_circuit *circuit, const stochsim_options *options,
                           arena *memory, search_space *space, stochsim_error *error) {
    const char *vary = options->values.vary;
    *space = (search_space){.circuit = circuit,
                            .options = options,
                            .given = stochsim_options_get(options, "source"),
                            .n_choices = 1};
    if (!stochsim_options_is_set(options, "source"))
        space->given = strstr(vary, "dimension") || strstr(vary, "shift") ? "sobol" : "lfsr";
    TRY(read_sources(space, memory, error));
    unsigned names = 0, applied = 0;
    TRY(read_names(same(vary, "auto") ? usual_names(space->sources.items->own.kind) : vary, &names,
                   error));
    for (uint32_t i = 0; i < space->sources.count; i++)
        lay_out_source(space, i, names, &applied, memory);
    TRY(arena_status(memory, error));
    for (size_t i = 0; i < COUNT_OF(VARIED); i++)
        if ((names & ~applied) >> i & 1U && VARIED[i].only_kind)
            return INVALID(error,
                           "a search can vary %s only in %s sources, and here there are none",
                           VARIED[i].name, VARIED[i].only_kind->topic.name);
    if (!space->digits.count)
        return INVALID(error, "varying %s leaves the sources of %s no choice", vary, circuit->name);
    return STOCHSIM_OK;
}

bool is_idle_digit(const search_space *space, const uint32_t *choice, size_t digit) {
    const digit_meaning *meaning = &space->digits.items[digit];
    const source_space *s = &space->sources.items[meaning->source];
    return meaning->part > PART_SHARE && meaning->part < PART_ORDER &&
           count_digits(s, PART_SHARE) && choice[s->firsts[PART_SHARE]];
}

bool next_choice(const search_space *space, uint32_t *choice) {
    for (size_t digit = space->digits.count; digit-- > 0; choice[digit] = 0)
        if (!is_idle_digit(space, choice, digit) &&
            ++choice[digit] < space->digits.items[digit].base)
            return true;
    return false;
}

static void choose_order(const source_space *s, const uint32_t *swaps, source_wiring *wiring) {
    for (unsigned depth = 0; depth < SOURCE_BITS; depth++)
        wiring->order[depth] = (uint8_t)depth;
    for (size_t depth = 0; depth < count_digits(s, PART_ORDER); depth++) {
        uint8_t moved = wiring->order[depth];
        wiring->order[depth] = wiring->order[depth + swaps[depth]];
        wiring->order[depth + swaps[depth]] = moved;
    }
    wiring->n_ordered = (uint8_t)s->n_bits;
    while (wiring->n_ordered && wiring->order[wiring->n_ordered - 1] == wiring->n_ordered - 1)
        wiring->n_ordered--;
}

static void make_copy(number_source *source, uint32_t copy_of) {
    *source = (number_source){.kind = &COPY_SOURCE, .wiring = source->wiring, .copy_of = copy_of};
}

static void choose_source(const search_space *space, const uint32_t *choice, size_t index) {
    const source_space *s = &space->sources.items[index];
    number_source *chosen = &space->described[index];
    uint32_t copy_of = s->given.copy_of;
    *chosen = s->own;
    if (count_digits(s, PART_SHARE))
        copy_of = choice[s->firsts[PART_SHARE]];
    if (count_digits(s, PART_SEED))
        chosen->options[LFSR_SEED] = choice[s->firsts[PART_SEED]] + 1;
    if (count_digits(s, PART_TAPS))
        chosen->options[LFSR_TAPS] = space->taps[s->n_bits].items[choice[s->firsts[PART_TAPS]]];
    if (count_digits(s, PART_DIMENSION))
        *dimension_of(chosen) = choice[s->firsts[PART_DIMENSION]] + 1;
    if (count_digits(s, PART_ORDER))
        choose_order(s, choice + s->firsts[PART_ORDER], &chosen->wiring);
    if (count_digits(s, PART_INVERT))
        chosen->wiring.inverted = 0;
    for (size_t depth = 0; depth < count_digits(s, PART_INVERT); depth++)
        chosen->wiring.inverted |= choice[s->firsts[PART_INVERT] + depth] << depth;
    if (count_digits(s, PART_DELAY))
        chosen->wiring.delay = choice[s->firsts[PART_DELAY]];
    if (copy_of)
        make_copy(chosen, copy_of);
}

static void spell_sources(const search_space *space) {
    char *end = space->text;
    for (size_t i = 0; i < space->sources.count; i++)
        end = spell_description(&space->described[i], stpcpy(end, i ? "/" : ""));
}

/* Sources that turned out to be one register are written as such, so that equal hardware has equal
 * texts. */
static void spell_copies(const search_space *space) {
    bool has_changed = false;
    for (size_t i = 0; i < space->sources.count; i++) {
        uint32_t held = space->finished[space->sources.items[i].place].copy_of, place = 0;
        while (held && space->sources.items[place].place != held - 1)
            place++;
        if (held && space->described[i].copy_of != place + 1) {
            make_copy(&space->described[i], place + 1);
            has_changed = true;
        }
    }
    if (has_changed)
        spell_sources(space);
}

stochsim_status describe_choice(const search_space *space, const uint32_t *choice,
                                stochsim_candidate *candidate, stochsim_error *error) {
    size_t n_sources = space->circuit->given_sources.count;
    *candidate = (stochsim_candidate){.source = choice ? space->text : space->given};
    for (size_t i = 0; choice && i < space->sources.count; i++)
        choose_source(space, choice, i);
    if (choice)
        spell_sources(space);
    arena tables = {0};
    stochsim_status status = circuit_choose_sources(
        space->circuit, space->options, candidate->source, &tables, space->finished, error);
    arena_free(&tables);
    TRY(status);
    if (choice)
        spell_copies(space);
    candidate->numbers_per_trial = sources_vary_by_trial(space->finished, n_sources);
    candidate->is_random = candidate->numbers_per_trial;
    for (const number_source *s = space->finished; s < space->finished + n_sources; s++) {
        candidate->n_registers += s->n_bits_used && !s->copy_of;
        candidate->is_random |= s->n_bits_used && s->kind->is_per_lane;
    }
    return STOCHSIM_OK;
}
