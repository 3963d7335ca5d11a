/* A work item's array `kept` has the held slots, the generators, the state bits, and then a block
 * of cycles for each stream slot that crosses a cut. A part's text gives its places there from
 * bases that are arguments, and numbers its variables afresh, so parts that are alike share one
 * function. */
#include "sim/engines/opencl/parts.h"

#include "sim/engines/opencl/cuts.h"
#include "sim/support/name_set.h"

#include <stdlib.h>

enum {
    MOST_BLOCK_CYCLES = 128,
    MOST_CUT_WORDS = 1 << 12,
    MOST_CUT_ARGUMENTS = 16,
    MOST_FETCHED = 16
};

typedef struct {
    uint32_t part; /* The one in which `name` holds this slot's value. */
    slot name;
    uint32_t writing_part;
    uint32_t cut, argument_part, argument; /* 1 + its block in `kept`; which argument gives that. */
} slot_use;

typedef struct {
    printer *printer;
    const schedule *program;
    arena memory;
    FILE *functions, *calls;
    name_set bodies;
    slot *names;    /* In place of the schedule's slots. */
    slot_use *uses; /* By held slot, and then by stream slot. */
    uint32_t n_cuts;

    /* The part at hand, counted from 1. */
    uint32_t part, n_names, first_held, end_column, end_place;
    uint32_t arguments[MOST_CUT_ARGUMENTS], n_arguments;
} part_printer;

static uint32_t generators_place(const schedule *program) {
    return program->n_held;
}

static uint32_t states_place(const schedule *program) {
    return generators_place(program) + 3 * (uint32_t)program->generators.count;
}

static bool has_generator(const op *o) {
    return o->kind >= OP_DRAW && o->kind <= OP_CHANCE;
}

static bool is_variable(slot s) {
    return s != NO_SLOT && (s & SLOT_HELD ? (s & ~SLOT_HELD) >= FIRST_INPUT_SLOT : true);
}

static slot_use *use_of(const part_printer *k, slot s) {
    return &k->uses[s & SLOT_HELD ? s & ~SLOT_HELD : k->program->n_held + s];
}

static term place_of(part_printer *k, slot s) {
    slot_use *use = use_of(k, s);
    term place;
    if (s & SLOT_HELD) {
        snprintf(place.text, sizeof place.text, "held[%u]", (s & ~SLOT_HELD) - k->first_held);
        return place;
    }
    use->cut = use->cut ? use->cut : ++k->n_cuts;
    if (use->argument_part != k->part && k->n_arguments < MOST_CUT_ARGUMENTS) {
        use->argument_part = k->part;
        k->arguments[use->argument = k->n_arguments++] = use->cut - 1;
    }
    bool is_argument = use->argument_part == k->part;
    snprintf(place.text, sizeof place.text, is_argument ? "CUT(cut%u)" : "FAR_CUT(%u)",
             is_argument ? use->argument : use->cut - 1);
    return place;
}

static slot new_name(part_printer *k, slot s) {
    slot_use *use = use_of(k, s);
    use->part = k->part;
    return use->name = k->n_names++;
}

/* Names the operands, and loads those that the part does not have yet. */
static void load_ins(part_printer *k, const op *o, bool only_held) {
    for (uint32_t i = o->first_in; i < o->first_in + o->n_ins; i++) {
        slot s = k->program->slots.items[i];
        if (is_variable(s) && use_of(k, s)->part != k->part && (!only_held || s & SLOT_HELD)) {
            term place = place_of(k, s);
            line(k->printer, "word s%u = %s;", new_name(k, s), place.text);
        }
        k->names[i] = is_variable(s) ? use_of(k, s)->name : s;
    }
}

/* Cuts are in a device's slow memory, so a part asks for its first few a cycle before it needs
 * them. */
static uint32_t fetch_ahead(part_printer *k, const op *ops, size_t n_ops, term *places) {
    uint32_t n_fetched = 0;
    for (const op *o = ops; o < ops + n_ops; o++) {
        for (uint32_t i = o->first_in; i < op_end(o); i++) {
            slot s = k->program->slots.items[i];
            if (s & SLOT_HELD)
                continue;
            slot_use *use = use_of(k, s);
            if (i >= o->first_out)
                use->writing_part = k->part;
            if (use->writing_part != k->part && use->part != k->part && n_fetched < MOST_FETCHED) {
                places[n_fetched] = place_of(k, s);
                line(k->printer, "word ahead%u = %s;", new_name(k, s), places[n_fetched++].text);
            }
        }
    }
    return n_fetched;
}

