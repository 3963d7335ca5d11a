#include "sim/engines/layers/pair_table.h"

#include <string.h>

enum {
    MOST_BITS = 12,
    MOST_CYCLES = 1 << 22,
    MOST_LEVELS = 1 << 14,
    MOST_ADDED_LATTICES = 1 << 17,
    MOST_LATTICES_A_LEVEL = 16 /* On average, in the lists of all of a level's numbers. */
};

typedef struct {
    const layer_sources *sources;
    const layer_stage *s;
    pair_table *table;
    arena *memory, scratch;
    uint32_t n_numbers;
    uint16_t *of_inputs, *of_weights; /* The numbers of each cycle. */
    /* The weights' numbers in the order in which the levels add them, and where each level ends. */
    uint16_t *in_order;
    uint32_t *ends;
} table_maker;

bool counts_pairs(const layer_sources *sources, const layer_stage *s) {
    if (s->counting != COUNT_SIGNED || sources->is_random || s->bits > MOST_BITS)
        return false;
    return sources->rule == TAPS_SHIFTED || sources->rule == TAPS_BY_PLACE ||
           (s->multiplier == MULTIPLIER_GATE && sources->sharing[SIDE_INPUTS] == SHARED_BY_LAYER &&
            sources->sharing[SIDE_WEIGHTS] == SHARED_BY_LAYER);
}

static void list_numbers(const table_maker *m, sequence *numbers, uint16_t *list) {
    for (uint32_t t = 0; t < m->table->length; t++)
        list[t] = (uint16_t)(sequence_next(numbers) >> (SOURCE_BITS - m->s->bits));
}

static void set_level(const table_maker *m, size_t slot, uint32_t code, uint32_t level) {
    int16_t *of_zero = m->table->levels + slot * (2 * m->n_numbers + 1) + m->n_numbers;
    of_zero[code] = (int16_t)level;
    *(of_zero - code) = (int16_t)-level;
}

/* With a generator for each side, a level adds the cycles in which the inputs' number has the next
 * larger value. */
static void order_by_inputs(const table_maker *m, uint32_t *next_place) {
    pair_table *table = m->table;
    for (uint32_t t = 0; t < table->length; t++)
        next_place[m->of_inputs[t]]++;
    for (uint32_t number = 0, n_below = 0; number < m->n_numbers; number++) {
        uint32_t n_equal = next_place[number];
        next_place[number] = n_below;
        n_below += n_equal;
        if (n_equal)
            m->ends[++table->n_levels] = n_below;
        set_level(m, 0, number + 1, table->n_levels);
    }
    for (uint32_t t = 0; t < table->length; t++)
        m->in_order[next_place[m->of_inputs[t]]++] = m->of_weights[t];
}

/* A conditional multiplier takes the next of its numbers for each 1 of the input. So the level is
 * the input's count of ones. */
static void order_by_ones(const table_maker *m, uint32_t *n_equal) {
    pair_table *table = m->table;
    table->n_levels = table->length;
    for (uint32_t t = 0; t < table->length; t++) {
        n_equal[m->of_inputs[t]]++;
        m->in_order[t] = (uint16_t)directed_number(m->s, 0, t);
        m->ends[t + 1] = t + 1;
    }
    for (uint32_t slot = 0; slot < table->n_slots; slot++) {
        uint32_t mask = mirror_bits(slot) >> (SOURCE_BITS - m->s->bits);
        for (uint32_t number = 0, n_below = 0; number < m->n_numbers; number++) {
            n_below += n_equal[number ^ mask];
            set_level(m, slot, number + 1, n_below);
        }
    }
}

/* Entry 2^shift + point of `fewest` is how often the rarest number of that lattice occurs. Only the
 * last level of entries is read, and the others are made from it. */
