/* A netlist of primitives. A wire is the index of the node that drives it.
 *
 * Nodes come after their operands, except that registers and counters may read any wire: their
 * bits show the state before the cycle's update, so they alone close loops.
 *
 * Building never fails on the spot. Past the size limit, or out of memory, every call returns
 * WIRE_0 and netlist_status reports it. */
#ifndef SIM_NETLIST_H
#define SIM_NETLIST_H

#include "sim/sources/source.h"

typedef uint32_t wire;
enum { WIRE_0, WIRE_1 };
enum { MAX_BUS_BITS = 32, MAX_STATES = 1 << 16 };

typedef enum {
    NODE_CONSTANT,  /* its own wire number */
    NODE_INPUT,     /* bit `detail` of input `index`'s code */
    NODE_SOURCE,    /* bit `detail` of source `index`'s number, 0 being worth 1/2 */
    NODE_STREAM,    /* this cycle's bit of the caller's stream `index` */
    NODE_GATE,      /* bit (a + 2b + 4c) of the truth table `index` */
    NODE_LESS,      /* first half of the operands < second half, least significant bits first */
    NODE_REGISTER,  /* `index` states, from `detail`; the operands are the next state's bits */
    NODE_COUNTER,   /* `index` states, from `detail`, saturating; the operands are up and enable */
    NODE_STATE_BIT, /* bit `detail` of the register or counter `index`, which these bits follow */
    NODE_CHANCE,    /* 1 with the probability of rate `detail`, from stream `index` */
    NODE_HELD_CHANCE, /* the same, drawn once before the first cycle */
    NODE_SPREAD       /* a held chance as the unit's first lane has it */
} node_kind;

typedef struct {
    node_kind kind;
    uint32_t index, detail;
    uint32_t first_operand, n_operands;
} node;

/* A number on wires, least significant bit first. */
typedef struct {
    unsigned n_bits;
    wire bits[MAX_BUS_BITS];
} bus;

typedef struct {
    arena *memory;
    size_t max_nodes, n_exempt; /* Exempt nodes do not count towards the limit. */
    bool too_large;
    LIST(node) nodes;
    LIST(wire) operands;
    LIST(number_source) sources;
    LIST(bus) outputs;
    LIST(wire) probes; /* Whose streams the caller wants. */
    size_t n_inputs, n_fed_streams;
} netlist;

/* Truth tables: combine these with C's bitwise operators. */
enum { IN_A = 0xaa, IN_B = 0xcc, IN_C = 0xf0, TABLE_MASK = 0xff };
enum { TABLE_MAJORITY = (IN_A & IN_B) | (IN_C & (IN_A | IN_B)) };

void netlist_start(netlist *net, arena *memory, size_t max_nodes);
stochsim_status netlist_status(const netlist *net, stochsim_error *error);

static inline bool netlist_failed(const netlist *net) {
    return net->too_large || net->memory->failed;
}

static inline wire *netlist_operands(const netlist *net, wire w) {
    return net->operands.items + net->nodes.items[w].first_operand;
}

static inline bool node_has_state(const node *n) {
    return n->kind == NODE_REGISTER || n->kind == NODE_COUNTER;
}

static inline unsigned node_state_bits(const node *n) {
    return bits_for(n->index - 1);
}

/* Adds a node as it is. NULL operands are all WIRE_0. */
wire netlist_add(netlist *net, node_kind kind, uint32_t index, uint32_t detail,
                 const wire *operands, size_t n_operands);

/* Folds constants and repeated operands, so the result may be an existing wire. Operands that the
 * table ignores become WIRE_0, and come last. */
wire netlist_gate(netlist *net, int table, wire a, wire b, wire c);
wire netlist_not(netlist *net, wire a);
wire netlist_and(netlist *net, wire a, wire b);
wire netlist_or(netlist *net, wire a, wire b);
wire netlist_xor(netlist *net, wire a, wire b);
wire netlist_mux(netlist *net, wire select, wire if_1, wire if_0);
/* a < b as whole numbers. */
wire netlist_less(netlist *net, const bus *a, const bus *b);

/* Adds a register or a counter, whose operands netlist_connect gives later. */
wire netlist_state(netlist *net, node_kind kind, uint32_t n_states, uint32_t start);
bus netlist_state_bits(const netlist *net, wire state);
void netlist_connect(netlist *net, wire state, const wire *operands);
/* One flip-flop. */
wire netlist_delay(netlist *net, wire d, bool start);

/* Returns the source's index. */
uint32_t netlist_add_source(netlist *net, const number_source *source);
wire netlist_source_bit(netlist *net, uint32_t source, unsigned depth);

/* How often each node is read by nodes that matter, outputs and probes; 0 for those that do not. */
uint32_t *netlist_count_readers(const netlist *net, arena *memory);

#endif
