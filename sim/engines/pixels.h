/* Inputs that are the pixels of pictures. */
#ifndef SIM_PIXELS_H
#define SIM_PIXELS_H

#include "sim/circuit.h"

typedef struct {
    const stochsim_known_picture *pictures; /* By block, then age. */
    size_t n_ages;
    const stochsim_packed_mask *masks; /* If it is not NULL, each block has one, and no pictures. */
} pixel_source;

static inline const stochsim_known_picture *
picture_of_input(const pixel_source *source, size_t block, const stochsim_input *input) {
    return &source->pictures[block * source->n_ages + input->age];
}

stochsim_status pixels_check(const pixel_source *source, const stochsim_circuit *circuit,
                             const stochsim_work *work, stochsim_error *error);
void pixels_read(const pixel_source *source, stochsim_span span, const stochsim_input *input,
                 uint32_t *codes);
/* Sets the bits of `plane` that stand for the span's lanes, from its first word on. The source must
 * have masks, and those words must be 0. */
void pixels_read_plane(const pixel_source *source, stochsim_span span, const stochsim_input *input,
                       uint32_t *plane);

#endif
