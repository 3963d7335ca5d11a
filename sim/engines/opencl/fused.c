/* Further variables: y an output bit in each of four cycles, and n an output's tally. */
#include "sim/engines/opencl/fused.h"

/* Above this, counting is a small part of the work and four copies of a cycle crowd the cache. */
enum { MOST_UNROLLED_OPERATIONS = 256 };

static void print_start(const printer *p, size_t generator) {
    line(p, "g%zu = %s;", generator, generator_start(p, generator).text);
}

static void print_ladders(const printer *p) {
    if (!p->program->n_ladders)
        return;
    line(p, "DECLARE_LADDERS(%u);", p->program->n_ladders);
    EACH (o, p->program->cycle) {
        if (o->kind != OP_CLIMB)
            continue;
        line(p, "const word value%u[2 * DIGIT_BITS] = {", o->position);
        for (uint32_t i = 0; i < o->n_bits; i++)
            fprintf(p->file, "%s, ", variable(p, o->first_in + i).text);
        line(p, "}; MAKE_LADDER(%u, value%u);", o->position, o->position);
    }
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
    print_ladders(p);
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

static void print_cycle(const printer *p) {
    size_t n_groups = p->program->columns.count / COLUMN_GROUP;
    fputs("\n#define CYCLE(k) {", p->file);
    for (size_t i = 0; p->wide_loads && i < n_groups; i++)
        line(p, "const uint4 c%zu = row[%zu];", i, i);
    print_chance_group(p);
    EACH (o, p->program->cycle) {
        print_op(p, o);
        if (o->kind == OP_COUNT)
            line(p, "y%u_%u[k] = %s;", o->value, o->position, variable(p, o->first_in).text);
    }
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

void print_fused(printer *p, optimisation_off without) {
    const schedule *program = p->program;
    print_set_up(p);
    choose_chance_group(p, program->cycle.items, program->cycle.count);
    print_carried(p);
    print_cycle(p);
    print_counting(p, false);
    if (program->operations <= MOST_UNROLLED_OPERATIONS && without != WITHOUT_CARRY_SAVE)
        print_counting(p, true);
    fputs("\n#define FLUSH_ALL", p->file);
    for (size_t i = 0; i < program->net.outputs.count; i++)
        line(p, "FLUSH(n%zu, %u);", i, program->net.outputs.items[i].n_bits);
    fprintf(p->file, "\n%s", embedded_text("kernels/fused.cl"));
}
