#include "sim/engines/alike_choice.h"

#include "sim/sources/faults.h"
#include "sim/sources/kinds.h"

/* Lanes are simulated a tile at a time, so there is nothing to gain among fewer than two tiles. */
enum { FEWEST_LANES = 4096, MOST_KEY_BITS = 63, FEWEST_HASHED_BITS = 14 };

/* These are in word operations for each lane, of which a core does about 50 in a nanosecond. Where
 * many lanes are sure to be alike, a lane need only cost more than looking it up. Elsewhere the
 * search may be in vain, so it must be a small part of the run. */
enum { SEARCH_OPERATIONS = 40, LEAST_IF_SURE = 64, LEAST_IF_UNSURE = 2000, GPU_TO_HOST = 32 };

static bool has_numbers_of_its_own(const schedule *program) {
    EACH (stream, program->generators)
        if (!is_chip_stream(*stream))
            return true;
    return false;
}

/* An LFSR's start is drawn for the trial, and so is a stuck fault. */
static bool has_numbers_for_each_frame(const schedule *program) {
    EACH (source, program->net.sources)
        if ((source_varies_by_trial(source) && source->kind != &LFSR_SOURCE) ||
            (source->faults && !source->faults->is_stuck))
            return program->table_varies;
    return false;
}

/* Returns about how many lanes have one set of shared numbers. */
static uint64_t count_sharing_lanes(const alike_choice *choice, const stochsim_work *work) {
    uint64_t n_lanes = 0, n_changes = 0, least_trial = UINT32_MAX, most_trial = 0;
    for (const stochsim_block *b = work->blocks; b < work->blocks + work->n_blocks; b++) {
        n_lanes += b->n_lanes;
        n_changes += b > work->blocks && (b->trial != b[-1].trial || b->frame != b[-1].frame);
        least_trial = MIN(least_trial, b->trial);
        most_trial = MAX(most_trial, b->trial);
    }
    if (choice->varies_by_frame)
        return n_lanes / (n_changes + 1);
    return choice->varies_by_trial ? n_lanes / (MIN(most_trial - least_trial, n_changes) + 1)
                                   : n_lanes;
}

/* A table has at most four slots for each lane. */
static table_shape shape_for(unsigned key_bits, uint64_t n_lanes, size_t n_series) {
    table_shape shape = {.slot_bits = key_bits, .n_series = n_series};
    unsigned most_bits = MIN(bits_for(n_lanes) + 1, bits_for(MOST_TABLE_BYTES));
    if (key_bits <= most_bits && alike_table_bytes(shape) <= MOST_TABLE_BYTES)
        return shape;
    shape = (table_shape){.slot_bits = most_bits, .is_hashed = true, .n_series = n_series};
    while (shape.slot_bits > FEWEST_HASHED_BITS && alike_table_bytes(shape) > MOST_TABLE_BYTES)
        shape.slot_bits--;
    return shape;
}

alike_choice choose_for_alike_lanes(const plan *p, const stochsim_work *work, bool has_pixels,
                                    bool has_gpu) {
    const schedule *program = &p->program;
    unsigned key_bits = schedule_input_planes(program);
    if (key_bits > MOST_KEY_BITS || !program->net.outputs.count || has_numbers_of_its_own(program))
        return (alike_choice){.pays = false};
    uint32_t n_cycles =
        p->faulted.own_cycles ? p->faulted.own_cycles : work->lengths[work->n_lengths - 1];
    alike_choice choice = {.varies_by_trial = program->table_varies || program->generators.count,
                           .varies_by_frame = has_numbers_for_each_frame(program),
                           .lane_operations = program->operations * n_cycles / STOCHSIM_UNIT_LANES /
                                              (has_gpu ? GPU_TO_HOST : 1)};
    uint64_t n_lanes = count_sharing_lanes(&choice, work);
    choice.shape = shape_for(key_bits, n_lanes, work->n_lengths * program->net.outputs.count);
    bool is_sure = !choice.shape.is_hashed && (has_pixels || n_lanes >> key_bits >= 2);
    /* Hashed lanes go in rounds that are too small to keep a GPU busy. */
    choice.pays = n_lanes >= FEWEST_LANES && !(has_gpu && choice.shape.is_hashed) &&
                  alike_table_bytes(choice.shape) <= MOST_TABLE_BYTES &&
                  choice.lane_operations >= (is_sure ? LEAST_IF_SURE : LEAST_IF_UNSURE);
    return choice;
}

bool is_worth_completing(const alike_choice *choice, const alike_table *table) {
    return !table->shape.is_hashed &&
           (double)table->n_lanes_seen * SEARCH_OPERATIONS >=
               (double)(table->n_slots - table->n_known) * choice->lane_operations;
}
