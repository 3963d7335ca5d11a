/* Scales a layer's weights, and turns them into codes. */
#ifndef SCE_NETWORKS_WEIGHTS_H
#define SCE_NETWORKS_WEIGHTS_H

#include "sce/networks/designs/design.h"

/* Gives the weight scale. That is the largest weight, or the root mean square times `clip` if this
 * is less and not 0. A bias is never clipped. It takes several inputs or, with a conditional
 * multiplier, raises the scale. */
double fit_weights(const layer_planner *p, double clip);
/* Sets the stage's numbers of products, from its shape and its way of counting. */
stochsim_status count_products(const layer_planner *p);
/* Sets the stage's products and codes, and the share of clipped weights, from the layer's scales.
 * Unless it `may_clip`, a weight that does not fit is refused. */
stochsim_status encode_weights(const layer_planner *p, bool may_clip);

#endif
