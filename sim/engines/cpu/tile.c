/* Each operation runs for a block of cycles before the next begins, so that its own state stays in
 * registers and the cost of choosing it is spread thin. */
#include "sim/engines/cpu/tile.h"

#include "sim/engines/cpu/tile_chain.h"
#include "sim/sources/generator.h"

#include <assert.h>
#include <string.h>

/* One block of cycles. */
typedef struct {
    const tile_layout *layout;
    const place *places;
    row *rows;
    const uint *table;
    size_t n_cycles;
    stream_place streams;
} tile;

/* Walks a slot from cycle to cycle. */
typedef struct {
    row *at;
    size_t step;
} cursor;

KERNEL cursor cursor_at(const tile *t, uint32_t slot_index) {
    place p = t->places[slot_index];
    return (cursor){t->rows + p.row, p.step};
}

KERNEL word *next(cursor *c) {
    c->at += c->step;
    return *(c->at - c->step);
}

/* NULL for an output that nothing reads. */
KERNEL row *optional_out(const tile *t, const op *o, uint32_t i) {
    if (i >= o->n_outs || t->places[o->first_out + i].row == NO_SLOT)
        return NULL;
    return cursor_at(t, o->first_out + i).at;
}

KERNEL void load_generators(const tile *t, size_t index, generator *g) {
    row *kept = t->rows + t->layout->generators + 3 * index;
    EACH_WAY (w)
        g[w] = (generator){kept[0][w], kept[1][w], kept[2][w]};
}

KERNEL void store_generators(const tile *t, size_t index, const generator *g) {
    row *kept = t->rows + t->layout->generators + 3 * index;
    EACH_WAY (w) {
        kept[0][w] = g[w].x;
        kept[1][w] = g[w].y;
        kept[2][w] = g[w].z;
    }
}

OPERATION run_table(const tile *t, const op *o) {
    size_t n_columns = t->layout->program->columns.count;
    const uint *column = t->table + o->value;
    row *out = cursor_at(t, o->first_out).at;
    for (size_t cycle = 0, end = t->n_cycles; cycle < end; cycle++)
        fill_row(out[cycle], column[cycle * n_columns]);
}

/* Several cycles at once share each load of the value's bits. */
OPERATION run_table_less(const tile *t, const op *o) {
    enum { CYCLES = TABLE_SLACK_ROWS };
    const schedule *program = t->layout->program;
    size_t n_columns = program->columns.count;
    const uint32_t *columns = program->column_lists.items + o->value;
    const place *values = t->places + o->first_in;
    row *rows = t->rows, *out = cursor_at(t, o->first_out).at;
    const uint *table = t->table;
    for (size_t cycle = 0, end = t->n_cycles, n_bits = o->n_bits; cycle < end; cycle += CYCLES) {
        row less[CYCLES] = {0};
        for (size_t i = 0; i < n_bits; i++) {
            UNROLL
            for (size_t k = 0; k < CYCLES; k++) {
                word bit = splat(table[(cycle + k) * n_columns + columns[i]]);
                EACH_WAY (w)
                    less[k][w] = less_step(less[k][w], bit, rows[values[i].row][w]);
            }
        }
        UNROLL
        for (size_t k = 0; k < CYCLES; k++)
            copy_row(out[cycle + k], less[k]);
    }
}

KERNEL row *ladder_of(const tile *t, const op *o) {
    return t->rows + t->layout->ladders + (size_t)o->position * LADDER_RUNGS;
}

static void make_ladder(const tile *t, const op *o) {
    for (int w = 0; w < WAYS; w++) {
        word value[2 * DIGIT_BITS] = {0};
        for (uint32_t i = 0; i < o->n_bits; i++)
            value[i] = t->rows[t->places[o->first_in + i].row][w];
        UNROLL
        for (uint k = 0; k < LADDER_RUNGS; k++)
            ladder_of(t, o)[k][w] = make_rung(value, k);
    }
}

