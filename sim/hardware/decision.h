/* The comparison that makes a mask of an output's count. Its scale, offset and coding are folded
 * into one constant. */
#ifndef SIM_HARDWARE_DECISION_H
#define SIM_HARDWARE_DECISION_H

#include "sim/support/support.h"

/* The mask is (count >= turning_count) != is_set_at_zero. */
typedef struct {
    bool is_set_at_zero;
    uint64_t turning_count; /* The least at which the mask changes, or 0 if it never does. */
} decision;

bool is_above(const stochsim_output *output, uint64_t count, uint32_t length);
/* For an output with `above`, whose counter has n_bits. */
decision decision_of(const stochsim_output *output, uint32_t length, unsigned n_bits);

#endif
