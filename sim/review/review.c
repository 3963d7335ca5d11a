/* Puts a flaw into words, and finds a setting that has none. */
#include "sim/review/review.h"

#include "sim/review/flaws.h"
#include "sim/sources/kinds/lfsr/register.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t seed;
    uint32_t length, trial;
} review_key;

/* What a review depends on. Lengths within a 64th of each other share one, so that a sweep over
 * every length stays quick. Screened registers of 12 to 16 bits are as sound in one trial as in
 * another. */
static review_key key_of_run(const stochsim_circuit *circuit, const stochsim_options *options) {
    enum { KEPT_BITS = 7 };
    uint32_t length = circuit_length(circuit, options);
    bool differs_by_trial = false;
    EACH (source, circuit->net.sources)
        differs_by_trial |= source->kind == &LFSR_SOURCE && source_varies_by_trial(source) &&
                            (source->options[LFSR_WIDTH] < 12 || source->options[LFSR_WIDTH] > 16);
    return (review_key){circuit->summary.numbers_per_trial ? options->values.seed : 0,
                        length & ~low_bits(MAX(bits_for(length), KEPT_BITS) - KEPT_BITS),
                        differs_by_trial ? options->values.trial : 0};
}

static bool keys_are_equal(review_key a, review_key b) {
    return a.seed == b.seed && a.length == b.length && a.trial == b.trial;
}

typedef struct {
    reviewed_run run;
    uint32_t trial;
    source_reach reach;
    arena *memory;
} review;

static bool is_sound(const review *r, const reviewed_run *run) {
    arena scratch = {0};
    bool has_no_flaw = find_flaw(run, r->trial, &r->reach, &scratch).kind == FLAW_NONE;
    r->memory->failed |= scratch.failed;
    arena_free(&scratch);
    return has_no_flaw;
}

/* Whether all would be well with this kind in place of each source that is not ideal. */
static bool is_sound_with(const review *r, const char *kind) {
    reviewed_run run = r->run;
    size_t n_sources = run.net.sources.count;
    number_source replacement, *sources = ARENA_ARRAY(r->memory, number_source, n_sources);
    if (!sources || source_parse(&replacement, kind, NULL) != STOCHSIM_OK)
        return false;
    for (size_t i = 0; i < n_sources; i++) {
        const number_source *old = &run.net.sources.items[i];
        sources[i] = old->kind->is_ideal ? *old : replacement;
        sources[i].n_bits_used = old->n_bits_used;
    }
    run.net.sources.items = sources;
    return sources_finish(sources, n_sources, NULL) == STOCHSIM_OK && is_sound(r, &run);
}

static void add_advice(const review *r, const number_source *flawed, stochsim_error *text) {
    static const char *const KINDS[] = {"sobol", "lfsr:steps=16", "lfsr:width=32:steps=32",
                                        "shared"};
    size_t choice = flawed->kind == &LFSR_SOURCE || flawed->kind == &SOBOL_SOURCE;
    while (choice + 1 < COUNT_OF(KINDS) && !is_sound_with(r, KINDS[choice]))
        choice++;
    bool has_own = false, has_runs = false;
    EACH (source, r->run.net.sources)
        *(source->is_of_run ? &has_runs : &has_own) |= source_needs_review(source);
    extend_error(text, ";");
    if (has_runs)
        extend_error(text, " --source %s%s", KINDS[choice], has_own ? ", with" : "");
    if (has_own)
        extend_error(text, " source(\"%s\") in the circuit%s", KINDS[choice], has_runs ? "," : "");
    extend_error(text, " is sound here");
}

static void describe_flaw(const review *r, source_flaw flaw, stochsim_error *text) {
    const stochsim_circuit *circuit = r->run.circuit;
    const number_source *source = &circuit->net.sources.items[flaw.source];
    const char *kind = source_name(source);
    const char *other_kind = source_name(&circuit->net.sources.items[flaw.other]);
    const cell *machine = r->reach.machines[flaw.source];
    bool names_machine = flaw.kind == FLAW_MISFED || flaw.kind == FLAW_REPEATS;
    describe_error(text, "%s: ", circuit_place(circuit, names_machine ? machine->line : 0).message);
    if (names_machine)
        extend_error(text, "the state machine %s is fed by a source (%s) that %s", machine->element,
                     kind,
                     flaw.kind == FLAW_MISFED ? "is not independent in time"
                                              : "repeats too soon for this length");
    else if (flaw.kind == FLAW_UNEVEN)
        extend_error(text, "source %zu (%s) is far from uniform over this length", flaw.source + 1,
                     kind);
    else if (flaw.kind == FLAW_DEPENDENT || flaw.kind == FLAW_JOINTLY_UNEVEN)
        extend_error(text, "source %zu (%s) is correlated with a combination of the others",
                     flaw.source + 1, kind);
    else if (flaw.source == flaw.other)
        extend_error(text, "source %zu (%s) is correlated with itself", flaw.source + 1, kind);
    else
        extend_error(text, "sources %zu (%s) and %zu (%s) are %s", flaw.source + 1, kind,
                     flaw.other + 1, other_kind,
                     flaw.kind == FLAW_IDENTICAL ? "identical" : "correlated");
    if (flaw.kind == FLAW_CORRELATED && flaw.lag)
        extend_error(text, " at a lag of %u, which the circuit reads", flaw.lag);
    bool is_cut_short = flaw.kind == FLAW_UNEVEN && !source->kind->is_only_stepped &&
                        flaw.period < STOCHSIM_MAX_LENGTH;
    if (2 * flaw.period < r->run.numbers.length || is_cut_short)
        extend_error(text, " (its period is %.0f cycles%s%s)", flaw.period,
                     flaw.why_short ? ": " : "", flaw.why_short ? flaw.why_short : "");
    extend_error(text, ", so results may be far off, in hardware too");
    add_advice(r, source, text);
}

