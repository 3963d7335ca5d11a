#include "apps/cli/sweep/overview.h"

#include "apps/cli/io/cell_spelling.h"
#include "sim/support/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 300, HEADLINE_WIDTH = 22 };

overview overview_new(const sweep_layout *layout, const char *const *headlines) {
    overview o = {.layout = layout};
    for (; *headlines; headlines++)
        if (layout_find(layout, *headlines) != SIZE_MAX)
            PUSH(o.headline_columns, layout_find(layout, *headlines));
    for (size_t i = 0; i < layout_count(layout); i++)
        if (layout->roles[i] == KEY_COMBINATION || same(layout_name(layout, i), "output") ||
            same(layout_name(layout, i), "frames"))
            PUSH(o.label_columns, i);
    return o;
}

/* An optional setting has an empty cell at its default. */
static const char *label_at(const overview *o, const char *const *cells, size_t label) {
    size_t column = o->label_columns.items[label];
    const stochsim_setting *setting = setting_of_column(layout_name(o->layout, column));
    bool is_usual = !*cells[column] && setting && setting->is_column_optional;
    return is_usual ? setting->usual : cells[column];
}

static double headline_at(const overview *o, const char *const *cells, size_t headline) {
    const char *cell = cells[o->headline_columns.items[headline]];
    return is_missing(cell) ? NAN : strtod(cell, NULL);
}

void overview_add(overview *o, const char *const *cells) {
    if (!o->headline_columns.count)
        return;
    uint64_t key = 0;
    for (size_t i = 0; i < o->label_columns.count; i++)
        key = digest_text(key, label_at(o, cells, i));
    size_t place = o->lines.count;
    while (place && o->lines.items[place - 1].key != key)
        place--;
    o->is_cut_short |= !place && o->lines.count == MOST_LINES;
    if (!place && o->is_cut_short)
        return;
    if (!place) {
        overview_line added = {key, NEW(char *, o->label_columns.count),
                               NEW(running_mean, o->headline_columns.count)};
        for (size_t i = 0; i < o->label_columns.count; i++)
            added.labels[i] = format_text("%s", label_at(o, cells, i));
        PUSH(o->lines, added);
        place = o->lines.count;
    }
    for (size_t h = 0; h < o->headline_columns.count; h++)
        mean_add(&o->lines.items[place - 1].headlines[h], headline_at(o, cells, h));
}

/* Returns 0 for a setting that has one value wherever it applies, which is not shown. */
static int width_of(const overview *o, size_t label) {
    const char *seen = "", *name = layout_name(o->layout, o->label_columns.items[label]);
    size_t width = strlen(name);
    bool differs = same(name, "circuit");
    for (size_t i = 0; i < o->lines.count; i++) {
        const char *text = o->lines.items[i].labels[label];
        differs |= *seen && *text && !same(seen, text);
        seen = *text ? text : seen;
        width = MAX(width, strlen(text));
    }
    return differs ? (int)width + 2 : 0;
}

static int headline_width(const overview *o, size_t headline) {
    return headline + 1 < o->headline_columns.count ? HEADLINE_WIDTH : 0;
}

static mean_text text_of_running_mean(const running_mean *m) {
    return text_of_mean(m->n > 0 ? m->mean : NAN, mean_interval(m));
}

void overview_finish(overview *o, FILE *file) {
    const table_column *columns = o->layout->row.columns.items;
    int *widths = NEW(int, o->label_columns.count);
    for (size_t k = 0; o->lines.count && k < o->label_columns.count; k++)
        if ((widths[k] = width_of(o, k)))
            fprintf(file, "%-*s", widths[k], columns[o->label_columns.items[k]].name);
    for (size_t h = 0; o->lines.count && h < o->headline_columns.count; h++)
        fprintf(file, "%-*s", headline_width(o, h), columns[o->headline_columns.items[h]].name);
    if (o->lines.count)
        fprintf(file, "%s\n",
                o->lines.items[0].headlines[0].n > 1 ? "  (mean +- 95% interval over trials)" : "");
    EACH (line, o->lines) {
        for (size_t k = 0; k < o->label_columns.count; k++) {
            if (widths[k])
                fprintf(file, "%-*s", widths[k], *line->labels[k] ? line->labels[k] : "-");
            free(line->labels[k]);
        }
        for (size_t h = 0; h < o->headline_columns.count; h++)
            fprintf(file, "%-*s", headline_width(o, h),
                    text_of_running_mean(&line->headlines[h]).text);
        fputc('\n', file);
        free(line->headlines);
        free(line->labels);
    }
    if (o->is_cut_short)
        fprintf(file, "(only the first %d combinations are shown here; --csv has them all)\n",
                MOST_LINES);
    free(widths);
    free(o->lines.items);
    free(o->label_columns.items);
    free(o->headline_columns.items);
}
