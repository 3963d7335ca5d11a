/* A gate as an expression in Verilog. */
#ifndef SIM_HARDWARE_GATE_FORM_H
#define SIM_HARDWARE_GATE_FORM_H

#include "sim/netlist/netlist.h"

/* In its text, a, b and c stand for the operands, and 0 and 1 for constants. */
typedef struct {
    char text[32];
} gate_form;

gate_form form_of_gate(uint32_t table, const wire *operands);

#endif
