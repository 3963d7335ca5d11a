/* A thread takes a group of tiles through the run, one chunk of the shared table at a time. Usually
 * the whole table is one chunk, and a group one tile. For longer runs, the tiles of a group take
 * turns on each chunk, which spreads the cost of making it. */
#include "sim/engines/cpu/cpu.h"

#include "sim/engines/cpu/machine.h"
#include "sim/engines/planes.h"
#include "sim/schedule/table.h"

#include <stdatomic.h>
#include <string.h>

enum {
    TABLE_BYTES = 4 << 20,
    GROUP_BYTES = 4 << 20,
    MOST_GROUP_TILES = 32,
    SCALAR_TILES_TO_ONE = 2, /* So many are still faster than one tile of vectors. */
    OPERATIONS_BETWEEN_REPORTS = 1 << 23
};

/* Tiles under way are kept once any delivers counts, and dropped if a handover comes first. */
typedef enum { TILES_UNDECIDED, TILES_KEPT, TILES_DROPPED } tile_decision;

typedef struct {
    const vector_path *path;
    handover_check handover;
    tile_layout layout;
    unit_line line;
    size_t group_tiles;
    uint64_t n_groups, most_threads;
    uint32_t chunk_cycles, report_cycles;
    atomic_uint_fast64_t next_group, tile_cycles_done;
    _Atomic stochsim_status status;
    atomic_bool is_handing_over;
    _Atomic tile_decision decision;
} tiled_run;

typedef struct {
    tiled_run *run;
    bool reports;
    uint32_t *memory, *parked, *table;
    table_maker maker;
    size_t table_block; /* The block whose whole table is at hand, or SIZE_MAX. */
} worker;

/* Only the first call decides. Returns whether the decision is the wanted one. */
static bool decide_tiles(tiled_run *r, tile_decision wanted) {
    tile_decision found = r->decision;
    return (found == TILES_UNDECIDED &&
            atomic_compare_exchange_strong(&r->decision, &found, wanted)) ||
           found == wanted;
}

static void report_progress(void *context) {
    tiled_run *r = context;
    const stochsim_work *work = r->line.work;
    double total =
        (double)divide_up(r->line.n_units, r->path->n_units) * pass_cycles(r->layout.pass);
    double share = (double)r->tile_cycles_done / total;
    if (work->progress && r->status == STOCHSIM_OK && !work->progress(work->context, share))
        r->status = STOCHSIM_CANCELLED;
    if (r->handover.is_due && r->status == STOCHSIM_OK &&
        r->handover.is_due(r->handover.context, share)) {
        r->is_handing_over = true;
        if (decide_tiles(r, TILES_DROPPED))
            r->status = STOCHSIM_CANCELLED;
    }
}

static bool keep_going(worker *w, uint32_t n_cycles) {
    w->run->tile_cycles_done += n_cycles;
    if (w->reports)
        report_progress(w->run);
    return w->run->status == STOCHSIM_OK;
}

/* Moves the tile's state from a simulation, or to it. */
static void move_carried(const worker *w, stretch units, size_t n_units, bool is_loading) {
    const tile_layout *layout = &w->run->layout;
    const carried_state *carried = layout->pass->carried;
    size_t n_planes = schedule_carried_planes(layout->program);
    uint32_t *rows = w->memory + (layout->counts - n_planes) * units.stride;
    if (is_loading)
        planes_copy(rows, units.stride, carried->before + units.first, carried->n_units, n_planes,
                    n_units);
    else
        planes_copy(carried->after + units.first, carried->n_units, rows, units.stride, n_planes,
                    n_units);
}

