#include "sim/engines/opencl/picture_cache.h"

/* The last pass's pictures stay too, as the next frames look back on them. */
enum { KEPT_BYTES = 64 << 20, KEPT_PASSES = 2 };

/* NULL if memory has run out. */
static cached_picture *find_room(picture_cache *cache) {
    cached_picture *stalest = cache->pictures.items;
    EACH (cached, cache->pictures)
        stalest = cached->last_pass < stalest->last_pass ? cached : stalest;
    if (cache->n_bytes >= KEPT_BYTES && stalest && stalest->last_pass + KEPT_PASSES <= cache->pass)
        return stalest;
    APPEND(&cache->memory, cache->pictures, (cached_picture){0});
    return cache->memory.failed ? NULL : &cache->pictures.items[cache->pictures.count - 1];
}

static stochsim_status send_picture(const open_device *device, const stochsim_picture *picture,
                                    device_buffer *buffer, stochsim_error *error) {
    size_t n_bytes = picture->width * picture->height;
    TRY(reserve_on_device(device, buffer, n_bytes, error));
    cl_int code = cl.EnqueueWriteBuffer(device->queue, buffer->memory, CL_TRUE, 0, n_bytes,
                                        picture->pixels, 0, NULL, NULL);
    return opencl_check(device, code == CL_SUCCESS ? cl.Finish(device->queue) : code,
                        "copying to the device", error);
}

stochsim_status picture_cache_get(picture_cache *cache, const open_device *device,
                                  const stochsim_known_picture *known, cl_mem *memory,
                                  stochsim_error *error) {
    size_t n_bytes = known->picture->width * known->picture->height;
    cached_picture *found = NULL;
    EACH (cached, cache->pictures)
        if (cached->last_pass && cached->identity == known->identity &&
            cached->buffer.n_bytes >= n_bytes)
            found = cached;
    if (!found) {
        if (!(found = find_room(cache)))
            return take_arena_status(&cache->memory, error);
        found->last_pass = 0;
        cache->n_bytes -= found->buffer.n_bytes;
        stochsim_status status = send_picture(device, known->picture, &found->buffer, error);
        cache->n_bytes += found->buffer.n_bytes;
        TRY(status);
    }
    found->identity = known->identity;
    found->last_pass = cache->pass;
    *memory = found->buffer.memory;
    return STOCHSIM_OK;
}

void picture_cache_free(picture_cache *cache) {
    EACH (cached, cache->pictures)
        release_on_device(&cached->buffer);
    arena_free(&cache->memory);
}
