/* Turns a probability into the integers of kernels/rate.h. */
#ifndef SIM_FAULT_RATE_H
#define SIM_FAULT_RATE_H

#include "kernels/rate.h"
#include "sim/sources/generator.h"

#define MIN_FAULT_RATE 1e-15

/* The rates that a netlist's chance nodes refer to: these three for each multiple of the fault
 * rate. */
enum { RATE_FAULT, RATE_BURST_ENTER, RATE_BURST_LEAVE, RATES_OF_A_MULTIPLE };
enum { MOST_MULTIPLES = 8, N_RATES = MOST_MULTIPLES * RATES_OF_A_MULTIPLE };

typedef struct {
    double values[MOST_MULTIPLES];
    size_t count;
} rate_multiples;

void rate_encode(double probability, uint32_t words[RATE_WORDS]);
/* One unit's fault mask, as kernels/chance.h draws it. */
uint32_t draw_chance_word(unit_generator *g, const uint32_t *rate);

#endif
