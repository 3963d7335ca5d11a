#include "sim/engines/opencl/album.h"

/* The last pass's pictures stay too, as the next frames look back on them. */
enum { KEPT_BYTES = 64 << 20, KEPT_PASSES = 2 };

/* NULL if memory has run out. */
static held_picture *find_room(picture_album *album) {
    held_picture *stalest = album->pictures.items;
    EACH (held, album->pictures)
        stalest = held->last_pass < stalest->last_pass ? held : stalest;
    if (album->n_bytes >= KEPT_BYTES && stalest && stalest->last_pass + KEPT_PASSES <= album->pass)
        return stalest;
    APPEND(&album->memory, album->pictures, (held_picture){0});
    return album->memory.failed ? NULL : &album->pictures.items[album->pictures.count - 1];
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

stochsim_status album_get(picture_album *album, const open_device *device,
                          const stochsim_known_picture *known, cl_mem *memory,
                          stochsim_error *error) {
    size_t n_bytes = known->picture->width * known->picture->height;
    held_picture *found = NULL;
    EACH (held, album->pictures)
        if (held->last_pass && held->identity == known->identity && held->buffer.n_bytes >= n_bytes)
            found = held;
    if (!found) {
        if (!(found = find_room(album)))
            return take_arena_status(&album->memory, error);
        found->last_pass = 0;
        album->n_bytes -= found->buffer.n_bytes;
        stochsim_status status = send_picture(device, known->picture, &found->buffer, error);
        album->n_bytes += found->buffer.n_bytes;
        TRY(status);
    }
    found->identity = known->identity;
    found->last_pass = album->pass;
    *memory = found->buffer.memory;
    return STOCHSIM_OK;
}

void album_free(picture_album *album) {
    EACH (held, album->pictures)
        release_on_device(&held->buffer);
    arena_free(&album->memory);
}
