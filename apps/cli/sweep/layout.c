#include "apps/cli/sweep/layout.h"

#include <stdlib.h>

static void add_user_column(sweep_layout *layout, name_set *columns, const char *name,
                            const char *column) {
    if (name_set_find(columns, column) != SIZE_MAX)
        return;
    column = name_set_add(columns, &layout->memory, column);
    if (!same(name, column))
        PUSH(layout->renamed, (named_text){arena_text(&layout->memory, name), column});
}

void layout_add_points(sweep_layout *layout, const stochsim_points *points) {
    for (const point_input *in = points->inputs; in < points->inputs + points->n_inputs; in++)
        add_user_column(layout, &layout->inputs, in->declared.name, in->column);
    EACH (labels, points->labels)
        add_user_column(layout, &layout->labels, labels->name, labels->column);
    require_memory(&layout->memory);
}

typedef struct {
    declared_column declared;
    size_t index;
} placed_column;

static int compare_places(const void *left, const void *right) {
    const placed_column *a = left, *b = right;
    if (a->declared.order != b->declared.order)
        return a->declared.order < b->declared.order ? -1 : 1;
    return (a->index > b->index) - (a->index < b->index);
}

static declared_column declaration_of(const sweep_layout *layout, const char *name,
                                      row_contents contents) {
    if (name_set_find(&layout->inputs, name) != SIZE_MAX)
        return declared_input_column();
    if (name_set_find(&layout->labels, name) != SIZE_MAX)
        return declared_label_column();
    declared_column declared = find_declared_column(name, contents);
    if (!declared.is_declared)
        die("internal error: the column '%s' is not declared in column_table.c", name);
    return declared;
}

void layout_arrange(sweep_layout *layout, row_contents contents) {
    size_t n_columns = layout_count(layout);
    placed_column *places = NEW(placed_column, n_columns);
    for (size_t i = 0; i < n_columns; i++)
        places[i] = (placed_column){declaration_of(layout, layout_name(layout, i), contents), i};
    qsort(places, n_columns, sizeof *places, compare_places);
    stochsim_table arranged = {0};
    layout->roles = NEW(column_role, n_columns);
    layout->cells = NEW(const char *, n_columns);
    for (size_t i = 0; i < n_columns; i++) {
        set_text(&arranged, layout_name(layout, places[i].index), "");
        layout->roles[i] = places[i].declared.role;
    }
    require_memory(&arranged.memory);
    arranged.is_settled = true;
    table_free(&layout->row);
    layout->row = arranged;
    free(places);
}

void layout_free(sweep_layout *layout) {
    table_free(&layout->row);
    arena_free(&layout->memory);
    free(layout->renamed.items);
    free(layout->roles);
    free(layout->cells);
}

const char *const *layout_cells(sweep_layout *layout) {
    for (size_t i = 0; i < layout_count(layout); i++)
        layout->cells[i] = spelt_cell(&layout->row, i);
    require_memory(&layout->row.memory);
    return layout->cells;
}
