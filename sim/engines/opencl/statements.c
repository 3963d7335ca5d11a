#include "sim/engines/opencl/statements.h"

#include <stdarg.h>

void line(const printer *p, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs(" \\\n    ", p->file);
    vfprintf(p->file, format, arguments);
    va_end(arguments);
}

term variable(const printer *p, uint32_t slot_index) {
    slot s = p->slots[slot_index];
    term result = {"unused"};
    if (s != NO_SLOT)
        snprintf(result.text, sizeof result.text, "%c%u", s & SLOT_HELD ? 'h' : 's',
                 s & ~SLOT_HELD);
    return result;
}

static term table_word(const printer *p, uint32_t index) {
    term result;
    index -= p->first_column;
    if (p->wide_loads)
        snprintf(result.text, sizeof result.text, "c%u.s%u", index / COLUMN_GROUP,
                 index % COLUMN_GROUP);
    else
        snprintf(result.text, sizeof result.text, "CELLS[%u]", index);
    return result;
}

#define IN(i) variable(p, o->first_in + (i)).text
#define OUT(i) variable(p, o->first_out + (i)).text

static void print_comparator(const printer *p, const op *o) {
    line(p, "less = h0;");
    for (uint32_t i = 0; i < o->n_bits; i++) {
        if (o->kind == OP_TABLE_LESS)
            line(p, "less = less_step(less, splat(%s), %s);",
                 table_word(p, p->program->column_lists.items[o->value + i]).text, IN(i));
        else if (o->kind == OP_DRAW_LESS)
            line(p, "less = draw_less_step(&g%u, less, %s);", o->position - p->first_generator,
                 IN(i));
        else if (o->kind == OP_DRAW_BELOW)
            line(p, "less %c= draw(&g%u);", o->value >> i & 1U ? '|' : '&',
                 o->position - p->first_generator);
        else
            line(p, "less = less_step(less, %s, %s);", IN(i), IN(o->n_bits + i));
    }
    line(p, "%s = less;", OUT(0));
}

/* The lanes of a GPU all wait for any one that branches, so hits that some lane is likely to have
 * are placed without a branch. */
int likely_hits(const uint32_t *rate) {
    if (rate[RATE_THINNING] || rate[RATE_TAIL + 1] < UINT32_MAX / 256)
        return 1;
    return rate[RATE_TAIL + 3] < UINT32_MAX / 256 ? 3 : 1 + PLACES_IN_A_DRAW;
}

/* The arguments that describe a sparse rate. */
static term sparse_rate(const printer *p, uint32_t index) {
    const uint32_t *rate = p->numbers->rates[index];
    term result;
    snprintf(result.text, sizeof result.text, "rates + %u, %d * rates[%u], %d", index * RATE_WORDS,
             rate[RATE_THINNING] != 0, index * RATE_WORDS + RATE_THINNING, likely_hits(rate));
    return result;
}

/* A branch costs a GPU about as much as a draw, so masks of one rate share the one for rare hits.
 */
void choose_chance_group(printer *p, const op *ops, size_t n_ops) {
    const op *const *group = p->group;
    p->n_grouped = 0;
    for (const op *o = ops; o < ops + n_ops; o++)
        if (p->n_grouped < MOST_GROUPED && o->kind == OP_CHANCE &&
            !p->numbers->rates[o->value][RATE_DENSE] &&
            (!p->n_grouped || o->value == group[0]->value))
            p->group[p->n_grouped++] = o;
    if (!p->n_grouped)
        return;
    uint32_t rate = group[0]->value;
    line(p, "uint tails[MOST_LIKELY_HITS + 1], thinning = %d * rates[%u];",
         p->numbers->rates[rate][RATE_THINNING] != 0, rate * RATE_WORDS + RATE_THINNING);
    line(p, "copy_tails(rates + %u, %d, tails);", rate * RATE_WORDS,
         likely_hits(p->numbers->rates[rate]));
}

