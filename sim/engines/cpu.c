/* A thread takes a group of tiles through the run, one chunk of the shared table at a time. Usually
 * the whole table is one chunk, and a group one tile. For longer runs, the tiles of a group take
 * turns on each chunk, which spreads the cost of making it. */
#include "sim/engines/cpu.h"

#include "sim/engines/machine.h"
#include "sim/engines/planes.h"
#include "sim/schedule/table.h"

#include <stdatomic.h>
#include <string.h>

enum {
    TABLE_BYTES = 4 << 20,
    GROUP_BYTES = 4 << 20,
    MOST_GROUP_TILES = 32,
    OPERATIONS_BETWEEN_REPORTS = 1 << 23
};

typedef struct {
    const vector_path *path;
    tile_layout layout;
    unit_line line;
    size_t group_tiles;
    uint64_t n_groups;
    uint32_t chunk_cycles, report_cycles;
    atomic_uint_fast64_t next_group, tile_cycles_done;
    _Atomic stochsim_status status;
} job;

typedef struct {
    job *job;
    bool reports;
    uint32_t *memory, *parked, *table;
    table_maker maker;
    size_t table_block; /* The block whose whole table is at hand, or SIZE_MAX. */
} worker;

static tile_layout lay_out(const schedule *plan, arena *memory) {
    place *places = ARENA_ARRAY(memory, place, plan->slots.count);
    tile_layout layout = {plan, places, .generators = plan->n_held};
    layout.states = layout.generators + 3 * (uint32_t)plan->generators.count;
    layout.counts = layout.states + (uint32_t)plan->state_starts.count;
    layout.identities = layout.counts + schedule_count_planes(plan);
    layout.streams = layout.identities + N_ID_PLANES;
    layout.block_cycles = plan->n_streams <= 32 ? 16 : plan->n_streams <= 256 ? 8 : 4;
    /* Slots exactly 4 KiB apart would make the processor mistake loads for recent stores. */
    uint32_t slot_rows = layout.block_cycles + 1;
    layout.n_rows = layout.streams + plan->n_streams * slot_rows;
    for (size_t i = 0; places && i < plan->slots.count; i++) {
        slot s = plan->slots.items[i];
        if (s & SLOT_HELD)
            places[i] = (place){s == NO_SLOT ? NO_SLOT : s & ~SLOT_HELD, 0};
        else
            places[i] = (place){layout.streams + s * slot_rows, 1};
    }
    return layout;
}

static void report_progress(void *context) {
    job *j = context;
    const stochsim_work *work = j->line.work;
    double total =
        (double)divide_up(j->line.n_units, j->path->n_units) * j->layout.plan->faulted->length;
    if (work->progress && j->status == STOCHSIM_OK &&
        !work->progress(work->context, (double)j->tile_cycles_done / total))
        j->status = STOCHSIM_CANCELLED;
}

static bool keep_going(worker *w, uint32_t n_cycles) {
    w->job->tile_cycles_done += n_cycles;
    if (w->reports)
        report_progress(w->job);
    return w->job->status == STOCHSIM_OK;
}

/* Runs the tile in w->memory over one chunk, handing over its counts at each length on the way. */
static void run_chunk(worker *w, stretch units, uint32_t first, uint32_t end) {
    const job *j = w->job;
    const stochsim_work *work = j->line.work;
    if (first == 0) {
        planes_identify(&j->line, units, w->memory + j->layout.identities * units.stride);
        planes_read(&j->line, units, w->memory + FIRST_INPUT_SLOT * units.stride);
        j->path->start(&j->layout, w->memory);
    }
    size_t next = 0;
    for (uint32_t cycle = first; cycle < end;) {
        while (work->lengths[next] <= cycle)
            next++;
        uint32_t n_cycles = MIN(MIN(end, work->lengths[next]) - cycle, j->report_cycles);
        j->path->run(&j->layout, w->memory,
                     w->table + (cycle - first) * j->layout.plan->columns.count, n_cycles);
        cycle += n_cycles;
        if (cycle == work->lengths[next])
            planes_write(&j->line, units, next, w->memory + j->layout.counts * units.stride);
        if (!keep_going(w, n_cycles))
            return;
    }
}

static void prepare_table(worker *w, size_t block, uint32_t first, uint32_t end) {
    const schedule *plan = w->job->layout.plan;
    if (!plan->columns.count || w->table_block == block)
        return;
    if (first == 0)
        table_restart(&w->maker, &w->job->line.work->blocks[block]);
    table_next_rows(&w->maker, end - first, w->table);
    w->table_block = end - first == plan->faulted->length ? block : SIZE_MAX;
}

