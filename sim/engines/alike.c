/* The work goes in rounds, so that memory does not grow with it. A round finds the slot of each of
 * its lanes, simulates the keys that are new, and hands every lane the counts of its slot. */
#include "sim/engines/alike.h"

#include "sim/engines/alike_choice.h"
#include "sim/engines/engine.h"
#include "sim/engines/guard.h"
#include "sim/engines/progress.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

enum {
    SECTION_LANES = 2048,
    ROUND_SECTIONS = 1024,
    SECTIONS_A_TURN = 8, /* A thread takes so many at once. */
    RUNS_SKIPPED = 15
};

/* Some lanes of one block, which one thread handles together. */
typedef struct {
    stochsim_span span;
    alike_table *table;
    bool has_slots; /* Otherwise its table is complete, and its keys are its slots. */
} lane_section;

/* A table of the round. Its new keys are simulated as one block. */
typedef struct {
    alike_table *table;
    stochsim_block block;
    uint32_t *new_slots;
} round_table;

typedef struct {
    pass_progress progress; /* Its whole is `work`. */
    stochsim_engine *engine;
    alike_lanes *alike;
    const plan *plan;
    const run_numbers *numbers;
    alike_choice choice;
    work_guard guard;
    stochsim_work work; /* The caller's, behind the guard. */
    uint64_t identity;  /* A digest of what all its tables share. */
    double n_lanes;
    lane_place next; /* The first lane that is in no round yet. */

    /* These are of the round at hand. */
    arena memory;
    LIST(lane_section) sections;
    LIST(round_table) tables;
    LIST(round_table) simulated; /* The tables that have new keys, in the order of their blocks. */
    size_t n_round_lanes, n_new_keys;
    atomic_size_t next_section;
} alike_run;

static uint64_t identity_for(const alike_run *r, const stochsim_block *block) {
    const uint32_t origin[] = {r->choice.varies_by_trial ? block->trial : 0,
                               r->choice.varies_by_frame ? block->frame : 0};
    return digest_bytes(r->identity, origin, sizeof origin);
}

/* Whether a hashed table would be at most three quarters full, even if all these keys were new. */
static bool has_room(const alike_table *table, size_t n_lanes) {
    return !table->shape.is_hashed ||
           table->n_known + table->n_waiting_lanes + n_lanes <= table->n_slots / 4 * 3;
}

/* Returns the block's table, or NULL if the round has no room for it or memory runs out. The
 * round's tables are the newest in the engine's list. */
static alike_table *join_round(alike_run *r, const stochsim_block *block) {
    alike_lanes *alike = r->alike;
    uint64_t identity = identity_for(r, block);
    EACH (member, r->tables)
        if (member->table->identity == identity)
            return member->table;
    alike_table *table = unlink_table(alike, identity);
    if (table && !has_room(table, table->n_slots / 4)) {
        alike_table_free(table);
        table = NULL;
    }
    if (!table) {
        size_t n_kept = count_tables_beside(alike, r->choice.shape);
        if (n_kept < r->tables.count)
            return NULL;
        keep_newest_tables(alike, n_kept);
        table = alike_table_new(identity, r->choice.shape);
    }
    r->memory.failed |= !table;
    if (!table)
        return NULL;
    table->older = alike->tables;
    alike->tables = table;
    APPEND(&r->memory, r->tables,
           (round_table){.table = table, .block = {.trial = block->trial, .frame = block->frame}});
    return table;
}

/* Takes sections of the next block into the round. Returns false if the round is then full. */
static bool gather_block(alike_run *r) {
    const stochsim_block *block = &r->work.blocks[r->next.block];
    alike_table *table = block->n_lanes ? join_round(r, block) : NULL;
    while (r->next.lane < block->n_lanes) {
        size_t n_lanes = (size_t)MIN(block->n_lanes - r->next.lane, SECTION_LANES);
        if (!table || r->memory.failed || r->sections.count == ROUND_SECTIONS ||
            !has_room(table, n_lanes))
            return false;
        APPEND(&r->memory, r->sections,
               (lane_section){.span = {r->next.block, r->next.lane, n_lanes}, .table = table});
        table->n_waiting_lanes += n_lanes;
        table->n_lanes_seen += n_lanes;
        r->n_round_lanes += n_lanes;
        r->next.lane += n_lanes;
    }
    r->next = (lane_place){.block = r->next.block + 1};
    return true;
}

