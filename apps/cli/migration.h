/* Turns the row files of earlier releases into today's. No other code knows of their formats or
 * their mistakes.
 *
 * Every stored row and cell is kept. A row that a correction would change is superseded: it gets
 * the reason in a column, and no longer counts as done. Rows are judged by their own `version`, so
 * a file may mix releases. */
#ifndef APPS_MIGRATION_H
#define APPS_MIGRATION_H

#include "apps/cli/io/row_file.h"
#include "apps/cli/sweep/costs.h"

typedef struct {
    row_file *file;
    const workload *workload;
    /* A sweep's rows differ in their settings. This makes the workload the job of the stored row at
     * hand, and returns a digest of that job. It is NULL if the workload is always that job.
     * `defaulted` is NULL, or a parameter's column whose cell may only show a default. That is left
     * unset, unless the command sets it to the same value. */
    uint64_t (*enter_job_of_row)(void *context, const char *defaulted);
    void *context;
    /* The caller sets this while a digest shows that the row at hand had today's pixels. */
    bool has_same_pixels;

    const char *lfsr_starts_column, *adder_depths_column;
    enum { JPEG_UNKNOWN, JPEG_ABSENT, JPEG_PRESENT } jpeg;
    arena memory;
    name_set costed_jobs, reasons;
    LIST(row_cost) costs;      /* There is one for each of the costed jobs. */
    LIST(size_t) n_superseded; /* There is a count for each of the reasons. */
} migration;

migration migration_new(row_file *file, const workload *w);
/* Gives the file's columns today's names, and adds those whose cells an earlier release implied.
 * `header` has today's names, and `renamed` has each name of the user's that clashed, with its
 * column. */
void migrate_header(migration *m, text_list header, named_list renamed);
/* Whether only earlier releases wrote this column of the file. */
bool is_retired_column(const migration *m, const char *name);

/* Returns the reason why the stored row at hand is superseded, or NULL if it still counts. */
const char *reason_to_supersede(migration *m);
/* Whether the row at hand is from a release whose circuit_digest was that of Yosys's netlist, which
 * cannot be made again. Such a design is then known by its name alone, and its rows are superseded.
 */
bool may_hold_netlist_digest(const migration *m);
/* Whether the release that wrote the row at hand did not mark its pictures as ours. */
bool has_unmarked_pictures(const migration *m);
void count_superseded(migration *m, const char *reason);
/* Says how many rows were counted for each reason, and frees the migration. */
void migration_finish(migration *m);

/* The digests in the rows of segment and filter cover the job's settings. This adds to those
 * settings the ones that the last release had besides. */
void add_retired_settings(const workload *w, stochsim_table *settings);

#endif