static void list_lattices(const table_maker *m, uint32_t *fewest, lattice_lists *lists) {
    for (uint32_t n = m->n_numbers / 2; n; n /= 2)
        for (uint32_t point = 0; point < n; point++)
            fewest[n + point] = MIN(fewest[2 * n + point], fewest[3 * n + point]);
    for (uint32_t shift = 0; shift <= m->s->bits; shift++) {
        for (uint32_t n = 1U << shift, point = 0; point < n; point++) {
            uint32_t times =
                fewest[n + point] - (shift ? fewest[n / 2 + (point & (n / 2 - 1))] : 0);
            if (times)
                APPEND(m->memory, lists->lattices, (lattice){point, shift, times});
        }
    }
}

/* False if there would be more than `most` lattices. */
static bool make_lists(table_maker *m, bool has_levels_below, size_t most, lattice_lists *lists) {
    uint32_t *fewest = ARENA_ARRAY(&m->scratch, uint32_t, 2 * (size_t)m->n_numbers);
    lists->starts = ARENA_ARRAY(m->memory, uint32_t, m->table->n_levels + 2);
    if (!fewest || !lists->starts)
        return false;
    for (uint32_t level = 1; level <= m->table->n_levels && lists->lattices.count <= most;
         level++) {
        if (!has_levels_below)
            memset(fewest + m->n_numbers, 0, m->n_numbers * sizeof *fewest);
        for (uint32_t i = m->ends[level - 1]; i < m->ends[level]; i++)
            fewest[m->n_numbers + m->in_order[i]]++;
        list_lattices(m, fewest, lists);
        lists->starts[level + 1] = (uint32_t)lists->lattices.count;
    }
    return lists->lattices.count <= most;
}

static bool make_table(table_maker *m, const settings *values) {
    pair_table *table = m->table;
    bool is_conditional = m->s->multiplier == MULTIPLIER_CONDITIONAL;
    if (table->length > (is_conditional ? MOST_LEVELS : MOST_CYCLES))
        return false;
    table->n_slots = is_conditional ? m->n_numbers : 1;
    table->levels =
        ARENA_ARRAY(m->memory, int16_t, table->n_slots * (2 * (size_t)m->n_numbers + 1));
    sequence *numbers = ARENA_ARRAY(&m->scratch, sequence, m->sources->all.count);
    uint32_t *by_number = ARENA_ARRAY(&m->scratch, uint32_t, m->n_numbers);
    m->of_inputs = ARENA_ARRAY(&m->scratch, uint16_t, table->length);
    m->of_weights = ARENA_ARRAY(&m->scratch, uint16_t, table->length);
    m->in_order = ARENA_ARRAY(&m->scratch, uint16_t, table->length);
    m->ends = ARENA_ARRAY(&m->scratch, uint32_t, MIN(table->length, MOST_LEVELS) + 1);
    if (!table->levels || !numbers || !by_number || !m->of_inputs || !m->of_weights ||
        !m->in_order || !m->ends)
        return false;
    start_layer_sources(m->sources, values, table->length, numbers);
    list_numbers(m, &numbers[SIDE_INPUTS], m->of_inputs);
    if (is_conditional) {
        order_by_ones(m, by_number);
    } else {
        list_numbers(m, &numbers[SIDE_WEIGHTS], m->of_weights);
        order_by_inputs(m, by_number);
    }
    if (!make_lists(m, true, MOST_LATTICES_A_LEVEL * (size_t)table->n_levels, &table->all))
        table->all = (lattice_lists){0};
    return make_lists(m, false, MOST_ADDED_LATTICES, &table->added);
}

const pair_table *pair_table_new(const layer_sources *sources, const settings *values,
                                 const layer_stage *s, uint32_t length, arena *memory) {
    table_maker m = {.sources = sources,
                     .s = s,
                     .table = ARENA_ARRAY(memory, pair_table, 1),
                     .memory = memory,
                     .n_numbers = 1U << s->bits};
    if (!m.table)
        return NULL;
    m.table->length = length;
    bool is_made = make_table(&m, values);
    memory->failed |= m.scratch.failed;
    arena_free(&m.scratch);
    return is_made && !memory->failed ? m.table : NULL;
}
