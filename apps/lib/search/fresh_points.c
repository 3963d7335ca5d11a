#include "apps/lib/search/fresh_points.h"

#include "sim/support/digest.h"

enum { FEWEST_POINTS = 4096, MOST_POINTS = 1 << 16 };

typedef struct {
    uint32_t least, step, n_steps;
} code_span;

static code_span span_of_input(const stochsim_points *points, size_t index, uint32_t length) {
    const point_input *input = &points->inputs[index];
    unsigned n_bits = input->declared.n_bits;
    /* A run of one cycle is a conventional circuit's, which resolves every bit. */
    unsigned n_resolved = length > 1 ? MIN(bits_for(length - 1), n_bits) : n_bits;
    uint32_t least = UINT32_MAX, greatest = 0, bits = 1U << (n_bits - n_resolved);
    for (size_t i = 0; i < count_codes(points, input); i++) {
        least = MIN(least, input->codes[i]);
        greatest = MAX(greatest, input->codes[i]);
        bits |= input->codes[i];
    }
    uint32_t step = bits & -bits;
    return (code_span){.least = least, .step = step, .n_steps = (greatest - least) / step + 1};
}

static stochsim_status list_inputs(const prepared_job *job, stochsim_points *fresh, arena *memory,
                                   stochsim_error *error) {
    const stochsim_experiment *e = job->experiment;
    const stochsim_points *points = job->points;
    size_t n_points = MIN(MAX(points->n_points, FEWEST_POINTS), MOST_POINTS);
    n_points =
        MIN(n_points, MAX_POINT_VALUES / MAX(MAX(e->summary->n_outputs, points->n_inputs), 1));
    double *values = ARENA_ARRAY(memory, double, n_points);
    if (!fresh || !values)
        return NO_MEMORY(error);
    uint64_t seed = stochsim_options_whole(e->options, "seed");
    for (size_t i = 0; i < points->n_inputs; i++) {
        code_span span = span_of_input(points, i, e->lengths[0]);
        for (size_t point = 0; point < n_points; point++) {
            const uint64_t place[] = {i, point};
            uint32_t step = (uint32_t)(digest_bytes(seed, place, sizeof place) % span.n_steps);
            values[point] =
                stochsim_decode(&points->inputs[i].declared, span.least + step * span.step);
        }
        TRY(stochsim_list_input(fresh, i, values, n_points, error));
    }
    return STOCHSIM_OK;
}

stochsim_status draw_fresh_points(const prepared_job *job, stochsim_points **fresh,
                                  stochsim_error *error) {
    *fresh = NULL;
    if (!job->points || job->points->is_signal)
        return STOCHSIM_OK;
    double n_possible = 1;
    for (size_t i = 0; i < job->points->n_inputs; i++)
        n_possible *= span_of_input(job->points, i, job->experiment->lengths[0]).n_steps;
    if (n_possible <= (double)job->points->n_points)
        return STOCHSIM_OK;
    arena memory = {0};
    *fresh = stochsim_points_new(job->experiment->circuit);
    stochsim_status status = list_inputs(job, *fresh, &memory, error);
    arena_free(&memory);
    return status;
}
