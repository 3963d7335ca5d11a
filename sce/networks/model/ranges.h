/* The ranges of the floating-point model's values on some samples. */
#ifndef SCE_NETWORKS_RANGES_H
#define SCE_NETWORKS_RANGES_H

#include "sce/networks/model/exact.h"

/* Every member is 0 if no value was seen. `sum` adds up the magnitudes. */
typedef struct {
    double lowest, highest, sum, squares, n_values;
} value_range;

static inline double largest_in(value_range range) {
    return MAX(range.highest, -range.lowest);
}

/* ranges[0] is the input's, and ranges[1 + i] is layer i's. `visit` may be NULL, or is called as in
 * run_model. */
stochsim_status find_ranges(const stochsim_network *network, size_t n_samples, const double *inputs,
                            value_range *ranges, result_visitor *visit, void *context,
                            stochsim_error *error);

#endif
