/* The pictures that a device holds. Each is sent once, and stays until its room is needed. */
#ifndef SIM_OPENCL_ALBUM_H
#define SIM_OPENCL_ALBUM_H

#include "sim/engines/opencl/buffers.h"

typedef struct {
    uint64_t identity, last_pass;
    device_buffer buffer;
} held_picture;

/* Start from {0}. */
typedef struct {
    arena memory;
    LIST(held_picture) pictures;
    size_t n_bytes;
    uint64_t pass; /* Count it up for each pass. What the present one has used stays. */
} picture_album;

/* Any queue may read the picture once this has returned. */
stochsim_status album_get(picture_album *album, const open_device *device,
                          const stochsim_known_picture *known, cl_mem *memory,
                          stochsim_error *error);
void album_free(picture_album *album);

#endif
