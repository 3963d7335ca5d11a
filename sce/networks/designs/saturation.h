/* Warns of what a design's hardware would lose of values in some ranges. */
#ifndef SCE_NETWORKS_SATURATION_H
#define SCE_NETWORKS_SATURATION_H

#include "sce/networks/designs/design.h"

/* Whether review_ranges could have anything to say. */
bool may_saturate(const stochsim_network *network);
/* The ranges are those that find_ranges gives. */
void review_ranges(const stochsim_network *network, const value_range *ranges,
                   stochsim_text_visitor *visit, void *context);

#endif
