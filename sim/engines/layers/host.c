#include "sim/engines/layers/host.h"

#include "sim/engines/layers/items.h"
#include "sim/support/arena.h"

#include <stdlib.h>

/* Waking the threads takes about as long as this many vector operations. */
enum { FEWEST_SHARED_OPERATIONS = 400000, PARTS_A_THREAD = 4 };
enum { MOST_KEPT_WORDS = 1 << 22 };

typedef struct {
    arena memory;
    uint32_t *words;
    size_t n_words;
} word_block;

typedef struct {
    workspace base;
    part_runner *run_part;
    unsigned vector_units;
    thread_team *team;
    word_block words, scratch;
    const uint32_t *rate;
} host_workspace;

typedef struct {
    const host_workspace *h;
    host_launch launch;
    size_t scratch_words; /* For each thread. */
    uint32_t n_rows, part_rows, part_columns, n_row_parts, n_parts;
    atomic_uint next_part, next_thread;
} shared_launch;

static unsigned count_threads(const host_workspace *h) {
    return h->team ? h->team->most_threads : 1;
}

static void empty(word_block *block) {
    arena_free(&block->memory);
    *block = (word_block){0};
}

/* Growing loses the contents. */
static void grow(host_workspace *h, word_block *block, size_t n_words) {
    if (block->words && n_words <= block->n_words)
        return;
    empty(block);
    block->words = arena_vector_words(&block->memory, n_words);
    block->n_words = n_words;
    h->base.status = arena_status(&block->memory, &h->base.failure);
}

static void reserve(workspace *w, size_t n_words, const uint32_t *rate) {
    host_workspace *h = (host_workspace *)w;
    w->status = STOCHSIM_OK;
    h->rate = rate;
    grow(h, &h->words, n_words);
}

static uint32_t *open_words(workspace *w, uint32_t place, size_t n_words) {
    (void)n_words;
    return w->status == STOCHSIM_OK ? ((host_workspace *)w)->words.words + place : NULL;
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
    size_t scratch_place = atomic_fetch_add(&l->next_thread, 1) * l->scratch_words;
    uint32_t *scratch = l->scratch_words ? l->h->scratch.words + scratch_place : NULL;
    for (uint32_t index; (index = atomic_fetch_add(&l->next_part, 1)) < l->n_parts;) {
        launch_part part = {.first_row = index % l->n_row_parts * l->part_rows,
                            .first_column = index / l->n_row_parts * l->part_columns};
        part.end_row = MIN(part.first_row + l->part_rows, l->n_rows);
        part.end_column =
            MIN(part.first_column + l->part_columns, l->launch.launch->frame.end_column);
        l->h->run_part(&l->launch, part, scratch);
    }
}

static double operations_in_a_row(const layer_launch *launch) {
    enum { USUAL = 40, STEPPED = 400 };
    layer_kernel kernel = launch->kernel;
    if (is_sum(kernel))
        return 3.0 * launch->arguments.sum.windows.n_padded + STEPPED;
    if (kernel == COUNT_NEGATIVES)
        return 3.0 * launch->arguments.count_negatives.codes.n_padded + STEPPED;
    bool is_stepped = kernel == GATHER_WINDOWS || kernel == RECTIFY || kernel == TAKE_LARGEST;
    return is_stepped ? STEPPED : USUAL;
}

/* Makes the rows of a sum blocks of neurons, with at least so many blocks in each group. */
static void choose_blocks(host_workspace *h, shared_launch *l, uint64_t fewest_blocks) {
    const layer_launch *launch = l->launch.launch;
    const sum_arguments *a = &launch->arguments.sum;
    uint64_t n_blocks = MAX(divide_up(a->windows.group_rows, MOST_BLOCK_NEURONS), fewest_blocks);
    l->launch.block_size = (uint32_t)divide_up(divide_up(a->windows.group_rows, n_blocks), 4) * 4;
    l->n_rows = count_blocks(launch, l->launch.block_size);
    if (launch->kernel == SUM_STREAMED)
        return;
    size_t n_vectors = (size_t)l->launch.block_size * NEURON_SCRATCH_VECTORS +
                       (size_t)BUNDLE_PRODUCTS * TABLE_ENTRIES(a->multipliers.bits);
    l->scratch_words = n_vectors * h->vector_units;
    grow(h, &h->scratch, l->scratch_words * count_threads(h));
}

static unsigned threads_for(const host_workspace *h, double n_operations) {
    return n_operations < FEWEST_SHARED_OPERATIONS ? 1 : count_threads(h);
}

