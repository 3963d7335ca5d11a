/* Pairs frames with the files of their true pictures, by name or else by number. */
#ifndef APPS_PAIRING_H
#define APPS_PAIRING_H

#include "sim/support/arena.h"

typedef struct {
    arena *memory;
    struct truth_file *by_number, *by_stem;
    size_t n_files;
    size_t frame_place; /* Which number of a frame's name counts, from the last. */
} truth_index;

/* Of several numbers in a name, the last that changes from file to file counts. The index is in
 * the arena, whose status must be checked. */
truth_index truths_new(text_list truths, text_list frames, arena *memory);
/* Sets *path to that of the frame's truth, or to NULL. Fails if either file could be paired with
 * two. */
stochsim_status truth_for(truth_index *index, const char *frame, const char **path,
                          stochsim_error *error);

#endif