OPERATION run_climb(const tile *t, const op *o) {
    size_t n_columns = t->layout->program->columns.count;
    const uint *rungs = t->table + t->layout->program->rung_column, position = o->position;
    row *ladder = ladder_of(t, o), *out = cursor_at(t, o->first_out).at;
    for (row *end = out + t->n_cycles; out < end; out++, rungs += n_columns) {
        row *high = ladder + (uint8_t)(*rungs >> HIGH_RUNG_SHIFT(position));
        row *low = ladder + (uint8_t)(*rungs >> LOW_RUNG_SHIFT(position));
        EACH_WAY (w)
            (*out)[w] = climb(high[0][w], high[1][w], (*low)[w]);
    }
}

OPERATION run_draw(const tile *t, const op *o) {
    generator g[WAYS];
    row *outs[SOURCE_BITS];
    uint32_t n_bits = o->n_bits;
    for (uint32_t i = 0; i < n_bits; i++)
        outs[i] = optional_out(t, o, i);
    load_generators(t, o->position, g);
    for (size_t cycle = 0, end = t->n_cycles; cycle < end; cycle++) {
        for (uint32_t i = 0; i < n_bits; i++) {
            row bit;
            EACH_WAY (w)
                bit[w] = ~draw(&g[w]);
            if (outs[i])
                copy_row(outs[i][cycle], bit);
        }
    }
    store_generators(t, o->position, g);
}

KERNEL void draw_less_bits(const tile *t, const op *o, size_t n_bits) {
    generator g[WAYS];
    const place *values = t->places + o->first_in;
    row *rows = t->rows, *out = cursor_at(t, o->first_out).at;
    load_generators(t, o->position, g);
    for (size_t cycle = 0, end = t->n_cycles; cycle < end; cycle++) {
        row less;
        EACH_WAY (w)
            less[w] = draw(&g[w]) & rows[values[0].row][w];
        _Pragma("GCC unroll 8") for (size_t i = 1; i < n_bits; i++) EACH_WAY (w) less[w] =
            draw_less_step(&g[w], less[w], rows[values[i].row][w]);
        copy_row(out[cycle], less);
    }
    store_generators(t, o->position, g);
}

OPERATION run_draw_less(const tile *t, const op *o) {
    enum { PIXEL_BITS = 8 };
    if (o->n_bits == PIXEL_BITS)
        draw_less_bits(t, o, PIXEL_BITS);
    else
        draw_less_bits(t, o, o->n_bits);
}

OPERATION run_draw_below(const tile *t, const op *o) {
    generator g[WAYS];
    row *out = cursor_at(t, o->first_out).at;
    uint32_t value = o->value, n_bits = o->n_bits;
    load_generators(t, o->position, g);
    for (size_t cycle = 0, end = t->n_cycles; cycle < end; cycle++) {
        row less;
        EACH_WAY (w)
            less[w] = draw(&g[w]) & (0U - (value & 1U));
        for (uint32_t i = 1; i < n_bits; i++) {
            if (value >> i & 1U) {
                EACH_WAY (w)
                    less[w] |= draw(&g[w]);
            } else {
                EACH_WAY (w)
                    less[w] &= draw(&g[w]);
            }
        }
        copy_row(out[cycle], less);
    }
    store_generators(t, o->position, g);
}

OPERATION run_chance(const tile *t, const op *o) {
    generator g[WAYS];
    const uint *rate = t->layout->pass->numbers.rates[o->value];
    const uint is_dense = rate[RATE_DENSE], thinning = rate[RATE_THINNING],
               invert = rate[RATE_INVERT];
    row *out = cursor_at(t, o->first_out).at;
    load_generators(t, o->position, g);
    for (size_t cycle = 0, end = t->n_cycles; cycle < end; cycle++) {
        row mask;
        if (is_dense)
            draw_dense(g, rate, mask);
        else
            draw_sparse(g, rate, thinning, 1, mask);
        EACH_WAY (w)
            out[cycle][w] = mask[w] ^ invert;
    }
    store_generators(t, o->position, g);
}

