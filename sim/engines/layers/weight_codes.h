/* The codes of a stage's weights. A CPU reads them where they are. A device keeps a copy for as
 * long as they last, and makes it again when they have changed. */
#ifndef SIM_LAYERS_WEIGHT_CODES_H
#define SIM_LAYERS_WEIGHT_CODES_H

#include "sim/support/support.h"

#include <stdatomic.h>

/* Kernels hold a code as a magnitude and this bit. Callers give signed numbers. */
#define SIGN_BIT (UINT32_C(1) << 31)

static inline uint32_t sign_and_magnitude(int32_t code) {
    return code < 0 ? SIGN_BIT | (0U - (uint32_t)code) : (uint32_t)code;
}

typedef struct {
    uint32_t *words; /* Aligned for any vector. */
    size_t n_words;
    uint64_t version; /* Whoever changes the words adds 1, while no run reads them. */
    atomic_bool is_freed;
    atomic_uint n_holders;
} weight_codes;

/* The words are not set. NULL when memory runs out. */
weight_codes *weight_codes_new(size_t n_words);
/* For the owner. It accepts NULL. */
void weight_codes_free(weight_codes *codes);

/* A device that has a copy holds the struct, though not the words, until it sees `is_freed`. */
void weight_codes_hold(weight_codes *codes);
void weight_codes_release(weight_codes *codes);

#endif
