#include "apps/cli/sweep/grid.h"

#include "apps/cli/io/cell_spelling.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

void refuse_if_too_many_rows(double n_rows) {
    if (n_rows > MAX_SWEEP_ROWS)
        die("this sweep has %.0f rows, and the limit is %d; split it", n_rows, MAX_SWEEP_ROWS);
}

static value_kind kind_of(const char *setting) {
    if (same(setting, OPERAND_SETTING) || same(setting, "circuit") || same(setting, "fault-sites"))
        return VALUES_TEXT;
    return same(setting, "length") ? VALUES_LENGTHS : VALUES_NUMBERS;
}

/* A flag's name, however it is spelt in a header; or NULL. */
static const char *known_setting(const char *title) {
    title += strspn(title, "-");
    const char *name = NULL;
    for (size_t k = 0; (name = swept_setting_at(k)); k++) {
        size_t i = 0;
        while (title[i] && (tolower((unsigned char)title[i]) == name[i] ||
                            (name[i] == '-' && strchr("_ ", title[i]))))
            i++;
        if (!title[i] && !name[i])
            return name;
    }
    return NULL;
}

/* A parameter's setting, from its name with or without the prefix. */
static const char *param_setting(const char *title) {
    if (param_name(title))
        return title;
    char *lower = KEPT_TEXT("%s", title);
    for (char *c = lower; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return KEPT_TEXT(PARAM_PREFIX "%s", is_shortcut(lower) ? lower : title);
}

/* Any word in lower case may be a parameter's name; other rows above the header are titles. */
static bool may_be_setting(const void *unused, const char *title) {
    (void)unused;
    if (!isalpha((unsigned char)title[strspn(title, "-")]))
        return false;
    const char *param = param_setting(title);
    return known_setting(title) || param == title ||
           !param[strspn(param, "abcdefghijklmnopqrstuvwxyz0123456789_")];
}

static void add_name(settings_grid *grid, const char *name, const char *path) {
    for (size_t i = 0; name && i < grid->names.count; i++)
        if (same(grid->names.items[i].name, name))
            die("%s: %s is given twice, in two columns or also by a flag", path, name);
    PUSH(grid->names, (named_text){name ? name : "", ""});
}

/* Spells the column's numbers as flags have them. */
static void clean_numbers(csv_table *points, size_t column, const char *name, const char *path) {
    for (size_t row = 0; row < points->n_rows; row++) {
        stochsim_error error;
        double value = 0;
        const char **cell = &points->cells.items[row * points->n_columns + column];
        if (!(*cell)[strspn(*cell, "0123456789")])
            continue;
        if (same(name, "length") && may_be_thousands(*cell))
            die("%s:%zu: write the length '%s' with no separator", path, points->lines.items[row],
                *cell);
        if (csv_number(points, row, column, &value, &error))
            *cell = KEPT_TEXT("%s", text_of_number(value).text);
        else if (!isalpha((unsigned char)**cell) && !strchr(*cell, '+'))
            die("%s:%s", path, error.message);
    }
}

/* Returns NULL for a column without a title. */
static const char *setting_of_title(const char *title) {
    if (!*title)
        return NULL;
    return known_setting(title) ? known_setting(title) : param_setting(title);
}

static void read_points(settings_grid *grid, const arguments *args, job_kind kind) {
    const char *path = flag(args, "points");
    csv_table *points = &grid->points;
    *points =
        csv_load(path, may_be_setting, NULL, " that names settings, such as length and fault_rate");
    for (size_t column = 0; column < points->n_columns; column++) {
        const char *name = setting_of_title(points->header[column]);
        if (name && same(name, OPERAND_SETTING))
            die("%s: filters are named on the command line, as in: sweep filter edges,median",
                path);
        if (name && same(name, "grid") && kind != JOB_EVAL)
            die("%s: grid is not a setting of %s", path, JOB_NAMES[kind]);
        if (name && same(name, "trial") && grid->n_trials > 1)
            die("%s: with --trials, there cannot be a column of trials", path);
        if (name && same(name, "circuit") && kind == JOB_EVAL && !args->operands.count) {
            name = OPERAND_SETTING;
            grid->lists_circuits = true;
        }
        add_name(grid, name, path);
        if (name && kind_of(name) != VALUES_TEXT)
            clean_numbers(points, column, name, path);
    }
    PUSH(grid->axes, (axis){.n_values = points->n_rows});
}

static int compare_lengths(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

static void list_lengths(settings_grid *grid, const value_list *values) {
    for (size_t i = 0; (double)i < values->n_values; i++) {
        char *text = value_at(values, i);
        PUSH(grid->lengths, (uint32_t)whole_value("length", text, 1, STOCHSIM_MAX_LENGTH));
        free(text);
    }
    if (!grid->lengths.count)
        return;
    uint32_t *lengths = grid->lengths.items;
    qsort(lengths, grid->lengths.count, sizeof *lengths, compare_lengths);
    size_t n_distinct = 1;
    for (size_t i = 1; i < grid->lengths.count; i++)
        if (lengths[i] != lengths[n_distinct - 1])
            lengths[n_distinct++] = lengths[i];
    grid->lengths.count = n_distinct;
}

settings_grid grid_from(const arguments *args, job_kind kind) {
    settings_grid grid = {.n_trials = (uint32_t)whole_flag(args, "trials", 1, 1, UINT32_MAX)};
    const char *path = flag(args, "points");
    if (path)
        read_points(&grid, args, kind);
    /* Like segment, it then has no operand that names the circuit. */
    named_list given = settings_given(args, grid.lists_circuits ? JOB_SEGMENT : kind);
    value_list lengths = {0};
    double n_combinations = path ? (double)grid.points.n_rows : 1;
    EACH (setting, given) {
        stochsim_error error;
        axis added = {.name = setting->name};
        add_name(&grid, setting->name, path);

        if (!values_parse(setting->value, kind_of(setting->name), &added.values, &error))
            die("%s%s: %s", known_setting(setting->name) ? "--" : "", setting->name, error.message);
        added.n_values = (size_t)MIN(added.values.n_values, MAX_SWEEP_ROWS);
        if (same(setting->name, "trial") && added.n_values > 1 && grid.n_trials > 1)
            die("with --trials, --trial is the first trial, so it cannot be a list");
        if (same(setting->name, "length")) {
            lengths = added.values;
            continue;
        }
        n_combinations *= added.values.n_values;
        PUSH(grid.axes, added);
    }
    bool pools_trials = same(flag_or(args, "rows", ""), "point");
    refuse_if_too_many_rows(n_combinations * MAX(lengths.n_values, 1) *
                            (pools_trials ? 1 : grid.n_trials));
    grid.n_combinations = (size_t)n_combinations;
    list_lengths(&grid, &lengths);
    values_free(&lengths);
    return grid;
}

size_t grid_stride(const settings_grid *grid, size_t axis_index) {
    size_t stride = 1;
    for (size_t i = axis_index + 1; i < grid->axes.count; i++)
        stride *= grid->axes.items[i].n_values;
    return stride;
}

static void forget_current(settings_grid *grid) {
    for (size_t i = 0; i < grid->current.count; i++)
        free((char *)grid->current.items[i].value);
    grid->current.count = 0;
}

named_list grid_combination(settings_grid *grid, size_t index) {
    forget_current(grid);
    for (size_t i = 0; i < grid->axes.count; i++) {
        const axis *a = &grid->axes.items[i];
        size_t place = index / grid_stride(grid, i) % a->n_values;
        if (a->name)
            PUSH(grid->current, (named_text){a->name, value_at(&a->values, place)});
        for (size_t column = 0; !a->name && column < grid->points.n_columns; column++) {
            const char *name = grid->names.items[column].name,
                       *cell = csv_cell(&grid->points, place, column);
            if (*name && *cell)
                PUSH(grid->current, (named_text){name, format_text("%s", cell)});
        }
    }
    return grid->current;
}

void grid_free(settings_grid *grid) {
    forget_current(grid);
    for (size_t i = 0; i < grid->axes.count; i++)
        values_free(&grid->axes.items[i].values);
    free(grid->axes.items);
    free(grid->names.items);
    free(grid->lengths.items);
    free(grid->current.items);
    csv_free(&grid->points);
}
