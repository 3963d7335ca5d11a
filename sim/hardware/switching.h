/* Counts how often gates and flip-flops switch, without glitches. */
#ifndef SIM_HARDWARE_SWITCHING_H
#define SIM_HARDWARE_SWITCHING_H

#include "sim/faults/insert.h"

/* The toggles in a cycle, over runs of run->length on uniform random inputs. Fed streams keep one
 * random bit for a run. */
stochsim_status count_toggles(const faulted_circuit *gates, const run_numbers *run, double *toggles,
                              stochsim_error *error);

#endif