/* Runs the tile in w->memory over one chunk, handing over its counts at each length on the way. */
static void run_chunk(worker *w, stretch units, uint32_t first, uint32_t end) {
    const tiled_run *r = w->run;
    const stochsim_work *work = r->line.work;
    const engine_pass *pass = r->layout.pass;
    size_t n_busy = (size_t)MIN(units.n_units, units.end - units.first);
    size_t row_words = pass->carried ? pass->carried->n_units : 0;
    if (first == 0) {
        planes_identify(&r->line, units, w->memory + r->layout.identities * units.stride);
        planes_read(&r->line, units, w->memory + FIRST_INPUT_SLOT * units.stride);
        r->path->start(&r->layout, w->memory);
        if (pass_resumes(pass))
            move_carried(w, units, n_busy, true);
    }
    size_t next = 0;
    for (uint32_t cycle = first; cycle < end;) {
        while (work->lengths[next] <= cycle)
            next++;
        uint32_t n_cycles = MIN(MIN(end, work->lengths[next]) - cycle, r->report_cycles);
        r->path->run(&r->layout, w->memory,
                     w->table + (cycle - first) * r->layout.program->columns.count,
                     (stream_place){cycle * row_words + (size_t)units.first, n_busy}, n_cycles);
        cycle += n_cycles;
        if (cycle == work->lengths[next] && decide_tiles(w->run, TILES_KEPT))
            planes_write(&r->line, units, next, w->memory + r->layout.counts * units.stride);
        if (!keep_going(w, n_cycles))
            return;
    }
    if (pass->carried && end == pass_cycles(pass))
        move_carried(w, units, n_busy, false);
}

static void prepare_table(worker *w, size_t block, uint32_t first, uint32_t end) {
    const engine_pass *pass = w->run->layout.pass;
    if (!pass->program->columns.count || w->table_block == block)
        return;
    if (first == 0)
        table_restart(&w->maker, origin_of_block(&pass->numbers, pass->work->blocks, block),
                      pass_sequences(pass));
    table_next_rows(&w->maker, end - first, w->table);
    w->table_block = end - first == pass_cycles(pass) ? block : SIZE_MAX;
}

