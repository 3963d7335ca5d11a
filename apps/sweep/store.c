#include "apps/sweep/store.h"

#include "apps/base/output.h"
#include "apps/io/csv_read.h"
#include "apps/jobs/describe.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_ROW_BYTES = 64 << 20 };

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
    bool is_sweep = fgets(header, sizeof header, file) &&
                    strstr(header, ",inputs_digest,circuit_digest,format,");
    fclose(file);
    if (is_sweep)
        die("%s: holds a sweep's results; choose another name, or remove it", path);
}

/* Reads to a line feed outside quotes. Returns false at the end of the file, or of a torn row. */
static bool read_record(FILE *file, char *record, size_t *n_bytes) {
    bool is_quoted = false;
    int c = 0;
    for (*n_bytes = 0; *n_bytes < MOST_ROW_BYTES && (c = getc_unlocked(file)) != EOF;) {
        record[(*n_bytes)++] = (char)c;
        is_quoted ^= c == '"';
        if (c == '\n' && !is_quoted)
            break;
    }
    record[*n_bytes] = '\0';
    return c == '\n' && !is_quoted;
}

static void check_header(const row_store *store, const text_list *cells) {
    for (size_t i = 0; i < MAX(cells->count, store->layout->columns.count); i++) {
        const char *found = i < cells->count ? cells->items[i] : "(none)";
        const char *wanted =
            i < store->layout->columns.count ? store->layout->columns.items[i].name : "(none)";
        if (!same(found, wanted) && !(found[0] == '\'' && same(found + 1, wanted)))
            die("%s: cannot resume, as it is from another job, other circuits or other flags: "
                "column %zu is '%.40s', not '%s'",
                store->path, i + 1, found, wanted);
    }
}

static void check_row(const row_store *store, const text_list *cells, const key_list *origins,
                      size_t row) {
    const csv_writer *layout = store->layout;
    if (cells->count != layout->columns.count)
        die("%s: cannot resume, as row %zu has %zu cells and the header %zu", store->path, row,
            cells->count, layout->columns.count);
    if (strtod(cells->items[csv_find_column(layout, "format")], NULL) != SWEEP_FORMAT)
        die("%s: cannot resume, as row %zu has a format that this version does not know",
            store->path, row);
    if (!count_key(origins, origin_of(layout, cells->items)))
        die("%s: cannot resume, as row %zu is from other inputs, or another circuit or version of "
            "it; use another file or --overwrite",
            store->path, row);
}

/* Returns the bytes that are whole rows. Nothing is changed unless all of them are accepted. */
static off_t read_rows(row_store *store, const char *header, const key_list *origins,
                       key_list *done) {
    FILE *file = fdopen(dup(store->descriptor), "r");
    if (!file)
        die("%s: %s", store->path, strerror(errno));
    char *record = NEW(char, MOST_ROW_BYTES + 1);
    text_list cells = {0};
    size_t n_bytes = 0;
    off_t n_whole = 0;
    bool has_long_keys = csv_find_column(store->layout, "output") != SIZE_MAX;
    for (size_t row = 1; read_record(file, record, &n_bytes); row++) {
        char *cursor = record + (row == 1 && starts_with(record, "\xef\xbb\xbf") ? 3 : 0);
        bool is_blank = row > 1 && strspn(record, "\r\n") == n_bytes;
        csv_split_row(&cursor, ',', &cells);
        n_whole += (off_t)n_bytes;
        if (row == 1) {
            check_header(store, &cells);
        } else if (!is_blank) {
            check_row(store, &cells, origins, row);
            PUSH(*done, key_of(store->layout, cells.items, "trial"));
            if (has_long_keys)
                PUSH(*done, key_of(store->layout, cells.items, "output"));
            store->n_kept++;
            overview_add(&store->overview, cells.items);
        }
    }
    /* What follows is a torn row, unless the start of another is inside it. */
    bool has_lost_quote = strstr(record, KEPT_TEXT("\n%s,", store->layout->columns.items[0].text));
    if (ferror(file) || !feof(file) || has_lost_quote ||
        (n_whole == 0 && strncmp(record, header, n_bytes) != 0))
        die("%s: cannot resume, as %s", store->path,
            ferror(file) ? strerror(errno) : "it is damaged or not a sweep's file");
    fclose(file);
    free(record);
    free(cells.items);
    sort_keys(done);
    return n_whole;
}

static void open_file(row_store *store, const arguments *args, const char *header,
                      const key_list *origins, key_list *done) {
    struct stat info;
    off_t n_whole = 0;
    bool resumes = flag(args, "resume"), is_stdout = summary_stream(args) == stderr;
    store->descriptor =
        is_stdout ? dup(STDOUT_FILENO)
                  : open(store->path, (resumes ? O_RDWR : O_WRONLY) | O_CREAT | O_CLOEXEC, 0666);
    if (store->descriptor < 0 || fstat(store->descriptor, &info) != 0)
        die("%s: cannot write: %s", store->path, strerror(errno));
    if (!is_stdout && S_ISREG(info.st_mode)) {
        if (flock(store->descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
            die("%s: another sweep is writing this file", store->path);
        n_whole = resumes ? read_rows(store, header, origins, done) : 0;
        if (ftruncate(store->descriptor, n_whole) != 0)
            die("%s: cannot write: %s", store->path, strerror(errno));
    }
    if (n_whole == 0)
        append_whole(store->descriptor, store->path, header, strlen(header));
}

row_store store_open(const arguments *args, csv_writer *layout, const char *const *headlines,
                     const key_list *origins, key_list *done) {
    row_store store = {flag(args, "csv"), -1, layout, .overview = overview_new(layout, headlines)};
    char *header = NULL;
    size_t n_bytes = 0;
    layout->file = present(open_memstream(&header, &n_bytes));
    csv_write_header(layout);
    present(fclose(layout->file) == 0 ? header : NULL);
    layout->file = NULL;
    if (store.path)
        open_file(&store, args, header, origins, done);
    free(header);
    return store;
}

/* Warnings may differ from seed to seed, and the file has them all. */
static void show_warning(row_store *store, const char *warning) {
    enum { MOST_SHOWN = 10 };
    store->n_warned += *warning != '\0';
    if (*warning && store->n_warnings_shown < MOST_SHOWN)
        store->n_warnings_shown += note("warning: %s", warning);
}

void store_append(row_store *store, char *rows, size_t n_bytes) {
    if (store->descriptor >= 0)
        append_whole(store->descriptor, store->path, rows, n_bytes);
    text_list cells = {0};
    size_t warning_column = csv_find_column(store->layout, "warning");
    for (; *rows && csv_split_row(&rows, ',', &cells); store->n_added++) {
        overview_add(&store->overview, cells.items);
        show_warning(store, cells.items[warning_column]);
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
