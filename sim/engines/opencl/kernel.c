/* Variables: h held slots, s stream slots, g generators, q state bits, c four columns of the table,
 * y an output bit in each of four cycles, and n an output's tally. */
#include "sim/engines/opencl/kernel.h"

#include "sim/sources/generator.h"
#include "sim/support/digest.h"

#include <stdarg.h>
#include <stdlib.h>

/* Above this, counting is a small part of the work and four copies of a cycle crowd the cache. */
enum { MOST_UNROLLED_OPERATIONS = 256 };
/* With more generators than this, their state is not in registers anyway, and a copy of the code
 * for each would take minutes to compile. */
enum { MOST_COPIED_ON_A_CPU = 8, MOST_COPIED_ON_A_GPU = 80 };

enum { MOST_GROUPED = 12 };

typedef struct {
    FILE *file;
    const schedule *program;
    const run_numbers *numbers;
    bool wide_loads, is_large;
    const op *group[MOST_GROUPED];
    size_t n_grouped;
} printer;

typedef struct {
    char text[64];
} term;

/* One line of a macro's body. */
PRINTF_LIKE(2) static void line(const printer *p, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs(" \\\n    ", p->file);
    vfprintf(p->file, format, arguments);
    va_end(arguments);
}

static term variable(const printer *p, uint32_t slot_index) {
    slot s = p->program->slots.items[slot_index];
    term result = {"unused"};
    if (s != NO_SLOT)
        snprintf(result.text, sizeof result.text, "%c%u", s & SLOT_HELD ? 'h' : 's',
                 s & ~SLOT_HELD);
    return result;
}

static term column(const printer *p, uint32_t index) {
    term result;
    if (p->wide_loads)
        snprintf(result.text, sizeof result.text, "splat(c%u.s%u)", index / COLUMN_GROUP,
                 index % COLUMN_GROUP);
    else
        snprintf(result.text, sizeof result.text, "splat(CELLS[%u])", index);
    return result;
}

#define IN(i) variable(p, o->first_in + (i)).text
#define OUT(i) variable(p, o->first_out + (i)).text

static void print_comparator(const printer *p, const op *o) {
    line(p, "less = h0;");
    for (uint32_t i = 0; i < o->n_bits; i++) {
        if (o->kind == OP_TABLE_LESS)
            line(p, "less = less_step(less, %s, %s);",
                 column(p, p->program->column_lists.items[o->value + i]).text, IN(i));
        else if (o->kind == OP_DRAW_LESS)
            line(p, "less = draw_less_step(&g%u, less, %s);", o->position, IN(i));
        else if (o->kind == OP_DRAW_BELOW)
            line(p, "less %c= draw(&g%u);", o->value >> i & 1U ? '|' : '&', o->position);
        else
            line(p, "less = less_step(less, %s, %s);", IN(i), IN(o->n_bits + i));
    }
    line(p, "%s = less;", OUT(0));
}

/* The lanes of a GPU all wait for any one that branches, so hits that some lane is likely to have
 * are placed without a branch. A few sizes serve all rates, so a sweep compiles few kernels. */
