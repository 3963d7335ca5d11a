#include "apps/lib/upsets/subjects.h"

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
    return STOCHSIM_OK;
}

stochsim_status subjects_open(const prepared_job *job, subjects *s, stochsim_error *error) {
    *s = (subjects){job, .n_points = job->points ? job->points->n_points : 0};
    if (job->points)
        return STOCHSIM_OK;
    TRY(go_to_first_frame(s, error));
    while (s->frame + 1 < count_frames(job->frames))
        TRY(enter_frame(s, s->frame + 1, error));
    s->n_points = s->end_pixel;
    return STOCHSIM_OK;
}

/* Planes of colour lie one below another, and each repeats its own edge. */
static uint32_t read_pixel(const subjects *s, uint64_t place, const stochsim_input *input) {
    const stochsim_frames *frames = s->job->frames;
    const image *whole = &picture_before(frames, s->frame, input->age)->picture;
    long width = (long)whole->width, height = (long)(whole->height / frames->rules.n_planes);
    long row = (long)place / width, x = (long)place % width + input->dx,
         y = row % height + input->dy;
    return whole->pixels[(row - row % height + MIN(MAX(y, 0), height - 1)) * width +
                         MIN(MAX(x, 0), width - 1)];
}

stochsim_status subjects_read(subjects *s, uint64_t point, uint32_t *codes, stochsim_error *error) {
    const prepared_job *job = s->job;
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
