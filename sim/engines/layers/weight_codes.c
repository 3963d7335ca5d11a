#include "sim/engines/layers/weight_codes.h"

#include <stdlib.h>

enum { VECTOR_BYTES = 64 };

weight_codes *weight_codes_new(size_t n_words) {
    size_t n_vectors = divide_up(MAX(n_words, 1) * sizeof(uint32_t), VECTOR_BYTES);
    weight_codes *codes = malloc(sizeof *codes);
    uint32_t *words = codes ? aligned_alloc(VECTOR_BYTES, n_vectors * VECTOR_BYTES) : NULL;
    if (!words) {
        free(codes);
        return NULL;
    }
    *codes = (weight_codes){.words = words, .n_words = n_words, .n_holders = 1};
    return codes;
}

void weight_codes_free(weight_codes *codes) {
    if (!codes)
        return;
    free(codes->words);
    codes->is_freed = true;
    weight_codes_release(codes);
}

void weight_codes_hold(weight_codes *codes) {
    codes->n_holders++;
}

void weight_codes_release(weight_codes *codes) {
    if (--codes->n_holders == 0)
        free(codes);
}
