/* The ranges of the floating-point model's values on some samples, and what the hardware would lose
 * of such values. */
#ifndef SCE_NETWORKS_RANGES_H
#define SCE_NETWORKS_RANGES_H

#include "sce/networks/network.h"

/* All 0 if no value was seen. The sums are of magnitudes. */
typedef struct {
    double lowest, highest, sum, squares, n_values;
} value_range;

static inline double largest_in(value_range range) {
    return MAX(range.highest, -range.lowest);
}

/* ranges[0] is the input's, and ranges[1 + i] is layer i's. */
stochsim_status find_ranges(const stochsim_network *network, size_t n_samples, const double *inputs,
                            value_range *ranges, stochsim_error *error);
/* Whether doubt_ranges could have anything to say. */
bool may_saturate(const stochsim_network *network);
void doubt_ranges(const stochsim_network *network, const value_range *ranges,
                  stochsim_text_visitor *visit, void *context);

#define TELL(visit, context, ...)           \
    do {                                    \
        stochsim_error told;                \
        describe_error(&told, __VA_ARGS__); \
        (visit)(context, told.message);     \
    } while (0)

#endif
