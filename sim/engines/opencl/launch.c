#include "sim/engines/opencl/launch.h"

#include "sim/engines/opencl/kernel.h"
#include "sim/engines/opencl/piece.h"

enum {
    UNIT_MULTIPLE = 64,
    MOST_CPU_UNITS = 1 << 14,
    /* For each of a GPU's compute units. Batches of the first size fill it only by overlapping. */
    SHORT_BATCH_UNITS = 512,
    LONG_BATCH_UNITS = 4096,
    MOST_SHORT_OPERATIONS = 1 << 22,
    TABLE_BYTES = 16 << 20,
    STREAM_BYTES = 16 << 20,
    /* The other two staging sets are being packed and unpacked. */
    MOST_SENT = N_STAGING_SETS - 2
};
/* Short enough for a display driver's watchdog, and for all the sent pieces to end soon. */
static const double LAUNCH_SECONDS = 0.05;

typedef struct {
    device_pass whole;
    delivery *delivered;
    size_t most_units, most_blocks, n_queues, n_batches;
    /* Where the next piece starts. */
    batch batch;
    uint32_t cycle;
    size_t length_index;

    piece pieces[N_STAGING_SETS];
    size_t n_packed, n_sent, n_finished;
    cl_ulong busy_until;
} pipeline;

static stochsim_status size_batches(pipeline *flow, bool one_block_at_a_time, arena *memory,
                                    stochsim_error *error) {
    device_pass *whole = &flow->whole;
    const open_device *device = whole->launcher->device;
    const unit_line *line = &whole->line;
    const schedule *program = line->program;
    bool is_short = !whole->launcher->host.launches_alone && line->work->n_lengths == 1 &&
                    program->operations * pass_cycles(whole->pass) <= MOST_SHORT_OPERATIONS;
    size_t gpu_units =
        (size_t)device->n_compute_units * (is_short ? SHORT_BATCH_UNITS : LONG_BATCH_UNITS);
    size_t n_planes =
        MAX(MAX(GIVEN_INPUTS + schedule_input_planes(program), schedule_carried_planes(program)),
            MAX(line->n_count_planes, count_streams(program)));
    size_t most_units = MIN(device->most_buffer_bytes / sizeof(uint32_t) / n_planes,
                            device->is_gpu ? gpu_units : MOST_CPU_UNITS);
    most_units = MAX(most_units / UNIT_MULTIPLE, 1) * UNIT_MULTIPLE;
    /* Long batches are equal, so that the last is not a small one. Short ones keep one size from
     * pass to pass, so that no buffer has to grow. */
    uint64_t equal_units = divide_up(line->n_units, divide_up(line->n_units, most_units));
    flow->most_units =
        is_short ? most_units : divide_up(equal_units, UNIT_MULTIPLE) * UNIT_MULTIPLE;
    flow->n_queues = device->is_gpu && is_short && !one_block_at_a_time ? N_QUEUES : 1;
    flow->most_blocks = one_block_at_a_time ? 1 : line->work->n_blocks;
    if (program->table_varies)
        flow->most_blocks = MIN(flow->most_blocks, TABLE_BYTES / table_maker_bytes(program) + 1);
    size_t n_makers = program->table_varies ? flow->most_blocks : program->columns.count > 0;
    whole->makers = ARENA_ARRAY(memory, table_maker, n_makers);
    for (size_t i = 0; whole->makers && i < n_makers; i++)
        whole->makers[i] = table_maker_new(program, memory);
    return arena_status(memory, error);
}

static void begin_batch(pipeline *flow, uint64_t first) {
    const unit_line *line = &flow->whole.line;
    size_t first_block = line_block_at(line, first);
    uint64_t end =
        MIN(first + flow->most_units,
            line->first_units[MIN(first_block + flow->most_blocks, line->work->n_blocks)]);
    size_t n_units = divide_up(end - first, UNIT_MULTIPLE) * UNIT_MULTIPLE;
    flow->batch = (batch){&flow->whole.launcher->queues[flow->n_batches++ % flow->n_queues],
                          {first, n_units, n_units, end},
                          first_block,
                          line->program->table_varies && n_units
                              ? line_block_at(line, end - 1) - first_block + 1
                              : 1};
    flow->cycle = 0;
    flow->length_index = 0;
}

/* A few units leave most of a device idle, and take as long as many would. */
static double operations_in_a_cycle(const device_pass *whole, const batch *b) {
    size_t fewest = whole->launcher->device->is_gpu ? 1 << 15 : UNIT_MULTIPLE;
    return whole->line.program->operations * (double)MAX(b->units.n_units, fewest);
}

static uint32_t cycles_in_next_piece(const pipeline *flow) {
    const device_pass *whole = &flow->whole;
    const batch *b = &flow->batch;
    size_t row_words = b->n_tables * whole->line.program->columns.count;
    size_t stream_words = count_streams(whole->line.program) * b->units.stride;
    double most_cycles = whole->kernel->launch_operations / operations_in_a_cycle(whole, b);
    if (row_words)
        most_cycles = MIN(most_cycles, (double)TABLE_BYTES / sizeof(uint32_t) / (double)row_words);
    if (stream_words)
        most_cycles =
            MIN(most_cycles, (double)STREAM_BYTES / sizeof(uint32_t) / (double)stream_words);
    return (uint32_t)MIN(MAX(most_cycles, 1),
                         whole->line.work->lengths[flow->length_index] - flow->cycle);
}