OPERATION run_spread(const tile *t, const op *o) {
    const word *in = *cursor_at(t, o->first_in).at;
    word *out = *cursor_at(t, o->first_out).at;
    EACH_WAY (w)
        out[w] = spread_first_lane(in[w]);
}

OPERATION run_load(const tile *t, const op *o) {
    const carried_state *carried = t->layout->pass->carried;
    planes_copy((uint *)cursor_at(t, o->first_out).at, TILE_UNITS,
                carried->fed[o->value] + t->streams.offset, carried->n_units, t->n_cycles,
                t->streams.n_units);
}

OPERATION run_store(const tile *t, const op *o) {
    const carried_state *carried = t->layout->pass->carried;
    cursor in = cursor_at(t, o->first_in);
    planes_copy(carried->watched[o->value] + t->streams.offset, carried->n_units,
                (const uint *)in.at, in.step * TILE_UNITS, t->n_cycles, t->streams.n_units);
}

/* The instruction needs its truth table as a constant, so each table has a function of its own. */
#define DEFINE_GATE(table)                                                       \
    OPERATION run_gate_##table(const tile *t, const op *o) {                     \
        cursor a = cursor_at(t, o->first_in), b = cursor_at(t, o->first_in + 1); \
        cursor c = cursor_at(t, o->first_in + 2);                                \
        row *out = cursor_at(t, o->first_out).at, *end = out + t->n_cycles;      \
        do {                                                                     \
            const word *x = next(&a), *y = next(&b), *z = next(&c);              \
            EACH_WAY (w)                                                         \
                (*out)[w] = GATE(table, x[w], y[w], z[w]);                       \
        } while (++out < end);                                                   \
    }
#define LIST_GATE(table) run_gate_##table,

EACH_TABLE(DEFINE_GATE)

OPERATION run_gate(const tile *t, const op *o) {
    static void (*const GATES[])(const tile *, const op *) = {EACH_TABLE(LIST_GATE)};
    GATES[o->value](t, o);
}

OPERATION run_less(const tile *t, const op *o) {
    const place *a = t->places + o->first_in, *b = a + o->n_bits;
    row *rows = t->rows;
    cursor out = cursor_at(t, o->first_out);
    for (size_t cycle = 0, end = t->n_cycles, n_bits = o->n_bits; cycle < end; cycle++) {
        row less = {0};
        for (size_t i = 0; i < n_bits; i++)
            EACH_WAY (w)
                less[w] = less_step(less[w], rows[a[i].row + cycle * a[i].step][w],
                                    rows[b[i].row + cycle * b[i].step][w]);
        copy_row(next(&out), less);
    }
}

OPERATION run_register(const tile *t, const op *o) {
    assert(t->rows);
    size_t n_cycles = t->n_cycles;
    for (uint32_t i = 0; i < o->n_bits; i++) {
        word *state = t->rows[t->layout->states + o->position + i];
        row *out = optional_out(t, o, i);
        if (out)
            copy_row(out[0], state);
        cursor in = cursor_at(t, o->first_in + i);
        for (size_t cycle = 1; out && cycle < n_cycles; cycle++)
            copy_row(out[cycle], in.at[(cycle - 1) * in.step]);
        copy_row(state, in.at[(n_cycles - 1) * in.step]);
    }
}

/* Without AVX-512 there are registers for one way's counter at a time. */
enum { COUNTER_WAYS = VECTOR_UNITS == 16 ? WAYS : 1 };
#define EACH_COUNTER_WAY(way) \
    UNROLL                    \
    for (int way = 0; way < COUNTER_WAYS; way++) /* NOLINT(*-parentheses) */

