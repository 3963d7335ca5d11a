/* A first look at a stored sweep, before its columns can be compared with the command's. */
#ifndef APPS_SURVEY_H
#define APPS_SURVEY_H

#include "apps/cli/sweep/keys.h"

typedef struct {
    bool has_rows;
    bool is_resaved;       /* Another program has saved it. */
    bool is_first_release; /* It has rows, and the columns of release 1.0. */
    setting_set older;     /* Those that all its rows have at their older values. */
} stored_traits;

/* A missing file has none. */
stored_traits survey_stored(const char *path);

#endif
