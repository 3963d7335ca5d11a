#include "sim/engines/opencl/buffers.h"

static stochsim_status allocate(const open_device *device, device_buffer *buffer,
                                cl_mem_flags flags, size_t n_bytes, stochsim_error *error) {
    cl_int code = CL_SUCCESS;
    n_bytes = MAX(n_bytes, 16);
    buffer->memory = cl.CreateBuffer(device->context, flags, n_bytes, NULL, &code);
    buffer->n_bytes = buffer->memory ? n_bytes : 0;
    return opencl_check(device, code, "allocating a buffer", error);
}

void release_on_device(device_buffer *buffer) {
    if (buffer->memory)
        cl.ReleaseMemObject(buffer->memory);
    *buffer = (device_buffer){0};
}

stochsim_status reserve_on_device(const open_device *device, device_buffer *buffer, size_t n_bytes,
                                  stochsim_error *error) {
    if (buffer->memory && n_bytes <= buffer->n_bytes)
        return STOCHSIM_OK;
    release_on_device(buffer);
    return allocate(device, buffer, CL_MEM_READ_WRITE, n_bytes, error);
}

void release_staging(const open_device *device, staging_buffer *buffer) {
    if (buffer->words) {
        cl.EnqueueUnmapMemObject(device->queue, buffer->pinned.memory, buffer->words, 0, NULL,
                                 NULL);
        cl.Finish(device->queue);
    }
    release_on_device(&buffer->pinned);
    buffer->words = NULL;
}

stochsim_status reserve_staging(const open_device *device, staging_buffer *buffer, size_t n_words,
                                stochsim_error *error) {
    size_t n_bytes = n_words * sizeof(uint32_t);
    if (!n_bytes || (buffer->words && n_bytes <= buffer->pinned.n_bytes))
        return STOCHSIM_OK;
    release_staging(device, buffer);
    TRY(allocate(device, &buffer->pinned, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, n_bytes,
                 error));
    cl_int code = CL_SUCCESS;
    buffer->words =
        cl.EnqueueMapBuffer(device->queue, buffer->pinned.memory, CL_TRUE,
                            CL_MAP_READ | CL_MAP_WRITE, 0, n_bytes, 0, NULL, NULL, &code);
    return opencl_check(device, code, "mapping a buffer", error);
}
