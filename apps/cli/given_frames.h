/* Frames from the operands or from standard input, with their truths. These die on bad input. */
#ifndef APPS_GIVEN_FRAMES_H
#define APPS_GIVEN_FRAMES_H

#include "apps/cli/choices.h"
#include "apps/io/pairing.h"

typedef struct {
    stochsim_frames *frames;
    bool is_stream;
    text_list paths;
    uint32_t first_position, white_level;
    const char *background_path, *truth_path;
    truth_index truths;
    bool has_one_truth; /* A filter's clean picture, for all frames. */

    /* Of the frames from `first_result` on. */
    size_t first_result, n_paired;
    const char *first_pair;
} given_frames;

given_frames *given_frames_open(const arguments *args, const run_choices *c);
void given_frames_close(given_frames *given);
/* Says which frames get results. Then, or at the end of a stream, some of them must have a truth.
 */
void given_frames_start_at(given_frames *given, size_t first_result);
void given_frames_check_truths(const given_frames *given);
/* Of the files, their order, and the flags that say how to read them. */
uint64_t given_frames_digest(const given_frames *given);

/* Claims the path of each result's picture. */
void claim_pictures(const given_frames *given, const char *folder);
/* Text to free. */
char *picture_path(const char *folder, const char *frame_name);

#endif
