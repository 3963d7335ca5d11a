#include "sim/engines/opencl/layers.h"

#include "kernels/rate.h"
#include "sim/engines/opencl/buffers.h"
#include "sim/engines/opencl/weight_cache.h"

#include <pthread.h>
#include <stdlib.h>

/* As in kernels/layers/lanes.cl. */
enum { UNITS = 4, NEURONS = 2, GROUP_COLUMNS = COLUMN_MULTIPLE / UNITS };
enum { MOST_GROUP_ROWS = 8, MOST_ROWS_IN_A_DIMENSION = 1 << 15 };

typedef struct {
    workspace base;
    device_layers *layers;
    open_device device; /* With this workspace's own queue. */
    device_buffer memory, rate;
    staging_buffer staging;
    cl_kernel kernels[N_LAYER_KERNELS];
    size_t most_items[N_LAYER_KERNELS]; /* In a work group. */
    bool has_launched;                  /* Kernels may be in its queue. */
    bool is_launching;                  /* It holds the lock. */
    double timed_from;                  /* When the launches that are being timed began, or 0. */
} device_space;

struct device_layers {
    const open_device *device;
    /* This guards the programs and the weights. A workspace also holds it through a row of brief
     * launches, since a driver launches several times as fast for one thread as for many at once.
     * Long kernels are launched without it, so that those of several workspaces overlap. */
    pthread_mutex_t lock;
    weight_cache weights;
    double *kernel_seconds;
    cl_program programs[N_LAYER_KERNELS];
    device_space spaces[MOST_DEVICE_WORKSPACES];
};

static bool succeeds(device_space *d, cl_int code, const char *doing) {
    if (d->base.status == STOCHSIM_OK)
        d->base.status = opencl_check(&d->device, code, doing, &d->base.failure);
    return d->base.status == STOCHSIM_OK;
}

static stochsim_status reserve_buffers(device_space *d, size_t n_words, stochsim_error *error) {
    TRY(reserve_on_device(&d->device, &d->memory, n_words * sizeof(uint32_t), error));
    return reserve_on_device(&d->device, &d->rate, RATE_WORDS * sizeof(uint32_t), error);
}

static void reserve(workspace *w, size_t n_words, const uint32_t *rate) {
    device_space *d = (device_space *)w;
    cl_int code = CL_SUCCESS;
    w->status = STOCHSIM_OK;
    if (!d->device.queue)
        d->device.queue = cl.CreateCommandQueue(d->device.context, d->device.id, 0, &code);
    if (succeeds(d, code, "creating a queue"))
        w->status = reserve_buffers(d, n_words, &w->failure);
    if (w->status == STOCHSIM_OK)
        succeeds(d,
                 cl.EnqueueWriteBuffer(d->device.queue, d->rate.memory, CL_TRUE, 0,
                                       RATE_WORDS * sizeof *rate, rate, 0, NULL, NULL),
                 "sending the fault rate");
}

static void start_timing(device_space *d) {
    if (d->layers->kernel_seconds && d->timed_from == 0 && cl.Finish(d->device.queue) == CL_SUCCESS)
        d->timed_from = seconds_now();
}

static void end_launches(device_space *d) {
    if (d->is_launching) {
        cl.Flush(d->device.queue);
        pthread_mutex_unlock(&d->layers->lock);
    }
    d->is_launching = false;
    if (d->timed_from > 0 && cl.Finish(d->device.queue) == CL_SUCCESS)
        *d->layers->kernel_seconds += seconds_now() - d->timed_from;
    d->timed_from = 0;
}

static uint32_t *open_words(workspace *w, uint32_t place, size_t n_words) {
    (void)place;
    device_space *d = (device_space *)w;
    end_launches(d);
    if (w->status == STOCHSIM_OK)
        w->status = reserve_staging(&d->device, &d->staging, n_words, &w->failure);
    return w->status == STOCHSIM_OK ? d->staging.words : NULL;
}

/* On NVIDIA's driver, a transfer that is queued behind kernels holds up the transfers of all other
 * workspaces until those kernels end. So none is queued before its own queue is empty. */
static bool await_kernels(device_space *d) {
    if (d->has_launched)
        succeeds(d, cl.Finish(d->device.queue), "running a network");
    d->has_launched = false;
    return d->base.status == STOCHSIM_OK;
}

static void send(workspace *w, uint32_t place, size_t n_words) {
    device_space *d = (device_space *)w;
    if (await_kernels(d))
        succeeds(d,
                 cl.EnqueueWriteBuffer(d->device.queue, d->memory.memory, CL_TRUE,
                                       place * sizeof(uint32_t), n_words * sizeof(uint32_t),
                                       d->staging.words, 0, NULL, NULL),
                 "sending a network's arrays");
}

