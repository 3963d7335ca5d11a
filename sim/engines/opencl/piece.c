#include "sim/engines/opencl/piece.h"

#include "sim/engines/opencl/kernel.h"

#include <string.h>

enum { SLICE_UNITS = 512 };

static void take_slices(void *context) {
    piece *p = context;
    for (size_t i = 0; (i = atomic_fetch_add(&p->next_slice, 1)) < p->n_slices;)
        p->do_slice(p, i);
}

static void await_slices(piece *p) {
    pool_wait(&p->whole->launcher->packers, &p->on_host);
}

static void share_slices(piece *p, void (*do_slice)(const piece *, size_t), size_t n_slices) {
    launcher *l = p->whole->launcher;
    unsigned n_workers = (unsigned)MIN(n_slices, l->host.most_threads);
    if (n_workers > 1)
        pool_start(&l->packers, l->host.most_threads - 1);
    l->report->n_threads = MAX(l->report->n_threads, MIN(n_workers, l->packers.n_threads + 1));
    p->do_slice = do_slice;
    p->n_slices = n_slices;
    p->next_slice = 0;
    pool_share(&l->packers, &p->on_host, n_workers, take_slices, p);
}

static uint32_t *staged(const piece *p, int which) {
    return p->staging->buffers[which].words;
}

static stretch slice_of(const piece *p, size_t index) {
    const stretch *all = &p->batch.units;
    size_t start = index * SLICE_UNITS;
    return (stretch){all->first + start, MIN(all->n_units - start, SLICE_UNITS), all->stride,
                     all->end};
}

static void pack_slice(const piece *p, size_t index) {
    const unit_line *line = &p->whole->line;
    const batch *b = &p->batch;
    stretch units = slice_of(p, index);
    uint32_t *given = staged(p, BUFFER_GIVEN) + index * SLICE_UNITS;
    size_t row_groups = line->program->columns.count / COLUMN_GROUP;
    planes_identify(line, units, given);
    for (size_t i = 0; i < units.n_units; i++) {
        size_t table = b->n_tables > 1 ? line_block_at(line, units.first + i) - b->first_block : 0;
        given[GIVEN_TABLE * units.stride + i] =
            (uint32_t)(MIN(table, b->n_tables - 1) * row_groups);
    }
    if (!p->whole->pass->pixels)
        planes_read(line, units, given + GIVEN_INPUTS * units.stride);
}

static void unpack_slice(const piece *p, size_t index) {
    planes_write(&p->whole->line, slice_of(p, index), p->length_index,
                 staged(p, BUFFER_COUNTS) + index * SLICE_UNITS);
}

static void make_table(const piece *p, size_t index) {
    const engine_pass *pass = p->whole->pass;
    table_maker *maker = &p->whole->makers[index];
    if (p->cycle == 0)
        table_restart(
            maker,
            origin_of_block(&pass->numbers, pass->work->blocks, p->batch.first_block + index),
            pass_sequences(pass));
    table_next_rows(maker, p->n_cycles,
                    staged(p, BUFFER_TABLE) + index * p->n_cycles * pass->program->columns.count);
}

static size_t words_on_device(const piece *p, int which) {
    const schedule *program = p->whole->line.program;
    size_t n_units = p->batch.units.n_units;
    const size_t n_words[N_BUFFERS] = {
        [BUFFER_GIVEN] = (GIVEN_INPUTS + schedule_input_planes(program)) * n_units,
        [BUFFER_COUNTS] = p->whole->line.n_count_planes * n_units,
        [BUFFER_CARRIED] = schedule_carried_planes(program) * n_units,
        [BUFFER_TABLE] = p->batch.n_tables * program->columns.count * p->n_cycles,
        [BUFFER_RATES] = sizeof p->whole->pass->numbers.rates / sizeof(uint32_t),
        [BUFFER_STREAMS] = count_streams(program) * p->n_cycles * n_units};
    return n_words[which];
}

static bool ends_pass(const piece *p) {
    return p->cycle + p->n_cycles == pass_cycles(p->whole->pass);
}

