/* Sources that move on only in cycles where an enable is 1. Each lane is then at a place of its
 * own, so these are built from flip-flops and gates, and the engines, faults and Verilog need no
 * more. */
#ifndef SCE_STEPPED_H
#define SCE_STEPPED_H

#include "sce/elements/numbers.h"

enum { MAX_STORED_NUMBERS = 1 << 16 };

/* Adds one to the current cell. It starts over after `wrap` steps; 0 stands for its period, or for
 * 2^16 if it has none. */
stochsim_status draft_add_stepped(draft *d, number_source source, wire enable, uint32_t wrap,
                                  number_view **view, stochsim_error *error);

#endif
