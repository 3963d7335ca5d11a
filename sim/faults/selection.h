/* Reads the option fault-sites. A term that has two meanings is an error, which gives a spelling
 * for each. */
#ifndef SIM_FAULT_SELECTION_H
#define SIM_FAULT_SELECTION_H

#include "sim/faults/sites.h"

/* In the C locale, so that ? and [a-z] mean the same in any host. */
bool glob_matches(const char *pattern, const char *name);
/* Like strsep on +, but a backslash protects the next character, as it does in a glob. */
char *next_pattern(char **rest);

/* Lists the sites, and marks those that the option selects. */
stochsim_status sites_select(const stochsim_circuit *circuit, const settings *values,
                             uint32_t length, arena *memory, site_map *sites,
                             stochsim_error *error);
/* Only whether the option suits the circuit. */
stochsim_status sites_check(const stochsim_circuit *circuit, const settings *values,
                            uint32_t length, stochsim_error *error);
/* False if the selection cannot depend on the length. */
bool sites_may_need_length(const settings *values);

#endif
