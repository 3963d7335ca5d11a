/* Verilog identifiers for users' names: the same where that is safe, and never twice. */
#ifndef SIM_HARDWARE_NAMES_H
#define SIM_HARDWARE_NAMES_H

#include "sim/support/name_set.h"

typedef struct {
    arena *memory;
    name_set taken;
} name_table;

/* Names of the form n123 are never given out, and so are free for unnamed nodes.
 * Check memory->failed afterwards. */
const char *claim_name(name_table *names, const char *wanted, const char *suffix);

#endif