static bool will_be_complete(const alike_run *r, const alike_table *table) {
    return alike_table_is_complete(table) || is_worth_completing(&r->choice, table);
}

static stochsim_status gather_round(alike_run *r, stochsim_error *error) {
    alike_lanes *alike = r->alike;
    while (r->next.block < r->work.n_blocks && gather_block(r))
        continue;
    size_t n_slots = 0;
    EACH (section, r->sections) {
        section->has_slots = !will_be_complete(r, section->table);
        n_slots = section->has_slots ? r->sections.count * SECTION_LANES : n_slots;
    }
    if (n_slots > alike->n_lane_slots) {
        free(alike->lane_slots);
        alike->lane_slots = malloc(n_slots * sizeof *alike->lane_slots);
        alike->n_lane_slots = alike->lane_slots ? n_slots : 0;
        r->memory.failed |= !alike->lane_slots;
    }
    return arena_status(&r->memory, error);
}

static unsigned first_bit_of_input(const alike_run *r, size_t input) {
    return r->plan->program.input_slots[input] - FIRST_INPUT_SLOT;
}

static uint32_t mask_of_input(const alike_run *r, size_t input) {
    return low_bits(first_bit_of_input(r, input + 1) - first_bit_of_input(r, input));
}

/* The mask keeps a bad code within the table, until the guard ends the run. */
ALSO_FOR_AVX2 static void read_keys(const alike_run *r, stochsim_span span,
                                    uint64_t *restrict keys) {
    uint32_t codes[SECTION_LANES];
    memset(keys, 0, span.n_lanes * sizeof *keys);
    for (size_t input = 0; input < r->plan->program.net.n_inputs; input++) {
        unsigned shift = first_bit_of_input(r, input);
        uint32_t mask = mask_of_input(r, input);
        r->work.read(r->work.context, span, input, codes);
        for (size_t i = 0; i < span.n_lanes; i++)
            keys[i] |= (uint64_t)(codes[i] & mask) << shift;
    }
}

static uint32_t *slots_of(const alike_run *r, const lane_section *section) {
    return r->alike->lane_slots + (size_t)(section - r->sections.items) * SECTION_LANES;
}

static void place_section(const alike_run *r, const lane_section *section) {
    uint64_t keys[SECTION_LANES];
    if (!section->has_slots)
        return;
    read_keys(r, section->span, keys);
    alike_table_place(section->table, keys, section->span.n_lanes, slots_of(r, section));
}

static void hand_over_section(const alike_run *r, const lane_section *section) {
    uint64_t keys[SECTION_LANES], counts[SECTION_LANES];
    const uint32_t *slots = section->has_slots ? slots_of(r, section) : NULL;
    size_t n_outputs = r->plan->program.net.outputs.count, n_lanes = section->span.n_lanes;
    if (!slots)
        read_keys(r, section->span, keys);
    for (size_t series = 0; series < r->choice.shape.n_series; series++) {
        const uint64_t *known = section->table->counts + series * section->table->n_slots;
        for (size_t i = 0; i < n_lanes; i++)
            counts[i] = known[slots ? slots[i] : keys[i]];
        r->work.write(r->work.context, section->span, series / n_outputs, series % n_outputs,
                      counts);
    }
}

typedef struct {
    alike_run *run;
    void (*handle)(const alike_run *r, const lane_section *section);
} section_work;

static void work_on_sections(void *context, bool is_caller) {
    (void)is_caller;
    const section_work *work = context;
    alike_run *r = work->run;
    for (size_t first = 0;
         (first = atomic_fetch_add(&r->next_section, SECTIONS_A_TURN)) < r->sections.count;)
        for (size_t i = first; i < MIN(first + SECTIONS_A_TURN, r->sections.count); i++)
            work->handle(r, &r->sections.items[i]);
}

/* Returns how many threads took part. */
static unsigned share_out_sections(section_work work) {
    alike_run *r = work.run;
    r->next_section = 0;
    return team_run(r->alike->team, (unsigned)divide_up(r->sections.count, SECTIONS_A_TURN),
                    (team_work){.work = work_on_sections, .context = &work});
}

