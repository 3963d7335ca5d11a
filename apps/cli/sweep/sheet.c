#include "apps/cli/sweep/sheet.h"

#include "apps/cli/io/canvas.h"
#include "apps/cli/io/saving.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_CELLS_ON_A_SIDE = 32, LARGEST_CELL = 400, GAP = 6, TITLE_LINES = 2 };

/* An axis of the grid, or with `index` past them, the lengths. */
typedef struct {
    size_t index, n_values;
} side;

typedef struct {
    image frame, exact, picture;
    uint64_t model_digest;
    char *labels[2];
} cell;

static size_t n_values_on(const settings_grid *grid, size_t index) {
    return index < grid->axes.count ? grid->axes.items[index].n_values : grid->lengths.count;
}

/* Returns how many settings are swept. With more than two, the last two make the sheet. */
static size_t find_sides(const settings_grid *grid, side sides[2]) {
    size_t n_swept = 0;
    sides[0] = sides[1] = (side){SIZE_MAX, 1};
    for (size_t i = 0; i <= grid->axes.count; i++) {
        if (n_values_on(grid, i) > 1) {
            sides[0] = sides[1];
            sides[1] = (side){i, n_values_on(grid, i)};
            n_swept++;
        }
    }
    return n_swept;
}

static size_t shown_frame(const workload *w) {
    uint64_t first = w->frames->footage->first_position, last = first + w->frames->names.count - 1;
    return whole_flag(w->args, "sheet-frame", last, first, last) - first;
}

void check_sheet(const settings_grid *grid, const workload *w) {
    side sides[2];
    if (find_sides(grid, sides) > 2)
        note("note: the sheet shows the last two swept settings, with the first value of the "
             "others");
    if (MAX(sides[0].n_values, sides[1].n_values) > MOST_CELLS_ON_A_SIDE)
        die("--sheet shows at most %d values of a setting", MOST_CELLS_ON_A_SIDE);
    if (shown_frame(w) < w->job.first_result)
        die("--sheet-frame: that frame has too few before it to have a result");
}

static image copy_of(const image *picture) {
    image copy = image_new(picture->pixels ? picture->width : 0, picture->height);
    present(copy.pixels);
    if (picture->pixels)
        memcpy(copy.pixels, picture->pixels, picture->width * picture->height);
    return copy;
}

static bool keep_pictures(void *context, stochsim_frame_result *result) {
    cell *c = context;
    c->frame = copy_of(result->frame);
    c->exact = copy_of(result->exact);
    c->picture = copy_of(&result->picture);
    return true;
}

static char *label_for(const settings_grid *grid, side s, size_t place, uint32_t length) {
    if (s.index == SIZE_MAX)
        return format_text("%s", "");
    if (s.index == grid->axes.count)
        return format_text("length %u", length);
    const axis *a = &grid->axes.items[s.index];
    if (!a->name)
        return format_text("point %zu", place + 1);
    const char *name = param_name(a->name) ? param_name(a->name) : a->name;
    return format_text("%s %s", name, (char *)keep(value_at(&a->values, place)));
}

static cell make_cell(settings_grid *grid, workload *w, stochsim_engine *engine,
                      const side sides[2], const size_t places[2]) {
    size_t combination = 0, length_index = 0, shown = shown_frame(w);
    for (size_t k = 0; k < 2; k++) {
        if (sides[k].index < grid->axes.count)
            combination += places[k] * grid_stride(grid, sides[k].index);
        else if (sides[k].index == grid->axes.count)
            length_index = places[k];
    }
    const uint32_t *listed = grid->lengths.count ? &grid->lengths.items[length_index] : NULL;
    workload_apply(w, grid_combination(grid, combination), listed, listed != NULL);
    stochsim_experiment *e = w->experiment;
    if (shown < w->job.first_result)
        die("--sheet-frame: that frame has too few before it for %s", e->summary->name);
    uint32_t length = e->lengths[0];
    cell c = {.model_digest = w->job.model.digest};
    e->n_trials = 1;
    e->only_frame = shown;
    e->is_part_of_study = true;
    stochsim_experiment_on_progress(e, NULL, NULL);
    stochsim_experiment_on_picture(e, keep_pictures, &c);
    stochsim_result_free(workload_run(w, engine));
    for (size_t k = 0; k < 2; k++)
        c.labels[k] = label_for(grid, sides[k], places[k], length);
    return c;
}

