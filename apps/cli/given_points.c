#include "apps/cli/given_points.h"

#include "apps/cli/io/csv_read.h"
#include "sim/support/digest.h"

#include <ctype.h>
#include <fnmatch.h>
#include <stdlib.h>

enum { MOST_COLUMNS = 1 << 17 };

/* Finds an input by exactly its name, or else by one that differs in case. */
typedef struct {
    const stochsim_circuit *circuit;
    arena memory;
    name_set lowered;
    LIST(size_t) inputs; /* For each of those. */
} input_finder;

static char *lower_case(const char *name) {
    char *lowered = format_text("%s", name);
    for (char *c = lowered; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    return lowered;
}

static input_finder finder_for(const run_choices *c) {
    input_finder finder = {.circuit = c->circuit};
    for (size_t i = c->summary->n_inputs; i-- > 0;) {
        char *name = lower_case(stochsim_input_at(c->circuit, i)->name);
        if (name_set_find(&finder.lowered, name) == SIZE_MAX) {
            name_set_add(&finder.lowered, &finder.memory, name);
            APPEND(&finder.memory, finder.inputs, i);
        }
        free(name);
    }
    require_memory(&finder.memory);
    return finder;
}

/* SIZE_MAX if there is none. */
static size_t find_input(const input_finder *finder, const char *name) {
    size_t input = stochsim_find_input(finder->circuit, name);
    if (input != SIZE_MAX)
        return input;
    char *lowered = lower_case(name);
    size_t place = name_set_find(&finder->lowered, lowered);
    free(lowered);
    return place < finder->inputs.count ? finder->inputs.items[place] : SIZE_MAX;
}

static bool names_an_input(const void *finder, const char *name) {
    return find_input(finder, name) != SIZE_MAX;
}

static const char *list_inputs(const stochsim_circuit *circuit) {
    enum { MOST_LISTED = 20 };
    const char *names = stochsim_input_at(circuit, 0) ? "" : "none";
    for (size_t i = 0; i <= MOST_LISTED && stochsim_input_at(circuit, i); i++)
        names = KEPT_TEXT("%s%s%s", names, i ? ", " : "",
                          i < MOST_LISTED ? stochsim_input_at(circuit, i)->name : "...");
    return names;
}

static void set_input(const run_choices *c, size_t input, named_text pair, uint32_t *codes,
                      bool *is_given) {
    stochsim_error error;
    double value = 0;
    if (!read_number(pair.value, &value))
        die("--in: %s must be one number, with a decimal point, not '%s'", pair.name, pair.value);
    if (stochsim_encode(stochsim_input_at(c->circuit, input), value, &codes[input], &error) !=
        STOCHSIM_OK)
        die("--in: %s", error.message);
    if (is_given)
        is_given[input] = true;
}

/* Brackets are tried as part of the names first, as in level[*], and then as a set of characters.
 */
static size_t set_matching_inputs(const run_choices *c, named_text pair, uint32_t *codes,
                                  bool *is_given) {
    const char *literal = "";
    for (const char *letter = pair.name; *letter; letter++)
        literal = KEPT_TEXT("%s%s%c", literal, *letter == '[' ? "\\" : "", *letter);
    size_t n_matches = 0;
    for (size_t attempt = 0; attempt < 2 && !n_matches; attempt++) {
        for (size_t i = 0; i < c->summary->n_inputs; i++) {
            if (fnmatch(attempt ? pair.name : literal, stochsim_input_at(c->circuit, i)->name, 0))
                continue;
            set_input(c, i, pair, codes, is_given);
            n_matches++;
        }
    }
    return n_matches;
}

/* A name overrides any glob, and a later glob an earlier one. */
uint32_t *codes_of_one_lane(const arguments *args, const run_choices *c, bool *is_given) {
    input_finder finder = finder_for(c);
    uint32_t *codes = NEW(uint32_t, c->summary->n_inputs);
    for (size_t i = 0; i < c->summary->n_inputs; i++)
        codes[i] = 1U << (stochsim_input_at(c->circuit, i)->n_bits - 1);
    named_list given = pairs_flag(args, "in");
    EACH (pair, given)
        if (find_input(&finder, pair->name) == SIZE_MAX &&
            !set_matching_inputs(c, *pair, codes, is_given))
            die("--in: %s has no input '%s'; it has %s", c->summary->name, pair->name,
                list_inputs(c->circuit));
    EACH (pair, given)
        if (find_input(&finder, pair->name) != SIZE_MAX)
            set_input(c, find_input(&finder, pair->name), *pair, codes, is_given);
    arena_free(&finder.memory);
    return codes;
}

static void fix_inputs(stochsim_points *points, const arguments *args, const run_choices *c,
                       uint64_t *digest) {
    stochsim_error error;
    bool *is_given = NEW(bool, points->n_inputs);
    uint32_t *codes = codes_of_one_lane(args, c, is_given);
    for (size_t i = 0; i < points->n_inputs; i++)
        if (is_given[i])
            must(stochsim_fix_input(points, i,
                                    stochsim_decode(stochsim_input_at(c->circuit, i), codes[i]),
                                    &error),
                 &error);
    free(codes);
    free(is_given);
    named_list given = pairs_flag(args, "in");
    EACH (pair, given)
        *digest += digest_text(digest_text(0, pair->name), pair->value);
    const char *typed = "";
    EACH (pair, args->flags)
        if (same(pair->name, "in"))
            typed = KEPT_TEXT("%s%s%s", typed, *typed ? "," : "", pair->value);
    points->fixed_as_typed = typed;
}

static void list_input(stochsim_points *points, size_t input, csv_table *file, size_t column,
                       const char *path) {
    stochsim_error error;
    const point_input *in = &points->inputs[input];
    if (in->origin != ON_GRID)
        die("%s: the input %s is given twice, %s", path, in->declared.name,
            in->origin == FIXED ? "here and by --in" : "in two columns");
    double *values = NEW(double, file->n_rows);
    for (size_t row = 0; row < file->n_rows; row++) {
        if (!csv_number(file, row, column, &values[row], &error))
            die("%s:%s", path, error.message);
        if (stochsim_encode(&in->declared, values[row], &(uint32_t){0}, &error) != STOCHSIM_OK)
            die("%s:%zu: %s", path, file->lines.items[row], error.message);
    }
    must(stochsim_list_input(points, input, values, file->n_rows, &error), &error);
    free(values);
}

static void list_labels(stochsim_points *points, const csv_table *file, size_t column) {
    stochsim_error error;
    const char **labels = NEW(const char *, file->n_rows);
    bool has_text = *file->header[column];
    for (size_t row = 0; row < file->n_rows; row++) {
        labels[row] = csv_cell(file, row, column);
        has_text |= *labels[row] != '\0';
    }
    if (has_text)
        must(stochsim_list_labels(points, file->header[column], labels, file->n_rows, &error),
             &error);
    free(labels);
}

static void read_points(stochsim_points *points, const run_choices *c, const char *path,
                        uint64_t *digest) {
    input_finder finder = finder_for(c);
    csv_table file = csv_load(path, names_an_input, &finder,
                              KEPT_TEXT(" that names the inputs: %s", list_inputs(c->circuit)));
    if (file.n_columns > MOST_COLUMNS)
        die("%s: more than the limit of %d columns", path, MOST_COLUMNS);
    for (size_t column = 0; column < file.n_columns; column++) {
        size_t input = find_input(&finder, file.header[column]);
        if (input == SIZE_MAX)
            list_labels(points, &file, column);
        else
            list_input(points, input, &file, column, path);
        for (size_t row = 0; row < file.n_rows; row++)
            *digest = digest_text(*digest, csv_cell(&file, row, column));
        *digest = digest_text(*digest, file.header[column]);
    }
    csv_free(&file);
    arena_free(&finder.memory);
}

stochsim_points *points_from(const arguments *args, const run_choices *c, uint64_t *digest) {
    stochsim_points *points = present(stochsim_points_new(c->circuit));
    const char *path = flag(args, "inputs");
    bool has_grid = stochsim_options_whole(c->options, "grid");
    *digest = 0;
    fix_inputs(points, args, c, digest);
    if (path && has_grid)
        die("give either --grid or --inputs");
    if (flag(args, "signal") && !path)
        die("--signal needs --inputs, a file with a sample in each row");
    if (path)
        read_points(points, c, path, digest);
    for (const point_input *in = points->inputs; in < points->inputs + points->n_inputs; in++) {
        if (in->origin == ON_GRID && path)
            die("%s: there is no column for the input %s; add one, or fix it with --in", path,
                in->declared.name);
        if (in->origin == ON_GRID && flag(args, "in") && !has_grid)
            die("--in gives no value for %s; add one, or --grid N to try N of them",
                in->declared.name);
    }
    return points;
}
