/* The pictures that a device holds. Each is sent once, and stays until its room is needed. */
#ifndef SIM_OPENCL_PICTURE_CACHE_H
#define SIM_OPENCL_PICTURE_CACHE_H

#include "sim/engines/opencl/buffers.h"

typedef struct {
    uint64_t identity, last_pass;
    device_buffer buffer;
} cached_picture;

/* Start from {0}. */
typedef struct {
    arena memory;
    LIST(cached_picture) pictures;
    size_t n_bytes;
    uint64_t pass; /* The caller counts passes here. The present one's pictures are kept. */
} picture_cache;

/* Any queue may read the picture once this has returned. */
stochsim_status picture_cache_get(picture_cache *cache, const open_device *device,
                                  const stochsim_known_picture *known, cl_mem *memory,
                                  stochsim_error *error);
void picture_cache_free(picture_cache *cache);

#endif
