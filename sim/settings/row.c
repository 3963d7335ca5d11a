#include "sim/settings/row.h"

#include "sim/sources/list.h"

#include <ctype.h>
#include <inttypes.h>

stochsim_status parse_source_list(const char *text, void *member, stochsim_error *error) {
    return source_list_check(text, member, error);
}

stochsim_status parse_source(const char *text, void *member, stochsim_error *error) {
    return source_parse(member, text, error);
}

static void store_whole(const setting_row *row, void *member, uint64_t value) {
    if (row->size == sizeof(uint64_t))
        *(uint64_t *)member = value;
    else if (row->size == sizeof(uint32_t))
        *(uint32_t *)member = (uint32_t)value;
    else
        *(bool *)member = value;
}

size_t find_choice(const char *const *choices, const char *text) {
    size_t choice = 0;
    while (choices[choice] && !same(text, choices[choice]))
        choice++;
    return choice;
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

stochsim_status setting_row_parse(const setting_row *row, const char *text, void *values,
                                  number_text *spelt, stochsim_error *error) {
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
