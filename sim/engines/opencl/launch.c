/* Runs work in batches of units, which may span many frames and trials, and each batch in launches
 * short enough for a display driver's watchdog. The host's threads pack, unpack and make tables. */
#include "sim/engines/opencl/device.h"
#include "sim/engines/opencl/kernel.h"
#include "sim/schedule/table.h"

#include <stdatomic.h>
#include <stdlib.h>

enum {
    MOST_GPU_UNITS = 1 << 20,
    MOST_CPU_UNITS = 1 << 16,
    SHARE_UNITS = 512,
    UNIT_MULTIPLE = 64,
    TABLE_BYTES = 32 << 20,
    STREAM_BYTES = 64 << 20
};
static const double LAUNCH_SECONDS = 0.1;

typedef struct batch {
    opencl_engine *engine;
    compiled_kernel *kernel;
    const engine_pass *pass;
    delivery *delivered;
    unit_line line;
    stretch units;
    size_t first_block, n_tables;
    table_maker *makers;
    uint32_t cycle, n_cycles; /* Of the coming launch. */
    size_t length_index;

    void (*chore)(struct batch *b, size_t index);
    size_t n_chores;
    atomic_size_t next_chore;
} batch;

static void take_chores(void *context, bool is_caller) {
    (void)is_caller;
    batch *b = context;
    for (size_t i = 0; (i = atomic_fetch_add(&b->next_chore, 1)) < b->n_chores;)
        b->chore(b, i);
}

static void share_chores(batch *b, void (*chore)(batch *, size_t), size_t n_chores) {
    b->chore = chore;
    b->n_chores = n_chores;
    b->next_chore = 0;
    unsigned n_used = team_run(b->engine->team, (unsigned)MIN(MAX_THREADS, n_chores),
                               (team_work){take_chores, NULL, b});
    b->engine->report->n_threads = MAX(b->engine->report->n_threads, n_used);
}

static stretch share_of(const batch *b, size_t index) {
    size_t start = index * SHARE_UNITS;
    return (stretch){b->units.first + start, MIN(b->units.n_units - start, SHARE_UNITS),
                     b->units.stride, b->units.end};
}

static void pack_share(batch *b, size_t index) {
    stretch units = share_of(b, index);
    uint32_t *given = b->engine->buffers[BUFFER_GIVEN].host + index * SHARE_UNITS;
    size_t row_groups = b->line.program->columns.count / COLUMN_GROUP;
    planes_identify(&b->line, units, given);
    for (size_t i = 0; i < units.n_units; i++) {
        size_t table =
            b->n_tables > 1 ? line_block_at(&b->line, units.first + i) - b->first_block : 0;
        given[GIVEN_TABLE * units.stride + i] =
            (uint32_t)(MIN(table, b->n_tables - 1) * row_groups);
    }
    planes_read(&b->line, units, given + GIVEN_INPUTS * units.stride);
}

static void unpack_share(batch *b, size_t index) {
    planes_write(&b->line, share_of(b, index), b->length_index,
                 b->engine->buffers[BUFFER_COUNTS].host + index * SHARE_UNITS);
}

static void make_table(batch *b, size_t index) {
    uint32_t *rows = b->engine->buffers[BUFFER_TABLE].host +
                     index * b->n_cycles * b->line.program->columns.count;
    if (b->cycle == 0)
        table_restart(
            &b->makers[index],
            origin_of_block(&b->pass->numbers, b->line.work->blocks[b->first_block + index]),
            pass_sequences(b->pass));
    table_next_rows(&b->makers[index], b->n_cycles, rows);
}

static stochsim_status reserve(opencl_engine *e, int which, size_t n_words, stochsim_error *error) {
    device_buffer *buffer = &e->buffers[which];
    size_t n_bytes = MAX(n_words, 4) * sizeof(uint32_t);
    if (n_bytes > buffer->host_bytes) {
        free(buffer->host);
        buffer->host = malloc(n_bytes);
        buffer->host_bytes = buffer->host ? n_bytes : 0;
        if (!buffer->host)
            return NO_MEMORY(error);
    }
    if (n_bytes <= buffer->device_bytes)
        return STOCHSIM_OK;
    if (buffer->device)
        clReleaseMemObject(buffer->device);
    cl_int code = CL_SUCCESS;
    buffer->device = clCreateBuffer(e->context, CL_MEM_READ_WRITE, n_bytes, NULL, &code);
    buffer->device_bytes = buffer->device ? n_bytes : 0;
    return opencl_check(e, code, "allocating a buffer", error);
}