/* A plain counter is always enabled, and only its first and last bits may be read. */
KERNEL void count_up_and_down(const tile *t, const op *o, bool is_plain, int n_bits, uint top) {
    row *kept = t->rows + t->layout->states + o->position, *outs[MAX_STATE_BITS] = {NULL};
    UNROLL
    for (int i = 0; i < n_bits; i++)
        if (!is_plain || i == 0 || i == n_bits - 1)
            outs[i] = optional_out(t, o, (uint32_t)i);
    for (int first = 0; first < WAYS; first += COUNTER_WAYS) {
        word state[COUNTER_WAYS][MAX_STATE_BITS] = {0};
        cursor up = cursor_at(t, o->first_in), enable = cursor_at(t, o->first_in + 1);
        UNROLL
        for (int i = 0; i < n_bits; i++)
            EACH_COUNTER_WAY (w)
                state[w][i] = kept[i][first + w];
        for (size_t cycle = 0, n_cycles = t->n_cycles; cycle < n_cycles; cycle++) {
            UNROLL
            for (int i = 0; i < n_bits; i++)
                if (outs[i])
                    EACH_COUNTER_WAY (w)
                        outs[i][cycle][first + w] = state[w][i];
            const word *ups = next(&up) + first, *enables = next(&enable) + first;
            EACH_COUNTER_WAY (w)
                counter_step(state[w], n_bits, top, ups[w], is_plain ? splat(~0U) : enables[w]);
        }
        UNROLL
        for (int i = 0; i < n_bits; i++)
            EACH_COUNTER_WAY (w)
                kept[i][first + w] = state[w][i];
    }
}

OPERATION run_counter(const tile *t, const op *o) {
    const slot *slots = t->layout->program->slots.items;
    bool is_plain = slots[o->first_in + 1] == (SLOT_HELD | WIRE_1);
    for (uint32_t i = 1; i + 1 < o->n_outs; i++)
        is_plain &= slots[o->first_out + i] == NO_SLOT;
#define COUNT(n_bits, top)                                \
    is_plain ? count_up_and_down(t, o, true, n_bits, top) \
             : count_up_and_down(t, o, false, n_bits, top)
    WITH_COUNTER_SIZE(o->value, COUNT)
#undef COUNT
}

KERNEL void add_carry(row *plane, row *end, word *carry) {
    for (; plane < end; plane++)
        EACH_WAY (w)
            carry[w] = half_add(&(*plane)[w], carry[w]);
}

/* Adds 4^n_levels cycles in carry-save form, so that only one carry has to ripple. */
KERNEL void count_many(row *planes, row *end, cursor in, int n_levels) {
    const size_t n_fours = n_levels == 2 ? 4 : 1;
    row carry;
    EACH_WAY (w) {
        word low[4], fours[4];
        UNROLL
        for (int i = 0; i < 2 * n_levels; i++)
            low[i] = planes[i][w];
        UNROLL
        for (size_t k = 0; k < n_fours; k++) {
            row *bits = in.at + 4 * k * in.step;
            fours[k] = add_four(low, bits[0][w], bits[in.step][w], bits[2 * in.step][w],
                                bits[3 * in.step][w]);
        }
        carry[w] =
            n_levels == 2 ? add_four(low + 2, fours[0], fours[1], fours[2], fours[3]) : fours[0];
        UNROLL
        for (int i = 0; i < 2 * n_levels; i++)
            planes[i][w] = low[i];
    }
    add_carry(planes + 2 * (size_t)n_levels, end, carry);
}

/* A run of n cycles has planes for n ones at every bit of the output, so these all fit. */
OPERATION run_count(const tile *t, const op *o) {
    const uint32_t *first = t->layout->count_planes + o->value;
    row *planes = t->rows + t->layout->counts + first[0] + o->position;
    row *end = t->rows + t->layout->counts + first[1];
    cursor in = cursor_at(t, o->first_in);
    size_t n_cycles = t->n_cycles;
    for (; n_cycles >= 16; n_cycles -= 16, in.at += 16 * in.step)
        count_many(planes, end, in, 2);
    for (; n_cycles >= 4; n_cycles -= 4, in.at += 4 * in.step)
        count_many(planes, end, in, 1);
    for (; n_cycles; n_cycles--) {
        row carry;
        copy_row(carry, next(&in));
        add_carry(planes, end, carry);
    }
}