static void print_loop_head(part_printer *k, const op *ops, size_t n_ops) {
    const printer *p = k->printer;
    term places[MOST_FETCHED];
    for (size_t i = 0; i < n_ops; i++)
        load_ins(k, &ops[i], true);
    line(p, "uint t = 0;");
    uint32_t first_name = k->n_names, n_fetched = fetch_ahead(k, ops, n_ops, places);
    line(p, "ROLLED for (; t < n; t++, row += ROW_GROUPS, streams += stride) {");
    for (uint32_t i = 0, name = first_name; i < n_fetched; i++, name++)
        line(p, "word s%u = ahead%u; ahead%u = (&%s)[1];", name, name, name, places[i].text);
    for (uint32_t group = 0;
         p->wide_loads && k->end_column && p->first_column + group * COLUMN_GROUP < k->end_column;
         group++)
        line(p, "const uint4 c%u = row[%u];", group, group);
}

static void print_with_slots(part_printer *k, const op *o, size_t index) {
    const slot *slots = k->program->slots.items;
    load_ins(k, o, false);
    for (uint32_t i = o->first_out; i < op_end(o); i++) {
        k->names[i] = slots[i] == NO_SLOT ? NO_SLOT : new_name(k, slots[i]);
        if (slots[i] != NO_SLOT)
            line(k->printer, "word s%u;", k->names[i]);
    }
    print_op(k->printer, o);
    if (o->kind == OP_COUNT)
        line(k->printer, "add_carry(n%zu.planes, 0, TALLY_PLANES, %s);", index,
             variable(k->printer, o->first_in).text);
    for (uint32_t i = o->first_out; i < op_end(o); i++)
        if (slots[i] != NO_SLOT && k->program->last_reads[i] >= k->end_place)
            line(k->printer, "%s = s%u;", place_of(k, slots[i]).text, k->names[i]);
}

static void note_column(part_printer *k, uint32_t column) {
    k->printer->first_column = MIN(k->printer->first_column, column / COLUMN_GROUP * COLUMN_GROUP);
    k->end_column = MAX(k->end_column, column + 1);
}

static void find_bases(part_printer *k, const op *ops, size_t n_ops) {
    printer *p = k->printer;
    k->first_held = p->first_generator = p->first_state = p->first_column = UINT32_MAX;
    k->end_column = 0;
    for (const op *o = ops; o < ops + n_ops; o++) {
        for (uint32_t i = o->first_in; i < op_end(o); i++)
            if (is_variable(k->program->slots.items[i]) && k->program->slots.items[i] & SLOT_HELD)
                k->first_held = MIN(k->first_held, k->program->slots.items[i] & ~SLOT_HELD);
        p->first_generator =
            has_generator(o) ? MIN(p->first_generator, o->position) : p->first_generator;
        p->first_state = declares_state(o) ? MIN(p->first_state, o->position) : p->first_state;
        if (o->kind == OP_TABLE)
            note_column(k, o->value);
        for (uint32_t i = 0; o->kind == OP_TABLE_LESS && i < o->n_bits; i++)
            note_column(k, k->program->column_lists.items[o->value + i]);
    }
}

/* What lasts from block to block: with `is_loading`, into variables, and otherwise back. */
static void print_moves(const printer *p, const op *ops, size_t n_ops, bool is_loading) {
    for (const op *o = ops; o < ops + n_ops; o++) {
        uint32_t generator = o->position - p->first_generator, state = o->position - p->first_state;
        if (has_generator(o))
            line(p, is_loading ? "generator g%u = generators[%u];" : "generators[%u] = g%u;",
                 generator, generator);
        if (declares_state(o) && is_loading)
            line(p, "word q%u[%u];", state, o->n_bits);
        for (uint32_t bit = 0; declares_state(o) && bit < o->n_bits; bit++)
            line(p, is_loading ? "q%u[%u] = states[%u + %u];" : "states[%u + %u] = q%u[%u];", state,
                 bit, state, bit);
        if (o->kind == OP_COUNT && is_loading)
            line(p, "block_tally n%td = {{0}};", o - ops);
        else if (o->kind == OP_COUNT)
            line(p, "ADD_TALLY(n%td, %u, %u);", o - ops, o->value, o->position);
    }
}

static void print_body(part_printer *k, const op *ops, size_t n_ops, bool is_set_up) {
    printer *p = k->printer;
    line(p, "BEGIN_PART;");
    print_moves(p, ops, n_ops, true);
    choose_chance_group(p, ops, n_ops);
    if (is_set_up)
        line(p, "{");
    else
        print_loop_head(k, ops, n_ops);
    print_chance_group(p);
    for (size_t i = 0; i < n_ops; i++)
        print_with_slots(k, &ops[i], i);
    line(p, "}");
    if (!is_set_up)
        print_moves(p, ops, n_ops, false);
}

static uint32_t base_or_0(uint32_t base) {
    return base == UINT32_MAX ? 0 : base;
}