static int likely_hits(const uint32_t *rate) {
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
static void print_group(printer *p) {
    const op *const *group = p->group;
    EACH (o, p->program->cycle)
        if (p->n_grouped < MOST_GROUPED && o->kind == OP_CHANCE &&
            !p->numbers->rates[o->value][RATE_DENSE] &&
            (!p->n_grouped || o->value == group[0]->value))
            p->group[p->n_grouped++] = o;
    if (!p->n_grouped)
        return;
    uint32_t rate = group[0]->value;
    line(p, "word first[%d], places[%d], masks[%d], lowest = h1;", MOST_GROUPED, MOST_GROUPED,
         MOST_GROUPED);
    for (size_t i = 0; i < p->n_grouped; i++) {
        line(p, "place_likely_hits(&g%u, rates + %u, %d, first + %zu, places + %zu, masks + %zu);",
             group[i]->position, rate * RATE_WORDS, likely_hits(p->numbers->rates[rate]), i, i, i);
        line(p, "lowest = smaller(lowest, first[%zu]);", i);
    }
    line(p, "if (has_other_hits(%s, lowest)) {", sparse_rate(p, rate).text);
    for (size_t i = 0; i < p->n_grouped; i++)
        line(p, "place_other_hits(&g%u, %s, first[%zu], first + %zu, places + %zu, masks + %zu);",
             group[i]->position, sparse_rate(p, rate).text, i, i, i, i);
    line(p, "}");
}

static void print_chance(const printer *p, const op *o) {
    size_t place = 0;
    while (place < p->n_grouped && p->group[place] != o)
        place++;
    if (place < p->n_grouped)
        line(p, "less = masks[%zu];", place);
    else if (p->numbers->rates[o->value][RATE_DENSE])
        line(p, "draw_dense(&g%u, rates + %u, &less);", o->position, o->value * RATE_WORDS);
    else
        line(p, "draw_sparse(&g%u, %s, &less);", o->position, sparse_rate(p, o->value).text);
    line(p, "%s = less ^ rates[%u];", OUT(0), o->value * RATE_WORDS + RATE_INVERT);
}

static void print_state(const printer *p, const op *o) {
    for (uint32_t i = 0; i < o->n_outs; i++)
        line(p, "%s = q%u[%u];", OUT(i), o->position, i);
    for (uint32_t i = 0; o->kind == OP_REGISTER && i < o->n_bits; i++)
        line(p, "q%u[%u] = %s;", o->position, i, IN(i));
    if (o->kind == OP_COUNTER)
        line(p, "counter_step(q%u, %u, %uU, %s, %s);", o->position, o->n_bits, o->value, IN(0),
             IN(1));
}

static void print_op(const printer *p, const op *o) {
    switch (o->kind) {
    case OP_TABLE:
        line(p, "%s = %s;", OUT(0), column(p, o->value).text);
        break;
    case OP_DRAW:
        for (uint32_t i = 0; i < o->n_bits; i++)
            line(p, "%s = ~draw(&g%u);", OUT(i), o->position);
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
        line(p, "y%u_%u[k] = %s;", o->value, o->position, IN(0));
        break;
    case OP_LOOP:
        break;
    }
}

/* True for the one operation of each state that shows its bits. */
static bool declares_state(const op *o) {
    return o->kind >= OP_PEEK && o->kind <= OP_COUNTER && o->n_outs;
}

static void print_start(const printer *p, size_t generator) {
    uint32_t stream = p->program->generators.items[generator];
    if (is_chip_stream(stream))
        line(p, "g%zu = START_OF_CHIP(%#xU);", generator, stream);
    else
        line(p, "g%zu = START(%#xU, %#xU);", generator, stream_frame_mask(stream), stream);
}

static void print_set_up(const printer *p) {
    const schedule *program = p->program;
    fputs("\n#define SET_UP", p->file);
    line(p, "word less, unused, h0 = splat(0), h1 = ~h0;");
    for (uint32_t i = 0; i < program->n_held - FIRST_INPUT_SLOT; i++) {
        if (i < schedule_input_planes(program))
            line(p, "word h%u = GIVEN(%u);", FIRST_INPUT_SLOT + i, GIVEN_INPUTS + i);
        else
            line(p, "word h%u;", FIRST_INPUT_SLOT + i);
    }
    for (uint32_t i = 0; i < program->n_streams; i++)
        line(p, "word s%u;", i);
    for (size_t i = 0; i < program->generators.count; i++)
        line(p, "generator g%zu;", i);
    for (size_t i = 0; i < program->cycle.count; i++) {
        const op *o = &program->cycle.items[i];
        if (declares_state(o))
            line(p, "word q%u[%u];", o->position, o->n_bits);
        if (o->kind == OP_COUNT)
            line(p, "word y%u_%u[4];", o->value, o->position);
    }
    for (size_t i = 0; i < program->net.outputs.count; i++)
        line(p, "word n%zu[%u + 8] = {0};", i, program->net.outputs.items[i].n_bits);
    for (size_t i = 0; i < program->n_set_up_generators; i++)
        print_start(p, i);
    for (size_t i = 0; i < program->set_up.count; i++)
        print_op(p, &program->set_up.items[i]);
}

static void print_carried(const printer *p) {
    const schedule *program = p->program;
    const op *ops = program->cycle.items;
    fputs("\n#define RESET", p->file);
    for (size_t i = program->n_set_up_generators; i < program->generators.count; i++)
        print_start(p, i);
    for (size_t i = 0; i < program->cycle.count; i++)
        for (uint32_t bit = 0; declares_state(&ops[i]) && bit < ops[i].n_bits; bit++)
            line(p, "q%u[%u] = h%d;", ops[i].position, bit,
                 program->state_starts.items[ops[i].position + bit]);
    fputs("\n#define EACH_CARRIED(MOVE)", p->file);
    size_t plane = 0;
    for (size_t i = program->n_set_up_generators; i < program->generators.count; i++)
        for (const char *member = "xyz"; *member; member++)
            line(p, "MOVE(g%zu.%c, %zu);", i, *member, plane++);
    for (size_t i = 0; i < program->cycle.count; i++)
        for (uint32_t bit = 0; declares_state(&ops[i]) && bit < ops[i].n_bits; bit++)
            line(p, "MOVE(q%u[%u], %zu);", ops[i].position, bit, plane++);
}

static void print_cycle(printer *p) {
    size_t n_groups = p->program->columns.count / COLUMN_GROUP;
    fputs("\n#define CELLS ((__global const volatile uint *)row)\n#define CYCLE(k) {", p->file);
    for (size_t i = 0; p->wide_loads && i < n_groups; i++)
        line(p, "const uint4 c%zu = row[%zu];", i, i);
    if (!p->is_large)
        print_group(p);
    for (size_t i = 0; i < p->program->cycle.count; i++)
        print_op(p, &p->program->cycle.items[i]);
    if (p->program->net.n_fed_streams || p->program->net.probes.count)
        line(p, "streams += stride;");
    line(p, "row += %zu; }", n_groups);
}

static void print_counting(const printer *p, bool four_at_once) {
    fprintf(p->file, "\n#define COUNT_%s", four_at_once ? "FOUR" : "ONE");
    for (size_t i = 0; i < p->program->cycle.count; i++) {
        const op *o = &p->program->cycle.items[i];
        if (o->kind != OP_COUNT)
            continue;
        uint32_t n_planes = p->program->net.outputs.items[o->value].n_bits + 8;
        line(p, "{ word *n = n%u, *y = y%u_%u;", o->value, o->value, o->position);
        if (four_at_once)
            line(p, "add_carry(n, %u, %u, add_four(n + %u, y[0], y[1], y[2], y[3])); }",
                 o->position + 2, n_planes, o->position);
        else
            line(p, "add_carry(n, %u, %u, y[0]); }", o->position, n_planes);
    }
}

uint64_t kernel_key(const engine_pass *pass) {
    int ways[N_RATES][3];
    for (size_t i = 0; i < N_RATES; i++) {
        const uint32_t *rate = pass->numbers.rates[i];
        ways[i][0] = rate[RATE_DENSE] != 0;
        ways[i][1] = rate[RATE_THINNING] != 0;
        ways[i][2] = likely_hits(rate);
    }
    return digest_bytes(pass->plan_identity, ways, sizeof ways);
}

bool has_pixel_kernel(const schedule *program, unsigned vector_units) {
    bool has_only_pixels = program->circuit->inputs.count > 0;
    EACH (input, program->circuit->inputs)
        has_only_pixels &= input->is_pixel;
    return has_only_pixels && vector_units == 1;
}

char *kernel_source(const engine_pass *pass, unsigned vector_units, optimisation_off without) {
    const schedule *program = pass->program;
    static const char *const PRIMITIVES[] = {"kernels/word_opencl.cl", "kernels/logic.h",
                                             "kernels/random.h", "kernels/rate.h",
                                             "kernels/chance.h"};
    char *source = NULL;
    size_t n_bytes = 0;
    printer p = {open_memstream(&source, &n_bytes), program, &pass->numbers,
                 .wide_loads = without != WITHOUT_WIDE_LOADS};
    if (!p.file)
        return NULL;
    fprintf(p.file, "#define VECTOR_UNITS %u\ntypedef uint%.0u word;\n", vector_units,
            vector_units > 1 ? vector_units : 0);
    size_t most_copies = vector_units > 1 ? MOST_COPIED_ON_A_CPU : MOST_COPIED_ON_A_GPU;
    p.is_large = program->generators.count > most_copies;
    fprintf(p.file, "#define IS_LARGE %d\n", p.is_large);
    for (size_t i = 0; i < COUNT_OF(PRIMITIVES); i++)
        fputs(embedded_text(PRIMITIVES[i]), p.file);
    print_set_up(&p);
    print_carried(&p);
    print_cycle(&p);
    print_counting(&p, false);
    if (program->operations <= MOST_UNROLLED_OPERATIONS && without != WITHOUT_CARRY_SAVE)
        print_counting(&p, true);
    fputs("\n#define FLUSH_ALL", p.file);
    for (size_t i = 0; i < program->net.outputs.count; i++)
        line(&p, "FLUSH(n%zu, %u);", i, program->net.outputs.items[i].n_bits);
    fprintf(p.file, "\n%s", embedded_text("kernels/simulate.cl"));
    if (has_pixel_kernel(program, vector_units))
        fputs(embedded_text("kernels/pixels.cl"), p.file);
    bool failed = ferror(p.file);
    if (fclose(p.file) != 0 || failed) {
        free(source);
        return NULL;
    }
    return source;
}
