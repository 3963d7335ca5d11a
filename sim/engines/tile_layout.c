#include "sim/engines/tile_layout.h"

tile_layout lay_out_tile(const engine_pass *pass, const unit_line *line, arena *memory) {
    const schedule *program = pass->program;
    place *places = ARENA_ARRAY(memory, place, program->slots.count);
    tile_layout layout = {program, places, pass, line->count_planes, .ladders = program->n_held};
    layout.generators = layout.ladders + program->n_ladders * LADDER_RUNGS;
    layout.states = layout.generators + 3 * (uint32_t)program->generators.count;
    layout.counts = layout.states + (uint32_t)program->state_starts.count;
    layout.identities = layout.counts + line->n_count_planes;
    layout.streams = layout.identities + N_ID_PLANES;
    layout.block_cycles = program->n_streams <= 32 ? 16 : program->n_streams <= 256 ? 8 : 4;
    /* Slots exactly 4 KiB apart would make the processor mistake loads for recent stores. */
    uint32_t slot_rows = layout.block_cycles + 1;
    layout.n_rows = layout.streams + program->n_streams * slot_rows;
    for (size_t i = 0; places && i < program->slots.count; i++) {
        slot s = program->slots.items[i];
        if (s & SLOT_HELD)
            places[i] = (place){s == NO_SLOT ? NO_SLOT : s & ~SLOT_HELD, 0};
        else
            places[i] = (place){layout.streams + s * slot_rows, 1};
    }
    return layout;
}