/* A complete table also has keys with a code past its input's largest, which no lane can have. */
static void read_new_keys(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const alike_run *r = context;
    const round_table *member = &r->simulated.items[span.block];
    unsigned shift = first_bit_of_input(r, input);
    uint32_t mask = mask_of_input(r, input);
    uint64_t largest = UINT64_C(1) << r->guard.circuit->inputs.items[input].n_bits;
    for (size_t i = 0; i < span.n_lanes; i++) {
        uint64_t key = alike_table_key(member->table, member->new_slots[span.lane + i]);
        codes[i] = (uint32_t)MIN(key >> shift & mask, largest);
    }
}

static void store_new_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                             const uint64_t *counts) {
    const alike_run *r = context;
    const round_table *member = &r->simulated.items[span.block];
    size_t series = length_index * r->plan->program.net.outputs.count + output;
    uint64_t *known = member->table->counts + series * member->table->n_slots;
    for (size_t i = 0; i < span.n_lanes; i++)
        known[member->new_slots[span.lane + i]] = counts[i];
}

static void take_new_keys(alike_run *r, round_table member) {
    alike_table *table = member.table;
    size_t most_keys = table->n_slots - table->n_known;
    if (!most_keys)
        return;
    if (will_be_complete(r, table))
        alike_table_want_all(table);
    else
        most_keys = MIN(most_keys, table->n_waiting_lanes);
    member.new_slots = ARENA_ARRAY(&r->memory, uint32_t, most_keys);
    member.block.n_lanes = member.new_slots ? alike_table_take_wanted(table, member.new_slots) : 0;
    r->n_new_keys += member.block.n_lanes;
    if (member.block.n_lanes)
        APPEND(&r->memory, r->simulated, member);
}

static stochsim_status simulate_new_keys(alike_run *r, stochsim_error *error) {
    EACH (member, r->tables)
        take_new_keys(r, *member);
    stochsim_block *blocks = ARENA_ARRAY(&r->memory, stochsim_block, r->simulated.count + 1);
    TRY(arena_status(&r->memory, error));
    if (!r->simulated.count)
        return STOCHSIM_OK;
    for (size_t b = 0; b < r->simulated.count; b++)
        blocks[b] = r->simulated.items[b].block;
    stochsim_work work = {
        blocks,        r->simulated.count, r->work.lengths,      r->work.n_lengths,
        read_new_keys, store_new_counts,   report_pass_progress, r};
    /* The work that was foreseen counts every lane, and would start a GPU in vain. */
    work_forecast *forecast = r->alike->forecast;
    double foreseen = forecast->foreseen_operations;
    forecast->foreseen_operations *= (double)r->n_new_keys / (double)r->n_round_lanes;
    stochsim_status status = engine_run(r->engine, r->plan, r->numbers, &work, NULL, NULL, error);
    forecast->foreseen_operations = foreseen;
    return status;
}

static stochsim_status check_codes(const alike_run *r, stochsim_error *error) {
    return r->guard.has_bad_code ? INVALID(error, "%s", r->guard.bad_code.message) : STOCHSIM_OK;
}

static stochsim_status run_round(alike_run *r, stochsim_error *error) {
    stochsim_engine_report *report = r->alike->report;
    TRY(gather_round(r, error));
    r->progress.share = (double)r->n_round_lanes / r->n_lanes;
    if (!report_pass_progress(r, 0))
        return CANCELLED(error);
    share_out_sections((section_work){r, place_section});
    TRY(check_codes(r, error));
    TRY(simulate_new_keys(r, error));
    unsigned n_threads = share_out_sections((section_work){r, hand_over_section});
    report->n_threads = MAX(n_threads, r->n_new_keys ? report->n_threads : 0);
    report->n_alike_lanes += r->n_round_lanes - MIN(r->n_new_keys, r->n_round_lanes);
    TRY(check_codes(r, error));
    return report_pass_progress(r, 1) ? STOCHSIM_OK : CANCELLED(error);
}

/* A frame's own numbers do not come again, so its table is kept only for the next block. */
static void end_round(alike_run *r) {
    bool has_next = r->next.block < r->work.n_blocks;
    uint64_t next_identity = has_next ? identity_for(r, &r->work.blocks[r->next.block]) : 0;
    EACH (member, r->tables) {
        member->table->n_waiting_lanes = 0;
        if (r->choice.varies_by_frame && member->table->identity != next_identity)
            alike_table_free(unlink_table(r->alike, member->table->identity));
    }
    arena_free(&r->memory);
    r->sections = (__typeof__(r->sections)){0};
    r->tables = (__typeof__(r->tables)){0};
    r->simulated = (__typeof__(r->simulated)){0};
    r->n_round_lanes = r->n_new_keys = 0;
    r->progress.share_before += r->progress.share;
}

