/* Cuts a list of operations into parts that fit a device's registers. */
#ifndef SIM_OPENCL_CUTS_H
#define SIM_OPENCL_CUTS_H

#include "sim/schedule/schedule.h"

typedef LIST(uint32_t) part_ends;

/* The words that an operation keeps in registers from cycle to cycle, or nearly. */
unsigned registers_of(const schedule *program, const op *o);
/* Check memory->failed afterwards. */
part_ends cut_ops(const schedule *program, const op_list *ops, unsigned most_registers,
                  arena *memory);

#endif
