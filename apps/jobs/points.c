#include "apps/jobs/points.h"

#include "apps/jobs/columns.h"
#include "sim/support/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An input of exactly this name, or else one that differs in case; or SIZE_MAX. */
static size_t find_input(const stochsim_circuit *circuit, const char *name) {
    size_t found = SIZE_MAX;
    for (size_t i = 0; stochsim_input_at(circuit, i); i++) {
        if (same(name, stochsim_input_at(circuit, i)->name))
            return i;
        found = strcasecmp(name, stochsim_input_at(circuit, i)->name) ? found : i;
    }
    return found;
}

static bool names_an_input(const void *circuit, const char *name) {
    return find_input(circuit, name) != SIZE_MAX;
}

static const char *list_inputs(const stochsim_circuit *circuit) {
    enum { MOST_LISTED = 20 };
    const char *names = stochsim_input_at(circuit, 0) ? "" : "none";
    for (size_t i = 0; i <= MOST_LISTED && stochsim_input_at(circuit, i); i++)
        names = KEPT_TEXT("%s%s%s", names, i ? ", " : "",
                          i < MOST_LISTED ? stochsim_input_at(circuit, i)->name : "...");
    return names;
}

uint32_t *codes_of_one_lane(const arguments *args, const setup *s, bool *is_given) {
    const stochsim_circuit *circuit = s->design.circuit;
    uint32_t *codes = NEW(uint32_t, s->design.summary->n_inputs);
    for (size_t i = 0; i < s->design.summary->n_inputs; i++)
        codes[i] = 1U << (stochsim_input_at(circuit, i)->n_bits - 1);
    named_list given = pairs_flag(args, "in");
    EACH (pair, given) {
        stochsim_error error;
        double value = 0;
        size_t input = find_input(circuit, pair->name);
        if (input == SIZE_MAX)
            die("--in: %s has no input '%s'; it has %s", s->design.name, pair->name,
                list_inputs(circuit));
        if (!read_number(pair->value, &value))
            die("--in: %s must be one number, with a decimal point, not '%s'", pair->name,
                pair->value);
        if (stochsim_encode(stochsim_input_at(circuit, input), value, &codes[input], &error) !=
            STOCHSIM_OK)
            die("--in: %s", error.message);
        if (is_given)
            is_given[input] = true;
    }
    return codes;
}

static bool column_is_taken(const point_set *points, const char *name) {
    for (size_t i = 0; i < points->n_inputs; i++)
        if (points->inputs[i].column && same(name, points->inputs[i].column))
            return true;
    for (size_t i = 0; points->extra_columns && i < points->file.n_columns; i++)
        if (points->extra_columns[i] && same(name, points->extra_columns[i]))
            return true;
    return is_own_column(name);
}

/* A user's name that the program also has for a column gets a prefix. */
static char *free_column_name(const point_set *points, const char *wanted) {
    char *name = format_text("%s", wanted);
    while (column_is_taken(points, name))
        name = format_text("in_%s", (char *)keep(name));
    return name;
}

static void read_column(point_set *points, const stochsim_input *input, size_t column,
                        const char *path, point_input *in) {
    if (in->origin != UNSET)
        die("%s: the input %s is given twice, %s", path, input->name,
            in->origin == FIXED ? "here and by --in" : "in two columns");
    in->origin = IN_FILE;
    in->codes = NEW(uint32_t, points->n_points);
    for (size_t row = 0; row < points->n_points; row++) {
        stochsim_error error;
        double value = 0;
        if (!csv_number(&points->file, row, column, &value, &error))
            die("%s:%s", path, error.message);
        if (stochsim_encode(input, value, &in->codes[row], &error) != STOCHSIM_OK)
            die("%s:%zu: %s", path, points->file.lines.items[row], error.message);
    }
}

static void read_file(point_set *points, const stochsim_circuit *circuit, const char *path) {
    enum { MOST_COLUMNS = 8192 };
    csv_table *file = &points->file;
    *file = csv_load(path, names_an_input, circuit,
                     KEPT_TEXT(" that names the inputs: %s", list_inputs(circuit)));
    if (file->n_columns > MOST_COLUMNS)
        die("%s: more than the limit of %d columns", path, MOST_COLUMNS);
    points->n_points = file->n_rows;
    points->extra_columns = NEW(char *, file->n_columns);
    for (size_t column = 0; column < file->n_columns; column++) {
        size_t input = find_input(circuit, file->header[column]);
        bool has_cells = *file->header[column];
        for (size_t row = 0; row < file->n_rows; row++) {
            has_cells |= *csv_cell(file, row, column) != '\0';
            points->digest = digest_text(points->digest, csv_cell(file, row, column));
        }
        if (input != SIZE_MAX)
            read_column(points, stochsim_input_at(circuit, input), column, path,
                        &points->inputs[input]);
        else if (has_cells)
            points->extra_columns[column] =
                free_column_name(points, *file->header[column] ? file->header[column] : "unnamed");
        points->digest = digest_text(points->digest, file->header[column]);
    }
    for (size_t i = 0; i < points->n_inputs; i++)
        if (points->inputs[i].origin == UNSET)
            die("%s: there is no column for the input %s; add one, or fix it with --in", path,
                stochsim_input_at(circuit, i)->name);
}