static void run_group(worker *w, uint64_t first_unit) {
    const tiled_run *r = w->run;
    const schedule *program = r->layout.program;
    size_t tile_units = r->path->n_units, kept_words = r->layout.streams * tile_units;
    size_t block = program->table_varies ? line_block_at(&r->line, first_unit) : 0;
    uint64_t end_unit = r->line.n_units;
    if (program->table_varies)
        end_unit = r->line.first_units[block] +
                   divide_up(r->line.work->blocks[block].n_lanes, STOCHSIM_UNIT_LANES);
    size_t n_tiles = (size_t)MIN(r->group_tiles, divide_up(end_unit - first_unit, tile_units));
    uint32_t n_cycles = pass_cycles(r->layout.pass);
    for (uint32_t first = 0, end = 0; first < n_cycles; first = end) {
        end = first + MIN(n_cycles - first, r->chunk_cycles);
        prepare_table(w, block, first, end);
        for (size_t i = 0; i < n_tiles; i++) {
            if (r->status != STOCHSIM_OK)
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
    tiled_run *r = context;
    const schedule *program = r->layout.program;
    size_t tile_units = r->path->n_units;
    size_t parked_rows = r->group_tiles > 1 ? r->group_tiles * r->layout.streams : 0;
    size_t table_rows = (size_t)r->chunk_cycles + TABLE_SLACK_ROWS;
    arena memory = {0};
    worker w = {r,
                is_caller,
                arena_vector_words(&memory, tile_units * r->layout.n_rows),
                ARENA_ARRAY(&memory, uint32_t, tile_units * parked_rows),
                ARENA_ARRAY(&memory, uint32_t, table_rows * program->columns.count),
                .table_block = SIZE_MAX};
    if (program->columns.count)
        w.maker = table_maker_new(program, &memory);
    if (memory.failed)
        r->status = STOCHSIM_NO_MEMORY;
    while (!memory.failed && r->status == STOCHSIM_OK && !r->is_handing_over) {
        uint64_t group = atomic_fetch_add(&r->next_group, 1);
        if (group >= r->n_groups)
            break;
        run_group(&w, group * r->group_tiles * tile_units);
    }
    arena_free(&memory);
}

/* The tiles that share each chunk of a table that is too large to be made whole. */
static size_t tiles_in_a_group(const engine_pass *pass, size_t tile_units, unsigned n_threads) {
    const schedule *program = pass->program;
    uint64_t thread_tiles = pass_lanes(pass) / STOCHSIM_UNIT_LANES / tile_units / n_threads;
    size_t parked_rows = program->n_held + program->n_ladders * LADDER_RUNGS +
                         schedule_carried_planes(program) +
                         program->net.outputs.count * bits_for(pass_cycles(pass));
    size_t fitting = GROUP_BYTES / (parked_rows * tile_units * sizeof(uint32_t));
    uint64_t wanted = MAX(thread_tiles / 2, tile_units == 1 ? SCALAR_TILES_TO_ONE : 1);
    return (size_t)MAX(MIN(MIN(wanted, fitting), MOST_GROUP_TILES), 1);
}

static void divide_work(tiled_run *r, const engine_pass *pass, unsigned n_threads, arena *memory) {
    const schedule *program = pass->program;
    size_t tile_units = r->path->n_units, row_bytes = program->columns.count * sizeof(uint32_t);
    r->chunk_cycles = pass_cycles(pass);
    r->group_tiles = 1;
    if (row_bytes * r->chunk_cycles > TABLE_BYTES) {
        r->group_tiles = tiles_in_a_group(pass, tile_units, n_threads);
        r->chunk_cycles = (uint32_t)MAX(TABLE_BYTES / row_bytes / 32 * 32, 4);
    }
    r->report_cycles = (uint32_t)(OPERATIONS_BETWEEN_REPORTS / program->operations) / 16 * 16 + 16;
    size_t group_units = r->group_tiles * tile_units;
    r->line = line_make(pass, program->table_varies ? group_units : 1, memory);
    r->n_groups = divide_up(r->line.n_units, group_units);
}

static void run_tiles_on_team(tiled_run *r, cpu_runner *runner, delivery *delivered) {
    size_t group_units = r->group_tiles * r->path->n_units;
    unsigned n_threads = runner->team->most_threads;
    /* The device that is starting needs a core, and is worth far more than one. */
    n_threads -= runner->handover.is_device_starting && n_threads > 2;
    r->next_group = line_unit_at(&r->line, delivered->start) / group_units;
    r->tile_cycles_done = r->next_group * r->group_tiles * pass_cycles(r->layout.pass);
    runner->n_threads =
        team_run(runner->team, (unsigned)MIN(n_threads, MIN(r->n_groups, r->most_threads)),
                 (team_work){work_on, report_progress, r});
    if (r->decision == TILES_DROPPED) {
        r->status = STOCHSIM_OK;
        return;
    }
    lane_place end = line_place_of(&r->line, MIN(r->next_group * group_units, r->line.n_units));
    *delivered = (delivery){end, end, 0};
}

/* The tiles that a pass would take, on a path and on scalars, whose tile is one unit. */
typedef struct {
    uint64_t on_path, on_scalars;
} tile_counts;

/* Blocks with tables of their own cannot share a tile. */
static tile_counts count_tiles(const engine_pass *pass, const vector_path *path) {
    uint64_t n_tiles = 0, n_units = 0;
    for (size_t b = 0; b < pass->work->n_blocks; b++) {
        uint64_t block_units = divide_up(pass->work->blocks[b].n_lanes, STOCHSIM_UNIT_LANES);
        n_units += block_units;
        n_tiles += divide_up(block_units, path->n_units);
    }
    return (tile_counts){.on_path = pass->program->table_varies ? n_tiles
                                                                : divide_up(n_units, path->n_units),
                         .on_scalars = n_units};
}

stochsim_status cpu_run(cpu_runner *runner, const engine_pass *pass, delivery *delivered,
                        stochsim_error *error) {
    arena memory = {0};
    tiled_run r = {runner->path, .handover = runner->handover};
    tile_counts n_tiles = count_tiles(pass, runner->path);
    r.most_threads = n_tiles.on_path;
    if (runner->may_go_scalar && n_tiles.on_scalars <= SCALAR_TILES_TO_ONE * n_tiles.on_path)
        r.path = &path_scalar;
    divide_work(&r, pass, runner->team->most_threads, &memory);
    r.layout = lay_out_tile(pass, &r.line, r.path->n_units, &memory);
    if (memory.failed)
        r.status = STOCHSIM_NO_MEMORY;
    else
        run_tiles_on_team(&r, runner, delivered);
    arena_free(&memory);
    return r.status == STOCHSIM_NO_MEMORY ? NO_MEMORY(error) : r.status;
}

stochsim_status cpu_run_alone(const engine_pass *pass, stochsim_error *error) {
    cpu_runner alone = {vector_path_at(0), &(thread_team){.most_threads = 1},
                        .may_go_scalar = true};
    return cpu_run(&alone, pass, &(delivery){0}, error);
}
