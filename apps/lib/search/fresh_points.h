/* Other points than those that a search ran on, to tell a good candidate from a lucky one. */
#ifndef APPS_SEARCH_FRESH_POINTS_H
#define APPS_SEARCH_FRESH_POINTS_H

#include "apps/lib/jobs/prepared.h"

/* Draws each input evenly from its least value among the job's points to its greatest, in steps as
 * fine as the points have or the length can resolve. Sets *fresh to NULL if the job has no points,
 * is a signal, or has as many as there are such combinations. Otherwise the caller frees them. */
stochsim_status draw_fresh_points(const prepared_job *job, stochsim_points **fresh,
                                  stochsim_error *error);

#endif
