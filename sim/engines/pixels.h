/* Inputs that are the pixels of pictures. */
#ifndef SIM_PIXELS_H
#define SIM_PIXELS_H

#include "sim/circuit.h"

typedef struct {
    const stochsim_known_picture *pictures; /* By block, then age. */
    size_t n_ages;
} pixel_source;

static inline const stochsim_known_picture *
picture_of_input(const pixel_source *source, size_t block, const stochsim_input *input) {
    return &source->pictures[block * source->n_ages + input->age];
}

stochsim_status pixels_check(const pixel_source *source, const stochsim_circuit *circuit,
                             const stochsim_work *work, stochsim_error *error);
void pixels_read(const pixel_source *source, stochsim_span span, const stochsim_input *input,
                 uint32_t *codes);

#endif
