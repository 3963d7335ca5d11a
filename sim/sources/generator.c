#include "sim/sources/generator.h"

#include <Random123/philox.h>

unit_generator unit_generator_start(stream_key key, uint32_t unit, uint32_t stream) {
    philox4x32_ctr_t counter = {{unit, key.frame & stream_frame_mask(stream), key.trial, stream}};
    philox4x32_key_t seed = {{(uint32_t)key.seed, (uint32_t)(key.seed >> 32)}};
    philox4x32_ctr_t hash = philox4x32(counter, seed);
    return (unit_generator){hash.v[0], hash.v[1], hash.v[2]};
}
