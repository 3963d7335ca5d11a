/* A scale for each input channel, which is folded into the weights, and one for each output. */
#ifndef SCE_NETWORKS_CHANNEL_SCALES_H
#define SCE_NETWORKS_CHANNEL_SCALES_H

#include "sce/networks/network.h"

/* What the streams of one run are like. */
typedef struct {
    uint32_t length;
    bool has_shifts;
} stream_quality;

/* Chooses the scales of a layer that has surveys, for the least error on such streams, and makes
 * its weights' codes. The arrays come from `memory`. */
stochsim_status fit_channel_scales(const stochsim_design *design, layer *l, stream_quality streams,
                                   arena *memory, stochsim_error *error);
/* Makes the codes of a layer that has its scales. */
stochsim_status encode_channel_weights(const stochsim_design *design, layer *l,
                                       stochsim_error *error);

#endif
