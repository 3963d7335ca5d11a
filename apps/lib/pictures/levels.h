/* How samples of more than 8 bits become grey levels, and whether that leaves enough of them. */
#ifndef APPS_LEVELS_H
#define APPS_LEVELS_H

#include "sim/support/support.h"

/* A white of 0 stands for the largest sample that the file can hold. */
typedef struct {
    uint32_t black, white;
} sample_levels;

/* The options may be NULL. */
stochsim_status levels_from(const stochsim_options *options, sample_levels *levels,
                            stochsim_error *error);

/* The range of the samples of more than 8 bits. Its members are 0 if there were none. */
typedef struct {
    uint32_t full_scale, darkest, brightest;
} sample_range;

void range_add(sample_range *total, sample_range part);
/* Each writes a note and returns true, or returns false if there is nothing to note. */
bool note_dim_picture(sample_range range, sample_levels levels, const char *name,
                      stochsim_error *note);
bool note_few_levels(sample_range range, sample_levels levels, stochsim_error *note);

#endif
