#include "sim/sources/list.h"

#include <string.h>

/* Gives 1 for a text that is no list. */
static size_t count_descriptions(const char *text) {
    size_t n_descriptions = 1;
    for (const char *slash = text; (slash = strchr(slash, '/')); slash++)
        n_descriptions++;
    return n_descriptions;
}

static stochsim_status read_order(const char *text, source_wiring *wiring, stochsim_error *error) {
    uint8_t bits[SOURCE_BITS];
    uint32_t seen = 0;
    unsigned n_bits = parse_distinct_bits(text, bits, &seen);
    if (!n_bits || seen != low_bits(n_bits))
        return INVALID(error,
                       "source order '%s': give each of 1 to n once, joined by +, for n up to 32; "
                       "1 is the top bit",
                       text);
    while (n_bits && bits[n_bits - 1] == n_bits - 1)
        n_bits--;
    memcpy(wiring->order, bits, n_bits);
    wiring->n_ordered = (uint8_t)n_bits;
    return STOCHSIM_OK;
}

static stochsim_status read_whole(const char *name, const char *text, uint32_t least, uint32_t most,
                                  uint32_t *value, stochsim_error *error) {
    uint64_t found = 0;
    if (!parse_unsigned(text, &found) || found < least || found > most)
        return INVALID(error, "source option %s must be a whole number from %u to %u, not '%s'",
                       name, least, most, text);
    *value = (uint32_t)found;
    return STOCHSIM_OK;
}

static stochsim_status read_option(number_source *source, const char *name, const char *value,
                                   stochsim_error *error) {
    source_wiring *wiring = &source->wiring;
    if (same(name, "order"))
        return read_order(value, wiring, error);
    if (same(name, "delay"))
        return read_whole(name, value, 0, MAX_SOURCE_DELAY, &wiring->delay, error);
    if (same(name, "invert")) {
        if (parse_distinct_bits(value, (uint8_t[SOURCE_BITS]){0}, &wiring->inverted))
            return STOCHSIM_OK;
        return INVALID(error,
                       "source invert '%s': give distinct bits from 1 to 32, joined by +; 1 is the "
                       "top bit",
                       value);
    }
    if (source->kind != &COPY_SOURCE)
        return source_set_option(source, name, value, error);
    if (!same(name, "of"))
        return INVALID(error, "a copy has no option '%s'; it has of, order, invert, delay", name);
    return read_whole(name, value, 1, MOST_LISTED_SOURCES, &source->copy_of, error);
}

/* Reads as far as the next slash. */
static stochsim_status read_description(const char *text, number_source *source,
                                        stochsim_error *error) {
    char words[MOST_DESCRIPTION_BYTES], *rest = words;
    size_t n_bytes = strcspn(text, "/");
    if (n_bytes >= sizeof words)
        return INVALID(error, "a source's description is limited to %zu bytes", sizeof words - 1);
    memcpy(words, text, n_bytes);
    words[n_bytes] = '\0';
    const char *kind = strsep(&rest, ":");
    *source = (number_source){.kind = &COPY_SOURCE};
    if (!same(kind, source_name(source)))
        TRY(source_set_kind(source, kind, error));
    TRY(source_set_options(source, rest, read_option, error));
    if (source->kind->is_per_lane && is_wired(&source->wiring))
        return INVALID(error, "source random has no register to rewire; shared has");
    return STOCHSIM_OK;
}

stochsim_status source_list_at(const char *text, size_t index, number_source *source,
                               stochsim_error *error) {
    bool is_list = strchr(text, '/');
    const char *own = text;
    for (size_t i = 0; is_list && i < index; i++, own++)
        if (!(own = strchr(own, '/')))
            return INVALID(error, "the option source lists %zu sources, but the circuit has more",
                           i + 1);
    TRY(read_description(own, source, error));
    source->is_listed = is_list;
    if (!is_list && index)
        source_forget_identity(source);
    if (source->kind == &COPY_SOURCE && (!source->copy_of || source->copy_of > index))
        return INVALID(error,
                       "source %zu is a copy, so it needs the number of an earlier source, as in "
                       "lfsr/copy:of=1",
                       index + 1);
    return STOCHSIM_OK;
}

stochsim_status source_list_check(const char *text, number_source *first, stochsim_error *error) {
    size_t n_sources = count_descriptions(text);
    bool is_per_lane[MOST_LISTED_SOURCES];
    if (n_sources > MOST_LISTED_SOURCES)
        return INVALID(error, "the option source lists at most %d sources", MOST_LISTED_SOURCES);
    for (size_t i = 0; i < n_sources; i++) {
        number_source source;
        TRY(source_list_at(text, i, &source, error));
        is_per_lane[i] = source.kind->is_per_lane;
        if (source.copy_of && is_per_lane[source.copy_of - 1])
            return INVALID(error, "source random has no register to copy; shared has");
    }
    return source_list_at(text, 0, first, error);
}

