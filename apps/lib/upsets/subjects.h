/* What upsets are tried on: an evaluation's points, test vectors, or the pixels of the frames that
 * have a result. */
#ifndef APPS_UPSET_SUBJECTS_H
#define APPS_UPSET_SUBJECTS_H

#include "apps/lib/jobs/prepared.h"
#include "apps/lib/upsets/vectors.h"

typedef struct {
    const prepared_job *job;
    const stochsim_circuit *circuit; /* The one whose inputs they fill. */
    size_t n_inputs;
    uint64_t n_points;
    test_vectors vectors;
    size_t frame, oldest; /* The frame at hand, and the first that is not released. */
    uint64_t first_pixel, end_pixel;
} subjects;

stochsim_status subjects_check(const prepared_job *job, stochsim_error *error);
const stochsim_circuit *circuit_of_study(const prepared_job *job);
/* Counts the points of a job that has passed that check, for which it reads every frame. */
stochsim_status subjects_open(const prepared_job *job, test_vectors vectors, subjects *s,
                              stochsim_error *error);
/* Gives a code for each input. Frames are read again whenever the points do not ascend. The key
 * chooses random vectors. */
stochsim_status subjects_read(subjects *s, uint64_t point, uint64_t key, uint32_t *codes,
                              stochsim_error *error);

#endif