static const uint32_t *fetch(workspace *w, uint32_t place, size_t n_words) {
    device_space *d = (device_space *)w;
    uint32_t *words = open_words(w, place, n_words);
    if (!words || !await_kernels(d))
        return NULL;
    cl_int code =
        cl.EnqueueReadBuffer(d->device.queue, d->memory.memory, CL_TRUE, place * sizeof *words,
                             n_words * sizeof *words, words, 0, NULL, NULL);
    return succeeds(d, code, "fetching a network's results") ? words : NULL;
}

static const struct {
    const char *function, *arguments;
    size_t n_bytes;
} KERNELS[] = {
#define DESCRIBE_KERNEL(name, function, arguments) {#function, #arguments, sizeof(arguments)},
    EACH_LAYER_KERNEL(DESCRIBE_KERNEL)};

/* Each kernel is a program of its own, as a network needs only some of them. */
static stochsim_status compile(device_layers *layers, layer_kernel kernel, stochsim_error *error) {
    static const char *const COMMON[] = {"kernels/word_opencl.cl", "kernels/layers/arguments.h",
                                         "kernels/layers/lanes.cl", NULL};
    static const char *const OF_PAIRS[] = {"kernels/layers/pairs.h", "kernels/layers/pairs.cl",
                                           NULL};
    static const char *const OF_MATRICES[] = {"kernels/layers/matrix.cl", NULL};
    static const char *const OF_STREAMS[] = {"kernels/logic.h",
                                             "kernels/random.h",
                                             "kernels/rate.h",
                                             "kernels/chance.h",
                                             "kernels/layers/item.h",
                                             "kernels/layers/streams.h",
                                             "kernels/layers/adders.h",
                                             "kernels/layers/tables.h",
                                             "kernels/layers/sums.h",
                                             "kernels/layers/launch.cl",
                                             NULL};
    char head[256];
    const char *texts[COUNT_OF(COMMON) + COUNT_OF(OF_STREAMS)] = {head};
    unsigned n_texts = 1;
    snprintf(head, sizeof head,
             "#define VECTOR_UNITS %d\ntypedef uint%d word;\n#define FUNCTION %s\n#define "
             "ARGUMENTS %s\n",
             UNITS, UNITS, KERNELS[kernel].function, KERNELS[kernel].arguments);
    for (const char *const *file = COMMON; *file; file++)
        texts[n_texts++] = embedded_text(*file);
    for (const char *const *file = is_of_pairs(kernel)      ? OF_PAIRS
                                   : is_of_matrices(kernel) ? OF_MATRICES
                                                            : OF_STREAMS;
         *file; file++)
        texts[n_texts++] = embedded_text(*file);
    return device_compile(layers->device, texts, n_texts, &layers->programs[kernel], error);
}

static bool has_kernel(device_space *d, layer_kernel kernel) {
    if (d->base.status != STOCHSIM_OK || d->kernels[kernel])
        return d->base.status == STOCHSIM_OK;
    cl_int code = CL_SUCCESS;
    size_t largest = 1;
    if (!d->layers->programs[kernel])
        d->base.status = compile(d->layers, kernel, &d->base.failure);
    if (d->base.status == STOCHSIM_OK)
        d->kernels[kernel] = cl.CreateKernel(d->layers->programs[kernel], "run_rows", &code);
    if (!succeeds(d, code, "creating a network's kernel"))
        return false;
    cl.GetKernelWorkGroupInfo(d->kernels[kernel], d->device.id, CL_KERNEL_WORK_GROUP_SIZE,
                              sizeof largest, &largest, NULL);
    d->most_items[kernel] = d->device.is_gpu ? largest : 1;
    return true;
}

typedef struct {
    size_t all[3], group[3];
} work_items;

/* A GPU's work group is a few columns of many rows, which then share their inputs in the cache. */
static work_items items_of_streams(const layer_launch *l, uint32_t n_rows, size_t most_items) {
    size_t n_columns = l->frame.end_column - l->frame.first_column;
    size_t most_rows = MIN(most_items / GROUP_COLUMNS, MOST_GROUP_ROWS), height = 1;
    while (2 * height <= most_rows && height < n_rows)
        height *= 2;
    size_t width = MAX(most_rows * GROUP_COLUMNS / height, 1);
    return (work_items){.all = {divide_up(n_columns, UNITS * width) * width,
                                MIN(divide_up(n_rows, height) * height, MOST_ROWS_IN_A_DIMENSION),
                                divide_up(n_rows, MOST_ROWS_IN_A_DIMENSION)},
                        .group = {width, height, 1}};
}

/* Filling has few items, so its groups are small, and spread over the device. */
static work_items items_of_pairs(const layer_launch *l, size_t most_items) {
    size_t width = MIN(most_items, l->kernel == ADD_PAIR_ROWS ? 256 : 64);
    size_t n_items = (size_t)l->n_rows * (l->arguments.add_pairs.layout.n_words / PAIR_ITEM_WORDS);
    return (work_items){.all = {divide_up(n_items, width) * width, 1, 1}, .group = {width, 1, 1}};
}

