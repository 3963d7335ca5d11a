#include "sim/engines/cpu/tile_layout.h"

/* With so few stream slots, their blocks stay in the first cache. */
enum { FEW_STREAMS = 32 };
/* A link names one of 2^30 rows, which the largest circuits' long blocks could pass. */
enum { MOST_LONG_BLOCKS = 1 << 20 };

typedef struct {
    const schedule *program;
    place *places;
    place *latest;    /* By stream slot: the place of the value that it holds. */
    uint32_t *blocks; /* By stream slot: 1 + its block of rows, if it has one. */
    uint32_t n_blocks;
} placer;

/* For now a stream's row is the number of its block, or its slot if it stays inside a chain. */
static void place_slots(placer *p, const op *o, uint32_t end_of_chain) {
    for (uint32_t i = o->first_in; i < op_end(o); i++) {
        slot s = p->program->slots.items[i];
        if (s & SLOT_HELD) {
            p->places[i] = (place){s == NO_SLOT ? NO_SLOT : s & ~SLOT_HELD, 0};
        } else if (i < o->first_out) {
            p->places[i] = p->latest[s];
        } else if (p->program->last_reads[i] < end_of_chain) {
            p->places[i] = p->latest[s] = (place){s, 0};
        } else {
            p->blocks[s] = p->blocks[s] ? p->blocks[s] : ++p->n_blocks;
            p->places[i] = p->latest[s] = (place){p->blocks[s] - 1, 1};
        }
    }
}

static void place_operations(placer *p, const chain_set *chained) {
    const op *ops = p->program->cycle.items;
    uint32_t next = 0;
    EACH (o, p->program->set_up)
        place_slots(p, o, 0);
    EACH (c, chained->chains)
        for (; next < c->end_op; next++)
            place_slots(p, &ops[next], next < c->first_op ? 0 : op_end(&ops[c->end_op - 1]));
    for (; next < p->program->cycle.count; next++)
        place_slots(p, &ops[next], 0);
}

static void place_streams(const placer *p, bool is_scalar, tile_layout *layout) {
    const schedule *program = p->program;
    bool has_chains = layout->chained.chains.count;
    layout->block_cycles = p->n_blocks <= FEW_STREAMS ? 16 : p->n_blocks <= 256 ? 8 : 4;
    layout->block_cycles *= is_scalar && p->n_blocks <= MOST_LONG_BLOCKS ? 8 : 1;
    /* Slots exactly 4 KiB apart would make the processor mistake loads for recent stores. */
    uint32_t block_rows = layout->block_cycles + 1;
    uint32_t first_chained = layout->streams + p->n_blocks * block_rows;
    layout->other_states = first_chained + (has_chains ? program->n_streams : 0);
    layout->n_rows =
        layout->other_states + (has_chains ? (uint32_t)program->state_starts.count : 0);
    for (size_t i = 0; i < program->slots.count; i++) {
        place *at = &p->places[i];
        if (!(program->slots.items[i] & SLOT_HELD))
            at->row = at->step ? layout->streams + at->row * block_rows : first_chained + at->row;
    }
}

tile_layout lay_out_tile(const engine_pass *pass, const unit_line *line, unsigned tile_units,
                         arena *memory) {
    const schedule *program = pass->program;
    placer p = {program, ARENA_ARRAY(memory, place, program->slots.count),
                ARENA_ARRAY(memory, place, program->n_streams),
                .blocks = ARENA_ARRAY(memory, uint32_t, program->n_streams)};
    tile_layout layout = {program, p.places, pass, line->count_planes, .ladders = program->n_held};
    layout.generators = layout.ladders + program->n_ladders * LADDER_RUNGS;
    layout.states = layout.generators + 3 * (uint32_t)program->generators.count;
    layout.counts = layout.states + (uint32_t)program->state_starts.count;
    layout.identities = layout.counts + line->n_count_planes;
    layout.streams = layout.identities + N_ID_PLANES;
    layout.chained =
        chains_find(program, tile_units > 1 && program->n_streams > FEW_STREAMS, memory);
    if (memory->failed)
        return layout;
    place_operations(&p, &layout.chained);
    place_streams(&p, tile_units == 1, &layout);
    chains_link(&layout.chained, program, p.places, memory);
    return layout;
}