static size_t words_on_host(const piece *p, int which) {
    const bool is_moved[N_BUFFERS] = {[BUFFER_GIVEN] = p->cycle == 0,
                                      [BUFFER_COUNTS] = reaches_length(p),
                                      [BUFFER_CARRIED] = p->whole->pass->carried,
                                      [BUFFER_TABLE] = true,
                                      [BUFFER_RATES] = p->cycle == 0,
                                      [BUFFER_STREAMS] = true};
    if (which == BUFFER_GIVEN && is_moved[which] && p->whole->pass->pixels)
        return GIVEN_INPUTS * p->batch.units.n_units;
    return is_moved[which] ? words_on_device(p, which) : 0;
}

stochsim_status piece_pack(piece *p, stochsim_error *error) {
    for (int i = 0; i < N_BUFFERS; i++)
        TRY(reserve_staging(p->whole->launcher->device, &p->staging->buffers[i],
                            words_on_host(p, i), error));
    if (p->cycle == 0)
        share_slices(p, pack_slice, divide_up(p->batch.units.n_units, SLICE_UNITS));
    return STOCHSIM_OK;
}

static stochsim_status upload(const piece *p, int which, size_t n_words, stochsim_error *error) {
    const device_queue *queue = p->batch.queue;
    if (!n_words)
        return STOCHSIM_OK;
    cl_int code =
        cl.EnqueueWriteBuffer(queue->commands, queue->buffers[which].memory, CL_FALSE, 0,
                              n_words * sizeof(uint32_t), staged(p, which), 0, NULL, NULL);
    return opencl_check(p->whole->launcher->device, code, "copying to the device", error);
}

/* From first_word to the end of what the piece has in this buffer. */
static stochsim_status download(piece *p, int which, size_t first_word, stochsim_error *error) {
    const device_queue *queue = p->batch.queue;
    size_t n_words = words_on_host(p, which) - first_word;
    if (!n_words)
        return STOCHSIM_OK;
    if (p->last_command)
        cl.ReleaseEvent(p->last_command);
    p->last_command = NULL;
    cl_int code = cl.EnqueueReadBuffer(queue->commands, queue->buffers[which].memory, CL_FALSE,
                                       first_word * sizeof(uint32_t), n_words * sizeof(uint32_t),
                                       staged(p, which) + first_word, 0, NULL, &p->last_command);
    return opencl_check(p->whole->launcher->device, code, "copying from the device", error);
}

/* The line may be padded past the simulation's units. */
static size_t busy_units(const piece *p) {
    return (size_t)(MIN(p->batch.units.end, p->whole->pass->carried->n_units) -
                    p->batch.units.first);
}

static size_t words_in_a_stream(const piece *p) {
    return p->n_cycles * p->batch.units.stride;
}

static stochsim_status send_carried(const piece *p, stochsim_error *error) {
    const carried_state *carried = p->whole->pass->carried;
    const schedule *program = p->whole->line.program;
    const stretch *units = &p->batch.units;
    if (p->cycle == 0 && carried->before) {
        planes_copy(staged(p, BUFFER_CARRIED), units->stride, carried->before + units->first,
                    carried->n_units, schedule_carried_planes(program), busy_units(p));
        TRY(upload(p, BUFFER_CARRIED, words_on_host(p, BUFFER_CARRIED), error));
    }
    for (size_t s = 0; s < program->net.n_fed_streams; s++)
        planes_copy(staged(p, BUFFER_STREAMS) + s * words_in_a_stream(p), units->stride,
                    carried->fed[s] + p->cycle * carried->n_units + units->first, carried->n_units,
                    p->n_cycles, busy_units(p));
    return upload(p, BUFFER_STREAMS, program->net.n_fed_streams * words_in_a_stream(p), error);
}