/* The last input changes fastest. */
static void lay_grid(point_set *points, const setup *s) {
    points->n_points = 1;
    points->grid = s->grid;
    for (size_t i = points->n_inputs; i-- > 0;) {
        point_input *in = &points->inputs[i];
        const stochsim_input *input = stochsim_input_at(s->design.circuit, i);
        if (in->origin != UNSET)
            continue;
        if (!s->grid)
            die("--in gives no value for %s; add one, or --grid N to try N of them", input->name);
        if (points->n_points * points->grid > MAX_POINT_VALUES)
            die("--grid %u on the %zu inputs of %s is more than the limit of 2^24 points; use a "
                "smaller grid, --in or --inputs",
                points->grid, points->n_inputs, s->design.name);
        *in = (point_input){ON_GRID, 0, points->n_points, NEW(uint32_t, points->grid), in->column};
        for (uint32_t step = 0; step < points->grid; step++) {
            double probability = (double)step / points->grid;
            stochsim_encode(input, input->bipolar ? 2 * probability - 1 : probability,
                            &in->codes[step], NULL);
        }
        points->n_points *= points->grid;
    }
}

void points_update(point_set *points, const arguments *args, const setup *s) {
    uint64_t key = digest_bytes(s->design.model_digest, &s->grid, sizeof s->grid);
    if (points->inputs && points->key == key)
        return;
    points_free(points);
    size_t n_inputs = s->design.summary->n_inputs;
    *points = (point_set){.n_inputs = n_inputs, .inputs = NEW(point_input, n_inputs), .key = key};
    bool *is_given = NEW(bool, n_inputs);
    uint32_t *codes = codes_of_one_lane(args, s, is_given);
    for (size_t i = 0; i < n_inputs; i++) {
        char *column = free_column_name(points, stochsim_input_at(s->design.circuit, i)->name);
        points->inputs[i] = (point_input){is_given[i] ? FIXED : UNSET, codes[i], .column = column};
    }
    free(codes);
    free(is_given);
    named_list given = pairs_flag(args, "in");
    for (size_t i = 0; i < given.count; i++)
        points->digest += digest_text(digest_text(0, given.items[i].name), given.items[i].value);
    if (flag(args, "inputs") && s->grid)
        die("give either --grid or --inputs");
    if (flag(args, "inputs"))
        read_file(points, s->design.circuit, flag(args, "inputs"));
    else
        lay_grid(points, s);
    if (points->n_points * s->design.summary->n_outputs > MAX_POINT_VALUES)
        die("%zu points of %zu outputs are more than the limit of 2^24 values", points->n_points,
            s->design.summary->n_outputs);
}

/* An infinite value has no error either, and would swallow the other points' in every sum. */
static void review_exact(point_set *points, const design *d, size_t output) {
    bool is_yes_or_no = stochsim_output_at(d->circuit, output)->is_mask;
    for (size_t point = 0; point < points->n_points; point++) {
        double *value = &points->exact[point * d->summary->n_outputs + output];
        *value = isinf(*value) ? NAN : *value;
        is_yes_or_no &= *value == 0 || *value == 1;
    }
    if (is_yes_or_no && !d->summary->fixed_length)
        note("note: eval compares the value of '%s' with the exact 0 or 1, and does not apply "
             "`above`; segment scores masks",
             stochsim_output_at(d->circuit, output)->name);
}

void points_find_exact(point_set *points, const setup *s) {
    if (points->exact)
        return;
    size_t n_outputs = s->design.summary->n_outputs;
    uint32_t *codes = NEW(uint32_t, points->n_inputs);
    points->exact = NEW(double, points->n_points *n_outputs);
    for (size_t point = 0; point < points->n_points; point++) {
        stochsim_error error;
        for (size_t i = 0; i < points->n_inputs; i++)
            codes[i] = point_code(points, i, point);
        must(stochsim_exact(s->design.circuit, codes, points->exact + point * n_outputs, &error),
             &error);
    }
    for (size_t o = 0; o < n_outputs; o++)
        review_exact(points, &s->design, o);
    free(codes);
}

void points_free(point_set *points) {
    for (size_t i = 0; points->inputs && i < points->n_inputs; i++) {
        free(points->inputs[i].codes);
        free(points->inputs[i].column);
    }
    for (size_t i = 0; points->extra_columns && i < points->file.n_columns; i++)
        free(points->extra_columns[i]);
    free(points->extra_columns);
    free(points->inputs);
    free(points->exact);
    csv_free(&points->file);
    *points = (point_set){0};
}
