#include "sim/settings/settings.h"

#include "sim/faults/rate.h"
#include "sim/settings/row.h"

#include <string.h>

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

stochsim_status setting_parse(size_t index, const char *text, settings *values, number_text *spelt,
                              stochsim_error *error) {
    return setting_row_parse(&ROWS[index], text, values, spelt, error);
}

bool setting_applies(size_t index, const stochsim_summary *circuit, const settings *values) {
    return !ROWS[index].applies || ROWS[index].applies(circuit, values);
}