static void keep_carried(const piece *p) {
    const carried_state *carried = p->whole->pass->carried;
    const schedule *program = p->whole->line.program;
    const stretch *units = &p->batch.units;
    for (size_t i = 0; i < program->net.probes.count; i++)
        planes_copy(
            carried->watched[i] + p->cycle * carried->n_units + units->first, carried->n_units,
            staged(p, BUFFER_STREAMS) + (program->net.n_fed_streams + i) * words_in_a_stream(p),
            units->stride, p->n_cycles, busy_units(p));
    if (ends_pass(p))
        planes_copy(carried->after + units->first, carried->n_units, staged(p, BUFFER_CARRIED),
                    units->stride, schedule_carried_planes(program), busy_units(p));
}

/* A kernel's arguments are its buffers, and then numbers of 32 bits. */
typedef struct {
    cl_kernel kernel;
    const cl_mem *buffers;
    size_t n_buffers;
    const cl_uint *numbers;
    size_t n_numbers, n_items;
} kernel_call;

static stochsim_status enqueue(const piece *p, kernel_call call, cl_event *event,
                               stochsim_error *error) {
    const open_device *device = p->whole->launcher->device;
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < call.n_buffers && code == CL_SUCCESS; i++)
        code = cl.SetKernelArg(call.kernel, i, sizeof(cl_mem), &call.buffers[i]);
    for (cl_uint i = 0; i < call.n_numbers && code == CL_SUCCESS; i++)
        code = cl.SetKernelArg(call.kernel, (cl_uint)call.n_buffers + i, sizeof(cl_uint),
                               &call.numbers[i]);
    TRY(opencl_check(device, code, "setting the kernel's arguments", error));
    size_t group_size = p->whole->kernel->group_size;
    size_t n_launched = divide_up(call.n_items, group_size) * group_size;
    code = cl.EnqueueNDRangeKernel(p->batch.queue->commands, call.kernel, 1, NULL, &n_launched,
                                   &group_size, 0, NULL, event);
    return opencl_check(device, code, "running the kernel", error);
}

static stochsim_status pack_input(const piece *p, size_t block, size_t input_index,
                                  stochsim_error *error) {
    launcher *l = p->whole->launcher;
    const unit_line *line = &p->whole->line;
    const stretch *units = &p->batch.units;
    const stochsim_input *input = &line->program->circuit->inputs.items[input_index];
    const stochsim_known_picture *known = picture_of_input(p->whole->pass->pixels, block, input);
    uint64_t first = MAX(units->first, line->first_units[block]);
    uint64_t n_units = MIN(units->end, line->first_units[block + 1]) - first;
    size_t plane = GIVEN_INPUTS + line->program->input_slots[input_index] - FIRST_INPUT_SLOT;
    enum { N_OWN_BUFFERS = 2 };
    cl_mem buffers[N_OWN_BUFFERS] = {NULL, p->batch.queue->buffers[BUFFER_GIVEN].memory};
    TRY(picture_cache_get(&l->pictures, l->device, known, &buffers[0], error));
    const cl_uint numbers[] = {(cl_uint)(plane * units->stride + first - units->first),
                               (cl_uint)units->stride,
                               (cl_uint)((first - line->first_units[block]) * STOCHSIM_UNIT_LANES),
                               (cl_uint)n_units,
                               (cl_uint)known->picture->width,
                               (cl_uint)known->picture->height,
                               (cl_uint)input->dx,
                               (cl_uint)input->dy};
    kernel_call call = {p->whole->kernel->pack_pixels,
                        buffers,
                        N_OWN_BUFFERS,
                        numbers,
                        COUNT_OF(numbers),
                        (size_t)n_units};
    return enqueue(p, call, NULL, error);
}

static stochsim_status pack_on_device(const piece *p, stochsim_error *error) {
    const unit_line *line = &p->whole->line;
    for (size_t block = p->batch.first_block; line->first_units[block] < p->batch.units.end;
         block++)
        for (size_t i = 0; i < line->program->net.n_inputs; i++)
            TRY(pack_input(p, block, i, error));
    return STOCHSIM_OK;
}

