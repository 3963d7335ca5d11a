/* Fault sites: wires, flip-flops, and the bits of the final ones counters. */
#ifndef SIM_FAULT_SITES_H
#define SIM_FAULT_SITES_H

#include "sim/circuit.h"

typedef enum { SITE_WIRE, SITE_STATE, SITE_COUNTER } site_kind;

/* A site's number picks its random streams: the kind, then the order of creation within it. */
enum { SITE_KIND_SHIFT = 24, COUNTER_SITES_PER_OUTPUT = 64 };

typedef struct {
    site_kind kind;
    uint32_t number;
    wire node;            /* The wire or the state bit. */
    uint32_t output, bit; /* For a counter's bit. */
    bool selected;
    const char *name, *class_name;
} fault_site;

typedef LIST(fault_site) fault_site_list;

/* The width of an output's ones counter. */
unsigned counter_bits(const bus *output, uint32_t length);

/* In the C locale, so that ? and [a-z] mean the same in any host. */
bool glob_matches(const char *pattern, const char *name);
/* Like strsep on +, but a backslash protects the next character, as it does in a glob. */
const char *next_pattern(char **rest);

/* Lists every site, and marks those that the option fault-sites selects. */
stochsim_status sites_select(const stochsim_circuit *circuit, const settings *values,
                             uint32_t length, arena *memory, fault_site_list *sites,
                             stochsim_error *error);
/* Only whether the option suits the circuit. */
stochsim_status sites_check(const stochsim_circuit *circuit, const settings *values,
                            uint32_t length, stochsim_error *error);
/* False if the selection cannot depend on the length. */
bool sites_may_be_counters(const settings *values);

#endif
