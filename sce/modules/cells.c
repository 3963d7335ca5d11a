#include "sce/modules/cells.h"

#include <string.h>

enum { MUX = (IN_C & IN_B) | (~IN_C & IN_A) }; /* Of the input for 0, that for 1, and the select. */

typedef struct {
    stochsim_module *m;
    const yosys_cell *cell;
} maker;

static net_id pin(const maker *k, const char *port) {
    return k->cell->pin(k->cell->context, port, 0);
}

static net_id choose(const maker *k, net_id select, net_id if_1, net_id if_0) {
    return module_add_gate(k->m, MUX, if_0, if_1, select);
}

static void give(const maker *k, int table, net_id a, net_id b, net_id c) {
    module_drive(k->m, pin(k, "Y"), (module_net){BY_GATE, (uint8_t)table, .in = {a, b, c}});
}

static bool add_gate(const maker *k) {
    /* A gate of four inputs first joins C and D. */
    static const struct {
        const char *type, *ports;
        int table, first;
    } GATES[] = {{"$_BUF_", "A", IN_A, 0},
                 {"$_NOT_", "A", ~IN_A, 0},
                 {"$_AND_", "AB", IN_A & IN_B, 0},
                 {"$_NAND_", "AB", ~(IN_A & IN_B), 0},
                 {"$_OR_", "AB", IN_A | IN_B, 0},
                 {"$_NOR_", "AB", ~(IN_A | IN_B), 0},
                 {"$_XOR_", "AB", IN_A ^ IN_B, 0},
                 {"$_XNOR_", "AB", ~(IN_A ^ IN_B), 0},
                 {"$_ANDNOT_", "AB", IN_A & ~IN_B, 0},
                 {"$_ORNOT_", "AB", IN_A | ~IN_B, 0},
                 {"$_MUX_", "ABS", MUX, 0},
                 {"$_NMUX_", "ABS", ~MUX, 0},
                 {"$_AOI3_", "ABC", ~((IN_A & IN_B) | IN_C), 0},
                 {"$_OAI3_", "ABC", ~((IN_A | IN_B) & IN_C), 0},
                 {"$_AOI4_", "ABC", ~((IN_A & IN_B) | IN_C), IN_A & IN_B},
                 {"$_OAI4_", "ABC", ~((IN_A | IN_B) & IN_C), IN_A | IN_B}};
    for (size_t g = 0; g < COUNT_OF(GATES); g++) {
        if (!same(k->cell->type, GATES[g].type))
            continue;
        net_id in[3] = {NET_0};
        for (size_t i = 0; i < COUNT_OF(in) && GATES[g].ports[i]; i++)
            in[i] = pin(k, (char[]){GATES[g].ports[i], '\0'});
        if (GATES[g].first)
            in[2] = module_add_gate(k->m, GATES[g].first, in[2], pin(k, "D"), NET_0);
        give(k, GATES[g].table, in[0], in[1], in[2]);
        return true;
    }
    return false;
}

static void add_table(const maker *k) {
    const yosys_cell *cell = k->cell;
    net_id rows[1 << MOST_TABLE_INPUTS] = {NET_0};
    size_t n_rows = (size_t)1 << cell->n_inputs, n_given = strlen(cell->rows);
    for (size_t row = 0; row < MIN(n_rows, n_given); row++)
        rows[row] = cell->rows[n_given - 1 - row] == '1' ? NET_1 : NET_0;
    for (size_t input = 0; input < cell->n_inputs; input++) {
        net_id select = cell->pin(cell->context, "A", input);
        n_rows /= 2;
        for (size_t row = 0; row < n_rows; row++)
            rows[row] = rows[2 * row] == rows[2 * row + 1]
                            ? rows[2 * row]
                            : choose(k, select, rows[2 * row + 1], rows[2 * row]);
    }
    give(k, IN_A, rows[0], NET_0, NET_0);
}

/* A flip-flop's type ends in a letter for each of its controls, in the order of `ports`: N or P for
 * an active level, and for `v`, the value that R gives. */
typedef struct {
    const char *start, *ports;
    enum { AT_ONCE, AT_THE_EDGE, IF_ENABLED } reset;
} flip_flop_family;

static char letter_for(const maker *k, const flip_flop_family *family, char port) {
    const char *place = strchr(family->ports, port);
    return (char)(place ? k->cell->type[strlen(family->start) + (size_t)(place - family->ports)]
                        : 0);
}