/* Leaves the text empty if the sources are sound. */
static stochsim_status review_sources(const stochsim_circuit *circuit, review_key key,
                                      stochsim_error *text, stochsim_error *error) {
    bool needs_review = false;
    text->message[0] = '\0';
    EACH (source, circuit->net.sources)
        needs_review |= source_needs_review(source);
    if (!needs_review)
        return STOCHSIM_OK;
    arena memory = {0};
    review r = {{circuit, circuit->net, {.seed = key.seed, .length = key.length}},
                key.trial,
                reach_of_sources(circuit, &memory),
                &memory};
    source_flaw flaw = {.kind = FLAW_NONE};
    if (!memory.failed)
        flaw = find_flaw(&r.run, r.trial, &r.reach, &memory);
    if (flaw.kind && !memory.failed)
        describe_flaw(&r, flaw, text);
    stochsim_status status = memory.failed ? NO_MEMORY(error) : STOCHSIM_OK;
    arena_free(&memory);
    return status;
}

/* A sweep asks for the same few lengths in trial after trial, so a circuit remembers its reviews.
 * The lock also spares threads that share a circuit from repeating each other's work. */
enum { N_REMEMBERED = 61 };

struct review_memory {
    pthread_mutex_t lock;
    struct {
        review_key key; /* A length of 0 marks an empty place. */
        char *text;
    } reviews[N_REMEMBERED];
};

static void forget_reviews(void *state) {
    struct review_memory *memory = state;
    for (size_t i = 0; i < N_REMEMBERED; i++)
        free(memory->reviews[i].text);
    pthread_mutex_destroy(&memory->lock);
}

static stochsim_status recall_review(const stochsim_circuit *circuit, review_key key,
                                     stochsim_error *text, stochsim_error *error) {
    struct review_memory *memory = circuit->reviews.state;
    size_t place = key.length % N_REMEMBERED;
    if (keys_are_equal(key, memory->reviews[place].key)) {
        describe_error(text, "%s", memory->reviews[place].text);
        return STOCHSIM_OK;
    }
    TRY(review_sources(circuit, key, text, error));
    char *kept = strdup(text->message);
    if (!kept)
        return NO_MEMORY(error);
    free(memory->reviews[place].text);
    memory->reviews[place].key = key;
    memory->reviews[place].text = kept;
    return STOCHSIM_OK;
}

static stochsim_status visit_run_warnings(const stochsim_circuit *circuit,
                                          const stochsim_options *options,
                                          stochsim_text_visitor *visit, void *context,
                                          stochsim_error *error) {
    stochsim_error text;
    if (circuit_length(circuit, options) < circuit->settling_cycles) {
        const cell *slowest = &circuit->cells.items[circuit->slowest_cell];
        describe_error(&text,
                       "%s: at this size, %s is far from its formula until it has settled; "
                       "--length %.0f is enough",
                       circuit_place(circuit, slowest->line).message, slowest->element,
                       ceil(circuit->settling_cycles));
        visit(context, text.message);
    }
    if (options->values.is_signal && circuit->longest_sample &&
        circuit_length(circuit, options) > circuit->longest_sample) {
        const cell *smallest = &circuit->cells.items[circuit->smallest_cell];
        describe_error(&text, "%s: %s overflows in samples this long; --length %u fits",
                       circuit_place(circuit, smallest->line).message, smallest->element,
                       circuit->longest_sample);
        visit(context, text.message);
    }
    struct review_memory *memory = circuit->reviews.state;
    pthread_mutex_lock(&memory->lock);
    stochsim_status status = recall_review(circuit, key_of_run(circuit, options), &text, error);
    pthread_mutex_unlock(&memory->lock);
    if (status == STOCHSIM_OK && text.message[0])
        visit(context, text.message);
    return status;
}

static void keep_warning(void *circuit, const char *text) {
    circuit_warn(circuit, "%s", text);
}

stochsim_status circuit_start_reviews(stochsim_circuit *circuit, stochsim_error *error) {
    struct review_memory *memory = ARENA_ARRAY(&circuit->memory, struct review_memory, 1);
    if (!memory)
        return NO_MEMORY(error);
    pthread_mutex_init(&memory->lock, NULL);
    circuit->reviews = (attachment){memory, forget_reviews};
    return STOCHSIM_OK;
}

stochsim_status circuit_review(stochsim_circuit *circuit, const stochsim_options *options,
                               stochsim_error *error) {
    circuit->n_own_warnings = circuit->warnings.count;
    TRY(circuit_start_reviews(circuit, error));
    TRY(visit_run_warnings(circuit, options, keep_warning, circuit, error));
    return netlist_status(&circuit->net, error);
}

stochsim_status stochsim_each_warning(const stochsim_circuit *circuit,
                                      const stochsim_options *options, stochsim_text_visitor *visit,
                                      void *context, stochsim_error *error) {
    for (size_t i = 0; i < circuit->n_own_warnings; i++)
        visit(context, circuit->warnings.items[i]);
    return visit_run_warnings(circuit, options, visit, context, error);
}
