/* The values that a circuit keeps for each pixel, which make a job's frames a chain.
 *
 * One copy of the circuit has an array of codes. They go by plane of colour, then kept value, then
 * pixel, and the kept values are in the order of their outputs. */
#ifndef APPS_KEPT_VALUES_H
#define APPS_KEPT_VALUES_H

#include "apps/lib/pictures/picture.h"

typedef uint16_t kept_code;

/* The codes of the exact model, and of the circuit in each trial and then at each length. A frame
 * reads `now` and writes `next`, since an engine may have to run a pixel again. */
typedef struct {
    size_t n_codes, n_copies; /* n_codes is that of one copy, and 0 before the first frame. */
    kept_code *exact, *now, *next;
} frame_chain;

/* A chain of one copy between two frames, from which a job can go on. */
typedef struct {
    size_t next_frame; /* An index into the job's frames. */
    size_t n_codes;
    kept_code *codes; /* The exact model's n_codes, and then as many of the circuit's. */
} chain_snapshot;

/* Gives every copy the codes that the circuit starts from. `first` is the picture that stands for
 * the first frame. */
stochsim_status chain_start(frame_chain *chain, const stochsim_circuit *circuit, const image *first,
                            size_t n_planes, size_t n_copies, stochsim_error *error);
/* Replaces the codes of a chain that has been started. */
stochsim_status chain_restore(frame_chain *chain, const chain_snapshot *snapshot,
                              stochsim_error *error);
/* Makes what a frame has written the codes that the next one reads. */
void chain_advance(frame_chain *chain);
void chain_free(frame_chain *chain);

/* Returns which kept value an output gives. It must be one of the last n_kept. */
static inline size_t kept_index(const stochsim_summary *summary, size_t output) {
    return output - (summary->n_outputs - summary->n_kept);
}

static inline uint32_t code_of_position(const stochsim_input *input, uint32_t position) {
    return MIN(position, low_bits(input->n_bits));
}

#endif