static stochsim_status upload(opencl_engine *e, int which, const void *words, size_t n_words,
                              stochsim_error *error) {
    cl_int code = clEnqueueWriteBuffer(e->queue, e->buffers[which].device, CL_TRUE, 0,
                                       n_words * sizeof(uint32_t), words, 0, NULL, NULL);
    return opencl_check(e, code, "copying to the device", error);
}

static stochsim_status download(opencl_engine *e, int which, size_t first_word, size_t n_words,
                                stochsim_error *error) {
    cl_int code = clEnqueueReadBuffer(e->queue, e->buffers[which].device, CL_TRUE,
                                      first_word * sizeof(uint32_t), n_words * sizeof(uint32_t),
                                      e->buffers[which].host + first_word, 0, NULL, NULL);
    return opencl_check(e, code, "copying from the device", error);
}

/* The line may be padded past the simulation's units. */
static size_t busy_units(const batch *b) {
    return (size_t)(MIN(b->units.end, b->pass->carried->n_units) - b->units.first);
}

/* Moves the batch's state from a simulation to the device, or back. */
static stochsim_status move_carried(const batch *b, bool is_loading, stochsim_error *error) {
    const carried_state *carried = b->pass->carried;
    size_t n_planes = schedule_carried_planes(b->line.program), stride = b->units.stride;
    uint32_t *host = b->engine->buffers[BUFFER_CARRIED].host;
    if (!n_planes)
        return STOCHSIM_OK;
    if (is_loading) {
        planes_copy(host, stride, carried->before + b->units.first, carried->n_units, n_planes,
                    busy_units(b));
        return upload(b->engine, BUFFER_CARRIED, host, n_planes * stride, error);
    }
    TRY(download(b->engine, BUFFER_CARRIED, 0, n_planes * stride, error));
    planes_copy(carried->after + b->units.first, carried->n_units, host, stride, n_planes,
                busy_units(b));
    return STOCHSIM_OK;
}

/* Both move the streams of the coming launch's cycles. */
static stochsim_status send_fed_streams(const batch *b, stochsim_error *error) {
    const carried_state *carried = b->pass->carried;
    size_t n_fed = b->line.program->net.n_fed_streams, stream_words = b->n_cycles * b->units.stride;
    uint32_t *host = b->engine->buffers[BUFFER_STREAMS].host;
    for (size_t s = 0; s < n_fed; s++)
        planes_copy(host + s * stream_words, b->units.stride,
                    carried->fed[s] + b->cycle * carried->n_units + b->units.first,
                    carried->n_units, b->n_cycles, busy_units(b));
    return n_fed ? upload(b->engine, BUFFER_STREAMS, host, n_fed * stream_words, error)
                 : STOCHSIM_OK;
}

static stochsim_status fetch_watched_streams(const batch *b, stochsim_error *error) {
    const carried_state *carried = b->pass->carried;
    const netlist *net = &b->line.program->net;
    size_t stream_words = b->n_cycles * b->units.stride,
           first_word = net->n_fed_streams * stream_words;
    if (net->probes.count)
        TRY(download(b->engine, BUFFER_STREAMS, first_word, net->probes.count * stream_words,
                     error));
    for (size_t p = 0; p < net->probes.count; p++)
        planes_copy(carried->watched[p] + b->cycle * carried->n_units + b->units.first,
                    carried->n_units,
                    b->engine->buffers[BUFFER_STREAMS].host + first_word + p * stream_words,
                    b->units.stride, b->n_cycles, busy_units(b));
    return STOCHSIM_OK;
}

