/* Settings, parameters and data. */
#ifndef STOCHSIM_OPTIONS_H
#define STOCHSIM_OPTIONS_H

#include "base.h"

STOCHSIM_BEGIN

typedef struct stochsim_options stochsim_options;

/* Both return NULL when memory runs out. Free the result with stochsim_options_free. */
stochsim_options *stochsim_options_new(void);
stochsim_options *stochsim_options_copy(const stochsim_options *options);
void stochsim_options_free(stochsim_options *options);

/* Names and values are those of the command's flags:
 *   read when a circuit is built:  source; and for stochsim_warning_at, those of a run
 *   read when an engine is made:   engine, threads, device, vector, without; and
 *                                  local-rank, by which processes take turns among GPUs
 *   read by each run:              length, seed, trial, lfsr-starts, fault-model, fault-rate,
 *                                  fault-sites, burst-length; and empty-classes, which is
 *                                  "allow" if fault-sites may name a class that the circuit lacks
 * A failure leaves the option as it was. */
stochsim_status stochsim_options_set(stochsim_options *options, const char *name, const char *value,
                                     stochsim_error *error);
/* The value in its usual spelling, valid until that option is set; NULL for an unknown name. */
const char *stochsim_options_get(const stochsim_options *options, const char *name);

/* Writes a source's description with its options in a fixed order and without those that are at
 * their defaults, so that two descriptions of one source are equal. */
#define STOCHSIM_SOURCE_TEXT_SIZE 256
stochsim_status stochsim_spell_source(const char *source, char text[STOCHSIM_SOURCE_TEXT_SIZE],
                                      stochsim_error *error);

/* Supplies a circuit's param(name). A circuit that never asks for it ignores it, so check a typed
 * name against stochsim_param_at. */
stochsim_status stochsim_options_set_param(stochsim_options *options, const char *name,
                                           const char *value, stochsim_error *error);
/* Supplies a circuit's data(name), row by row. The values are copied. */
stochsim_status stochsim_options_set_data(stochsim_options *options, const char *name,
                                          const double *values, size_t n_rows, size_t n_columns,
                                          stochsim_error *error);

STOCHSIM_END
#endif
