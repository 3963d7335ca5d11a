#include "apps/cli/sweep/store.h"

#include "apps/cli/base/output.h"
#include "apps/cli/report.h"

#include <sys/stat.h>
#include <unistd.h>

void store_check_path(const arguments *args) {
    struct stat info;
    const char *path = flag_or(args, "csv", "-");
    bool exists = !same(path, "-") && stat(path, &info) == 0;
    if (flag(args, "resume") && flag(args, "overwrite"))
        die("give either --resume or --overwrite");
    if (flag(args, "resume") && (same(path, "-") || (exists && !S_ISREG(info.st_mode))))
        die("--resume needs --csv with a file's name");
    if (exists && S_ISREG(info.st_mode) && !flag(args, "resume") && !flag(args, "overwrite") &&
        summary_stream(args) == stdout)
        die("%s: exists; add --resume to finish it or --overwrite to replace it", path);
}

void store_read(row_store *store, sweep_plan *plan) {
    const arguments *args = plan->workload.args;
    *store = (row_store){.file.descriptor = -1,
                         .layout = &plan->layout,
                         .overview = overview_new(&plan->layout, headlines_of(plan))};
    if (!flag(args, "resume") || access(flag(args, "csv"), F_OK) != 0)
        return;
    row_file_open(&store->file, flag(args, "csv"), true);
    if (row_file_read_header(&store->file, "job,"))
        store->stored = stored_sweep_read(&store->file, plan, &store->overview, &store->found);
}

void store_begin(row_store *store, const arguments *args) {
    const char *path = flag(args, "csv");
    if (!path)
        return;
    if (same(path, "-"))
        store->file = (row_file){.path = path, .descriptor = dup(STDOUT_FILENO)};
    else if (!store->file.path)
        row_file_open(&store->file, path, false);
    if (!store->stored)
        row_file_set_columns(&store->file, header_of(&store->layout->row));
    row_file_begin(&store->file, mark_if_superseded, store->stored);
    if (store->stored)
        stored_sweep_finish(store->stored);
    store->stored = NULL;
}

/* Warnings may differ from seed to seed, and the file has them all. */
static void count_warning(row_store *store, const char *warning) {
    enum { MOST_SHOWN = 10 };
    store->n_warned += *warning != '\0';
    if (*warning && store->n_warnings_shown < MOST_SHOWN)
        store->n_warnings_shown += note("warning: %s", warning);
}

void store_add(row_store *store, const char *const *cells) {
    overview_add(&store->overview, cells);
    count_warning(store, cells[layout_find(store->layout, "warning")]);
    store->n_added++;
    if (store->file.path)
        row_file_add(&store->file, cells);
}

void store_flush(row_store *store) {
    row_file_flush(&store->file);
}

void store_receive(row_store *store, const char *rows) {
    if (!*rows)
        return;
    csv_reader reader = csv_reader_of_text(rows, ',');
    while (csv_next_row(&reader))
        store_add(store, (const char *const *)reader.cells.items);
    csv_reader_close(&reader);
    store_flush(store);
}

void store_close(row_store *store, FILE *summary) {
    const char *path = store->file.path;
    row_file_close(&store->file);
    overview_finish(&store->overview, summary);
    size_t n_rows = store->found.n_done + store->n_added;
    fprintf(summary, "%zu row%s", n_rows, n_rows == 1 ? "" : "s");
    if (path && !same(path, "-"))
        fprintf(summary, " in %s", path);
    if (store->found.n_done)
        fprintf(summary, ", of which %zu were there already", store->found.n_done);
    if (store->found.n_superseded)
        fprintf(summary, "; the file also keeps %zu superseded", store->found.n_superseded);
    if (store->n_warned)
        fprintf(summary, "; %zu of the new rows %s a warning", store->n_warned,
                store->n_warned == 1 ? "has" : "have");
    fputc('\n', summary);
}