stochsim_status source_list_check_count(const char *text, size_t n_sources, stochsim_error *error) {
    size_t n_listed = count_descriptions(text);
    if (n_listed == 1 || n_listed == n_sources || !n_sources)
        return STOCHSIM_OK;
    return INVALID(error, "the option source lists %zu sources, but the circuit has %zu", n_listed,
                   n_sources);
}

/* A search spells every candidate, and printf would take most of that time. */
static char *spell_whole(uint32_t value, char *text) {
    char *end = text + 1;
    for (uint32_t rest = value; rest >= 10; rest /= 10)
        end++;
    *end = '\0';
    for (char *digit = end; digit > text; value /= 10)
        *--digit = (char)('0' + value % 10);
    return end;
}

static char *spell_option(const char *name, const uint32_t *values, size_t n_values, char *text) {
    if (n_values)
        text = stpcpy(stpcpy(text, ":"), name);
    for (size_t i = 0; i < n_values; i++) {
        *text++ = i ? '+' : '=';
        text = spell_whole(values[i], text);
    }
    return text;
}

static char *spell_set(const char *name, uint32_t bits, bool descends, char *text) {
    uint32_t members[SOURCE_BITS] = {0};
    size_t n_members = (size_t)__builtin_popcount(bits);
    for (size_t i = 0; bits; bits &= bits - 1, i++)
        members[descends ? n_members - 1 - i : i] = (uint32_t)__builtin_ctz(bits) + 1;
    return spell_option(name, members, n_members, text);
}

char *spell_description(const number_source *source, char *text) {
    const source_wiring *wiring = &source->wiring;
    text = stpcpy(text, source_name(source));
    text = spell_option("of", &source->copy_of, source->copy_of > 0, text);
    for (size_t i = 0; i < MOST_SOURCE_OPTIONS; i++) {
        const source_option *option = &source->kind->options[i];
        text = option->is_set_of_bits
                   ? spell_set(option->name, source->options[i], true, text)
                   : spell_option(option->name, &source->options[i], source->options[i] > 0, text);
    }
    uint32_t order[SOURCE_BITS] = {0};
    for (size_t i = 0; i < wiring->n_ordered; i++)
        order[i] = wiring->order[i] + 1U;
    text = spell_option("order", order, wiring->n_ordered, text);
    text = spell_set("invert", wiring->inverted, false, text);
    return spell_option("delay", &wiring->delay, wiring->delay > 0, text);
}

/* Whether the source would settle the same without this option. */
static bool is_at_default(const number_source *settled, size_t option) {
    number_source without = *settled;
    without.options[option] = 0;
    return sources_finish(&without, 1, NULL) == STOCHSIM_OK &&
           without.options[option] == settled->options[option];
}

/* In a list, the default of an option that tells sources apart depends on the others. */
static stochsim_status drop_defaults(number_source *source, stochsim_error *error) {
    number_source settled = *source;
    TRY(sources_finish(&settled, 1, error));
    for (size_t i = 0; i < MOST_SOURCE_OPTIONS; i++)
        if (!(source->is_listed && source->kind->options[i].is_for_first_only))
            source->options[i] = is_at_default(&settled, i) ? 0 : settled.options[i];
    return STOCHSIM_OK;
}

stochsim_status stochsim_spell_source(const char *source, char text[STOCHSIM_SOURCE_TEXT_SIZE],
                                      stochsim_error *error) {
    char spelt[STOCHSIM_SOURCE_TEXT_SIZE + MOST_DESCRIPTION_BYTES] = "", *end = spelt;
    number_source one;
    TRY(source_list_check(source, &one, error));
    for (size_t i = 0; i < count_descriptions(source); i++) {
        TRY(source_list_at(source, i, &one, error));
        TRY(drop_defaults(&one, error));
        end = spell_description(&one, stpcpy(end, i ? "/" : ""));
        if (end - spelt >= STOCHSIM_SOURCE_TEXT_SIZE)
            return INVALID(error, "a source's spelling is limited to %d bytes",
                           STOCHSIM_SOURCE_TEXT_SIZE - 1);
    }
    memcpy(text, spelt, (size_t)(end - spelt) + 1);
    return STOCHSIM_OK;
}