/* Active at 1, or `otherwise` if there is no such port. */
static net_id control(const maker *k, const flip_flop_family *family, char port, net_id otherwise) {
    char level = letter_for(k, family, port);
    net_id given = level ? pin(k, (char[]){port, '\0'}) : otherwise;
    return level == 'N' ? module_add_gate(k->m, ~IN_A, given, NET_0, NET_0) : given;
}

static void add_flip_flop(const maker *k, const flip_flop_family *family) {
    module_net made = {BY_FLIP_FLOP, .is_on_falling_edge = letter_for(k, family, 'C') == 'N'};
    made.has_clock = *family->ports;
    made.clock = made.has_clock ? pin(k, "C") : NET_0;
    net_id q = pin(k, "Q"), next = pin(k, "D"), enable = control(k, family, 'E', NET_1);
    net_id reset = control(k, family, 'R', NET_0),
           value = letter_for(k, family, 'v') == '1' ? NET_1 : NET_0;
    if (letter_for(k, family, 'L')) {
        reset = control(k, family, 'L', NET_0);
        value = pin(k, "AD");
    }
    if (letter_for(k, family, 'S')) {
        value = module_add_gate(k->m, ~IN_A, reset, NET_0, NET_0);
        reset = module_add_gate(k->m, IN_A | IN_B, reset, control(k, family, 'S', NET_0), NET_0);
    }
    if (family->reset == IF_ENABLED)
        next = choose(k, reset, value, next);
    if (enable != NET_1)
        next = choose(k, enable, next, q);
    made.in[NEXT] =
        family->reset == IF_ENABLED || reset == NET_0 ? next : choose(k, reset, value, next);
    made.in[FORCED] = family->reset == AT_ONCE ? reset : NET_0;
    made.in[FORCED_TO] = value;
    module_drive(k->m, q, made);
}

static const flip_flop_family *family_of(const char *type) {
    static const flip_flop_family FAMILIES[] = {{"$_FF", "", AT_ONCE},
                                                {"$_DFF_", "C", AT_ONCE},
                                                {"$_DFF_", "CRv", AT_ONCE},
                                                {"$_DFFE_", "CE", AT_ONCE},
                                                {"$_DFFE_", "CRvE", AT_ONCE},
                                                {"$_DFFSR_", "CSR", AT_ONCE},
                                                {"$_DFFSRE_", "CSRE", AT_ONCE},
                                                {"$_ALDFF_", "CL", AT_ONCE},
                                                {"$_ALDFFE_", "CLE", AT_ONCE},
                                                {"$_SDFF_", "CRv", AT_THE_EDGE},
                                                {"$_SDFFE_", "CRvE", AT_THE_EDGE},
                                                {"$_SDFFCE_", "CRvE", IF_ENABLED}};
    for (const flip_flop_family *f = FAMILIES; f < FAMILIES + COUNT_OF(FAMILIES); f++)
        if (starts_with(type, f->start) &&
            strspn(type + strlen(f->start), "NP01") == strlen(f->ports) &&
            same(type + strlen(f->start) + strlen(f->ports), "_"))
            return f;
    return NULL;
}

bool add_cell(stochsim_module *m, const yosys_cell *cell) {
    const maker k = {m, cell};
    if (add_gate(&k))
        return true;
    const flip_flop_family *family = family_of(cell->type);
    if (family)
        add_flip_flop(&k, family);
    else if (cell->rows)
        add_table(&k);
    return family || cell->rows;
}

const char *problem_of_cell(const char *type, arena *memory) {
    if (type[0] == '$' &&
        (strcasestr(type, "latch") || starts_with(type, "$_SR_") || same(type, "$sr")))
        return "is a latch; give it a value on every path, or a clock";
    if (same(type, "$_TBUF_") || same(type, "$tribuf"))
        return "is a tri-state; use a multiplexer";
    if (same(type, "$lut"))
        return arena_printf(
            memory,
            "comes from a $lut of more than %d inputs; in Yosys, run techmap before write_json",
            MOST_TABLE_INPUTS);
    if (same(type, "$pow"))
        return "is a power, which Yosys cannot turn into gates; write a product";
    bool is_of_words = type[0] == '$' && type[1] != '_';
    return arena_printf(memory, "comes from the unknown cell %.200s%s", type,
                        is_of_words ? "; in Yosys, run synth or techmap before write_json"
                                    : "; give its module too");
}