static char *title_for(settings_grid *grid, const workload *w, const side sides[2]) {
    const char *title = JOB_NAMES[w->job.kind];
    named_list first = grid_combination(grid, 0);
    EACH (s, first) {
        bool is_side = false;
        for (size_t k = 0; k < 2; k++)
            is_side |= sides[k].index < grid->axes.count &&
                       (!grid->axes.items[sides[k].index].name ||
                        grid->axes.items[sides[k].index].name == s->name);
        if (!is_side)
            title = KEPT_TEXT("%s, %s %s", title, s->name, s->value);
    }
    return grid->lengths.count == 1 ? format_text("%s, length %u", title, grid->lengths.items[0])
                                    : format_text("%s", title);
}

typedef struct {
    image canvas;
    size_t factor, width, height;
} page;

static void place(page *p, size_t row, size_t column, const image *picture, const char *first,
                  const char *second) {
    size_t left = GAP + column * p->width,
           top = GAP * 2 + TITLE_LINES * LINE_HEIGHT + row * p->height;
    canvas_write(&p->canvas, left, top, first);
    canvas_write(&p->canvas, left, top + LINE_HEIGHT, second);
    canvas_draw(&p->canvas, left, top + 2 * (size_t)LINE_HEIGHT, picture, p->factor);
}

/* Each row starts with the frame and the exact result. If that differs along a row, every cell has
 * its own. */
static void compose(const cell *cells, const side sides[2], const image *input,
                    char *const titles[TITLE_LINES], const char *path) {
    size_t n_rows = sides[0].n_values, n_columns = sides[1].n_values;
    bool exact_varies = false;
    page p = {.factor = shrunk(MAX(input->width, input->height), LARGEST_CELL)};
    p.width = MAX(shrunk(input->width, p.factor), text_width("frame"));
    for (size_t i = 0; i < n_rows * n_columns; i++) {
        exact_varies |= cells[i].model_digest != cells[i - i % n_columns].model_digest;
        p.width = MAX(p.width, MAX(text_width(cells[i].labels[0]), text_width(cells[i].labels[1])));
    }
    p.width += GAP;
    p.height = shrunk(input->height, p.factor) + 2 * (size_t)LINE_HEIGHT + GAP;
    size_t n_places = exact_varies ? 1 + 2 * n_columns : 2 + n_columns;
    p.canvas = canvas_new(
        GAP + MAX(n_places * p.width, GAP + MAX(text_width(titles[0]), text_width(titles[1]))),
        GAP * 2 + TITLE_LINES * LINE_HEIGHT + n_rows * p.height);
    for (size_t i = 0; i < TITLE_LINES; i++)
        canvas_write(&p.canvas, GAP, GAP + i * LINE_HEIGHT, titles[i]);
    for (size_t row = 0; row < n_rows; row++) {
        size_t column = 0;
        place(&p, row, column++, input, "", "frame");
        for (const cell *c = cells + row * n_columns; c < cells + (row + 1) * n_columns; c++) {
            if (exact_varies || column == 1)
                place(&p, row, column++, &c->exact, "",
                      c->exact.width ? "exact" : "no exact model");
            place(&p, row, column++, &c->picture, c->labels[0],
                  *c->labels[0] || *c->labels[1] ? c->labels[1] : "simulated");
        }
    }
    image_save(&p.canvas, 1, path);
    stochsim_picture_free(&p.canvas);
}

void draw_sheet(settings_grid *grid, workload *w, stochsim_engine *engine) {
    side sides[2];
    find_sides(grid, sides);
    size_t n_columns = sides[1].n_values, n_cells = sides[0].n_values * n_columns;
    cell *cells = NEW(cell, n_cells);
    for (size_t i = n_cells; i-- > 0;)
        cells[i] = make_cell(grid, w, engine, sides, (size_t[]){i / n_columns, i % n_columns});
    size_t shown = shown_frame(w);
    char *titles[TITLE_LINES] = {
        title_for(grid, w, sides),
        format_text("%s (frame %zu), trial %u", base_name(w->frames->names.items[shown]),
                    w->frames->footage->first_position + shown, w->experiment->first_trial)};
    compose(cells, sides, &cells[0].frame, titles, flag(w->args, "sheet"));
    for (size_t i = 0; i < n_cells; i++) {
        stochsim_picture_free(&cells[i].picture);
        stochsim_picture_free(&cells[i].exact);
        stochsim_picture_free(&cells[i].frame);
        free(cells[i].labels[0]);
        free(cells[i].labels[1]);
    }
    free(titles[0]);
    free(titles[1]);
    free(cells);
}
