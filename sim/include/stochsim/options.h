/* Settings, parameters and data. */
#ifndef STOCHSIM_OPTIONS_H
#define STOCHSIM_OPTIONS_H

#include "base.h"

STOCHSIM_BEGIN

/* What reads a setting. */
typedef enum {
    STOCHSIM_FOR_BUILDING, /* the builder */
    STOCHSIM_FOR_NUMBERS,  /* whatever needs the sources' numbers: runs, warnings, cost */
    STOCHSIM_FOR_RUNS,
    STOCHSIM_FOR_POINTS,  /* stochsim_evaluate; the other jobs read `trials` too */
    STOCHSIM_FOR_ROWS,    /* the jobs, but they shape only the table */
    STOCHSIM_FOR_FRAMES,  /* stochsim_segment and stochsim_filter, and the reading of pictures */
    STOCHSIM_FOR_MASKS,   /* stochsim_segment */
    STOCHSIM_FOR_FILTERS, /* stochsim_filter, and the reading of pictures */
    STOCHSIM_FOR_ENGINES, /* stochsim_engine_new */
    STOCHSIM_FOR_UPSETS,  /* the studies of upsets */
    STOCHSIM_FOR_COSTS,   /* stochsim_estimate_shared_cost */
    STOCHSIM_FOR_SEARCH   /* the searches for sources */
} stochsim_scope;

/* The library owns it; later versions may add members at its end. */
typedef struct {
    const char *name;
    stochsim_scope scope;
    stochsim_type type;
    const char *value_name; /* For help, such as "N". NULL for a switch: "false" or "true". */
    const char *help;
    const char *usual;          /* The default. For a whole number, a word here stands for none. */
    uint64_t min, max;          /* Of a number. */
    const char *const *choices; /* Of a text, ending with NULL; NULL if any may do. */
    bool is_for_programs;       /* So it is not a flag. */
    const char *column;         /* In the jobs' tables; NULL if it has none. */
    /* An optional column is left out where the setting has no effect, or is at its default. */
    bool is_column_optional;
    unsigned sweep_depth; /* A sweep changes deeper settings faster; 0 if it takes no list. */
    const void *reserved; /* Always NULL. */
} stochsim_setting;

/* In the order of their columns. Both return NULL if there is none. */
const stochsim_setting *stochsim_setting_at(size_t index);
const stochsim_setting *stochsim_find_setting(const char *name);

/* A value for every setting, and what a circuit's parameters and data are to be. */
typedef struct stochsim_options stochsim_options;

/* Both return NULL when memory runs out. Free the result with stochsim_options_free. */
stochsim_options *stochsim_options_new(void);
stochsim_options *stochsim_options_copy(const stochsim_options *options);
void stochsim_options_free(stochsim_options *options);

/* Names and values are those of the command's flags. A failure leaves the option as it was. */
stochsim_status stochsim_options_set(stochsim_options *options, const char *name, const char *value,
                                     stochsim_error *error);
/* The value in its usual spelling, valid until that option is set; NULL for an unknown name. */
const char *stochsim_options_get(const stochsim_options *options, const char *name);
/* The same value, typed; empty for none. A text is valid for as long. */
stochsim_cell stochsim_options_cell(const stochsim_options *options, const char *name);
/* A whole number, with 0 for none; or the index of a choice. */
uint64_t stochsim_options_whole(const stochsim_options *options, const char *name);
stochsim_status stochsim_options_set_whole(stochsim_options *options, const char *name,
                                           uint64_t value, stochsim_error *error);
/* Whether it has been set, even to its default. */
bool stochsim_options_is_set(const stochsim_options *options, const char *name);

/* Writes a source's description with its options in a fixed order and without those that are at
 * their defaults, so that two descriptions of one source are equal. It takes a list of sources too,
 * and fails if that does not fit. */
#define STOCHSIM_SOURCE_TEXT_SIZE 256
stochsim_status stochsim_spell_source(const char *source, char text[STOCHSIM_SOURCE_TEXT_SIZE],
                                      stochsim_error *error);

/* Supplies a circuit's param(name). A circuit that never asks for it ignores it, so check a typed
 * name against stochsim_param_at. */
stochsim_status stochsim_options_set_param(stochsim_options *options, const char *name,
                                           const char *value, stochsim_error *error);
/* What was supplied, or NULL. */
const char *stochsim_options_get_param(const stochsim_options *options, const char *name);
/* Supplies a circuit's data(name), row by row. The values are copied. */
stochsim_status stochsim_options_set_data(stochsim_options *options, const char *name,
                                          const double *values, size_t n_rows, size_t n_columns,
                                          stochsim_error *error);

STOCHSIM_END
#endif
