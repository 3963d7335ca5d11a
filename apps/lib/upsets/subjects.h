/* What upsets are tried on: an evaluation's points, or the pixels of the frames that have a result.
 */
#ifndef APPS_UPSET_SUBJECTS_H
#define APPS_UPSET_SUBJECTS_H

#include "apps/lib/jobs/prepared.h"

typedef struct {
    const prepared_job *job;
    uint64_t n_points;
    size_t frame, oldest; /* The frame at hand, and the first that is not released. */
    uint64_t first_pixel, end_pixel;
} subjects;

stochsim_status subjects_check(const prepared_job *job, stochsim_error *error);
/* Counts the points of a job that has passed that check, for which it reads every frame. */
stochsim_status subjects_open(const prepared_job *job, subjects *s, stochsim_error *error);
/* Gives a code for each input. Frames are read again whenever the points do not ascend. */
stochsim_status subjects_read(subjects *s, uint64_t point, uint32_t *codes, stochsim_error *error);

#endif
