#include "apps/cli/sweep/resume.h"

#include "apps/cli/io/records.h"
#include "sim/support/utf8.h"

#include <stdlib.h>
#include <string.h>

static void add_value(resume_plan *plan, stochsim_table *layout, size_t column, const char *cell) {
    if (!plan->vocabularies)
        plan->vocabularies = NEW(vocabulary, layout->columns.count);
    vocabulary_add(&plan->vocabularies[column], cell);
}

void resume_plan_add_value(resume_plan *plan, stochsim_table *layout, const char *column,
                           const char *cell) {
    if (stochsim_find_column(layout, column) != SIZE_MAX)
        add_value(plan, layout, stochsim_find_column(layout, column), cell);
}

void resume_plan_add(resume_plan *plan, stochsim_table *layout, size_t rows_of_a_key) {
    for (size_t i = 0; i < stochsim_find_column(layout, "trial"); i++)
        add_value(plan, layout, i, spelt_cell(layout, i));
    PUSH(plan->origins, origin_of(layout, NULL));
    for (size_t i = 0; i < MOST_SETTINGS; i++) {
        size_t column = column_of_later_setting(layout, i);
        if (column != SIZE_MAX && !*spelt_cell(layout, column))
            PUSH(plan->unaffected[i], circuit_key_of(layout, NULL));
    }
    plan->most_rows_of_a_key = MAX(plan->most_rows_of_a_key, rows_of_a_key);
}

void resume_plan_free(resume_plan *plan, stochsim_table *layout) {
    for (size_t i = 0; plan->vocabularies && i < layout->columns.count; i++)
        vocabulary_free(&plan->vocabularies[i]);
    free(plan->vocabularies);
    free(plan->origins.items);
    for (size_t i = 0; i < MOST_SETTINGS; i++)
        free(plan->unaffected[i].items);
}

/* Gives a file's rows with the layout's columns. */
typedef struct {
    record_reader records;
    stochsim_table *layout;
    const resume_plan *plan;
    size_t *places; /* For each of the layout's columns, the file's; SIZE_MAX if it has none. */
    size_t *later;  /* For each, its setting if that has an older value; otherwise SIZE_MAX. */
    const char **implied; /* For each, what implied_cell gives. */
    size_t n_file_columns, n_key_columns;
    char **stored;      /* As in the file, but for bytes that are not UTF-8. */
    const char **cells; /* With the settings spelt as the command spells them. */
    number_text trial;
} translator;

static void check_missing_column(const translator *t, size_t column) {
    const char *name = t->layout->columns.items[column].name;
    /* Release 1.0 had no such column, and a later one leaves an optional one out if it is empty. */
    bool is_explained = t->later[column] != SIZE_MAX &&
                        (t->plan->traits.is_first_release || !t->plan->traits.has_rows ||
                         stochsim_setting_at(t->later[column])->is_column_optional);
    is_explained |= t->implied[column] != NULL;
    bool identifies = column < t->n_key_columns && !is_explained &&
                      (same(name, "trial") || !vocabulary_is_blank(&t->plan->vocabularies[column]));
    if (identifies || same(name, "inputs_digest") || same(name, "circuit_digest") ||
        same(name, "format"))
        die("%s: cannot resume, as it has no column '%s'; it may be from another job, other "
            "circuits "
            "or other flags",
            t->records.path, name);
}

static void place_column(translator *t, size_t file_column, char *const *names) {
    const char *path = t->records.path;
    char *title = present(as_utf8(t->records.cells.items[file_column]));
    size_t n_columns = t->layout->columns.count, column = 0;
    while (column < n_columns &&
           (t->places[column] != SIZE_MAX ||
            (!same(title, names[column]) && !(*title == '\'' && same(title + 1, names[column])))))
        column++;
    if (column == n_columns && strpbrk(title, ";\t") && t->n_file_columns == 1)
        die("%s: cannot resume, as its cells are not parted by commas; save it so", path);
    if (column == n_columns && (!*title || starts_with(title, "Unnamed: ")))
        die("%s: cannot resume, as column %zu has no name; save it with no index, as pandas does "
            "with "
            "index=False",
            path, file_column + 1);
    if (column == n_columns)
        die("%s: cannot resume, as this sweep has no column '%.40s'; it may be from another job, "
            "other "
            "circuits or other flags",
            path, title);
    t->places[column] = file_column;
    free(title);
}

