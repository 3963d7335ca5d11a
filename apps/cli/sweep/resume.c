#include "apps/cli/sweep/resume.h"

#include "apps/cli/io/cell_spelling.h"
#include "apps/cli/migration.h"
#include "apps/cli/sweep/planned.h"
#include "sim/support/digest.h"

#include <stdlib.h>

static const char OTHER_SWEEP[] = "it may be from another job, other circuits or other flags";

struct stored_sweep {
    row_file *file;
    sweep_plan *plan;
    const sweep_layout *layout;
    planned_values planned;
    migration migration;
    bool is_resaved;
    size_t *places; /* For each column of the layout, this is the file's. */
    /* These are the file's columns of swept settings that the command leaves at their defaults. */
    LIST(size_t) unused_settings;

    /* The stored row at hand, in the layout's order, with its key spelt as the command spells it.
     */
    const char **cells;
    number_text trial;
    uint64_t entered_job; /* It stands for the settings that the workload was last given. */
};

static void check_stored_column(const stored_sweep *s, const name_set *known, const char *name) {
    const stochsim_setting *setting = setting_of_column(name);
    if (name_set_find(known, name) == SIZE_MAX && !is_retired_column(&s->migration, name) &&
        !(setting && setting->is_column_optional && setting->sweep_depth))
        die("%s: cannot resume, as this sweep has no column '%.40s'; %s", s->file->path, name,
            OTHER_SWEEP);
}

/* The rows' cells will be empty, which is a value only for a setting that may be left out. */
static void check_missing_column(const stored_sweep *s, size_t column) {
    const char *name = layout_name(s->layout, column);
    const stochsim_setting *setting = setting_of_column(name);
    bool may_be_empty = (setting && setting->is_column_optional && setting->sweep_depth) ||
                        vocabulary_is_blank(&s->planned.vocabularies[column]);
    bool identifies = s->layout->roles[column] == KEY_TRIAL ||
                      (s->layout->roles[column] <= KEY_ROW && !may_be_empty);
    if (identifies || same(name, "inputs_digest") || same(name, "circuit_digest") ||
        same(name, "format"))
        die("%s: cannot resume, as it has no column '%s'; %s", s->file->path, name, OTHER_SWEEP);
}

static void match_columns(stored_sweep *s) {
    row_file *file = s->file;
    text_list header = header_of(&s->layout->row);
    arena memory = {0};
    name_set known = {0};
    EACH (name, header)
        name_set_add(&known, &memory, *name);
    require_memory(&memory);
    migrate_header(&s->migration, header, s->layout->renamed);
    EACH (column, file->columns)
        check_stored_column(s, &known, column->name);
    for (size_t i = 0; i < header.count; i++)
        if (!row_file_has(file, header.items[i]))
            check_missing_column(s, i);
    arena_free(&memory);
    row_file_set_columns(file, header);
    for (size_t i = 0; i < file->columns.count; i++) {
        const row_column *column = &file->columns.items[i];
        if (column->given_at != SIZE_MAX)
            s->places[column->given_at] = i;
        else if (setting_of_column(column->name))
            PUSH(s->unused_settings, i);
    }
}

/* A parameter's text may be anything, so only the other settings tell of another program. */
static bool has_respelt_settings(const stored_sweep *s) {
    bool has_any = false;
    for (row_file_rewind(s->file); !has_any && row_file_next(s->file);)
        for (size_t i = 0; i < layout_count(s->layout) && !param_name(layout_name(s->layout, i));
             i++)
            has_any |=
                s->layout->roles[i] == KEY_COMBINATION && is_respelt(s->file->cells[s->places[i]]);
    return has_any;
}