static stochsim_status launch(batch *b, stochsim_error *error) {
    opencl_engine *e = b->engine;
    const engine_pass *pass = b->pass;
    size_t n_items = b->units.n_units / e->vector_units, group_size = b->kernel->group_size;
    const cl_uint numbers[] = {(cl_uint)n_items,
                               (cl_uint)pass->numbers.seed,
                               (cl_uint)(pass->numbers.seed >> 32),
                               pass_cycles(pass),
                               b->n_cycles,
                               b->cycle == 0 && !pass_resumes(pass),
                               b->cycle + b->n_cycles == pass_cycles(pass) && !pass->carried,
                               b->cycle == 0};
    cl_kernel kernel = b->kernel->kernel;
    cl_int code = CL_SUCCESS;
    for (cl_uint i = 0; i < N_BUFFERS && code == CL_SUCCESS; i++)
        code = clSetKernelArg(kernel, i, sizeof(cl_mem), &e->buffers[i].device);
    for (cl_uint i = 0; i < COUNT_OF(numbers) && code == CL_SUCCESS; i++)
        code = clSetKernelArg(kernel, N_BUFFERS + i, sizeof(cl_uint), &numbers[i]);
    TRY(opencl_check(e, code, "setting the kernel's arguments", error));

    double start = seconds_now();
    size_t n_launched = divide_up(n_items, group_size) * group_size;
    code =
        clEnqueueNDRangeKernel(e->queue, kernel, 1, NULL, &n_launched, &group_size, 0, NULL, NULL);
    TRY(opencl_check(e, code == CL_SUCCESS ? clFinish(e->queue) : code, "running the kernel",
                     error));
    e->report->kernel_seconds += seconds_now() - start;
    return STOCHSIM_OK;
}

/* A few units leave most of a device idle, and take as long as many would. */
static double operations_in_a_cycle(const batch *b) {
    size_t fewest = b->engine->report->is_gpu ? 1 << 15 : UNIT_MULTIPLE;
    return b->line.program->operations * (double)MAX(b->units.n_units, fewest);
}

static size_t count_streams(const schedule *program) {
    return program->net.n_fed_streams + program->net.probes.count;
}

static stochsim_status run_some_cycles(batch *b, stochsim_error *error) {
    opencl_engine *e = b->engine;
    size_t row_words = b->n_tables * b->line.program->columns.count;
    double most_cycles = b->kernel->launch_operations / operations_in_a_cycle(b);
    if (row_words)
        most_cycles = MIN(most_cycles, (double)TABLE_BYTES / sizeof(uint32_t) / (double)row_words);
    size_t stream_words = count_streams(b->line.program) * b->units.stride;
    if (stream_words)
        most_cycles =
            MIN(most_cycles, (double)STREAM_BYTES / sizeof(uint32_t) / (double)stream_words);
    b->n_cycles =
        (uint32_t)MIN(MAX(most_cycles, 1), b->line.work->lengths[b->length_index] - b->cycle);
    TRY(reserve(e, BUFFER_TABLE, row_words * b->n_cycles, error));
    if (row_words) {
        share_chores(b, make_table, b->n_tables);
        TRY(upload(e, BUFFER_TABLE, e->buffers[BUFFER_TABLE].host, row_words * b->n_cycles, error));
    }
    TRY(reserve(e, BUFFER_STREAMS, stream_words * b->n_cycles, error));
    TRY(send_fed_streams(b, error));
    double before = e->report->kernel_seconds;
    TRY(launch(b, error));
    TRY(fetch_watched_streams(b, error));
    b->cycle += b->n_cycles;
    double seconds = e->report->kernel_seconds - before;
    double fitting = operations_in_a_cycle(b) * b->n_cycles * LAUNCH_SECONDS / MAX(seconds, 1e-6);
    if (seconds > LAUNCH_SECONDS || fitting > b->kernel->launch_operations)
        b->kernel->launch_operations = fitting;
    return STOCHSIM_OK;
}

static lane_place place_of_unit(const unit_line *line, uint64_t unit) {
    size_t block = line_block_at(line, unit);
    return (lane_place){block, (unit - line->first_units[block]) * STOCHSIM_UNIT_LANES};
}