static translator start_translating(const char *path, int descriptor, stochsim_table *layout,
                                    const resume_plan *plan) {
    size_t n_columns = layout->columns.count;
    translator t = {records_open(path, descriptor),
                    layout,
                    plan,
                    NEW(size_t, n_columns),
                    NEW(size_t, n_columns),
                    NEW(const char *, n_columns),
                    .n_key_columns = count_key_columns(layout),
                    .stored = NEW(char *, n_columns),
                    .cells = NEW(const char *, n_columns)};
    t.records.accepts_open_end = plan->traits.is_resaved;
    if (!records_next(&t.records))
        return t;
    t.n_file_columns = t.records.cells.count;
    for (size_t i = 0; i < n_columns; i++) {
        t.stored[i] = present(as_utf8(layout->columns.items[i].name));
        t.places[i] = t.later[i] = SIZE_MAX;
        t.implied[i] = implied_cell(layout, i);
    }
    for (size_t i = 0; i < MOST_SETTINGS; i++)
        if (column_of_later_setting(layout, i) != SIZE_MAX)
            t.later[column_of_later_setting(layout, i)] = i;
    for (size_t i = 0; i < t.n_file_columns; i++)
        place_column(&t, i, t.stored);
    for (size_t i = 0; i < n_columns; i++)
        if (t.places[i] == SIZE_MAX)
            check_missing_column(&t, i);
    return t;
}

static const char *respell(translator *t, size_t column) {
    const char *name = t->layout->columns.items[column].name, *cell = t->stored[column];
    double number = 0;
    if (same(name, "trial") && read_number(cell, &number)) {
        t->trial = text_of_number(number);
        return t->trial.text;
    }
    spelling found =
        vocabulary_find(&t->plan->vocabularies[column], cell, t->plan->traits.is_resaved);
    if (found.verdict == SPELLING_DOUBTFUL)
        die("%s: cannot resume, as row %zu has the %s '%.40s', which may be '%.40s' as another "
            "program saved it; restore that, or if it is a value of its own, add it to the command",
            t->records.path, t->records.row, name, cell, found.text);
    return found.verdict == SPELLING_PLANNED ? found.text : cell;
}

static bool translate_row(translator *t) {
    stochsim_table *layout = t->layout;
    if (!t->n_file_columns || !records_next(&t->records))
        return false;
    if (t->records.cells.count != t->n_file_columns)
        die("%s: cannot resume, as row %zu has %zu cells and the header %zu", t->records.path,
            t->records.row, t->records.cells.count, t->n_file_columns);
    for (size_t i = 0; i < layout->columns.count; i++) {
        bool is_older = t->later[i] != SIZE_MAX && t->plan->traits.is_first_release;
        const char *missing = is_older        ? stochsim_setting_at(t->later[i])->older_value
                              : t->implied[i] ? t->implied[i]
                                              : "";
        free(t->stored[i]);
        t->stored[i] = present(
            as_utf8(t->places[i] == SIZE_MAX ? missing : t->records.cells.items[t->places[i]]));
        t->cells[i] = i < t->n_key_columns ? respell(t, i) : t->stored[i];
    }
    uint64_t circuit = circuit_key_of(layout, t->cells);
    for (size_t i = 0; i < t->n_key_columns; i++)
        if (t->later[i] != SIZE_MAX && count_key(&t->plan->unaffected[t->later[i]], circuit))
            t->cells[i] = "";
    return true;
}

static void finish_translating(translator *t) {
    records_close(&t->records);
    for (size_t i = 0; i < t->layout->columns.count; i++)
        free(t->stored[i]);
    free(t->stored);
    free(t->cells);
    free(t->places);
    free(t->later);
    free(t->implied);
}

