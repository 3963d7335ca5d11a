/* The kinds of source, their options and their defaults. */
#include "sim/sources/source.h"

#include "sim/sources/kinds/lfsr.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_LFSR_WIDTH = 16, DEFAULT_PERIOD = 256, MAX_BASE = 1 << 20 };

static const stochsim_topic KINDS[] = {
    [SOURCE_RANDOM] = {"random", "ideal random numbers, independent in every lane"},
    [SOURCE_SHARED] = {"shared", "ideal random numbers that all lanes share"},
    [SOURCE_LFSR] = {"lfsr", "Fibonacci shift register: width, taps, seed, steps, zero"},
    [SOURCE_SOBOL] = {"sobol", "Sobol sequence in Gray order: dimension, scramble"},
    [SOURCE_HALTON] = {"halton", "Halton sequence, on a new prime for each source: base"},
    [SOURCE_VDC] = {"vdc", "van der Corput sequence, a bit-reversed counter: base"},
    [SOURCE_RAMP] = {"ramp", "a counter, (t mod period) / period: period"},
    [SOURCE_CLOCK_DIVISION] = {"clockdiv", "ramps, each slower than the last: period, operand"},
    [SOURCE_ROTATION] = {"rotation", "ramps that stall once a period: period, operand"},
    [SOURCE_TABLE] = {"table", "your own numbers, repeated: bits"},
};

#define KIND(kind) (1U << SOURCE_##kind)
#define MEMBER(name) offsetof(number_source, name)

static const struct source_option {
    const char *name;
    unsigned kinds;
    size_t member;
    uint32_t min, max;
} OPTIONS[] = {
    {"width", KIND(LFSR), MEMBER(width), LFSR_MIN_WIDTH, SOURCE_BITS},
    {"taps", KIND(LFSR), MEMBER(taps), 1, SOURCE_BITS},
    {"seed", KIND(LFSR), MEMBER(seed), 1, UINT32_MAX},
    {"steps", KIND(LFSR), MEMBER(steps), 1, 64},
    {"zero", KIND(LFSR), MEMBER(zero), 0, 1},
    {"dimension", KIND(SOBOL), MEMBER(dimension), 1, SOBOL_DIMENSIONS},
    {"scramble", KIND(SOBOL), MEMBER(scramble), 0, 1},
    {"base", KIND(HALTON) | KIND(VDC), MEMBER(base), 2, MAX_BASE},
    {"period", KIND(RAMP) | KIND(CLOCK_DIVISION) | KIND(ROTATION), MEMBER(period), 1,
     STOCHSIM_MAX_LENGTH},
    {"operand", KIND(CLOCK_DIVISION) | KIND(ROTATION), MEMBER(dimension), 1, 32},
    {"bits", KIND(TABLE), MEMBER(width), 1, SOURCE_BITS},
};

const stochsim_topic *stochsim_source_at(size_t index) {
    return index < COUNT_OF(KINDS) ? &KINDS[index] : NULL;
}

const char *source_kind_name(source_kind kind) {
    return kind < COUNT_OF(KINDS) ? KINDS[kind].name : "last_cycle";
}

static stochsim_status source_set_kind(number_source *source, const char *name,
                                       stochsim_error *error) {
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++) {
        if (strcmp(name, KINDS[kind].name) == 0) {
            *source = (number_source){.kind = (source_kind)kind};
            return STOCHSIM_OK;
        }
    }
    describe_error(error, "unknown source '%s'; the sources are", name);
    for (size_t kind = 0; kind < COUNT_OF(KINDS); kind++)
        extend_error(error, "%s %s", kind ? "," : "", KINDS[kind].name);
    return STOCHSIM_INVALID;
}

static stochsim_status parse_taps(const char *text, uint32_t *taps, stochsim_error *error) {
    *taps = 0;
    for (const char *rest = text;; rest++) {
        char digits[4] = {0};
        size_t n = strcspn(rest, "+");
        uint64_t tap = 0;
        memcpy(digits, rest, MIN(n, sizeof digits - 1));
        if (n > 2 || !parse_unsigned(digits, &tap) || tap < 1 || tap > SOURCE_BITS ||
            *taps >> (tap - 1) & 1U)
            return INVALID(error, "lfsr taps '%s': give distinct taps from 1 to the width", text);
        *taps |= 1U << (tap - 1);
        rest += n;
        if (!*rest)
            return STOCHSIM_OK;
    }
}