static stochsim_status launch(piece *p, stochsim_error *error) {
    const engine_pass *pass = p->whole->pass;
    size_t n_items = p->batch.units.n_units / p->whole->launcher->device->vector_units;
    cl_mem buffers[N_BUFFERS];
    for (size_t i = 0; i < N_BUFFERS; i++)
        buffers[i] = p->batch.queue->buffers[i].memory;
    const cl_uint numbers[] = {(cl_uint)n_items,
                               (cl_uint)pass->numbers.seed,
                               (cl_uint)(pass->numbers.seed >> 32),
                               pass_cycles(pass),
                               p->n_cycles,
                               p->cycle == 0 && !pass_resumes(pass),
                               ends_pass(p) && !pass->carried,
                               p->cycle == 0};
    kernel_call call = {p->whole->kernel->simulate, buffers, N_BUFFERS, numbers,
                        COUNT_OF(numbers),          n_items};
    return enqueue(p, call, &p->kernel_run, error);
}

static stochsim_status prepare_queue(const piece *p, stochsim_error *error) {
    const open_device *device = p->whole->launcher->device;
    device_queue *queue = p->batch.queue;
    cl_int code = CL_SUCCESS;
    if (!queue->commands)
        queue->commands =
            cl.CreateCommandQueue(device->context, device->id, CL_QUEUE_PROFILING_ENABLE, &code);
    TRY(opencl_check(device, code, "creating a queue", error));
    for (int i = 0; i < N_BUFFERS; i++)
        TRY(reserve_on_device(device, &queue->buffers[i], words_on_device(p, i) * sizeof(uint32_t),
                              error));
    return STOCHSIM_OK;
}

stochsim_status piece_send(piece *p, stochsim_error *error) {
    const engine_pass *pass = p->whole->pass;
    TRY(prepare_queue(p, error));
    await_slices(p);
    if (pass->program->columns.count) {
        share_slices(p, make_table, p->batch.n_tables);
        await_slices(p);
    }
    if (p->cycle == 0)
        memcpy(staged(p, BUFFER_RATES), pass->numbers.rates, sizeof pass->numbers.rates);
    TRY(upload(p, BUFFER_RATES, words_on_host(p, BUFFER_RATES), error));
    TRY(upload(p, BUFFER_TABLE, words_on_host(p, BUFFER_TABLE), error));
    TRY(upload(p, BUFFER_GIVEN, words_on_host(p, BUFFER_GIVEN), error));
    if (pass->pixels && p->cycle == 0)
        TRY(pack_on_device(p, error));
    if (pass->carried)
        TRY(send_carried(p, error));
    TRY(launch(p, error));
    TRY(download(p, BUFFER_STREAMS, pass->program->net.n_fed_streams * words_in_a_stream(p),
                 error));
    if (ends_pass(p))
        TRY(download(p, BUFFER_CARRIED, 0, error));
    TRY(download(p, BUFFER_COUNTS, 0, error));
    return opencl_check(p->whole->launcher->device, cl.Flush(p->batch.queue->commands),
                        "running the kernel", error);
}

stochsim_status piece_await(piece *p, cl_ulong *start, cl_ulong *end, stochsim_error *error) {
    cl_int code =
        cl.WaitForEvents(p->last_command ? 2 : 1, (cl_event[]){p->kernel_run, p->last_command});
    TRY(opencl_check(p->whole->launcher->device, code, "running the kernel", error));
    *start = *end = 0;
    cl.GetEventProfilingInfo(p->kernel_run, CL_PROFILING_COMMAND_START, sizeof *start, start, NULL);
    cl.GetEventProfilingInfo(p->kernel_run, CL_PROFILING_COMMAND_END, sizeof *end, end, NULL);
    if (p->whole->pass->carried)
        keep_carried(p);
    return STOCHSIM_OK;
}

void piece_unpack(piece *p) {
    if (reaches_length(p))
        share_slices(p, unpack_slice, divide_up(p->batch.units.n_units, SLICE_UNITS));
}

void piece_release(piece *p) {
    await_slices(p);
    if (p->kernel_run)
        cl.ReleaseEvent(p->kernel_run);
    if (p->last_command)
        cl.ReleaseEvent(p->last_command);
    p->kernel_run = p->last_command = NULL;
}