static void check_origin(const translator *t) {
    if (strtod(t->cells[stochsim_find_column(t->layout, "format")], NULL) != SWEEP_FORMAT)
        die("%s: cannot resume, as row %zu has a format that this version does not know",
            t->records.path, t->records.row);
    if (!count_key(&t->plan->origins, origin_of(t->layout, t->cells)))
        die("%s: cannot resume, as row %zu is from other inputs, or another circuit or version of "
            "it; use another file or --overwrite",
            t->records.path, t->records.row);
}

/* A setting that does not identify a row has one value in a file. */
static void check_unswept_settings(const translator *t) {
    for (size_t i = t->n_key_columns; i < t->layout->columns.count; i++) {
        vocabulary *planned = &t->plan->vocabularies[i];
        if (!vocabulary_is_blank(planned) && !is_missing(t->stored[i]) &&
            vocabulary_find(planned, t->stored[i], false).verdict != SPELLING_PLANNED)
            die("%s: cannot resume, as row %zu has the %s '%.40s' and the command another; give "
                "that, or use another file",
                t->records.path, t->records.row, t->layout->columns.items[i].name, t->stored[i]);
    }
}

/* Rounding can turn one planned value into another, which shows only as rows that seem to repeat.
 */
static void check_for_merged_values(const char *path, stochsim_table *layout,
                                    const resume_plan *plan, key_list *keys) {
    bool has_repeats = false;
    sort_keys(keys);
    for (size_t i = plan->most_rows_of_a_key; i < keys->count; i++)
        has_repeats |= keys->items[i] == keys->items[i - plan->most_rows_of_a_key];
    for (size_t i = 0; has_repeats && i < stochsim_find_column(layout, "trial"); i++)
        if (vocabulary_unseen_fraction(&plan->vocabularies[i]))
            die("%s: cannot resume, as some rows repeat each other's settings and none has the %s "
                "%s, "
                "which may have been rounded; restore its digits",
                path, layout->columns.items[i].name,
                vocabulary_unseen_fraction(&plan->vocabularies[i]));
}

stored_rows read_stored(const char *path, int descriptor, stochsim_table *layout, resume_plan *plan,
                        key_list *done, overview *seen) {
    for (size_t i = 0; i < layout->columns.count; i++)
        vocabulary_sort(&plan->vocabularies[i]);
    sort_keys(&plan->origins);
    for (size_t i = 0; i < MOST_SETTINGS; i++)
        sort_keys(&plan->unaffected[i]);
    translator t = start_translating(path, descriptor, layout, plan);
    stored_rows found = {0};
    key_list short_keys = {0};
    for (; translate_row(&t); found.n_rows++) {
        check_origin(&t);
        check_unswept_settings(&t);
        PUSH(short_keys, key_of(layout, t.cells));
        PUSH(*done, short_keys.items[short_keys.count - 1]);
        if (stochsim_find_column(layout, "output") != SIZE_MAX)
            PUSH(*done, long_key_of(layout, t.cells));
        overview_add(seen, t.cells);
    }
    if (plan->traits.is_resaved)
        check_for_merged_values(path, layout, plan, &short_keys);
    free(short_keys.items);
    found.n_whole_bytes = t.records.n_whole_bytes;
    found.needs_rewriting = t.records.has_open_end;
    for (size_t i = 0; t.n_file_columns && i < layout->columns.count; i++)
        found.needs_rewriting |= t.places[i] != i;
    finish_translating(&t);
    sort_keys(done);
    return found;
}

void rewrite_stored(const char *path, int descriptor, stochsim_table *layout,
                    const resume_plan *plan, FILE *to) {
    translator t = start_translating(path, descriptor, layout, plan);
    while (translate_row(&t))
        for (size_t i = 0; i < layout->columns.count; i++)
            csv_write_cell(to, t.later[i] != SIZE_MAX ? t.cells[i] : t.stored[i],
                           i + 1 == layout->columns.count);
    finish_translating(&t);
}