static stochsim_status set_member(number_source *source, const struct source_option *option,
                                  const char *text, stochsim_error *error) {
    if (option->member == MEMBER(taps))
        return parse_taps(text, &source->taps, error);
    uint64_t value = strcmp(text, "true") == 0;
    bool is_word = option->max == 1 && (value || strcmp(text, "false") == 0);
    if (!is_word && (!parse_unsigned(text, &value) || value < option->min || value > option->max))
        return INVALID(error, "%s %s must be a whole number from %u to %u, not '%s'",
                       source_kind_name(source->kind), option->name, option->min, option->max,
                       text);
    uint32_t narrow = (uint32_t)value;
    memcpy((char *)source + option->member, &narrow, sizeof narrow);
    return STOCHSIM_OK;
}

stochsim_status source_set_option(number_source *source, const char *name, const char *value,
                                  stochsim_error *error) {
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (OPTIONS[i].kinds >> source->kind & 1U && strcmp(name, OPTIONS[i].name) == 0)
            return set_member(source, &OPTIONS[i], value, error);
    describe_error(error, "source %s has no option '%s'", source_kind_name(source->kind), name);
    size_t n_listed = 0;
    for (size_t i = 0; i < COUNT_OF(OPTIONS); i++)
        if (OPTIONS[i].kinds >> source->kind & 1U)
            extend_error(error, "%s %s", n_listed++ ? "," : "; it has", OPTIONS[i].name);
    return STOCHSIM_INVALID;
}

stochsim_status source_check(const number_source *source, stochsim_error *error) {
    if (source->kind != SOURCE_LFSR)
        return STOCHSIM_OK;
    uint32_t width = source->width ? source->width : DEFAULT_LFSR_WIDTH;
    if (source->taps && bits_for(source->taps) != width)
        return INVALID(error, "lfsr taps: the highest tap is %u, but must equal the width, %u",
                       bits_for(source->taps), width);
    if (source->seed > low_bits(width))
        return INVALID(error, "lfsr seed %u does not fit width %u; use 1 to %u", source->seed,
                       width, low_bits(width));
    return STOCHSIM_OK;
}

stochsim_status source_parse(number_source *source, const char *text, stochsim_error *error) {
    char copy[256];
    if ((size_t)snprintf(copy, sizeof copy, "%s", text) >= sizeof copy)
        return INVALID(error, "a source's description is limited to %zu bytes", sizeof copy - 1);
    char *rest = copy;
    TRY(source_set_kind(source, strsep(&rest, ":"), error));
    while (rest) {
        char *value = strsep(&rest, ":");
        const char *name = strsep(&value, "=");
        TRY(source_set_option(source, name, value ? value : "true", error));
    }
    return source_check(source, error);
}

static uint32_t member_of(const number_source *source, const struct source_option *option) {
    uint32_t value = 0;
    memcpy(&value, (const char *)source + option->member, sizeof value);
    return value;
}

stochsim_status stochsim_spell_source(const char *description, char text[STOCHSIM_SOURCE_TEXT_SIZE],
                                      stochsim_error *error) {
    number_source given;
    TRY(source_parse(&given, description, error));
    TRY(sources_finish(&given, 1, error));
    number_source usual = {.kind = given.kind};
    TRY(sources_finish(&usual, 1, error));
    usual.taps = given.kind == SOURCE_LFSR ? lfsr_default_taps(given.width) : 0;
    stochsim_error spelt;
    describe_error(&spelt, "%s", source_kind_name(given.kind));
    for (const struct source_option *o = OPTIONS; o < OPTIONS + COUNT_OF(OPTIONS); o++) {
        uint32_t value = member_of(&given, o);
        if (!(o->kinds >> given.kind & 1U) || value == member_of(&usual, o))
            continue;
        bool is_taps = o->member == MEMBER(taps);
        extend_error(&spelt, ":%s=%u", o->name, is_taps ? given.width : value);
        for (uint32_t tap = given.width - 1; is_taps && tap; tap--)
            if (value >> (tap - 1) & 1U)
                extend_error(&spelt, "+%u", tap);
    }
    snprintf(text, STOCHSIM_SOURCE_TEXT_SIZE, "%.*s", STOCHSIM_SOURCE_TEXT_SIZE - 1, spelt.message);
    return STOCHSIM_OK;
}

