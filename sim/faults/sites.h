/* Lists the places where faults can strike. selection.h chooses among them. */
#ifndef SIM_FAULT_SITES_H
#define SIM_FAULT_SITES_H

#include "sim/circuit.h"
#include "sim/faults/parts.h"
#include "sim/faults/rate.h"

typedef enum {
    SITE_WIRE,
    SITE_STATE,
    SITE_COUNTER,
    SITE_VOTER,
    /* `all` ends here, and globs reach the rest only if they match nothing above. */
    SITE_VALUE,
    SITE_SOURCE,
    SITE_GATE,
    SITE_COUNTER_GATE,
    SITE_VOTER_GATE,
    N_SITE_KINDS
} site_kind;

/* A site's number picks its random streams: the kind, then the order of creation within it. The
 * copies and runs of a protected circuit divide each kind's numbers among them. */
enum { SITE_KIND_SHIFT = 24, COUNTER_SITES_PER_OUTPUT = 64, TMR_COPIES = 3 };

typedef struct {
    site_kind kind;
    uint32_t number;
    wire node;      /* A wire or a state bit of the circuit; for a gate, of its lowered form. */
    uint32_t owner; /* The output, the input or the source, for the other kinds. */
    uint32_t bit;   /* For a source, SOURCE_BITS times the register, plus the bit. */
    uint8_t copy;   /* From 1 if it is triplicated, and otherwise 0. */
    bool selected;
    uint8_t multiple; /* Which of the multiples of the rate it takes. */
    uint32_t ordinal; /* Among the selected. */
    const char *name, *class_name;
} fault_site;

typedef struct {
    const stochsim_circuit *circuit;
    protection protect;
    uint32_t length;
    arena *memory;
    LIST(fault_site) list;
    size_t
        *firsts[N_SITE_KINDS]; /* For the kinds that have owners, where each one's sites start. */
    bool has_gates;
    gate_netlist lowered;
    rate_multiples multiples;
    uint32_t n_selected;
} site_map;

/* The width of an output's ones counter. */
unsigned counter_bits(const bus *output, uint32_t length);

/* The cycles whose bits make an output's count. A kept value takes only those of the last. */
static inline uint32_t counted_cycles(const stochsim_output *output, uint32_t length) {
    return output->is_kept ? 1 : length;
}

/* A circuit of one cycle is repeated in time, and each of its output bits is tallied. Any other is
 * laid out once for each run. */
static inline bool repeats_in_time(protection protect, uint32_t length) {
    return protect.n_repeats && length == 1;
}

static inline uint32_t count_copies(protection protect, uint32_t length) {
    return protect.is_tmr                     ? TMR_COPIES
           : repeats_in_time(protect, length) ? 1
                                              : MAX(protect.n_repeats, 1);
}

/* The voter of TMR, or of a repeat that is not in time, for an output. */
stochsim_status voter_of_output(const stochsim_circuit *circuit, size_t output, protection protect,
                                uint32_t length, arena *memory, gate_netlist *part,
                                stochsim_error *error);

/* Start from the first four members. The first lists all but the gates, which take much longer. */
stochsim_status sites_list(site_map *sites, stochsim_error *error);
stochsim_status sites_list_gates(site_map *sites, stochsim_error *error);
/* NULL if that kind is not listed. */
const fault_site *sites_of(const site_map *sites, site_kind kind, size_t owner, size_t *n_sites);
/* With #1 to #3 for a copy. */
const char *site_full_name(const fault_site *s, arena *memory);

#endif