/* OP_PEEK and OP_LOOP are only found in chains. */
static void (*const OPERATIONS[OP_LOOP])(const tile *, const op *) = {
    [OP_TABLE] = run_table,         [OP_TABLE_LESS] = run_table_less,
    [OP_CLIMB] = run_climb,         [OP_DRAW] = run_draw,
    [OP_DRAW_LESS] = run_draw_less, [OP_DRAW_BELOW] = run_draw_below,
    [OP_CHANCE] = run_chance,       [OP_SPREAD] = run_spread,
    [OP_LOAD] = run_load,           [OP_STORE] = run_store,
    [OP_GATE] = run_gate,           [OP_LESS] = run_less,
    [OP_REGISTER] = run_register,   [OP_COUNTER] = run_counter,
    [OP_COUNT] = run_count};

static void run_operations(const tile *t, const op_list *ops, size_t first, size_t end) {
    for (size_t i = first; i < end; i++)
        OPERATIONS[ops->items[i].kind](t, &ops->items[i]);
}

static void run_block(const tile *t) {
    const op_list *ops = &t->layout->program->cycle;
    size_t next = 0;
    EACH (c, t->layout->chained.chains) {
        run_operations(t, ops, next, c->first_op);
        run_chain(t->layout, c, t->rows, t->n_cycles);
        next = c->end_op;
    }
    run_operations(t, ops, next, ops->count);
}

static void start(const tile_layout *layout, uint32_t *memory) {
    const schedule *program = layout->program;
    tile t = {layout, layout->places, (row *)memory, .n_cycles = 1};
    row *id = t.rows + layout->identities;
    uint64_t seed = layout->pass->numbers.seed;
    bool resumes = pass_resumes(layout->pass);
    fill_row(t.rows[WIRE_0], 0);
    fill_row(t.rows[WIRE_1], ~0U);
    size_t n_started = resumes ? program->n_set_up_generators : program->generators.count;
    for (size_t i = 0; i < n_started; i++) {
        uint stream = program->generators.items[i];
        bool is_chip = is_chip_stream(stream);
        generator g[WAYS];
        EACH_WAY (w)
            g[w] =
                start_generator((uint)seed, (uint)(seed >> 32), is_chip ? splat(0) : id[ID_UNIT][w],
                                id[ID_FRAME][w] & stream_frame_mask(stream),
                                id[is_chip ? ID_CHIP : ID_TRIAL][w], stream);
        store_generators(&t, i, g);
    }
    for (size_t i = 0; !resumes && i < program->state_starts.count; i++)
        fill_row(t.rows[layout->states + i], 0U - program->state_starts.items[i]);
    memset(t.rows + layout->counts, 0, (layout->identities - layout->counts) * sizeof(row));
    run_operations(&t, &program->set_up, 0, program->set_up.count);
    for (size_t i = 0; program->n_ladders && i < program->cycle.count; i++)
        if (program->cycle.items[i].kind == OP_CLIMB)
            make_ladder(&t, &program->cycle.items[i]);
}

static void run(const tile_layout *layout, uint32_t *memory, const uint32_t *table,
                stream_place streams, uint32_t n_cycles) {
    size_t row_words = layout->pass->carried ? layout->pass->carried->n_units : 0;
    tile t = {layout, layout->places, (row *)memory, table, 0, streams};
    for (; n_cycles; n_cycles -= (uint32_t)t.n_cycles) {
        t.n_cycles = MIN(n_cycles, layout->block_cycles);
        run_block(&t);
        t.table += t.n_cycles * layout->program->columns.count;
        t.streams.offset += t.n_cycles * row_words;
    }
}

#define DEFINE_PATH(name) \
    const vector_path path_##name = {#name, TILE_UNITS, VECTOR_UNITS, start, run}
#define EXPAND_AND_DEFINE_PATH(name) DEFINE_PATH(name)
EXPAND_AND_DEFINE_PATH(PATH);
