#include "sim/sources/source.h"

#include "sim/sources/faults.h"

#include <math.h>
#include <string.h>

static size_t count_options(const source_kind *kind) {
    size_t n_options = 0;
    while (n_options < MOST_SOURCE_OPTIONS && kind->options[n_options].name)
        n_options++;
    return n_options;
}

stochsim_status source_set_kind(number_source *source, const char *name, stochsim_error *error) {
    for (size_t i = 0; source_kind_at(i); i++) {
        if (same(name, source_kind_at(i)->topic.name)) {
            *source = (number_source){.kind = source_kind_at(i)};
            return STOCHSIM_OK;
        }
    }
    describe_error(error, "unknown source '%s'; the sources are", name);
    for (size_t i = 0; source_kind_at(i); i++)
        extend_error(error, "%s %s", i ? "," : "", source_kind_at(i)->topic.name);
    return STOCHSIM_INVALID;
}

unsigned parse_distinct_bits(const char *text, uint8_t *places, uint32_t *bits) {
    *bits = 0;
    for (unsigned n_bits = 0;; text++) {
        unsigned bit = 0;
        for (size_t n_digits = 0; n_digits < 2 && *text >= '0' && *text <= '9'; n_digits++)
            bit = 10 * bit + (unsigned)(*text++ - '0');
        if (bit < 1 || bit > SOURCE_BITS || *bits >> (bit - 1) & 1U || (*text && *text != '+'))
            return 0;
        *bits |= 1U << (bit - 1);
        places[n_bits++] = (uint8_t)(bit - 1);
        if (!*text)
            return n_bits;
    }
}

static stochsim_status parse_option(number_source *source, size_t index, const char *text,
                                    stochsim_error *error) {
    const source_option *option = &source->kind->options[index];
    if (option->is_set_of_bits &&
        !parse_distinct_bits(text, (uint8_t[SOURCE_BITS]){0}, &source->options[index]))
        return INVALID(error, "%s %s '%s': give distinct %s from 1 to the width",
                       source_name(source), option->name, text, option->name);
    if (option->is_set_of_bits)
        return STOCHSIM_OK;
    uint64_t value = same(text, "true");
    bool is_word = option->max == 1 && (value || same(text, "false"));
    if (!is_word && (!parse_unsigned(text, &value) || value < option->min || value > option->max))
        return INVALID(error, "%s %s must be a whole number from %u to %u, not '%s'",
                       source_name(source), option->name, option->min, option->max, text);
    source->options[index] = (uint32_t)value;
    return STOCHSIM_OK;
}

stochsim_status source_set_option(number_source *source, const char *name, const char *value,
                                  stochsim_error *error) {
    const source_kind *kind = source->kind;
    for (size_t i = 0; i < count_options(kind); i++)
        if (same(name, kind->options[i].name))
            return parse_option(source, i, value, error);
    describe_error(error, "source %s has no option '%s'", source_name(source), name);
    for (size_t i = 0; i < count_options(kind); i++)
        extend_error(error, "%s %s", i ? "," : "; it has", kind->options[i].name);
    return STOCHSIM_INVALID;
}

stochsim_status source_check(const number_source *source, stochsim_error *error) {
    return source->kind->check ? source->kind->check(source, error) : STOCHSIM_OK;
}

stochsim_status source_set_options(number_source *source, char *text, option_setter *set,
                                   stochsim_error *error) {
    while (text) {
        char *value = strsep(&text, ":");
        const char *name = strsep(&value, "=");
        TRY(set(source, name, value ? value : "true", error));
    }
    return source_check(source, error);
}

stochsim_status source_parse(number_source *source, const char *text, stochsim_error *error) {
    char copy[256];
    if ((size_t)snprintf(copy, sizeof copy, "%s", text) >= sizeof copy)
        return INVALID(error, "a source's description is limited to %zu bytes", sizeof copy - 1);
    char *rest = copy;
    TRY(source_set_kind(source, strsep(&rest, ":"), error));
    return source_set_options(source, rest, source_set_option, error);
}

stochsim_status source_set_table(number_source *source, arena *memory, const double *values,
                                 size_t n_values, size_t stride, stochsim_error *error) {
    if (n_values == 0)
        return INVALID(error, "a table source needs at least one number");
    uint32_t *numbers = ARENA_ARRAY(memory, uint32_t, n_values);
    if (!numbers)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_values; i++) {
        double value = values[i * stride], fraction = ldexp(value, -(int)source->options[0]);
        if (!(fraction >= 0 && fraction < 1) || (source->options[0] && value != floor(value)))
            return INVALID(error,
                           "table source: number %zu is %s; give fractions from 0 to below 1, or "
                           "set bits and give whole numbers below 2^bits",
                           i + 1, text_of_number(value).text);
        numbers[i] = (uint32_t)ldexp(fraction, SOURCE_BITS);
    }
    source->numbers = numbers;
    source->n_numbers = (uint32_t)n_values;
    return STOCHSIM_OK;
}

void source_forget_identity(number_source *source) {
    for (size_t i = 0; i < MOST_SOURCE_OPTIONS; i++)
        if (source->kind->options[i].is_for_first_only)
            source->options[i] = 0;
}

stochsim_status sources_finish(number_source *sources, size_t n_sources, stochsim_error *error) {
    for (number_source *s = sources; n_sources && s < sources + n_sources; s++)
        for (size_t i = 0; i < MOST_SOURCE_OPTIONS; i++)
            s->options[i] = s->options[i] ? s->options[i] : s->kind->options[i].usual;
    const source_kind *kind = NULL;
    for (size_t i = 0; n_sources && (kind = source_kind_at(i)); i++)
        if (kind->settle)
            TRY(kind->settle(kind, sources, n_sources, error));
    return STOCHSIM_OK;
}

bool source_varies_by_trial(const number_source *source) {
    return source->kind->varies_by_trial && source->kind->varies_by_trial(source);
}

bool sources_vary_by_trial(const number_source *sources, size_t n_sources) {
    for (size_t i = 0; i < n_sources; i++)
        if (sources[i].n_bits_used && source_varies_by_trial(&sources[i]))
            return true;
    return false;
}

bool source_depends_on_length(const number_source *source) {
    if (source->faults && source->faults->index.n_bits)
        return true;
    return source->kind->depends_on_length && source->kind->depends_on_length(source);
}

bool source_needs_review(const number_source *source) {
    return source->n_bits_used && !source->kind->is_ideal;
}
