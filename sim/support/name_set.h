/* Distinct texts in the order in which they were added, found by hashing. Start from {0}. */
#ifndef SIM_NAME_SET_H
#define SIM_NAME_SET_H

#include "sim/support/arena.h"

typedef struct {
    LIST(const char *) names;
    uint32_t *places; /* 1 + a name's index, or 0. */
    size_t n_places;
} name_set;

/* The name's index, or SIZE_MAX. */
size_t name_set_find(const name_set *set, const char *name);
/* Adds a copy of a name that is not there yet, and returns that. Check memory->failed afterwards.
 */
const char *name_set_add(name_set *set, arena *memory, const char *name);

#endif