static stochsim_status pack_next(pipeline *flow, stochsim_error *error) {
    size_t place = flow->n_packed++ % N_STAGING_SETS;
    piece *p = &flow->pieces[place];
    *p = (piece){&flow->whole,
                 flow->batch,
                 &flow->whole.launcher->staging[place],
                 flow->cycle,
                 cycles_in_next_piece(flow),
                 .length_index = flow->length_index};
    flow->cycle += p->n_cycles;
    flow->length_index += reaches_length(p);
    if (flow->length_index == flow->whole.line.work->n_lengths)
        begin_batch(flow, p->batch.units.end);
    return piece_pack(p, error);
}

/* Kernels overlap, and the device's time counts once. */
static void learn_from(pipeline *flow, const piece *p, cl_ulong start, cl_ulong end) {
    compiled_kernel *kernel = flow->whole.kernel;
    cl_ulong first_new = MAX(start, flow->busy_until);
    flow->busy_until = MAX(end, first_new);
    flow->whole.launcher->report->kernel_seconds += (double)(flow->busy_until - first_new) * 1e-9;
    double seconds = MAX((double)(end - start) * 1e-9, 1e-5);
    double fitting =
        operations_in_a_cycle(p->whole, &p->batch) * p->n_cycles * LAUNCH_SECONDS / seconds;
    if (seconds > LAUNCH_SECONDS || fitting > kernel->launch_operations)
        kernel->launch_operations = fitting;
}

static stochsim_status await_next(pipeline *flow, stochsim_error *error) {
    const unit_line *line = &flow->whole.line;
    piece *p = &flow->pieces[flow->n_finished % N_STAGING_SETS];
    cl_ulong start = 0, end = 0;
    TRY(piece_await(p, &start, &end, error));
    learn_from(flow, p, start, end);
    /* That one may have the same lanes, which no two threads may write at once. */
    if (flow->n_finished)
        piece_release(&flow->pieces[(flow->n_finished - 1) % N_STAGING_SETS]);
    flow->n_finished++;
    piece_unpack(p);
    const stretch *units = &p->batch.units;
    *flow->delivered =
        (delivery){line_place_of(line, units->first), line_place_of(line, units->end),
                   p->length_index + reaches_length(p)};
    double done = (double)units->first +
                  (double)units->n_units * (p->cycle + p->n_cycles) / pass_cycles(p->whole->pass);
    const stochsim_work *work = line->work;
    bool goes_on =
        !work->progress || work->progress(work->context, MIN(done / (double)line->n_units, 1));
    return goes_on ? STOCHSIM_OK : STOCHSIM_CANCELLED;
}

static stochsim_status run_pieces(pipeline *flow, stochsim_error *error) {
    begin_batch(flow, line_unit_at(&flow->whole.line, flow->delivered->start));
    while (flow->batch.units.n_units || flow->n_finished < flow->n_packed) {
        bool has_more = flow->batch.units.n_units;
        if (has_more)
            TRY(pack_next(flow, error));
        if (flow->n_sent + has_more < flow->n_packed)
            TRY(piece_send(&flow->pieces[flow->n_sent++ % N_STAGING_SETS], error));
        if (flow->n_sent - flow->n_finished == MOST_SENT || flow->n_sent == flow->n_packed)
            TRY(await_next(flow, error));
    }
    return STOCHSIM_OK;
}

stochsim_status launch_pass(launcher *l, compiled_kernel *kernel, const engine_pass *pass,
                            optimisation_off without, delivery *delivered, stochsim_error *error) {
    double start = seconds_now(), kernel_seconds = l->report->kernel_seconds;
    arena memory = {0};
    size_t alignment = pass->program->table_varies ? l->device->vector_units : 1;
    pipeline flow = {{l, kernel, pass, .line = line_make(pass, alignment, &memory)},
                     .delivered = delivered};
    l->report->n_threads = 1;
    l->pictures.pass++;
    stochsim_status status = memory.failed
                                 ? NO_MEMORY(error)
                                 : size_batches(&flow, without == WITHOUT_BATCHING, &memory, error);
    if (status == STOCHSIM_OK)
        status = run_pieces(&flow, error);
    for (size_t i = 0; status != STOCHSIM_OK && i < N_QUEUES && l->queues[i].commands; i++)
        cl.Finish(l->queues[i].commands);
    for (size_t i = 0; i < MIN(flow.n_packed, N_STAGING_SETS); i++)
        piece_release(&flow.pieces[i]);
    arena_free(&memory);
    l->report->transfer_seconds +=
        MAX(seconds_now() - start - (l->report->kernel_seconds - kernel_seconds), 0);
    return status;
}

void launcher_free(launcher *l) {
    pool_stop(&l->packers);
    picture_cache_free(&l->pictures);
    for (size_t i = 0; i < N_BUFFERS; i++) {
        for (size_t k = 0; k < N_STAGING_SETS; k++)
            release_staging(l->device, &l->staging[k].buffers[i]);
        for (size_t k = 0; k < N_QUEUES; k++)
            release_on_device(&l->queues[k].buffers[i]);
    }
    for (size_t k = 0; k < N_QUEUES && l->queues[k].commands; k++)
        cl.ReleaseCommandQueue(l->queues[k].commands);
}