static const char *respell(stored_sweep *s, size_t column, const char *cell) {
    const char *name = layout_name(s->layout, column);
    double number = 0;
    if (s->layout->roles[column] == KEY_TRIAL && read_number(cell, &number)) {
        s->trial = text_of_number(number);
        return s->trial.text;
    }
    spelling found = vocabulary_find(&s->planned.vocabularies[column], cell, s->is_resaved);
    if (found.verdict == SPELLING_PLANNED)
        return found.text;
    if (may_be_thousands(cell) && (same(name, "length") || same(name, "seed")))
        die("%s: cannot resume, as line %zu has the %s '%s'; save it with no thousands separator",
            s->file->path, s->file->reader.line, name, cell);
    if (found.verdict == SPELLING_DOUBTFUL)
        die("%s: cannot resume, as line %zu has the %s '%.40s', which may be '%.40s' as another "
            "program saved it; restore that, or if it is a value of its own, add it to the command",
            s->file->path, s->file->reader.line, name, cell, found.text);
    return cell;
}

static void take_cells(stored_sweep *s) {
    for (size_t i = 0; i < layout_count(s->layout); i++) {
        const char *cell = s->file->cells[s->places[i]];
        s->cells[i] = s->layout->roles[i] <= KEY_ROW ? respell(s, i, cell) : cell;
    }
}

/* Returns a planned combination with the circuit and inputs of the row at hand, or SIZE_MAX. */
static size_t find_origin(const stored_sweep *s) {
    size_t found = combination_of_origin(&s->planned, origin_key(s->layout, s->cells));
    return found == SIZE_MAX && may_hold_netlist_digest(&s->migration)
               ? combination_of_origin(&s->planned, named_origin_key(s->layout, s->cells))
               : found;
}

static void check_origin(const stored_sweep *s) {
    if (strtod(s->cells[layout_find(s->layout, "format")], NULL) != SWEEP_FORMAT)
        die("%s: cannot resume, as line %zu has a format that this version does not know",
            s->file->path, s->file->reader.line);
    if (find_origin(s) == SIZE_MAX)
        die("%s: cannot resume, as line %zu is from other inputs, or another circuit or version of "
            "it; use another file or --overwrite",
            s->file->path, s->file->reader.line);
}

static void check_fixed_settings(const stored_sweep *s) {
    for (size_t i = 0; i < layout_count(s->layout); i++)
        if (s->layout->roles[i] == FIXED_SETTING && !is_missing(s->cells[i]) &&
            vocabulary_find(&s->planned.vocabularies[i], s->cells[i], false).verdict !=
                SPELLING_PLANNED)
            die("%s: cannot resume, as line %zu has the %s '%.40s' and the command another; give "
                "that, or use another file",
                s->file->path, s->file->reader.line, layout_name(s->layout, i), s->cells[i]);
}

/* Returns the name of the choice that a column sets, or NULL if the circuit and its cost do not
 * depend on the column. */
static const char *choice_of_column(const char *column) {
    const stochsim_setting *setting = setting_of_column(column);
    if (!setting)
        return param_name(column) ? column : NULL;
    bool matters = setting->scope <= STOCHSIM_FOR_NUMBERS || same(column, "liberty") ||
                   same(column, "seed") || same(column, "grid");
    return matters ? setting->name : NULL;
}

static bool is_set_by_command(const stored_sweep *s, size_t column) {
    EACH (given, s->plan->grid.names)
        if (same(given->name, layout_name(s->layout, column)))
            return vocabulary_find(&s->planned.vocabularies[column], s->cells[column], false)
                       .verdict == SPELLING_PLANNED;
    return false;
}

/* The command need not ask for the row's settings, but it does name the row's circuit. */
static uint64_t enter_job_of_row(void *context, const char *defaulted) {
    stored_sweep *s = context;
    uint64_t job = origin_key(s->layout, s->cells);
    named_list planned = grid_combination(&s->plan->grid, find_origin(s));
    named_list choices = {0};
    EACH (choice, planned)
        if (same(choice->name, OPERAND_SETTING) || same(choice->name, "circuit"))
            PUSH(choices, *choice);
    number_text *numbers = NEW(number_text, layout_count(s->layout));
    for (size_t i = 0; i < layout_count(s->layout); i++) {
        const char *name = s->layout->roles[i] == KEY_COMBINATION
                               ? choice_of_column(layout_name(s->layout, i))
                               : NULL;
        if (!name || is_missing(s->cells[i]) ||
            (defaulted && same(name, defaulted) && !is_set_by_command(s, i)))
            continue;
        const char *value = plain_spelling(s->cells[i]);
        double number = 0;
        if (decimal_mark_of(value) == '.' && read_number(value, &number)) {
            numbers[i] = text_of_number(number);
            value = numbers[i].text;
        }
        PUSH(choices, (named_text){name, value});
        job = digest_text(digest_text(job, name), value);
    }
    if (job != s->entered_job)
        workload_apply(&s->plan->workload, choices, NULL, 0);
    s->entered_job = job;
    free(numbers);
    free(choices.items);
    return job;
}

