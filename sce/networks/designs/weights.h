/* Scales a layer's weights, and turns them into codes. */
#ifndef SCE_NETWORKS_WEIGHTS_H
#define SCE_NETWORKS_WEIGHTS_H

#include "sce/networks/network.h"

/* Gives the weight scale: the largest weight, or the root mean square times `clip` if that is less
 * and not 0. A bias is never clipped. It takes several inputs, or in UGemm raises the scale. Inputs
 * of value v come as streams of (v - input_offset) / input scale. */
double fit_weights(const stochsim_network *network, layer *l, double input_offset, double clip);
/* Sets the layer's products, codes and share of clipped weights, from its scales. Unless it
 * `may_clip`, a weight that does not fit is refused. */
stochsim_status encode_weights(stochsim_network *network, layer *l, double input_offset,
                               bool may_clip, stochsim_error *error);

#endif
