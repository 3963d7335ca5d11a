/* Reads frames as the command does: from files, folders, TIFF stacks or one video, with the true
 * pictures that go with them. */
#ifndef STOCHSIM_FOOTAGE_H
#define STOCHSIM_FOOTAGE_H

#include "inputs.h"

STOCHSIM_BEGIN

typedef struct stochsim_footage stochsim_footage;

/* The options say how pictures are read. Free *footage with stochsim_footage_free. */
stochsim_status stochsim_footage_new(const stochsim_options *options, bool has_masks_as_truths,
                                     stochsim_footage **footage, stochsim_error *error);
void stochsim_footage_free(stochsim_footage *footage);

/* Call each at most once, in this order. A folder stands for its pictures, in numeric order, and
 * unless `keeps_order` so are the files that are named. A video needs FFmpeg. */
stochsim_status stochsim_list_frames(stochsim_footage *footage, const char *const *paths,
                                     size_t n_paths, bool keeps_order, stochsim_error *error);
/* The path is a folder of true pictures, or one file. */
stochsim_status stochsim_list_truths(stochsim_footage *footage, const char *path,
                                     stochsim_error *error);

/* It is 0 for a video, whose frames should be pulled so that memory does not grow with them. */
size_t stochsim_count_listed_frames(const stochsim_footage *footage);
/* Returns the path of a listed truth, in numeric order, or NULL past the last. */
const char *stochsim_listed_truth_at(const stochsim_footage *footage, size_t index);
/* Returns what the user should be told of the files, or NULL past the last note. */
const char *stochsim_footage_note_at(const stochsim_footage *footage, size_t index);

/* Adds the next listed frame, or at the end none. */
stochsim_status stochsim_add_listed_frame(stochsim_footage *footage, stochsim_frames *frames,
                                          bool *is_added, stochsim_error *error);
/* Gives the frame that was added last the listed truth with its name, or else with its number, if
 * there is one. A frame with no name has its position as its number. */
stochsim_status stochsim_add_listed_truth(stochsim_footage *footage, stochsim_frames *frames,
                                          stochsim_error *error);
/* Fails if truths were listed, but no frame has been given one. */
stochsim_status stochsim_check_pairing(const stochsim_footage *footage, stochsim_error *error);

STOCHSIM_END
#endif