stochsim_status source_set_table(number_source *source, arena *memory, const double *values,
                                 size_t n_values, size_t stride, stochsim_error *error) {
    if (n_values == 0)
        return INVALID(error, "a table source needs at least one number");
    uint32_t *numbers = ARENA_ARRAY(memory, uint32_t, n_values);
    if (!numbers)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_values; i++) {
        double value = values[i * stride], fraction = ldexp(value, -(int)source->width);
        if (!(fraction >= 0 && fraction < 1) || (source->width && value != floor(value)))
            return INVALID(error,
                           "table source: number %zu is %s; give fractions from 0 to below 1, or "
                           "set bits and give whole numbers below 2^bits",
                           i + 1, text_of_number(value).text);
        numbers[i] = (uint32_t)ldexp(fraction, SOURCE_BITS);
    }
    source->numbers = numbers;
    source->period = (uint32_t)n_values;
    return STOCHSIM_OK;
}

static bool is_prime(uint32_t n) {
    for (uint32_t divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return n >= 2;
}

static uint32_t *identity_of(number_source *source) {
    return source->kind == SOURCE_HALTON ? &source->base : &source->dimension;
}

/* Hands out, in order of creation, the dimensions or prime bases that no source asked for. */
static stochsim_status make_distinct(number_source *sources, size_t n_sources, source_kind kind,
                                     stochsim_error *error) {
    enum { LARGEST_DEFAULT_BASE = 8161 }; /* The 1024th prime. */
    bool taken[LARGEST_DEFAULT_BASE + 1] = {false};
    uint32_t last = kind == SOURCE_HALTON ? LARGEST_DEFAULT_BASE : SOBOL_DIMENSIONS, next = 1;
    for (size_t i = 0; i < n_sources; i++)
        if (sources[i].kind == kind && *identity_of(&sources[i]) <= last)
            taken[*identity_of(&sources[i])] = true;
    for (size_t i = 0; i < n_sources; i++) {
        if (sources[i].kind != kind || *identity_of(&sources[i]))
            continue;
        while (next <= last && (taken[next] || (kind == SOURCE_HALTON && !is_prime(next))))
            next++;
        if (next > last)
            return INVALID(error, "the circuit needs more than %d distinct %s sources",
                           SOBOL_DIMENSIONS, source_kind_name(kind));
        *identity_of(&sources[i]) = next++;
    }
    return STOCHSIM_OK;
}

static stochsim_status check_enough_seeds(const number_source *sources, size_t n_sources,
                                          stochsim_error *error) {
    size_t n_all[SOURCE_BITS + 1] = {0}, n_unseeded[SOURCE_BITS + 1] = {0};
    for (size_t i = 0; i < n_sources; i++) {
        if (sources[i].kind == SOURCE_LFSR) {
            n_all[sources[i].width]++;
            n_unseeded[sources[i].width] += !sources[i].seed;
        }
    }
    for (unsigned width = LFSR_MIN_WIDTH; width <= SOURCE_BITS; width++)
        if (n_unseeded[width] && n_all[width] > low_bits(width))
            return INVALID(error,
                           "the circuit has %zu lfsr sources, but width %u has only %u distinct "
                           "seeds; use a wider register",
                           n_all[width], width, low_bits(width));
    return STOCHSIM_OK;
}

stochsim_status sources_finish(number_source *sources, size_t n_sources, stochsim_error *error) {
    for (size_t i = 0; i < n_sources; i++) {
        number_source *source = &sources[i];
        if (source->kind == SOURCE_LFSR) {
            source->width = source->width ? source->width : DEFAULT_LFSR_WIDTH;
            source->taps = source->taps ? source->taps : lfsr_default_taps(source->width);
            source->steps = MAX(source->steps, 1);
        } else if (source->kind == SOURCE_VDC && !source->base) {
            source->base = 2;
        } else if (source->kind == SOURCE_CLOCK_DIVISION || source->kind == SOURCE_ROTATION) {
            source->period = source->period ? source->period : DEFAULT_PERIOD;
        }
    }
    const source_kind distinct[] = {SOURCE_SOBOL, SOURCE_HALTON, SOURCE_CLOCK_DIVISION,
                                    SOURCE_ROTATION};
    for (size_t i = 0; i < COUNT_OF(distinct); i++)
        TRY(make_distinct(sources, n_sources, distinct[i], error));
    return check_enough_seeds(sources, n_sources, error);
}

bool source_varies_by_trial(const number_source *source) {
    return source->kind == SOURCE_SHARED || source->scramble ||
           (source->kind == SOURCE_LFSR && !source->seed);
}

bool source_depends_on_length(const number_source *source) {
    return source->kind == SOURCE_LAST_CYCLE || (source->kind == SOURCE_RAMP && !source->period);
}

bool source_needs_review(const number_source *source) {
    return source->n_bits_used && source->kind > SOURCE_SHARED;
}
