#include "apps/cli/sweep/overview.h"

#include "apps/cli/sweep/keys.h"
#include "sim/support/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LINES = 300, HEADLINE_WIDTH = 22 };

overview overview_new(stochsim_table *layout, const char *const *headlines) {
    overview o = {.layout = layout};
    for (; *headlines; headlines++)
        if (stochsim_find_column(layout, *headlines) != SIZE_MAX)
            PUSH(o.headline_columns, stochsim_find_column(layout, *headlines));
    for (size_t i = 0; i < stochsim_find_column(layout, "trial"); i++)
        PUSH(o.label_columns, i);
    for (const char *const *name = (const char *[]){"output", "frames", NULL}; *name; name++)
        if (stochsim_find_column(layout, *name) != SIZE_MAX)
            PUSH(o.label_columns, stochsim_find_column(layout, *name));
    return o;
}

static const char *label_at(const overview *o, const char *const *cells, size_t label) {
    size_t column = o->label_columns.items[label];
    return cells ? cells[column] : spelt_cell(o->layout, column);
}

static double headline_at(const overview *o, const char *const *cells, size_t headline) {
    size_t column = o->headline_columns.items[headline];
    if (!cells)
        return number_in(o->layout->columns.items[column].cell);
    return *cells[column] ? strtod(cells[column], NULL) : NAN;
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

/* 0 for a setting that has one value wherever it applies. */
static int width_of(const overview *o, size_t label) {
    const char *seen = "", *name = o->layout->columns.items[o->label_columns.items[label]].name;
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
    const table_column *columns = o->layout->columns.items;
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
