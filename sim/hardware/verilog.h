/* What the module and its test bench agree on: the ports and the names. */
#ifndef SIM_HARDWARE_VERILOG_H
#define SIM_HARDWARE_VERILOG_H

#include "sim/engines/reference/reference.h"
#include "sim/hardware/names.h"

/* Every exported file starts with this and the version. An export replaces only such files. */
#define EXPORT_MARK "// Written by stochsim "

typedef struct {
    enum { PIN_VALUE, PIN_NUMBER, PIN_BIT, PIN_STREAM, PIN_COUNT, PIN_ABOVE } kind;
    const char *name;
    unsigned n_bits;
    uint32_t
        index; /* The input, the source, the wire of a mask or a stream input, or the output. */
} pin;

typedef struct {
    const stochsim_circuit *circuit;
    const faulted_circuit *faulted;
    const netlist *net;
    reference_unit *unit;
    name_table names;
    const char *module, *cycle, *unused;
    LIST(pin) pins;
    const char **input_names, **source_names;
    const char **register_names; /* Of each source's number before its wiring. */
    const char **node_names;     /* NULL for a node that is just n123. */
    bool *is_driven, *is_output; /* By node: whether it is such a port. */
} verilog_export;

/* Otherwise its number is a port, as it is if the source takes faults. */
bool has_generator(const number_source *sources, size_t index);

void write_module(verilog_export *d, arena *memory, FILE *file);
/* Declares sources' numbers and the cycle counter, and writes the logic that makes them. */
void write_generators(verilog_export *d, FILE *file);
void write_test_bench(const verilog_export *d, arena *memory, FILE *file);

/* "[7:0] ", or "" for one bit. */
typedef struct {
    char text[16];
} bit_range;

bit_range range_of(unsigned n_bits);

#endif