static stochsim_span span_in_whole(const alike_run *r, stochsim_span span) {
    span.lane += span.block ? 0 : r->next.lane;
    span.block += r->next.block;
    return span;
}

static void read_remaining(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const alike_run *r = context;
    r->work.read(r->work.context, span_in_whole(r, span), input, codes);
}

static void write_remaining(void *context, stochsim_span span, size_t length_index, size_t output,
                            const uint64_t *counts) {
    const alike_run *r = context;
    r->work.write(r->work.context, span_in_whole(r, span), length_index, output, counts);
}

/* Simulates every lane that no round has had. */
static stochsim_status run_remaining(alike_run *r, stochsim_error *error) {
    size_t n_blocks = r->work.n_blocks - r->next.block;
    stochsim_block *blocks = malloc(n_blocks * sizeof *blocks);
    if (!blocks)
        return NO_MEMORY(error);
    memcpy(blocks, r->work.blocks + r->next.block, n_blocks * sizeof *blocks);
    blocks->first_lane += r->next.lane;
    blocks->n_lanes -= r->next.lane;
    r->progress.share = 1 - r->progress.share_before;
    stochsim_work work = {blocks,         n_blocks,        r->work.lengths,      r->work.n_lengths,
                          read_remaining, write_remaining, report_pass_progress, r};
    stochsim_status status = engine_run(r->engine, r->plan, r->numbers, &work, NULL, NULL, error);
    free(blocks);
    TRY(check_codes(r, error));
    return status;
}

static stochsim_status run_rounds(alike_run *r, stochsim_error *error) {
    alike_lanes *alike = r->alike;
    bool is_varied = false;
    while (r->next.block < r->work.n_blocks && !is_varied) {
        stochsim_status status = run_round(r, error);
        is_varied = r->choice.shape.is_hashed && r->n_new_keys > r->n_round_lanes / 4 * 3;
        end_round(r);
        if (status != STOCHSIM_OK) {
            /* Some slots may be taken without their counts. */
            keep_newest_tables(alike, 0);
            return status;
        }
    }
    if (is_varied) {
        alike->varied_plan = r->plan->identity;
        alike->n_runs_to_skip = RUNS_SKIPPED;
    }
    return r->next.block < r->work.n_blocks ? run_remaining(r, error) : STOCHSIM_OK;
}

static uint64_t identity_of_run(const alike_run *r) {
    const run_numbers *numbers = r->numbers;
    const uint64_t parts[] = {r->plan->identity,         numbers->seed,
                              numbers->length,           numbers->trials_are_lanes,
                              r->choice.shape.slot_bits, r->choice.shape.is_hashed};
    uint64_t identity = digest_bytes(0, parts, sizeof parts);
    identity = digest_bytes(identity, numbers->rates, sizeof numbers->rates);
    return digest_bytes(identity, r->work.lengths, r->work.n_lengths * sizeof *r->work.lengths);
}

static bool skips_this_run(alike_lanes *alike, const plan *p, table_shape shape) {
    bool skips = shape.is_hashed && alike->varied_plan == p->identity && alike->n_runs_to_skip;
    alike->n_runs_to_skip -= skips;
    return skips;
}

stochsim_status run_alike_lanes_once(stochsim_engine *engine, const plan *p,
                                     const run_numbers *numbers, const stochsim_work *work,
                                     const pixel_source *pixels, stochsim_error *error) {
    alike_lanes *alike = engine_alike_lanes(engine);
    alike_choice choice = {.pays = false};
    if (alike)
        choice = choose_for_alike_lanes(p, work, pixels, alike->report->is_gpu);
    if (!choice.pays || skips_this_run(alike, p, choice.shape))
        return engine_run(engine, p, numbers, work, NULL, pixels, error);
    alike_run r = {.engine = engine,
                   .alike = alike,
                   .plan = p,
                   .numbers = numbers,
                   .choice = choice,
                   .guard = {.circuit = p->faulted.circuit, .work = work, .pixels = pixels},
                   .n_lanes = (double)pass_lanes(&(engine_pass){.work = work})};
    r.work = guarded_work(&r.guard);
    r.progress.whole = &r.work;
    r.identity = identity_of_run(&r);
    return run_rounds(&r, error);
}
