#include "apps/lib/jobs/kept_values.h"

#include <stdlib.h>
#include <string.h>

enum { PIXEL_BITS = 8 };

/* A value that is wider or narrower than a pixel starts as the same fraction, rounded down. */
static void start_value(const stochsim_input *input, const image *plane, kept_code *codes) {
    for (size_t i = 0; i < plane->width * plane->height; i++)
        codes[i] = (kept_code)(input->starts_from_pixel
                                   ? (uint32_t)plane->pixels[i] << input->n_bits >> PIXEL_BITS
                                   : input->first_code);
}

stochsim_status chain_start(frame_chain *chain, const stochsim_circuit *circuit, const image *first,
                            size_t n_planes, size_t n_copies, stochsim_error *error) {
    const stochsim_summary *summary = stochsim_circuit_summary(circuit);
    size_t n_pixels = first->width * (first->height / n_planes);
    size_t n_codes = n_planes * summary->n_kept * n_pixels, n_bytes = n_codes * sizeof(kept_code);
    *chain = (frame_chain){.n_codes = n_codes,
                           .n_copies = n_copies,
                           .exact = calloc(1, n_bytes),
                           .now = calloc(n_copies, n_bytes),
                           .next = calloc(n_copies, n_bytes)};
    if (!chain->exact || !chain->now || !chain->next)
        return NO_MEMORY(error);
    for (size_t i = 0; i < summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(circuit, i);
        for (size_t p = 0; input->is_kept && p < n_planes; p++) {
            image plane = plane_of(first, p, n_planes);
            size_t value = p * summary->n_kept + kept_index(summary, input->next_output);
            start_value(input, &plane, chain->exact + value * n_pixels);
        }
    }
    for (size_t copy = 0; copy < n_copies; copy++)
        memcpy(chain->now + copy * n_codes, chain->exact, n_bytes);
    return STOCHSIM_OK;
}

stochsim_status chain_restore(frame_chain *chain, const chain_snapshot *snapshot,
                              stochsim_error *error) {
    size_t n_codes = chain->n_codes;
    if (chain->n_copies != 1 || snapshot->n_codes != n_codes)
        return INVALID(error, "the stored kept values are of another circuit or other frames");
    memcpy(chain->exact, snapshot->codes, n_codes * sizeof(kept_code));
    memcpy(chain->now, snapshot->codes + n_codes, n_codes * sizeof(kept_code));
    return STOCHSIM_OK;
}

void chain_advance(frame_chain *chain) {
    kept_code *written = chain->next;
    chain->next = chain->now;
    chain->now = written;
}

void chain_free(frame_chain *chain) {
    free(chain->exact);
    free(chain->now);
    free(chain->next);
    *chain = (frame_chain){0};
}
