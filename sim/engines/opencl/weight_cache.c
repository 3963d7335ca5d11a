#include "sim/engines/opencl/weight_cache.h"

#include <stdlib.h>

typedef struct cached_weights {
    weight_codes *weights;
    uint64_t version;
    bool is_sent;
    device_buffer buffer;
    struct cached_weights *older;
} cached_weights;

/* A buffer lasts until the launches that use it are done, so one may be dropped at any time. */
static void drop(weight_cache *cache, cached_weights **link) {
    cached_weights *entry = *link;
    *link = entry->older;
    cache->n_bytes -= entry->buffer.n_bytes;
    release_on_device(&entry->buffer);
    weight_codes_release(entry->weights);
    free(entry);
}

/* Makes the entry of these weights the newest. NULL when memory runs out. */
static cached_weights *bring_to_front(weight_cache *cache, weight_codes *weights) {
    cached_weights **link = &cache->newest;
    while (*link && (*link)->weights != weights)
        link = &(*link)->older;
    cached_weights *entry = *link;
    if (entry) {
        *link = entry->older;
    } else if ((entry = calloc(1, sizeof *entry))) {
        entry->weights = weights;
        weight_codes_hold(weights);
    } else {
        return NULL;
    }
    entry->older = cache->newest;
    return cache->newest = entry;
}

/* The copies may take a quarter of the device's memory. The newest one always stays. */
static void make_room(weight_cache *cache, const open_device *device, size_t n_bytes) {
    while (cache->newest->older && cache->n_bytes + n_bytes > device->memory_bytes / 4) {
        cached_weights **link = &cache->newest->older;
        while ((*link)->older)
            link = &(*link)->older;
        drop(cache, link);
    }
}

static stochsim_status send(weight_cache *cache, const open_device *device, cached_weights *entry,
                            stochsim_error *error) {
    const weight_codes *weights = entry->weights;
    size_t n_bytes = weights->n_words * sizeof *weights->words;
    if (n_bytes > device->largest_buffer_bytes)
        return INVALID(error, "a layer's weights need %.3g GB, and %s takes %.2g; use the CPU",
                       1e-9 * (double)n_bytes, device->name,
                       1e-9 * (double)device->largest_buffer_bytes);
    if (!entry->buffer.memory) {
        make_room(cache, device, n_bytes);
        TRY(reserve_on_device(device, &entry->buffer, n_bytes, error));
        cache->n_bytes += entry->buffer.n_bytes;
    }
    cl_int code = cl.EnqueueWriteBuffer(device->queue, entry->buffer.memory, CL_TRUE, 0, n_bytes,
                                        weights->words, 0, NULL, NULL);
    /* Other queues will read it, and a blocking write has only left the host. */
    if (code == CL_SUCCESS)
        code = cl.Finish(device->queue);
    entry->is_sent = code == CL_SUCCESS;
    entry->version = weights->version;
    return opencl_check(device, code, "sending a layer's weights", error);
}

stochsim_status weight_cache_get(weight_cache *cache, const open_device *device,
                                 weight_codes *weights, cl_mem *buffer, stochsim_error *error) {
    cached_weights *entry = bring_to_front(cache, weights);
    if (!entry)
        return NO_MEMORY(error);
    if (!entry->is_sent || entry->version != weights->version)
        TRY(send(cache, device, entry, error));
    *buffer = entry->buffer.memory;
    return opencl_check(device, cl.RetainMemObject(*buffer), "keeping a layer's weights", error);
}

void weight_cache_sweep(weight_cache *cache) {
    for (cached_weights **link = &cache->newest; *link;) {
        if ((*link)->weights->is_freed)
            drop(cache, link);
        else
            link = &(*link)->older;
    }
}

void weight_cache_free(weight_cache *cache) {
    while (cache->newest)
        drop(cache, &cache->newest);
}
