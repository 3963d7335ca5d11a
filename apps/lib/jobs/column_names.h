/* Keeps the program's columns and the user's apart. An input or a label whose name is taken gets
 * "in_" in front. */
#ifndef APPS_COLUMN_NAMES_H
#define APPS_COLUMN_NAMES_H

#include "apps/lib/jobs/column_table.h"
#include "sim/support/name_set.h"

/* Adds the column for one of the user's names to `taken`, and returns it. */
const char *take_user_column(name_set *taken, arena *memory, const char *wanted);

typedef struct {
    char text[256];
} column_name;

#endif
