/* Sobol's sequence, in Gray order. A sequence's `words` are the direction numbers, and its `state`
 * is the next number. */
#include "sim/sources/gates.h"

enum { DIMENSION, SCRAMBLE, START };
enum { SOBOL_DIMENSIONS = 1024, MAX_SOBOL_DEGREE = 13 };

/* For dimensions 2 and up: the primitive polynomial, then the first direction integers. */
static const uint16_t JOE_KUO[SOBOL_DIMENSIONS - 1][1 + MAX_SOBOL_DEGREE] = {
#include "sim/sources/kinds/joe_kuo.inc"
};

static void set_sobol_directions(uint32_t *directions, uint32_t dimension) {
    const uint16_t *row = dimension > 1 ? JOE_KUO[dimension - 2] : NULL;
    unsigned degree = row ? bits_for(row[0] >> 1) : SOURCE_BITS;
    for (unsigned i = 0; i < SOURCE_BITS; i++) {
        if (i < degree) {
            directions[i] = (row ? (uint32_t)row[1 + i] : 1U) << (SOURCE_BITS - 1 - i);
            continue;
        }
        directions[i] = directions[i - degree] >> degree;
        for (unsigned back = 1; back <= degree; back++)
            if (row[0] >> (degree - back) & 1)
                directions[i] ^= directions[i - back];
    }
}

/* Matousek's linear scramble, then a digital shift. Each digit is mixed into the later ones only,
 * which keeps the sequence's equidistribution. */
static void scramble_sobol(sequence *s) {
    uint32_t scrambled[SOURCE_BITS] = {0};
    for (unsigned bit = 0; bit < SOURCE_BITS; bit++) {
        uint32_t column = 1U << bit | (unit_draw(&s->generator) & low_bits(bit));
        for (unsigned i = 0; i < SOURCE_BITS; i++)
            scrambled[i] ^= s->words[i] >> bit & 1U ? column : 0;
    }
    for (unsigned i = 0; i < SOURCE_BITS; i++)
        s->words[i] = scrambled[i];
    s->state = unit_draw(&s->generator);
}

static stochsim_status settle(const source_kind *kind, number_source *sources, size_t n_sources,
                              stochsim_error *error) {
    return hand_out_distinct(kind, DIMENSION, NULL, sources, n_sources, error);
}

static bool is_scrambled(const number_source *source) {
    return source->options[SCRAMBLE];
}

static bool is_plain(const number_source *source) {
    return !is_scrambled(source);
}

static void move_index(sequence *s, uint32_t from, uint32_t to) {
    uint32_t changed = from ^ to;
    for (uint32_t gray = changed ^ changed >> 1; gray; gray &= gray - 1)
        s->state ^= s->words[__builtin_ctz(gray)];
}

static void start_sobol(sequence *s) {
    set_sobol_directions(s->words, s->source->options[DIMENSION]);
    if (is_scrambled(s->source))
        scramble_sobol(s);
    move_index(s, 0, s->source->options[START]);
}

static uint32_t next_point(sequence *s) {
    uint32_t number = s->state;
    s->state ^= s->words[__builtin_ctz(~(s->cycle + s->source->options[START]))];
    return number;
}

static void seek_point(sequence *s, uint32_t cycle) {
    move_index(s, s->cycle + s->source->options[START], cycle + s->source->options[START]);
}

static uint32_t state_bits(const number_source *source) {
    return ~low_bits(SOURCE_BITS - source->n_bits_used);
}

/* With a start of its own, the index is the cycle plus that, and one bit wider than either. */
static unsigned index_bits(const sequence *start, unsigned cycle_bits) {
    uint32_t first = start->source->options[START];
    return first ? MAX(cycle_bits, bits_for(first)) + 1 : cycle_bits;
}

/* The lowest 0 of the index picks the direction to add. */
static void write_sobol(const sequence *start, const source_verilog *v) {
    unsigned shift = SOURCE_BITS - v->n_bits, n_index_bits = index_bits(start, v->cycle_bits);
    const char *index = v->cycle;
    if (start->source->options[START]) {
        index = v->helper_name(v->context, v->name, "_index");
        fprintf(v->file, "    wire [%u:0] %s = {%u'd0, %s} + %u'd%u;\n", n_index_bits - 1, index,
                n_index_bits - v->cycle_bits, v->cycle, n_index_bits,
                start->source->options[START]);
    }
    fprintf(v->file,
            "    reg %s%s;\n    always @(posedge clock)\n        if (reset) %s <= %u'h%x;\n",
            v->range, v->name, v->name, v->n_bits, start->state >> shift);
    for (unsigned i = 0; i < n_index_bits; i++)
        fprintf(v->file, "        else if (!%s[%u]) %s <= %s ^ %u'h%x;\n", index, i, v->name,
                v->name, v->n_bits, start->words[i] >> shift);
}

static void make_gates(const sequence *start, source_gates *g) {
    unsigned n_bits = start->source->n_bits_used, shift = SOURCE_BITS - n_bits;
    bus marks = g->lowest_zero;
    if (start->source->options[START]) {
        held_number index =
            hold_number(g->net, index_bits(start, g->cycle.n_bits), start->source->options[START]);
        bus next = bus_add(g->net, &index.bits, &(bus){0}, WIRE_1);
        load_if(g->net, &index, WIRE_1, &next);
        marks = mark_lowest_zero(g->net, &index.bits);
    }
    held_number state = hold_number(g->net, n_bits, start->state >> shift);
    bus next = g->number = state.bits;
    for (unsigned bit = 0; bit < n_bits; bit++)
        for (unsigned i = 0; i < marks.n_bits; i++)
            if (start->words[i] >> (shift + bit) & 1U)
                next.bits[bit] = netlist_xor(g->net, next.bits[bit], marks.bits[i]);
    load_if(g->net, &state, WIRE_1, &next);
}

const source_kind SOBOL_SOURCE = {
    {"sobol", "Sobol sequence in Gray order: dimension, scramble, start"},
    {[DIMENSION] = {"dimension", 1, SOBOL_DIMENSIONS, .is_for_first_only = true},
     [SCRAMBLE] = {"scramble", 0, .max = 1},
     [START] = {"start", 0, STOCHSIM_MAX_LENGTH - 1, .is_first_index = true}},
    .n_independent = 32,
    .settle = settle,
    .varies_by_trial = is_scrambled,
    .start = start_sobol,
    .next = next_point,
    .seek = seek_point,
    .is_linear_in_cycle = is_plain,
    .state_bits = state_bits,
    .has_index = true,
    .write_verilog = write_sobol,
    .reads_cycle = true,
    .make_gates = make_gates};
