#include "sim/hardware/decision.h"

bool is_above(const stochsim_output *output, uint64_t count, uint32_t length) {
    return stochsim_output_value(output, (double)count, length) > output->above;
}

/* The value only rises or only falls with the count, so a binary search finds the turn. */
decision decision_of(const stochsim_output *output, uint32_t length, unsigned n_bits) {
    decision found = {.is_set_at_zero = is_above(output, 0, length)};
    uint64_t low = 0, high = UINT64_MAX >> (64 - n_bits);
    if (is_above(output, high, length) == found.is_set_at_zero)
        return found;
    while (high - low > 1) {
        uint64_t middle = low + (high - low) / 2;
        if (is_above(output, middle, length) == found.is_set_at_zero)
            low = middle;
        else
            high = middle;
    }
    found.turning_count = high;
    return found;
}
