/* The files or the video behind some frames. The command reads its members, to guard and digest
 * those files. */
#ifndef APPS_FOOTAGE_H
#define APPS_FOOTAGE_H

#include "apps/lib/footage/frame_stream.h"
#include "apps/lib/footage/pairing.h"
#include "apps/lib/jobs/frames.h"

/* Says which page of which TIFF file a frame is. `stack` is NULL for a file of one picture. */
typedef struct {
    const char *stack;
    uint64_t page;
} page_place;

struct stochsim_footage {
    file_findings findings;
    frame_rules rules;
    uint32_t first_position;

    text_list files;
    text_list names;         /* Each frame's name, unless they come from a stream. */
    LIST(page_place) places; /* There is one for each name. */
    size_t n_added;
    const char *video_path; /* It is NULL, or the only file. */
    frame_stream stream;    /* It has a name if the frames come from it. */

    const char *truth_path; /* It is NULL if there are no truths. */
    text_list truth_files;
    truth_index truths;
    bool has_one_truth; /* One clean picture serves all of a filter's frames. */
    size_t n_paired;
};

/* As stochsim_add_listed_frame, for a stream. If its request has colours that the rules do not
 * want, they are left in *colours, which the caller frees. */
stochsim_status add_streamed_frame(stochsim_footage *footage, stochsim_frames *frames,
                                   bool *is_added, image *colours, stochsim_error *error);

#endif
