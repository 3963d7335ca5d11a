/* Input values from --in and --inputs. These die on bad input. */
#ifndef APPS_GIVEN_POINTS_H
#define APPS_GIVEN_POINTS_H

#include "apps/cli/choices.h"

/* Free them. *digest tells whether two commands were given the same. */
stochsim_points *points_from(const arguments *args, const run_choices *c, uint64_t *digest);
/* The codes of one lane from --in, with a probability of 1/2 for the inputs that it leaves out.
 * is_given may be NULL. Free the result. */
uint32_t *codes_of_one_lane(const arguments *args, const run_choices *c, bool *is_given);

#endif
