/* The hidden file beside a job's rows that holds its kept values, so that --resume need not
 * simulate the finished frames again. It only saves time, and one that cannot be used is ignored.
 */
#ifndef APPS_SNAPSHOT_FILE_H
#define APPS_SNAPSHOT_FILE_H

#include "apps/lib/jobs/kept_values.h"

typedef struct {
    chain_snapshot chain;
    uint64_t origin; /* The digest in the row of the last frame before it. */
} stored_snapshot;

/* Returns the file's name for rows at this path. It is kept. */
const char *snapshot_path(const char *rows_path);
/* Dies on failure. */
void snapshot_save(const stored_snapshot *snapshot, const char *path);
/* The codes are NULL unless the file is whole and of this version. Free them. */
stored_snapshot snapshot_load(const char *path);

#endif
