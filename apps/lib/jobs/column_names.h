/* Keeps the program's columns and the user's apart. A user's name that release 1.0 had for a column
 * gets "in_" in front. A later column yields to the user's, and gets "_" behind. */
#ifndef APPS_COLUMN_NAMES_H
#define APPS_COLUMN_NAMES_H

#include "sim/support/name_set.h"

#define PARAM_PREFIX "param_"
#define SAMPLE_COLUMN "sample"

/* The name after that prefix, or NULL for another column. */
const char *param_name(const char *column);
bool is_first_release_column(const char *name);
/* Adds the column for one of the user's names to `taken`, and returns it. */
const char *take_user_column(name_set *taken, arena *memory, const char *wanted);

typedef struct {
    char text[256];
} column_name;

/* `user_columns` may be NULL. */
column_name later_column(const name_set *user_columns, const char *usual);
/* Whether later_column could give this name for that usual one. */
bool is_form_of_column(const char *name, const char *usual);

#endif