static stochsim_status run_batch(batch *b, stochsim_error *error) {
    opencl_engine *e = b->engine;
    const schedule *program = b->line.program;
    const stochsim_work *work = b->line.work;
    size_t n_units = b->units.n_units, n_shares = divide_up(n_units, SHARE_UNITS);
    size_t given_words = (GIVEN_INPUTS + schedule_input_planes(program)) * n_units;
    size_t count_words = b->line.n_count_planes * n_units;
    *b->delivered = (delivery){place_of_unit(&b->line, b->units.first),
                               place_of_unit(&b->line, b->units.end), 0};
    TRY(reserve(e, BUFFER_GIVEN, given_words, error));
    TRY(reserve(e, BUFFER_COUNTS, count_words, error));
    TRY(reserve(e, BUFFER_CARRIED, schedule_carried_planes(program) * n_units, error));
    share_chores(b, pack_share, n_shares);
    TRY(upload(e, BUFFER_GIVEN, e->buffers[BUFFER_GIVEN].host, given_words, error));
    if (pass_resumes(b->pass))
        TRY(move_carried(b, true, error));
    b->cycle = 0;
    for (b->length_index = 0; b->length_index < work->n_lengths; b->length_index++) {
        while (b->cycle < work->lengths[b->length_index]) {
            TRY(run_some_cycles(b, error));
            double done =
                (double)b->units.first + (double)n_units * b->cycle / pass_cycles(b->pass);
            if (work->progress &&
                !work->progress(work->context, MIN(done / (double)b->line.n_units, 1)))
                return STOCHSIM_CANCELLED;
        }
        TRY(download(e, BUFFER_COUNTS, 0, count_words, error));
        share_chores(b, unpack_share, n_shares);
        b->delivered->n_lengths++;
    }
    return b->pass->carried ? move_carried(b, false, error) : STOCHSIM_OK;
}

static stochsim_status run_batches(batch *b, bool one_block_at_a_time, arena *memory,
                                   stochsim_error *error) {
    const unit_line *line = &b->line;
    const schedule *program = line->program;
    size_t n_planes =
        MAX(MAX(GIVEN_INPUTS + schedule_input_planes(program), schedule_carried_planes(program)),
            MAX(line->n_count_planes, count_streams(program)));
    size_t most_units = MIN(b->engine->most_buffer_bytes / sizeof(uint32_t) / n_planes,
                            b->engine->report->is_gpu ? MOST_GPU_UNITS : MOST_CPU_UNITS);
    /* Equal batches, so that the last is not a small one. */
    uint64_t n_batches = divide_up(line->n_units, MAX(most_units, UNIT_MULTIPLE));
    most_units = divide_up(divide_up(line->n_units, n_batches), UNIT_MULTIPLE) * UNIT_MULTIPLE;
    size_t most_blocks = line->work->n_blocks;
    if (one_block_at_a_time || program->table_varies)
        most_blocks = one_block_at_a_time
                          ? 1
                          : MIN(most_blocks, TABLE_BYTES / table_maker_bytes(program) + 1);
    size_t n_makers = program->table_varies ? most_blocks : program->columns.count > 0;
    b->makers = ARENA_ARRAY(memory, table_maker, n_makers);
    for (size_t i = 0; b->makers && i < n_makers; i++)
        b->makers[i] = table_maker_new(program, memory);
    if (memory->failed)
        return NO_MEMORY(error);
    for (uint64_t first = 0, end = 0; first < line->n_units; first = end) {
        b->first_block = line_block_at(line, first);
        end = MIN(first + most_units,
                  line->first_units[MIN(b->first_block + most_blocks, line->work->n_blocks)]);
        b->n_tables = program->table_varies ? line_block_at(line, end - 1) - b->first_block + 1 : 1;
        size_t n_units = divide_up(end - first, UNIT_MULTIPLE) * UNIT_MULTIPLE;
        b->units = (stretch){first, n_units, n_units, end};
        TRY(run_batch(b, error));
    }
    return STOCHSIM_OK;
}

stochsim_status opencl_launch(opencl_engine *engine, compiled_kernel *kernel,
                              const engine_pass *pass, optimisation_off without,
                              delivery *delivered, stochsim_error *error) {
    stochsim_engine_report *report = engine->report;
    batch b = {engine, kernel, pass, .delivered = delivered};
    report->n_threads = 1;
    double start = seconds_now(), kernel_seconds = report->kernel_seconds;
    size_t rate_words = sizeof pass->numbers.rates / sizeof(uint32_t);
    TRY(reserve(engine, BUFFER_RATES, rate_words, error));
    TRY(upload(engine, BUFFER_RATES, pass->numbers.rates, rate_words, error));

    arena memory = {0};
    b.line = line_make(pass, pass->program->table_varies ? engine->vector_units : 1, &memory);
    stochsim_status status = memory.failed
                                 ? NO_MEMORY(error)
                                 : run_batches(&b, without == WITHOUT_BATCHING, &memory, error);
    arena_free(&memory);
    report->transfer_seconds += seconds_now() - start - (report->kernel_seconds - kernel_seconds);
    return status;
}
