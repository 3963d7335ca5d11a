#include "sim/sources/kind.h"

uint32_t as_fraction(uint64_t numerator, uint64_t denominator) {
    if (denominator <= UINT32_MAX)
        return (uint32_t)((numerator << SOURCE_BITS) / denominator);
    uint64_t fraction = 0;
    for (int byte = 0; byte < 4; byte++) {
        fraction = fraction << 8 | (numerator << 8) / denominator;
        numerator = (numerator << 8) % denominator;
    }
    return (uint32_t)fraction;
}

stochsim_status hand_out_distinct(const source_kind *kind, size_t option,
                                  bool (*is_allowed)(uint32_t value), number_source *sources,
                                  size_t n_sources, stochsim_error *error) {
    enum { N_VALUES = 1024, LARGEST = 8161 }; /* The 1,024th prime. */
    bool taken[LARGEST + 1] = {false};
    uint32_t last = is_allowed ? LARGEST : N_VALUES, next = 1;
    for (const number_source *s = sources; s < sources + n_sources; s++)
        if (s->kind == kind && s->options[option] <= last)
            taken[s->options[option]] = true;
    for (number_source *s = sources; s < sources + n_sources; s++) {
        if (s->kind != kind || s->options[option])
            continue;
        while (next <= last && (taken[next] || (is_allowed && !is_allowed(next))))
            next++;
        if (next > last)
            return INVALID(error, "the circuit needs more than %d distinct %s sources", N_VALUES,
                           kind->topic.name);
        s->options[option] = next++;
    }
    return STOCHSIM_OK;
}
