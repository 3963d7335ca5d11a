#include "apps/jobs/exact_picture.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

size_t picture_output(const setup *s) {
    for (size_t o = 0; s->kind == JOB_SEGMENT && o < s->design.summary->n_outputs; o++)
        if (stochsim_output_at(s->design.circuit, o)->is_mask)
            return o;
    return 0;
}

unsigned history_needed(const setup *s) {
    unsigned oldest = s->design.model == &FRAME_DIFFERENCE;
    for (size_t i = 0; i < s->design.summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(s->design.circuit, i);
        if (!input->is_pixel)
            die("%s: the input '%s' is not a pixel; a circuit for pictures reads "
                "input(\"current\"), "
                "input(\"previous\") or pixel(dx, dy, age)",
                s->design.name, input->name);
        oldest = MAX(oldest, input->age);
    }
    return oldest;
}

static uint8_t ask_circuit(const setup *s, const uint32_t *codes, size_t output, double *values) {
    stochsim_error error;
    must(stochsim_exact(s->design.circuit, codes, values, &error), &error);
    const stochsim_output *wanted = stochsim_output_at(s->design.circuit, output);
    if (isnan(values[output]))
        die("%s: the exact model gave no value for '%s'", s->design.name, wanted->name);
    if (s->kind == JOB_SEGMENT)
        return values[output] > mask_threshold(wanted) ? MOVING : 0;
    return grey_of(values[output]);
}

/* With one or two pixels as inputs, the answers fit in a table and Lua is asked once for each. */
static void run_own_model(const setup *s, const image *const *by_age, uint8_t *result) {
    static uint16_t remembered[1 << 16];
    static uint64_t remembered_model;
    const design *d = &s->design;
    if (remembered_model != d->model_digest)
        memset(remembered, 0, sizeof remembered);
    remembered_model = d->model_digest;
    size_t n_inputs = d->summary->n_inputs, output = picture_output(s);
    uint32_t *codes = NEW(uint32_t, n_inputs + 2);
    double *values = NEW(double, d->summary->n_outputs);
    for (size_t y = 0; y < by_age[0]->height; y++) {
        for (size_t x = 0; x < by_age[0]->width; x++) {
            for (size_t i = 0; i < n_inputs; i++) {
                const stochsim_input *input = stochsim_input_at(d->circuit, i);
                codes[i] = neighbour(by_age[input->age], x, y, input->dx, input->dy);
            }
            uint16_t *answer = &remembered[codes[0] << 8 | codes[1]];
            if (!*answer || n_inputs > 2)
                *answer = (uint16_t)(0x100 | ask_circuit(s, codes, output, values));
            *result++ = (uint8_t)*answer;
        }
    }
    free(codes);
    free(values);
}

void make_exact_picture(const setup *s, frame *f, const image *const *by_age) {
    const design *d = &s->design;
    if (f->exact.pixels && f->model_digest == d->model_digest)
        return;
    stochsim_picture_free(&f->exact);
    if (!d->model && !d->summary->has_exact)
        return;
    f->exact = image_new(f->picture.width, f->picture.height);
    f->model_digest = d->model_digest;
    if (d->model)
        d->model->compute(by_age, d->model_params, f->exact.pixels);
    else
        run_own_model(s, by_age, f->exact.pixels);
}