static work_items items_of_matrices(const layer_launch *l) {
    enum { WARP_ITEMS = 32, GROUP_WARPS = 4, WIDTH = GROUP_WARPS * WARP_ITEMS };
    return (work_items){.all = {divide_up(l->n_rows, GROUP_WARPS) * WIDTH, 1, 1},
                        .group = {WIDTH, 1, 1}};
}

static void enqueue(device_space *d, const layer_launch *l, cl_mem weights) {
    layer_kernel kernel = l->kernel;
    uint32_t n_rows = is_sum(kernel) ? count_blocks(l, NEURONS) : l->n_rows;
    work_items items = is_of_pairs(kernel) ? items_of_pairs(l, d->most_items[kernel])
                       : is_of_matrices(kernel)
                           ? items_of_matrices(l)
                           : items_of_streams(l, n_rows, d->most_items[kernel]);
    const struct {
        size_t size;
        const void *value;
    } arguments[] = {{sizeof(cl_mem), &d->memory.memory},      {sizeof(cl_mem), &weights},
                     {sizeof(cl_mem), &d->rate.memory},        {sizeof l->frame, &l->frame},
                     {KERNELS[kernel].n_bytes, &l->arguments}, {sizeof n_rows, &n_rows}};
    bool is_ready = true;
    for (cl_uint i = 0; is_ready && i < COUNT_OF(arguments); i++)
        is_ready = succeeds(
            d, cl.SetKernelArg(d->kernels[kernel], i, arguments[i].size, arguments[i].value),
            "setting a kernel's arguments");
    start_timing(d);
    d->has_launched = true;
    if (is_ready)
        succeeds(d,
                 cl.EnqueueNDRangeKernel(d->device.queue, d->kernels[kernel], 3, NULL, items.all,
                                         items.group, 0, NULL, NULL),
                 "launching a network's kernel");
}

static void launch(workspace *w, const layer_launch *l) {
    device_space *d = (device_space *)w;
    if (w->status != STOCHSIM_OK)
        return;
    if (!d->is_launching)
        pthread_mutex_lock(&d->layers->lock);
    cl_mem weights = NULL;
    if (has_kernel(d, l->kernel) && l->weights)
        w->status =
            weight_cache_get(&d->layers->weights, &d->device, l->weights, &weights, &w->failure);
    d->is_launching = l->is_brief;
    if (!d->is_launching)
        pthread_mutex_unlock(&d->layers->lock);
    if (w->status != STOCHSIM_OK)
        return;
    /* A kernel that has no weights does not read this argument. */
    enqueue(d, l, weights ? weights : d->rate.memory);
    if (weights)
        cl.ReleaseMemObject(weights);
}

static void finish(workspace *w) {
    device_space *d = (device_space *)w;
    end_launches(d);
    if (d->device.queue)
        cl.Finish(d->device.queue);
}

device_layers *device_layers_new(const open_device *device, double *kernel_seconds) {
    static const workspace_calls CALLS = {reserve, open_words, send, fetch, launch, finish};
    device_layers *layers = calloc(1, sizeof *layers);
    if (!layers)
        return NULL;
    layers->device = device;
    layers->kernel_seconds = kernel_seconds;
    pthread_mutex_init(&layers->lock, NULL);
    for (device_space *d = layers->spaces; d < layers->spaces + MOST_DEVICE_WORKSPACES; d++) {
        d->base.calls = &CALLS;
        d->layers = layers;
        d->device = *device;
        d->device.queue = NULL;
    }
    return layers;
}

void device_layers_free(device_layers *layers) {
    if (!layers)
        return;
    for (device_space *d = layers->spaces; d < layers->spaces + MOST_DEVICE_WORKSPACES; d++) {
        release_staging(&d->device, &d->staging);
        release_on_device(&d->memory);
        release_on_device(&d->rate);
        for (size_t k = 0; k < N_LAYER_KERNELS; k++)
            if (d->kernels[k])
                cl.ReleaseKernel(d->kernels[k]);
        if (d->device.queue)
            cl.ReleaseCommandQueue(d->device.queue);
    }
    for (size_t k = 0; k < N_LAYER_KERNELS; k++)
        if (layers->programs[k])
            cl.ReleaseProgram(layers->programs[k]);
    weight_cache_free(&layers->weights);
    pthread_mutex_destroy(&layers->lock);
    free(layers);
}

void device_layers_start_job(device_layers *layers) {
    weight_cache_sweep(&layers->weights);
}

workspace *device_workspace(device_layers *layers, unsigned index) {
    return &layers->spaces[index].base;
}