/* These two cut a launch into parts, and return the threads that should share them. */
static unsigned cut_streams(host_workspace *h, shared_launch *l) {
    const layer_launch *launch = l->launch.launch;
    uint32_t n_vectors = (uint32_t)divide_up(launch->frame.end_column, h->vector_units);
    unsigned n_threads = threads_for(h, operations_in_a_row(launch) * launch->n_rows * n_vectors);
    uint32_t n_wanted = n_threads > 1 ? n_threads * PARTS_A_THREAD : 1;
    uint64_t n_column_parts = is_sum(launch->kernel) ? n_wanted : divide_up(n_wanted, l->n_rows);
    n_column_parts = MIN(n_column_parts, n_vectors);
    if (is_sum(launch->kernel))
        choose_blocks(h, l, divide_up(n_threads, n_column_parts));
    l->part_columns = (uint32_t)divide_up(n_vectors, n_column_parts) * h->vector_units;
    l->part_rows = (uint32_t)divide_up(l->n_rows, divide_up(n_wanted, n_column_parts));
    return n_threads;
}

/* Each part of the columns fills the rows again, so there are no more than the threads need. */
static unsigned cut_pairs(host_workspace *h, shared_launch *l) {
    const layer_launch *launch = l->launch.launch;
    const pair_arguments *a = &launch->arguments.add_pairs;
    uint32_t n_columns = launch->frame.end_column;
    l->n_rows =
        a->layout.n_groups *
        (uint32_t)divide_up(a->layout.n_words, (uint64_t)PAIR_TILE_VECTORS * h->vector_units);
    unsigned n_threads =
        threads_for(h, 4.0 * PAIR_TILE_VECTORS * l->n_rows * a->layout.n_places * n_columns);
    l->part_rows = n_threads > 1 ? 1 : l->n_rows;
    l->part_columns = (uint32_t)divide_up(n_columns, divide_up(n_threads, l->n_rows));
    l->launch.block_size = MIN(l->part_columns, MOST_PAIR_COLUMNS);
    size_t n_vectors = (3 * (size_t)PAIR_TILE_VECTORS + 1) * l->launch.block_size;
    if (launch->kernel == ADD_PAIR_ROWS)
        n_vectors += (size_t)PAIR_PLACES_AT_ONCE * a->n_rows * PAIR_TILE_VECTORS;
    l->scratch_words = n_vectors * h->vector_units;
    grow(h, &h->scratch, l->scratch_words * n_threads);
    return n_threads;
}

static void launch_kernel(workspace *w, const layer_launch *launch) {
    host_workspace *h = (host_workspace *)w;
    if (w->status != STOCHSIM_OK)
        return;
    shared_launch l = {.h = h,
                       .launch = {.launch = launch, .memory = h->words.words, .rate = h->rate},
                       .n_rows = launch->n_rows};
    unsigned n_threads = is_of_pairs(launch->kernel) ? cut_pairs(h, &l) : cut_streams(h, &l);
    l.n_row_parts = (uint32_t)divide_up(l.n_rows, l.part_rows);
    l.n_parts = l.n_row_parts * (uint32_t)divide_up(launch->frame.end_column, l.part_columns);
    if (w->status == STOCHSIM_OK && n_threads > 1)
        team_run(h->team, n_threads, (team_work){.work = take_parts, .context = &l});
    else if (w->status == STOCHSIM_OK)
        take_parts(&l, true);
}

static void finish(workspace *w) {
    host_workspace *h = (host_workspace *)w;
    if (h->words.n_words + h->scratch.n_words <= MOST_KEPT_WORDS)
        return;
    empty(&h->words);
    empty(&h->scratch);
}

workspace *host_workspace_new(unsigned vector_units) {
    static const workspace_calls CALLS = {reserve, open_words, send, fetch, launch_kernel, finish};
    host_workspace *h = malloc(sizeof *h);
    if (!h)
        return NULL;
    *h = (host_workspace){
        .base.calls = &CALLS, .run_part = run_part_baseline, .vector_units = vector_units};
#ifdef __x86_64__
    if (vector_units >= 8)
        h->run_part = vector_units == 16 ? run_part_avx512 : run_part_avx2;
#endif
    return &h->base;
}

void host_workspace_use_team(workspace *w, thread_team *team) {
    ((host_workspace *)w)->team = team;
}

void host_workspace_free(workspace *w) {
    host_workspace *h = (host_workspace *)w;
    if (!h)
        return;
    empty(&h->words);
    empty(&h->scratch);
    free(h);
}
