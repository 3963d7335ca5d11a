/* Number sources. Each gives one number a cycle, a fraction held in 32 bits. `random` gives every
 * lane its own; all other kinds give all lanes the same. */
#ifndef SIM_SOURCE_H
#define SIM_SOURCE_H

#include "sim/support/arena.h"

typedef enum {
    SOURCE_RANDOM,
    SOURCE_SHARED,
    SOURCE_LFSR,
    SOURCE_SOBOL,
    SOURCE_HALTON,
    SOURCE_VDC,
    SOURCE_RAMP,
    SOURCE_CLOCK_DIVISION,
    SOURCE_ROTATION,
    SOURCE_TABLE,
    SOURCE_LAST_CYCLE /* Internal: 1/2 in the last cycle, else 0. */
} source_kind;

enum { SOURCE_BITS = 32, SOBOL_DIMENSIONS = 1024 };

/* How registers with no seed get their first states. */
typedef enum { STARTS_SCREENED, STARTS_LEGACY } start_rule;

/* A member that is 0 takes its default in sources_finish. */
typedef struct {
    source_kind kind;
    uint32_t width;          /* lfsr; for a table, the bits of its whole numbers */
    uint32_t taps;           /* lfsr: bit k - 1 stands for tap k */
    uint32_t seed;           /* lfsr; left 0, the run's seed and trial choose it */
    uint32_t steps;          /* lfsr */
    uint32_t zero;           /* lfsr */
    uint32_t dimension;      /* sobol, from 1; for clockdiv and rotation, which operand, from 1 */
    uint32_t scramble;       /* sobol */
    uint32_t base;           /* halton, vdc */
    uint32_t period;         /* ramp (left 0, the length), clockdiv, rotation; a table's size */
    const uint32_t *numbers; /* table */
    uint32_t n_bits_used;    /* The deepest bit that the circuit reads, counted from 1. */
    bool is_of_run;          /* Its kind is the option `source`. */
} number_source;

const char *source_kind_name(source_kind kind);
stochsim_status source_set_option(number_source *source, const char *name, const char *value,
                                  stochsim_error *error);
/* Checks the options against each other. */
stochsim_status source_check(const number_source *source, stochsim_error *error);
/* Reads KIND[:OPTION=VALUE]... */
stochsim_status source_parse(number_source *source, const char *text, stochsim_error *error);
/* Fills a table from values[0], values[stride], ... */
stochsim_status source_set_table(number_source *source, arena *memory, const double *values,
                                 size_t n_values, size_t stride, stochsim_error *error);

/* Gives each source its defaults, and sources of a kind distinct dimensions and bases. */
stochsim_status sources_finish(number_source *sources, size_t n_sources, stochsim_error *error);

bool source_varies_by_trial(const number_source *source);
bool source_depends_on_length(const number_source *source);
/* Whether the circuit reads it, and its numbers are not ideal. */
bool source_needs_review(const number_source *source);

#endif