static void print_call(part_printer *k, const char *body) {
    const printer *p = k->printer;
    size_t function = name_set_find(&k->bodies, body);
    if (function == SIZE_MAX) {
        function = k->bodies.names.count;
        name_set_add(&k->bodies, &k->memory, body);
        fprintf(k->functions, "\nCALLED void part%zu(PART_ARGUMENTS", function);
        for (uint32_t i = 0; i < k->n_arguments; i++)
            fprintf(k->functions, ", uint cut%u", i);
        fprintf(k->functions, ") {%s\n}", body);
    }
    fprintf(k->calls, " \\\n    part%zu(GIVEN_TO_PART, %u, %u, %u, %u", function,
            base_or_0(k->first_held), base_or_0(p->first_generator), base_or_0(p->first_state),
            base_or_0(p->first_column) / COLUMN_GROUP);
    for (uint32_t i = 0; i < k->n_arguments; i++)
        fprintf(k->calls, ", %u", k->arguments[i]);
    fputs(");", k->calls);
}

static void print_list(part_printer *k, const char *macro, const op_list *ops,
                       unsigned most_registers) {
    part_ends ends = cut_ops(k->program, ops, most_registers, &k->memory);
    fprintf(k->calls, "\n#define %s", macro);
    const op *first = ops->items;
    EACH (end, ends) {
        size_t n_ops = (size_t)(ops->items + *end - first), n_bytes = 0;
        char *body = NULL;
        if (k->memory.failed || !(k->printer->file = open_memstream(&body, &n_bytes))) {
            k->memory.failed = true;
            return;
        }
        k->part++;
        k->n_names = k->n_arguments = 0;
        k->end_place = op_end(first + n_ops - 1);
        find_bases(k, first, n_ops);
        print_body(k, first, n_ops, ops == &k->program->set_up);
        k->memory.failed |= ferror(k->printer->file) | fclose(k->printer->file);
        if (!k->memory.failed)
            print_call(k, body);
        free(body);
        first += n_ops;
    }
}

static void print_starts(const printer *p) {
    const schedule *program = p->program;
    fputs("\n#define START_SET_UP", p->file);
    for (size_t i = 0; i <= program->generators.count; i++) {
        if (i == program->n_set_up_generators)
            fputs("\n#define RESET", p->file);
        if (i < program->generators.count)
            line(p, "generators[%zu] = %s;", i, generator_start(p, i).text);
    }
    for (size_t i = 0; i < program->state_starts.count; i++)
        if (program->state_starts.items[i])
            line(p, "kept[STATES + %zu] = splat(~0U);", i);
    fputs("\n#define PLACE_COUNTS", p->file);
    for (size_t o = 0; o < program->net.outputs.count; o++)
        line(p, "count_planes[%zu] = count_planes[%zu] + COUNT_PLANES(%u);", o + 1, o,
             program->net.outputs.items[o].n_bits);
}

static void print_sizes(const part_printer *k, FILE *file) {
    const schedule *program = k->program;
    uint32_t cuts = states_place(program) + (uint32_t)program->state_starts.count;
    uint32_t block_cycles = MAX(MIN(MOST_CUT_WORDS / MAX(k->n_cuts, 1), MOST_BLOCK_CYCLES), 1);
    const struct {
        const char *name;
        size_t value;
    } sizes[] = {{"FIRST_INPUT", FIRST_INPUT_SLOT},
                 {"N_INPUTS", schedule_input_planes(program)},
                 {"GIVEN_INPUTS", GIVEN_INPUTS},
                 {"GENERATORS", generators_place(program)},
                 {"CARRIED", cuts - schedule_carried_planes(program)},
                 {"STATES", states_place(program)},
                 {"CUTS", cuts},
                 /* The last cut is fetched one cycle past its end. */
                 {"N_KEPT", cuts + k->n_cuts * block_cycles + 1},
                 {"BLOCK_CYCLES", block_cycles},
                 {"TALLY_PLANES", bits_for(block_cycles)},
                 {"ROW_GROUPS", program->columns.count / COLUMN_GROUP},
                 {"N_OUTPUTS", program->net.outputs.count}};
    for (size_t i = 0; i < COUNT_OF(sizes); i++)
        fprintf(file, "\nenum { %s = %zu };", sizes[i].name, sizes[i].value);
    fputc('\n', file);
}

bool print_parts(printer *p, unsigned most_registers) {
    const schedule *program = p->program;
    FILE *file = p->file;
    char *functions = NULL;
    size_t n_bytes = 0;
    part_printer k = {p, program, .functions = open_memstream(&functions, &n_bytes), .calls = file};
    p->slots = k.names = ARENA_ARRAY(&k.memory, slot, program->slots.count);
    k.uses = ARENA_ARRAY(&k.memory, slot_use, (size_t)program->n_held + program->n_streams);
    k.memory.failed |= !k.functions;
    print_starts(p);
    print_list(&k, "SET_UP", &program->set_up, most_registers);
    print_list(&k, "RUN_PARTS", &program->cycle, most_registers);
    p->file = file;
    bool is_whole = k.functions && !(ferror(k.functions) | fclose(k.functions)) && !k.memory.failed;
    print_sizes(&k, file);
    if (is_whole)
        fprintf(file, "%s%s\n", embedded_text("kernels/part.cl"), functions);
    fputs(embedded_text("kernels/parts.cl"), file);
    free(functions);
    arena_free(&k.memory);
    return is_whole;
}
