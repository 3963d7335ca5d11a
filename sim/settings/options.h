/* A value for each setting, with a circuit's parameters and data. Copies share what is large. */
#ifndef SIM_OPTIONS_H
#define SIM_OPTIONS_H

#include "sim/settings/settings.h"

enum { MAX_DATA_VALUES = 1 << 22 };

typedef struct {
    const char *name;
    const double *values;
    size_t n_rows, n_columns;
    uint64_t digest;
} data_table;

struct stochsim_options {
    settings values;
    struct {
        struct shared_block *text; /* NULL for a number, and for a default. */
        number_text number;
        bool is_set;
    } spellings[N_SETTINGS];
    /* Chains, from the newest; of two with one name, that counts. */
    struct shared_block *params, *data;
};

/* NULL if the name was not supplied. */
const data_table *options_data(const stochsim_options *options, const char *name);
/* Makes `source` the one of this index among the sources that share its description: only the first
 * keeps a seed, dimension or base, and a table takes that column of the data `table`. */
stochsim_status make_run_source(const stochsim_options *options, size_t index, arena *memory,
                                number_source *source, stochsim_error *error);
/* Of all the data, in whatever order it was supplied. */
uint64_t options_data_digest(const stochsim_options *options);

#endif
