/* A netlist as a list of operations on words, for the packed engines.
 *
 * A value lives in a slot. A held slot is set once: a constant, an input's bit, a stuck fault.
 * A stream slot changes every cycle, and is reused once its value is dead. What all lanes share is
 * not computed here at all: the host puts it in the columns of a table (table.h).
 *
 * In a cycle, an operation reads and writes only that cycle's values and its own state. So an
 * engine may run each operation for many cycles before the next, except inside an OP_LOOP. */
#ifndef SIM_SCHEDULE_H
#define SIM_SCHEDULE_H

#include "kernels/rungs.h"
#include "sim/circuit.h"

typedef uint32_t slot;
/* A held slot has this bit set. Held slots 0 and 1 are the constants. */
#define SLOT_HELD UINT32_C(0x80000000)
#define NO_SLOT UINT32_MAX

/* Numbers are least significant bit first. An output may be NO_SLOT where there are several. */
typedef enum {
    OP_TABLE,      /* out = column `value` */
    OP_TABLE_LESS, /* out = the number in the columns column_lists[value...] < the held ins */
    OP_CLIMB,      /* the same, on ladder `position` (kernels/ladder.h) */
    OP_DRAW,       /* outs = the next number of generator `position` */
    OP_DRAW_LESS,  /* out = the next number of generator `position` < the held ins */
    OP_DRAW_BELOW, /* out = the next number of generator `position` < `value` */
    OP_CHANCE,     /* out = a mask at rate `value`, from generator `position` */
    OP_SPREAD,     /* out = each unit's first lane of the held in, in all its lanes */
    OP_LOAD,       /* out = the caller's stream `value` */
    OP_STORE,      /* the in goes to the stream of probe `value` */
    OP_GATE,       /* out = the truth table `value` of three ins */
    OP_LESS,       /* out = the first n_bits ins < the others */
    OP_PEEK,       /* outs = the state bits from `position` on */
    OP_REGISTER,   /* OP_PEEK, then the state = ins */
    OP_COUNTER,    /* OP_PEEK, then a step between 0 and `value`; the ins are up and enable */
    OP_COUNT,      /* adds 2^position times the in to output `value` */
    OP_LOOP        /* the next `value` operations feed back, so they take turns cycle by cycle */
} op_kind;

typedef struct {
    op_kind kind;
    uint32_t n_bits, value, position;
    uint32_t first_in, n_ins, first_out, n_outs; /* In `slots`. */
} op;

typedef LIST(op) op_list;

/* Two ladders fill the 32 KB that a GPU's work group can count on, and most of a CPU's first cache.
 */
enum { MOST_LADDERS = 2 };

typedef struct {
    const stochsim_circuit *circuit;
    netlist net;    /* Simplified. */
    op_list set_up; /* Run once; these write held slots. */
    op_list cycle;
    LIST(slot) slots;
    /* For each out in `slots`: the last place there that reads it. Places follow the operations'
     * order, and those of the set-up come first. */
    uint32_t *last_reads;
    uint32_t n_held, n_streams;
    /* Input i's bits are in the held slots from input_slots[i] to before input_slots[i + 1]. */
    uint32_t *input_slots;
    LIST(uint32_t) generators; /* Each one's stream. Those of set_up come first. */
    size_t n_set_up_generators;
    LIST(bool) state_starts; /* Each state bit's first value. */

    LIST(wire) shared_nodes; /* What the host evaluates, in order. */
    LIST(wire) columns;      /* Padded to a multiple of COLUMN_GROUP. */
    LIST(uint32_t) column_lists;
    /* The numbers that climb ladders. One column has a byte for each of their digits: its rung. */
    wire ladder_numbers[MOST_LADDERS][2 * DIGIT_BITS];
    uint32_t n_ladders, rung_column;
    bool table_varies; /* From one frame or trial to another. */

    double operations; /* For one cycle of one word, counting a three-input gate as one. */
    uint64_t draws;
} schedule;

enum { FIRST_INPUT_SLOT = 2, COLUMN_GROUP = 4 };

/* `net` is the circuit's, or made from it. */
stochsim_status schedule_make(const stochsim_circuit *circuit, const netlist *net,
                              optimisation_off without, arena *memory, schedule *program,
                              stochsim_error *error);
/* The second half of schedule_make: turns the wires in `slots` into slots. */
void schedule_assign_slots(schedule *program, arena *memory);

/* True for the one operation of each state that shows its bits. */
static inline bool declares_state(const op *o) {
    return o->kind >= OP_PEEK && o->kind <= OP_COUNTER && o->n_outs;
}

/* The place in `slots` that follows this operation's. */
static inline uint32_t op_end(const op *o) {
    return o->first_out + o->n_outs;
}

static inline uint32_t schedule_input_planes(const schedule *program) {
    return program->input_slots[program->net.n_inputs] - FIRST_INPUT_SLOT;
}

/* The operations that a kernel's text would hold. */
static inline double schedule_size(const schedule *program) {
    return program->operations + (double)program->set_up.count;
}

/* What lasts from one cycle to the next: three planes for each generator, then the state bits. */
static inline size_t schedule_carried_planes(const schedule *program) {
    return 3 * (program->generators.count - program->n_set_up_generators) +
           program->state_starts.count;
}

/* All that a unit has at one time, apart from its counts. */
static inline size_t schedule_live_words(const schedule *program) {
    return program->n_held + program->n_streams + 3 * program->generators.count +
           program->state_starts.count;
}

#endif
