#include "apps/lib/jobs/input_sample.h"

#include <string.h>

enum { MOST_RESULTS = 1 << 21, MOST_CODES = 1 << 24 };

static void thin_out(input_sample *s) {
    size_t n_kept = 0, n_bytes = s->n_inputs * sizeof *s->codes.items;
    s->sparseness = 2 * s->sparseness + 1;
    for (size_t i = 0; i < s->draws.count; i++) {
        if (s->draws.items[i] & s->sparseness)
            continue;
        if (n_bytes) {
            memmove(s->codes.items + n_kept * s->n_inputs, s->codes.items + i * s->n_inputs,
                    n_bytes);
            memmove(s->next_codes.items + n_kept * s->n_inputs,
                    s->next_codes.items + i * s->n_inputs, n_bytes);
        }
        s->draws.items[n_kept++] = s->draws.items[i];
    }
    s->draws.count = n_kept;
    s->codes.count = s->next_codes.count = n_kept * s->n_inputs;
}

void sample_results(input_sample *s, uint64_t n_results, uint64_t salt, code_reader *read,
                    void *context) {
    size_t most_results = MIN(MOST_RESULTS, MOST_CODES / MAX(s->n_inputs, 1));
    for (uint64_t result = 0; result < n_results && !s->memory.failed; result++) {
        uint32_t draw = scatter(result, scatter(salt, 0));
        if (s->draws.count == most_results)
            thin_out(s);
        if (draw & s->sparseness)
            continue;
        APPEND(&s->memory, s->draws, draw);
        for (size_t i = 0; i < s->n_inputs; i++) {
            APPEND(&s->memory, s->codes, read(context, result, false, i));
            APPEND(&s->memory, s->next_codes, read(context, result, true, i));
        }
    }
}
