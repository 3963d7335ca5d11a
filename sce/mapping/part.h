/* A part is hardware that is mapped by itself, such as a lane or its sources.
 *
 * It is a netlist of gates and single flip-flops with no reset. It makes one result after another
 * without a pause: a port is 1 in each result's first cycle, and every register then shows its
 * start in place of its state. Each node that is not hardware, such as a bit of an input or of a
 * source's number, is a port. */
#ifndef SCE_MAPPING_PART_H
#define SCE_MAPPING_PART_H

#include "sim/hardware/readout.h"

/* These are the `detail` of a NODE_STREAM. */
typedef enum {
    PORT_STREAM, /* It has random bits, at a probability that is new for each result. */
    PORT_HELD,   /* It has one random bit for a whole result. */
    PORT_FIRST_CYCLE
} port_role;

typedef struct {
    netlist net;
    uint32_t n_cycles; /* Of a result. */
} hardware_part;

typedef struct {
    uint32_t n_cycles;
    readout counters;    /* Its starts_result is set for it. */
    bool is_triplicated; /* Then three copies are voted on before the counters. */
    bool holds_streams;  /* Then each fed stream is PORT_HELD, and passes through a flip-flop. */
} part_shape;

stochsim_status make_part(const netlist *logic, part_shape shape, arena *memory,
                          hardware_part *part, stochsim_error *error);

/* A comparator is left only where it stands in for a stream input. */
static inline bool is_port(const node *n) {
    return n->kind == NODE_INPUT || n->kind == NODE_SOURCE || n->kind == NODE_STREAM ||
           n->kind == NODE_LESS;
}

/* Writes it as the module `part`, whose outputs are out0, out1 and so on. */
stochsim_status write_part(const hardware_part *part, FILE *file, stochsim_error *error);

#endif
