#include "apps/lib/upsets/subjects.h"

#include "apps/lib/jobs/models.h"
#include "apps/lib/jobs/pictures.h"

static void release_before(subjects *s, size_t end) {
    for (; s->oldest < end; s->oldest++)
        frames_release(s->job->frames, s->oldest);
}

static stochsim_status enter_frame(subjects *s, size_t index, stochsim_error *error) {
    frame *f = NULL;
    release_before(s, index - s->job->first_result);
    TRY(get_checked_frame(s->job, index, index == 0, &f, error));
    s->frame = index;
    s->first_pixel = s->end_pixel;
    s->end_pixel += f->given.picture.width * f->given.picture.height;
    return STOCHSIM_OK;
}

static stochsim_status go_to_first_frame(subjects *s, stochsim_error *error) {
    release_before(s, s->end_pixel ? s->frame + 1 : 0);
    s->oldest = s->end_pixel = 0;
    for (size_t index = 0; index < s->job->first_result; index++)
        TRY(get_checked_frame(s->job, index, index == 0, &(frame *){NULL}, error));
    return enter_frame(s, s->job->first_result, error);
}

stochsim_status subjects_check(const prepared_job *job, stochsim_error *error) {
    if (job->points && job->points->is_signal)
        return INVALID(error, "upsets take independent points, not a signal");
    if (job->frames && job->frames->pull)
        return INVALID(error, "upsets read their frames more than once, so they cannot be pulled");
    if (job->frames && job->experiment->summary->n_kept)
        return INVALID(error,
                       "upsets try single pixels of single frames, but %s keeps values, so that "
                       "each frame needs all before it; use sensitivity, or upsets eval",
                       job->experiment->summary->name);
    if (count_clean_stages(job->experiment))
        return INVALID(error, "upsets follow a fault through one pixel's circuit, and clean would "
                              "spread it to others; use sensitivity");
    return STOCHSIM_OK;
}

const stochsim_circuit *circuit_of_study(const prepared_job *job) {
    const stochsim_circuit *circuit = job->experiment->circuit;
    return has_test_vectors(job) ? stochsim_circuit_with_every_bit(circuit) : circuit;
}

stochsim_status subjects_open(const prepared_job *job, test_vectors vectors, subjects *s,
                              stochsim_error *error) {
    *s = (subjects){.job = job, .circuit = circuit_of_study(job), .vectors = vectors};
    s->n_inputs = stochsim_circuit_summary(s->circuit)->n_inputs;
    if (job->points) {
        s->n_points = has_test_vectors(job) ? vectors.n_vectors : job->points->n_points;
        return STOCHSIM_OK;
    }
    TRY(go_to_first_frame(s, error));
    while (s->frame + 1 < count_frames(job->frames))
        TRY(enter_frame(s, s->frame + 1, error));
    s->n_points = s->end_pixel;
    return STOCHSIM_OK;
}

/* Planes of colour lie one below another, and each repeats its own edge. */
static uint32_t read_pixel(const subjects *s, uint64_t place, const stochsim_input *input) {
    const stochsim_frames *frames = s->job->frames;
    if (input->is_position)
        return code_of_position(input, position_of(frames, s->frame));
    const image *whole = &picture_before(frames, s->frame, input->age)->picture;
    size_t n_planes = frames->rules.n_planes, n_pixels = whole->width * (whole->height / n_planes);
    image plane = plane_of(whole, place / n_pixels, n_planes);
    return code_of_pixel(input, neighbour(&plane, place % whole->width,
                                          place % n_pixels / whole->width, input->dx, input->dy));
}

stochsim_status subjects_read(subjects *s, uint64_t point, uint64_t key, uint32_t *codes,
                              stochsim_error *error) {
    const prepared_job *job = s->job;
    if (has_test_vectors(job)) {
        read_test_vector(&s->vectors, point, key, codes);
        return STOCHSIM_OK;
    }
    if (job->frames && point < s->first_pixel)
        TRY(go_to_first_frame(s, error));
    while (job->frames && point >= s->end_pixel) {
        if (s->frame + 1 == count_frames(job->frames))
            return INVALID(error, "a frame has changed while it was in use");
        TRY(enter_frame(s, s->frame + 1, error));
    }
    for (size_t i = 0; i < job->experiment->summary->n_inputs; i++)
        codes[i] = job->frames ? read_pixel(s, point - s->first_pixel,
                                            stochsim_input_at(job->experiment->circuit, i))
                               : point_code(job->points, i, point);
    return STOCHSIM_OK;
}
