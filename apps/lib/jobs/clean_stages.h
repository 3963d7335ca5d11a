/* Reads the option `clean` into the circuits that a segmentation's masks pass through. */
#ifndef APPS_CLEAN_STAGES_H
#define APPS_CLEAN_STAGES_H

#include "sim/support/arena.h"

enum { MAX_CLEAN_STAGES = 16 };

typedef struct {
    const char *name;                /* The user's name for it, or NULL if it is built in. */
    const stochsim_circuit *circuit; /* It is NULL until the user gives it. */
    stochsim_circuit *built;         /* The same, if it is built in. */
} clean_stage;

/* A failure to read the option is kept, for the job that would use it. */
typedef struct {
    clean_stage stages[MAX_CLEAN_STAGES];
    size_t n_stages;
    stochsim_status status;
    stochsim_error failure;
} clean_stages;

/* Returns NULL when memory runs out. The result is in the arena, but its circuits need freeing. */
clean_stages *clean_stages_read(const char *text, arena *memory);
void clean_stages_free(clean_stages *clean);

#endif
