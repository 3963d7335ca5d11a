/* Pairs frames with the files of their true pictures, by name or else by number. */
#ifndef APPS_PAIRING_H
#define APPS_PAIRING_H

#include "apps/cli/base/base.h"

typedef struct {
    struct truth_file *by_number, *by_stem;
    size_t n_files;
    size_t frame_place; /* Which number of a frame's name counts, from the last. */
} truth_index;

/* Of several numbers in a name, the last that changes from file to file counts. */
truth_index truths_new(text_list truths, text_list frames);
/* Returns the path of the frame's truth, or NULL. Dies if either file could be paired with two. */
const char *truth_for(truth_index *index, const char *frame);
const char *truth_path_at(const truth_index *index, size_t place);
void truths_free(truth_index *index);

#endif
