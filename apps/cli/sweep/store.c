#include "apps/cli/sweep/store.h"

#include "apps/cli/base/output.h"
#include "apps/cli/io/csv_read.h"
#include "apps/cli/report.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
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

void store_protect(const arguments *args) {
    struct stat info;
    char header[1 << 16] = "";
    const char *path = flag_or(args, "csv", "");
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "re") : NULL;
    if (!file)
        return;
    bool is_sweep = fgets(header, sizeof header, file) && strstr(header, "inputs_digest") &&
                    strstr(header, "circuit_digest");
    fclose(file);
    if (is_sweep)
        die("%s: holds a sweep's results; choose another name, or remove it", path);
}

/* The old file stays whole, and locked, until the new one has taken its name. */
static void add_missing_columns(row_store *store, const char *header, const resume_plan *plan) {
    output *out = output_open(store->path);
    fputs(header, out->file);
    rewrite_stored(store->path, store->descriptor, store->layout, plan, out->file);
    output_flush(out);
    fsync(fileno(out->file));
    output_finish(out);
    int old = store->descriptor;
    store->descriptor = open_locked(store->path, O_RDWR);
    close(old);
}

/* Nothing is changed unless all the stored rows are accepted. */
static void open_file(row_store *store, const arguments *args, const char *header,
                      resume_plan *plan, key_list *done) {
    struct stat info;
    stored_rows stored = {0};
    bool resumes = flag(args, "resume"), is_stdout = summary_stream(args) == stderr;
    store->descriptor =
        is_stdout ? dup(STDOUT_FILENO) : open_locked(store->path, resumes ? O_RDWR : O_WRONLY);
    if (store->descriptor < 0 || fstat(store->descriptor, &info) != 0)
        die("%s: cannot write: %s", store->path, strerror(errno));
    if (resumes)
        stored = read_stored(store->path, store->descriptor, store->layout, plan, done,
                             &store->overview);
    store->n_kept = stored.n_rows;
    if (stored.needs_rewriting)
        add_missing_columns(store, header, plan);
    else if (!is_stdout && S_ISREG(info.st_mode) &&
             ftruncate(store->descriptor, stored.n_whole_bytes) != 0)
        die("%s: cannot write: %s", store->path, strerror(errno));
    if (stored.n_whole_bytes == 0)
        append_whole(store->descriptor, store->path, header, strlen(header));
}

row_store store_open(const arguments *args, stochsim_table *layout, const char *const *headlines,
                     resume_plan *plan, key_list *done) {
    row_store store = {flag(args, "csv"), -1, layout, .overview = overview_new(layout, headlines)};
    char *header = NULL;
    size_t n_bytes = 0;
    FILE *file = present(open_memstream(&header, &n_bytes));
    csv_write_header(layout, file);
    present(fclose(file) == 0 ? header : NULL);
    require_memory(&layout->memory);
    if (store.path)
        open_file(&store, args, header, plan, done);
    free(header);
    return store;
}

/* Warnings may differ from seed to seed, and the file has them all. */
static void count_warning(row_store *store, const char *warning) {
    enum { MOST_SHOWN = 10 };
    store->n_warned += *warning != '\0';
    if (*warning && store->n_warnings_shown < MOST_SHOWN)
        store->n_warnings_shown += note("warning: %s", warning);
}

void store_count_row(row_store *store) {
    overview_add(&store->overview, NULL);
    count_warning(store, spelt_cell(store->layout, store->layout->columns.count - 1));
    store->n_added++;
}

void store_append(const row_store *store, const char *rows, size_t n_bytes) {
    if (store->descriptor >= 0)
        append_whole(store->descriptor, store->path, rows, n_bytes);
}

void store_receive(row_store *store, char *rows, size_t n_bytes) {
    store_append(store, rows, n_bytes);
    text_list cells = {0};
    for (; *rows && csv_split_row(&rows, ',', &cells); store->n_added++) {
        overview_add(&store->overview, cells.items);
        count_warning(store, cells.items[cells.count - 1]);
    }
    free(cells.items);
}

void store_close(row_store *store, FILE *summary) {
    if (store->descriptor >= 0 && close(store->descriptor) != 0)
        die("%s: cannot write: %s", store->path, strerror(errno));
    overview_finish(&store->overview, summary);
    size_t n_rows = store->n_kept + store->n_added;
    fprintf(summary, "%zu row%s", n_rows, n_rows == 1 ? "" : "s");
    if (store->path && !same(store->path, "-"))
        fprintf(summary, " in %s", store->path);
    if (store->n_kept)
        fprintf(summary, ", of which %zu were there already", store->n_kept);
    if (store->n_warned)
        fprintf(summary, "; %zu of the new rows %s a warning", store->n_warned,
                store->n_warned == 1 ? "has" : "have");
    fputc('\n', summary);
}
