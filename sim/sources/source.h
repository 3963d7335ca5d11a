/* A source's description: its kind, options and defaults. */
#ifndef SIM_SOURCE_H
#define SIM_SOURCE_H

#include "sim/sources/kinds.h"

/* Reads numbers such as 8+6+5, each from 1 to 32. `places` gets each less 1, and *bits gets those
 * bits set. Returns how many there are, or 0 if the text is no such list or repeats a number. */
unsigned parse_distinct_bits(const char *text, uint8_t *places, uint32_t *bits);

/* Makes it a source of this kind, with no option set. */
stochsim_status source_set_kind(number_source *source, const char *name, stochsim_error *error);
stochsim_status source_set_option(number_source *source, const char *name, const char *value,
                                  stochsim_error *error);
/* Checks the options against each other. */
stochsim_status source_check(const number_source *source, stochsim_error *error);
typedef stochsim_status option_setter(number_source *source, const char *name, const char *value,
                                      stochsim_error *error);
/* Sets each OPTION=VALUE of a text whose parts are joined by colons, and checks them. It cuts the
 * text up; NULL has none. */
stochsim_status source_set_options(number_source *source, char *text, option_setter *set,
                                   stochsim_error *error);
/* Reads KIND[:OPTION=VALUE]... */
stochsim_status source_parse(number_source *source, const char *text, stochsim_error *error);
/* Fills a table from values[0], values[stride], ... */
stochsim_status source_set_table(number_source *source, arena *memory, const double *values,
                                 size_t n_values, size_t stride, stochsim_error *error);
/* Unsets what the option `source` gives only to a circuit's first source. */
void source_forget_identity(number_source *source);

/* Gives each source its defaults, and sources of a kind distinct dimensions and bases. */
stochsim_status sources_finish(number_source *sources, size_t n_sources, stochsim_error *error);

bool source_varies_by_trial(const number_source *source);
/* Whether one that is read does. */
bool sources_vary_by_trial(const number_source *sources, size_t n_sources);
bool source_depends_on_length(const number_source *source);
/* Whether the circuit reads it, and its numbers are not ideal. */
bool source_needs_review(const number_source *source);

static inline const char *source_name(const number_source *source) {
    return source->kind->topic.name;
}

#endif
