/* An even sample of the inputs that a circuit gets in a job, each with those of the result that
 * follows it in the hardware. */
#ifndef APPS_INPUT_SAMPLE_H
#define APPS_INPUT_SAMPLE_H

#include "sim/support/arena.h"

/* Set n_inputs, and leave the rest zero. A result is taken if its draw has none of the bits of
 * `sparseness`, which grows whenever the sample is full. */
typedef struct {
    size_t n_inputs;
    arena memory;
    uint32_t sparseness;
    LIST(uint32_t) draws, codes, next_codes;
} input_sample;

/* Gives one input's code for a result, or for the one after it. */
typedef uint32_t code_reader(void *context, uint64_t result, bool is_next, size_t input);

/* Offers some results. `salt` tells them from those of other calls. Check the memory afterwards. */
void sample_results(input_sample *sample, uint64_t n_results, uint64_t salt, code_reader *read,
                    void *context);

#endif
