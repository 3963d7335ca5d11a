/* A setting's values: items joined by commas, each of which may hold one range.
 *
 *   A..B       counts by one, or doubles for a length
 *   A..B:S     steps by S
 *   A..B:xF    multiplies by F
 *   A..B:logN  N values in equal ratios
 *
 * Text may surround a range, as in lfsr:seed=1..255. Values are made on demand, so a huge range
 * costs nothing until it is refused. */
#ifndef APPS_RANGES_H
#define APPS_RANGES_H

#include "apps/cli/base/base.h"

typedef enum { VALUES_TEXT, VALUES_NUMBERS, VALUES_LENGTHS } value_kind;

typedef struct {
    const char *before, *after;
    enum { SINGLE, STEPPED, MULTIPLIED, LOGARITHMIC } kind;
    double first, last, step, n_values;
} range;

typedef struct {
    char *text;
    value_kind kind;
    LIST(range) ranges;
    double n_values;
} value_list;

/* Free the list even on failure. */
bool values_parse(const char *text, value_kind kind, value_list *list, stochsim_error *error);
/* Text to free. */
char *value_at(const value_list *list, size_t index);
void values_free(value_list *list);

#endif
