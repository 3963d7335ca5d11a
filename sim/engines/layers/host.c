#include "sim/engines/layers/host.h"

#include "sim/engines/layers/items.h"
#include "sim/support/arena.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Waking the threads takes about as long as this many vector operations. */
enum { FEWEST_SHARED_OPERATIONS = 400000, PARTS_A_THREAD = 4 };

typedef struct {
    workspace base;
    layer_runner *run;
    unsigned vector_units;
    thread_team *team;
    arena memory;
    uint32_t *words, *scratch;
    size_t scratch_words; /* For each thread. */
    const uint32_t *rate;
} host;

typedef struct {
    const host *h;
    layer_launch launch;
    uint32_t n_rows, part_rows, part_columns, n_row_parts, n_parts;
    atomic_uint next_part, next_thread;
} shared_launch;

static unsigned count_threads(const host *h) {
    return h->team ? h->team->most_threads : 1;
}

static void reserve(workspace *w, size_t n_words, const uint32_t *rate) {
    host *h = (host *)w;
    h->words = arena_vector_words(&h->memory, n_words);
    h->rate = rate;
    w->status = arena_status(&h->memory, &w->failure);
}

static uint32_t *open_words(workspace *w, uint32_t place, size_t n_words) {
    (void)n_words;
    return w->status == STOCHSIM_OK ? ((host *)w)->words + place : NULL;
}

static void send(workspace *w, uint32_t place, size_t n_words) {
    (void)w, (void)place, (void)n_words;
}

static const uint32_t *fetch(workspace *w, uint32_t place, size_t n_words) {
    return open_words(w, place, n_words);
}

static void take_parts(void *context, bool is_caller) {
    (void)is_caller;
    shared_launch *l = context;
    size_t scratch_place = atomic_fetch_add(&l->next_thread, 1) * l->h->scratch_words;
    for (uint32_t part; (part = atomic_fetch_add(&l->next_part, 1)) < l->n_parts;) {
        uint32_t row = part % l->n_row_parts * l->part_rows;
        uint32_t column = part / l->n_row_parts * l->part_columns;
        l->h->run(&l->launch,
                  (launch_part){row, MIN(row + l->part_rows, l->n_rows), column,
                                MIN(column + l->part_columns, l->launch.stage->n_live_columns)},
                  l->h->scratch ? l->h->scratch + scratch_place : NULL);
    }
}

static void reserve_scratch(host *h, const layer_launch *launch) {
    size_t n_vectors = (size_t)launch->block_size * NEURON_SCRATCH_VECTORS +
                       (size_t)CHUNK_PRODUCTS * TABLE_ENTRIES(launch->stage->bits);
    if (launch->kernel <= SUM_STREAMED || n_vectors * h->vector_units <= h->scratch_words)
        return;
    h->scratch_words = n_vectors * h->vector_units;
    h->scratch = arena_vector_words(&h->memory, h->scratch_words * count_threads(h));
    h->base.status = arena_status(&h->memory, &h->base.failure);
}

static double operations_in_a_row(layer_kernel kernel, const layer_stage *stage) {
    enum { USUAL = 40, STEPPED = 400 };
    if (kernel >= SUM_STREAMED || kernel == COUNT_NEGATIVES)
        return 3.0 * stage->n_padded + STEPPED;
    return kernel == GATHER_WINDOWS || kernel == RECTIFY || kernel == TAKE_LARGEST ? STEPPED
                                                                                   : USUAL;
}

static void launch_kernel(workspace *w, layer_kernel kernel, const layer_stage *stage,
                          uint32_t n_rows) {
    host *h = (host *)w;
    if (w->status != STOCHSIM_OK || kernel == FILL_TABLES)
        return;
    uint32_t n_vectors = (uint32_t)divide_up(stage->n_live_columns, h->vector_units);
    double operations = operations_in_a_row(kernel, stage) * n_rows * n_vectors;
    unsigned n_threads = operations < FEWEST_SHARED_OPERATIONS ? 1 : count_threads(h);
    uint32_t n_wanted = n_threads > 1 ? n_threads * PARTS_A_THREAD : 1;
    shared_launch l = {h, {kernel, stage, h->words, h->rate, 0}, .n_rows = n_rows};
    uint32_t n_column_parts =
        (uint32_t)MIN(n_vectors, kernel >= SUM_STREAMED ? n_wanted : divide_up(n_wanted, n_rows));
    if (kernel >= SUM_STREAMED) {
        uint32_t n_blocks = (uint32_t)MAX(divide_up(stage->group_rows, MOST_BLOCK_NEURONS),
                                          divide_up(n_threads, n_column_parts));
        l.launch.block_size = (uint32_t)divide_up(divide_up(stage->group_rows, n_blocks), 4) * 4;
        l.n_rows = count_blocks(stage, l.launch.block_size);
        reserve_scratch(h, &l.launch);
    }
    l.part_columns = (uint32_t)divide_up(n_vectors, n_column_parts) * h->vector_units;
    l.part_rows = (uint32_t)divide_up(l.n_rows, divide_up(n_wanted, n_column_parts));
    l.n_row_parts = (uint32_t)divide_up(l.n_rows, l.part_rows);
    l.n_parts = l.n_row_parts * (uint32_t)divide_up(stage->n_live_columns, l.part_columns);
    if (w->status == STOCHSIM_OK && n_threads > 1)
        team_run(h->team, n_threads, (team_work){take_parts, NULL, &l});
    else if (w->status == STOCHSIM_OK)
        take_parts(&l, true);
}

static void release(workspace *w) {
    arena_free(&((host *)w)->memory);
    free(w);
}

workspace *host_workspace(unsigned vector_units, thread_team *team) {
    static const workspace_calls CALLS = {reserve, open_words, send, fetch, launch_kernel, release};
    host *h = malloc(sizeof *h);
    if (!h)
        return NULL;
    *h = (host){{.calls = &CALLS}, run_layer_baseline, vector_units, .team = team};
#ifdef __x86_64__
    h->run = vector_units == 16 ? run_layer_avx512 : vector_units == 8 ? run_layer_avx2 : h->run;
#endif
    return &h->base;
}