static bool is_of_this_command(const stored_sweep *s) {
    EACH (column, s->unused_settings)
        if (!is_missing(s->file->cells[*column]))
            return false;
    return true;
}

/* Rounding can turn one planned value into another, which shows only as rows that seem to repeat.
 */
static void check_for_merged_values(const stored_sweep *s, key_list *runs) {
    size_t most_rows = s->planned.most_rows_in_a_run;
    bool has_repeats = false;
    sort_keys(runs);
    for (size_t i = most_rows; i < runs->count; i++)
        has_repeats |= runs->items[i] == runs->items[i - most_rows];
    for (size_t i = 0; has_repeats && i < layout_count(s->layout); i++) {
        const char *unseen = vocabulary_unseen_fraction(&s->planned.vocabularies[i]);
        if (unseen && s->layout->roles[i] == KEY_COMBINATION)
            die("%s: cannot resume, as some rows repeat each other's settings and none has the %s "
                "%s, which may have been rounded; restore its digits",
                s->file->path, layout_name(s->layout, i), unseen);
    }
}

static stored_rows read_rows(stored_sweep *s, overview *seen) {
    stored_rows found = {0};
    key_list runs = {0};
    bool has_row_keys = layout_find(s->layout, "output") != SIZE_MAX;
    for (row_file_rewind(s->file); row_file_next(s->file);) {
        take_cells(s);
        check_origin(s);
        if (!row_file_superseded(s->file))
            check_fixed_settings(s);
        found.has_unmarked_pictures |= has_unmarked_pictures(&s->migration);
        const char *reason = reason_to_supersede(&s->migration);
        if (reason) {
            s->file->needs_rewriting |= !row_file_superseded(s->file);
            count_superseded(&s->migration, reason);
            found.n_superseded++;
            continue;
        }
        found.n_done++;
        if (!is_of_this_command(s))
            continue;
        PUSH(runs, run_key(s->layout, s->cells));
        PUSH(found.done, runs.items[runs.count - 1]);
        if (has_row_keys)
            PUSH(found.done, row_key(s->layout, s->cells));
        overview_add(seen, s->cells);
    }
    if (s->is_resaved)
        check_for_merged_values(s, &runs);
    free(runs.items);
    sort_keys(&found.done);
    return found;
}

stored_sweep *stored_sweep_read(row_file *file, sweep_plan *plan, overview *seen,
                                stored_rows *found) {
    stored_sweep *s = NEW(stored_sweep, 1);
    *s = (stored_sweep){.file = file,
                        .plan = plan,
                        .layout = &plan->layout,
                        .planned = list_planned_values(plan),
                        .migration = migration_new(file, &plan->workload),
                        .places = NEW(size_t, layout_count(&plan->layout)),
                        .cells = NEW(const char *, layout_count(&plan->layout))};
    s->migration.enter_job_of_row = enter_job_of_row;
    s->migration.context = s;
    match_columns(s);
    s->is_resaved = file->is_resaved || has_respelt_settings(s);
    *found = read_rows(s, seen);
    return s;
}

bool mark_if_superseded(void *stored, row_file *file) {
    stored_sweep *s = stored;
    take_cells(s);
    const char *reason = reason_to_supersede(&s->migration);
    if (reason)
        file->cells[row_file_find(file, SUPERSEDED_COLUMN)] = reason;
    return true;
}

void stored_sweep_finish(stored_sweep *stored) {
    migration_finish(&stored->migration);
    planned_values_free(&stored->planned);
    free(stored->unused_settings.items);
    free(stored->places);
    free(stored->cells);
    free(stored);
}