static void run_group(worker *w, uint64_t first_unit) {
    const job *j = w->job;
    const schedule *plan = j->layout.plan;
    size_t tile_units = j->path->n_units, kept_words = j->layout.streams * tile_units;
    size_t block = plan->table_varies ? line_block_at(&j->line, first_unit) : 0;
    uint64_t end_unit = j->line.n_units;
    if (plan->table_varies)
        end_unit = j->line.first_units[block] +
                   divide_up(j->line.work->blocks[block].n_lanes, STOCHSIM_UNIT_LANES);
    size_t n_tiles = (size_t)MIN(j->group_tiles, divide_up(end_unit - first_unit, tile_units));
    for (uint32_t first = 0, end = 0; first < plan->faulted->length; first = end) {
        end = first + MIN(plan->faulted->length - first, j->chunk_cycles);
        prepare_table(w, block, first, end);
        for (size_t i = 0; i < n_tiles; i++) {
            if (j->status != STOCHSIM_OK)
                return;
            if (n_tiles > 1 && first)
                memcpy(w->memory, w->parked + i * kept_words, kept_words * sizeof(uint32_t));
            run_chunk(w, (stretch){first_unit + i * tile_units, tile_units, tile_units, end_unit},
                      first, end);
            if (n_tiles > 1)
                memcpy(w->parked + i * kept_words, w->memory, kept_words * sizeof(uint32_t));
        }
    }
}

static void work_on(void *context, bool is_caller) {
    job *j = context;
    const schedule *plan = j->layout.plan;
    size_t tile_units = j->path->n_units;
    size_t parked_rows = j->group_tiles > 1 ? j->group_tiles * j->layout.streams : 0;
    size_t table_rows = (size_t)j->chunk_cycles + TABLE_SLACK_ROWS;
    arena memory = {0};
    worker w = {j,
                is_caller,
                ARENA_ARRAY(&memory, uint32_t, tile_units * j->layout.n_rows),
                ARENA_ARRAY(&memory, uint32_t, tile_units * parked_rows),
                ARENA_ARRAY(&memory, uint32_t, table_rows * plan->columns.count),
                .table_block = SIZE_MAX};
    if (plan->columns.count)
        w.maker = table_maker_new(plan, &memory);
    if (memory.failed)
        j->status = STOCHSIM_NO_MEMORY;
    while (!memory.failed && j->status == STOCHSIM_OK) {
        uint64_t group = atomic_fetch_add(&j->next_group, 1);
        if (group >= j->n_groups)
            break;
        run_group(&w, group * j->group_tiles * tile_units);
    }
    arena_free(&memory);
}

static void divide_work(job *j, const stochsim_work *work, unsigned n_threads, arena *memory) {
    const schedule *plan = j->layout.plan;
    size_t tile_units = j->path->n_units, row_bytes = plan->columns.count * sizeof(uint32_t);
    j->chunk_cycles = plan->faulted->length;
    j->group_tiles = 1;
    if (row_bytes * j->chunk_cycles > TABLE_BYTES) {
        uint64_t n_lanes = 0;
        for (size_t b = 0; b < work->n_blocks; b++)
            n_lanes += work->blocks[b].n_lanes;
        uint64_t thread_tiles = n_lanes / STOCHSIM_UNIT_LANES / tile_units / n_threads;
        size_t fitting = GROUP_BYTES / (j->layout.streams * tile_units * sizeof(uint32_t));
        j->group_tiles = (size_t)MAX(MIN(MIN(thread_tiles / 2, fitting), MOST_GROUP_TILES), 1);
        j->chunk_cycles = (uint32_t)MAX(TABLE_BYTES / row_bytes / 32 * 32, 4);
    }
    j->report_cycles = (uint32_t)(OPERATIONS_BETWEEN_REPORTS / plan->operations) / 16 * 16 + 16;
    size_t group_units = j->group_tiles * tile_units;
    j->line = line_make(plan, work, plan->table_varies ? group_units : 1, memory);
    j->n_groups = divide_up(j->line.n_units, group_units);
}

stochsim_status cpu_run(const vector_path *path, thread_team *team, const schedule *plan,
                        const stochsim_work *work, unsigned *n_threads, stochsim_error *error) {
    arena memory = {0};
    job j = {.path = path, .layout = lay_out(plan, &memory)};
    divide_work(&j, work, team->most_threads, &memory);
    if (memory.failed)
        j.status = STOCHSIM_NO_MEMORY;
    else
        *n_threads = team_run(team, (unsigned)MIN(team->most_threads, j.n_groups),
                              (team_work){work_on, report_progress, &j});
    arena_free(&memory);
    return j.status == STOCHSIM_NO_MEMORY ? NO_MEMORY(error) : j.status;
}

stochsim_status cpu_run_alone(const schedule *plan, const stochsim_work *work,
                              stochsim_error *error) {
    unsigned n_threads = 0;
    return cpu_run(vector_path_at(0), &(thread_team){.most_threads = 1}, plan, work, &n_threads,
                   error);
}
