#include "sce/networks/model/pools.h"

#include <math.h>

/* A window along one axis. It reads the input from `first` to below `end`, at intervals of `step`.
 */
typedef struct {
    size_t first, end, step;
    size_t n_averaged;
} span;

/* Adaptive windows cover the input evenly, and may overlap by one. */
static span span_of(const layer *l, size_t axis, size_t place) {
    const stochsim_layer *g = &l->given;
    size_t size = axis ? l->in.width : l->in.height,
           n_outputs = axis ? l->out.width : l->out.height;
    if (is_adaptive_pool(l)) {
        size_t first = place * size / n_outputs, end = divide_up((place + 1) * size, n_outputs);
        return (span){first, end, 1, end - first};
    }
    size_t start = place * g->stride[axis], before = g->padding[axis], step = g->dilation[axis];
    size_t first = start + (start < before ? divide_up(before - start, step) * step : 0) - before;
    size_t end = MIN(start + (g->window[axis] - 1) * step + 1 - before, size);
    size_t room = size + l->asked_padding[axis] + l->asked_padding[axis + 2] - start;
    return (span){first, end, step,
                  g->averages_padding ? MIN(g->window[axis], divide_up(room, step))
                                      : divide_up(end - first, step)};
}

static double pool_window(const double *picture, size_t width, span rows, span columns,
                          bool takes_largest) {
    double found = takes_largest ? picture[rows.first * width + columns.first] : -0.0;
    for (size_t y = rows.first; y < rows.end; y += rows.step) {
        const double *row = picture + y * width;
        for (size_t x = columns.first; takes_largest && x < columns.end; x += columns.step)
            found = MAX(found, row[x]);
        for (size_t x = columns.first; !takes_largest && x < columns.end; x += columns.step)
            found += row[x];
    }
    return takes_largest ? found : found / (double)(rows.n_averaged * columns.n_averaged);
}

void apply_pool(const layer *l, const double *in, double *out) {
    enum { AT_A_TIME = 256 };
    bool takes_largest =
        l->given.kind == STOCHSIM_MAX_POOL || l->given.kind == STOCHSIM_ADAPTIVE_MAX_POOL;
    span columns[AT_A_TIME];
    for (size_t first = 0; first < l->out.width; first += AT_A_TIME) {
        size_t n_columns = MIN(l->out.width - first, AT_A_TIME);
        for (size_t x = 0; x < n_columns; x++)
            columns[x] = span_of(l, 1, first + x);
        for (size_t channel = 0; channel < l->out.channels; channel++) {
            for (size_t y = 0; y < l->out.height; y++) {
                span rows = span_of(l, 0, y);
                double *to = out + (channel * l->out.height + y) * l->out.width + first;
                for (size_t x = 0; x < n_columns; x++)
                    to[x] = pool_window(in + channel * count_positions(l->in), l->in.width, rows,
                                        columns[x], takes_largest);
            }
        }
    }
}
