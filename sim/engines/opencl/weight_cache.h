/* A device's copies of the weights that it has run. Each is sent once, and again only when the
 * weights have changed. Start from {0}. The caller keeps threads from using it at once. */
#ifndef SIM_OPENCL_WEIGHT_CACHE_H
#define SIM_OPENCL_WEIGHT_CACHE_H

#include "sim/engines/opencl/buffers.h"

typedef struct {
    struct cached_weights *newest;
    uint64_t n_bytes;
} weight_cache;

/* Sets *buffer to the device's copy, which the caller must release. */
stochsim_status weight_cache_get(weight_cache *cache, const open_device *device,
                                 weight_codes *weights, cl_mem *buffer, stochsim_error *error);
/* Drops the copies of weights that have been freed. */
void weight_cache_sweep(weight_cache *cache);
void weight_cache_free(weight_cache *cache);

#endif
