/* One row of a table of settings, and the parser of its text. A run's settings and a design's
 * options are both tables of these. */
#ifndef SIM_SETTING_ROW_H
#define SIM_SETTING_ROW_H

#include "sim/sources/source.h"

struct settings;

typedef struct setting_row {
    stochsim_setting about;
    size_t offset, size; /* Those of the member that holds its value. */
    /* Whether it affects a circuit. NULL if it always does. */
    bool (*applies)(const stochsim_summary *circuit, const struct settings *values);
    /* NULL, or what follows the checks of its type. For a text, it then stores the value. */
    stochsim_status (*parse)(const char *text, void *member, stochsim_error *error);
} setting_row;

/* Each of these gives a row its type, its default and its help. */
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
#define SWITCH_ON(help)                                                         \
    OF_TYPE(TEXT, NULL, "true", help), .about.choices = (const char *const[]) { \
        "false", "true", NULL                                                   \
    }

/* As setting_parse, for the member of `values` that the row describes. */
stochsim_status setting_row_parse(const setting_row *row, const char *text, void *values,
                                  number_text *spelt, stochsim_error *error);
/* A row's `parse`, for a member that is a number_source. */
stochsim_status parse_source(const char *text, void *member, stochsim_error *error);
/* The same for the option `source`, of whose sources the member gets the first. */
stochsim_status parse_source_list(const char *text, void *member, stochsim_error *error);
/* The index of a text among some that end with NULL, or else the index of that NULL. */
size_t find_choice(const char *const *choices, const char *text);

#endif