void print_chance_group(const printer *p) {
    const op *const *group = p->group;
    if (!p->n_grouped)
        return;
    uint32_t rate = group[0]->value;
    int n_likely = likely_hits(p->numbers->rates[rate]);
    line(p, "word first[%d], places[%d], masks[%d], lowest = h1;", MOST_GROUPED, MOST_GROUPED,
         MOST_GROUPED);
    for (size_t i = 0; i < p->n_grouped; i++) {
        line(p, "place_likely_hits(&g%u, tails, %d, first + %zu, places + %zu, masks + %zu);",
             group[i]->position - p->first_generator, n_likely, i, i, i);
        line(p, "lowest = smaller(lowest, first[%zu]);", i);
    }
    line(p, "if (has_other_hits(tails, thinning, %d, lowest)) {", n_likely);
    for (size_t i = 0; i < p->n_grouped; i++)
        line(p,
             "if (has_other_hits(tails, thinning, %d, first[%zu])) place_other_hits(&g%u, %s, "
             "first[%zu], first + %zu, places + %zu, masks + %zu);",
             n_likely, i, group[i]->position - p->first_generator, sparse_rate(p, rate).text, i, i,
             i, i);
    line(p, "}");
}

static void print_chance(const printer *p, const op *o) {
    size_t place = 0;
    while (place < p->n_grouped && p->group[place] != o)
        place++;
    if (place < p->n_grouped)
        line(p, "less = masks[%zu];", place);
    else if (p->numbers->rates[o->value][RATE_DENSE])
        line(p, "draw_dense(&g%u, rates + %u, &less);", o->position - p->first_generator,
             o->value * RATE_WORDS);
    else
        line(p, "draw_sparse(&g%u, %s, &less);", o->position - p->first_generator,
             sparse_rate(p, o->value).text);
    line(p, "%s = %sless;", OUT(0), p->numbers->rates[o->value][RATE_INVERT] ? "~" : "");
}

static void print_state(const printer *p, const op *o) {
    for (uint32_t i = 0; i < o->n_outs; i++)
        line(p, "%s = q%u[%u];", OUT(i), o->position - p->first_state, i);
    for (uint32_t i = 0; o->kind == OP_REGISTER && i < o->n_bits; i++)
        line(p, "q%u[%u] = %s;", o->position - p->first_state, i, IN(i));
    if (o->kind == OP_COUNTER)
        line(p, "counter_step(q%u, %u, %uU, %s, %s);", o->position - p->first_state, o->n_bits,
             o->value, IN(0), IN(1));
}

void print_op(const printer *p, const op *o) {
    switch (o->kind) {
    case OP_TABLE:
        line(p, "%s = splat(%s);", OUT(0), table_word(p, o->value).text);
        break;
    case OP_CLIMB:
        line(p, "%s = CLIMB(%u, %s);", OUT(0), o->position,
             table_word(p, p->program->rung_column).text);
        break;
    case OP_DRAW:
        for (uint32_t i = 0; i < o->n_bits; i++)
            line(p, "%s = ~draw(&g%u);", OUT(i), o->position - p->first_generator);
        break;
    case OP_TABLE_LESS:
    case OP_DRAW_LESS:
    case OP_DRAW_BELOW:
    case OP_LESS:
        print_comparator(p, o);
        break;
    case OP_CHANCE:
        print_chance(p, o);
        break;
    case OP_SPREAD:
        line(p, "%s = spread_first_lane(%s);", OUT(0), IN(0));
        break;
    case OP_LOAD:
        line(p, "%s = STREAM(%u);", OUT(0), o->value);
        break;
    case OP_STORE:
        line(p, "STREAM(%zu) = %s;", p->program->net.n_fed_streams + o->value, IN(0));
        break;
    case OP_GATE:
        line(p, "%s = gate3(%uU, %s, %s, %s);", OUT(0), o->value, IN(0), IN(1), IN(2));
        break;
    case OP_PEEK:
    case OP_REGISTER:
    case OP_COUNTER:
        print_state(p, o);
        break;
    case OP_COUNT:
    case OP_LOOP:
        break;
    }
}

term generator_start(const printer *p, size_t generator) {
    uint32_t stream = p->program->generators.items[generator];
    term result;
    if (is_chip_stream(stream))
        snprintf(result.text, sizeof result.text, "START_OF_CHIP(%#xU)", stream);
    else
        snprintf(result.text, sizeof result.text, "START(%#xU, %#xU)", stream_frame_mask(stream),
                 stream);
    return result;
}
