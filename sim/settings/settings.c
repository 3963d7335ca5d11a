#include "sim/settings/settings.h"

#include "sim/faults/rate.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

typedef struct setting_row {
    stochsim_setting about;
    size_t offset, size; /* Of its member. */
    /* NULL where it always does. */
    bool (*applies)(const stochsim_summary *circuit, const settings *values);
    /* NULL, or what follows the checks of its type. For a text, it then stores the value. */
    stochsim_status (*parse)(const char *text, void *member, stochsim_error *error);
} setting_row;

static stochsim_status parse_source(const char *text, void *member, stochsim_error *error) {
    return source_parse(member, text, error);
}

static stochsim_status parse_fault_rate(const char *text, void *member, stochsim_error *error) {
    double rate = *(double *)member;
    if (rate > 0 && rate < MIN_FAULT_RATE)
        return INVALID(error, "fault-rate must be 0 or at least 1e-15, not '%s'", text);
    return STOCHSIM_OK;
}

static stochsim_status parse_protection(const char *text, void *member, stochsim_error *error) {
    uint64_t n_repeats = 0;
    bool is_repeat = starts_with(text, "repeat:") && !starts_with(text, "repeat:0") &&
                     parse_unsigned(text + strlen("repeat:"), &n_repeats) && n_repeats % 2 &&
                     n_repeats <= MAX_REPEATS;
    if (!is_repeat && !same(text, "none") && !same(text, "tmr"))
        return INVALID(error,
                       "protect must be none, tmr or repeat:N with an odd N up to %d, not '%s'",
                       MAX_REPEATS, text);
    /* One run needs no voter. */
    *(protection *)member =
        (protection){same(text, "tmr"), n_repeats > 1 ? (uint32_t)n_repeats : 0};
    return STOCHSIM_OK;
}

static stochsim_status keep_choice(const char *text, void *member, stochsim_error *error) {
    (void)error;
    *(const char **)member = text;
    return STOCHSIM_OK;
}

#define APPLIES(name, condition)                                                \
    static bool name(const stochsim_summary *circuit, const settings *values) { \
        (void)circuit, (void)values;                                            \
        return condition;                                                       \
    }

APPLIES(uses_run_source, circuit->uses_run_source)
APPLIES(has_bursts, values->fault_model == FAULT_BURST)

#define OF_TYPE(kind, shown_as, preset, text)                                               \
    .about.type = STOCHSIM_##kind, .about.value_name = (shown_as), .about.usual = (preset), \
    .about.help = (text)
#define TEXT(value_name, usual, help) OF_TYPE(TEXT, value_name, usual, help)
#define WHOLE(value_name, usual, low, high, help) \
    OF_TYPE(WHOLE, value_name, usual, help), .about.min = (low), .about.max = (high)
#define NUMBER(value_name, usual, low, high, help) \
    OF_TYPE(NUMBER, value_name, usual, help), .about.min = (low), .about.max = (high)
#define CHOICE(value_name, help, usual, ...)                                         \
    OF_TYPE(TEXT, value_name, usual, help), .about.choices = (const char *const[]) { \
        usual, __VA_ARGS__, NULL                                                     \
    }
#define SWITCH(help) CHOICE(NULL, help, "false", "true")
#define SWEPT(name, depth) .about.column = (name), .about.sweep_depth = (depth)
#define OPTIONAL_COLUMN(name) .about.column = (name), .about.is_column_optional = true
#define SWEPT_OPTIONAL(name, depth) OPTIONAL_COLUMN(name), .about.sweep_depth = (depth)

static const setting_row ROWS[N_SETTINGS] = {
#define SETTING(type, member, flag, reader, ...) \
    {.about.name = (flag),                       \
     .about.scope = STOCHSIM_FOR_##reader,       \
     .offset = offsetof(settings, member),       \
     .size = sizeof(type),                       \
     __VA_ARGS__},
#include "sim/settings/table.inc"
};

const stochsim_setting *stochsim_setting_at(size_t index) {
    return index < N_SETTINGS ? &ROWS[index].about : NULL;
}

size_t setting_index(const char *name) {
    size_t index = 0;
    while (index < N_SETTINGS && !same(name, ROWS[index].about.name))
        index++;
    return index;
}

const stochsim_setting *stochsim_find_setting(const char *name) {
    return stochsim_setting_at(setting_index(name));
}

static void store_whole(const setting_row *row, void *member, uint64_t value) {
    if (row->size == sizeof(uint64_t))
        *(uint64_t *)member = value;
    else if (row->size == sizeof(uint32_t))
        *(uint32_t *)member = (uint32_t)value;
    else
        *(bool *)member = value;
}

static size_t find_choice(const char *const *choices, const char *text) {
    size_t choice = 0;
    while (choices[choice] && !same(text, choices[choice]))
        choice++;
    return choice;
}

uint64_t setting_whole(size_t index, const settings *values) {
    const setting_row *row = &ROWS[index];
    const void *member = (const char *)values + row->offset;
    if (row->parse == keep_choice)
        return find_choice(row->about.choices, *(const char *const *)member);
    if (row->size == sizeof(uint64_t))
        return *(const uint64_t *)member;
    return row->size == sizeof(uint32_t) ? *(const uint32_t *)member : *(const bool *)member;
}

double setting_number(size_t index, const settings *values) {
    return *(const double *)((const char *)values + ROWS[index].offset);
}

static stochsim_status read_choice(const setting_row *row, const char *text, void *member,
                                   stochsim_error *error) {
    const char *const *choices = row->about.choices;
    size_t choice = find_choice(choices, text);
    if (choices[choice]) {
        store_whole(row, member, choice);
        return STOCHSIM_OK;
    }
    describe_error(error, "%s must be one of", row->about.name);
    for (size_t i = 0; choices[i]; i++)
        extend_error(error, " %s,", choices[i]);
    extend_error(error, " not '%s'", text);
    return STOCHSIM_INVALID;
}

static stochsim_status read_whole(const setting_row *row, const char *text, void *member,
                                  number_text *spelt, stochsim_error *error) {
    const stochsim_setting *s = &row->about;
    uint64_t value = 0;
    bool is_none = !isdigit((unsigned char)*text) && same(text, s->usual);
    if (!is_none && (!parse_unsigned(text, &value) || value < s->min || value > s->max))
        return INVALID(error, "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                       s->name, s->min, s->max, text);
    store_whole(row, member, value);
    if (!is_none)
        *spelt = text_of_whole(value);
    return STOCHSIM_OK;
}

static stochsim_status read_real(const stochsim_setting *s, const char *text, double *value,
                                 number_text *spelt, stochsim_error *error) {
    if (!parse_number(text, value) || *value < (double)s->min || *value > (double)s->max)
        return INVALID(error, "%s must be a number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                       s->name, s->min, s->max, text);
    *spelt = text_of_number(*value);
    return STOCHSIM_OK;
}

stochsim_status setting_parse(size_t index, const char *text, settings *values, number_text *spelt,
                              stochsim_error *error) {
    const setting_row *row = &ROWS[index];
    void *member = (char *)values + row->offset;
    spelt->text[0] = '\0';
    if (row->about.type == STOCHSIM_WHOLE)
        TRY(read_whole(row, text, member, spelt, error));
    else if (row->about.type == STOCHSIM_NUMBER)
        TRY(read_real(&row->about, text, member, spelt, error));
    else if (row->about.choices)
        TRY(read_choice(row, text, member, error));
    else if (!*text)
        return INVALID(error, "%s must not be empty", row->about.name);
    else if (!row->parse)
        *(const char **)member = text;
    return row->parse ? row->parse(text, member, error) : STOCHSIM_OK;
}

bool setting_applies(size_t index, const stochsim_summary *circuit, const settings *values) {
    return !ROWS[index].applies || ROWS[index].applies(circuit, values);
}
