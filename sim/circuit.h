/* A circuit: a netlist, and what users call its parts. */
#ifndef SIM_CIRCUIT_H
#define SIM_CIRCUIT_H

#include "sim/netlist/netlist.h"
#include "sim/settings/options.h"
#include "sim/support/name_set.h"

#include <pthread.h>

enum { MAX_PRIMITIVES = 10000000, MAX_NAME_BYTES = 64, MAX_PATH_NAME_BYTES = 1024 };

/* A wire that users can name, watch and fault. Its node is a buffer that all its readers read. */
typedef struct {
    wire node;
    uint32_t cell;
    const char *name; /* NULL until it is named, by circuit_finish at the latest. */
    const char *role; /* What its cell made it for; NULL for the cell's outputs. */
    bool is_generated;
    bool is_named;   /* By the circuit's author. */
    bool is_bipolar; /* It carries on from a port that the author called bipolar. */
    uint32_t source; /* Equal for generators that the author gave one source; otherwise 0. */
} site;

/* One call of an element. It made the nodes, sites and sources from its firsts to the next cell's.
 */
typedef struct {
    const char *element;
    wire first_node;
    uint32_t first_site;
    bool needs_independent_bits;
    int line;
} cell;

/* A bus's bit is BUS_3, and a module's vector's is VECTOR[3]. */
typedef enum { NAMED_ALONE, NAMED_IN_BUS, NAMED_IN_MODULE } naming;

typedef struct {
    uint32_t site;
    naming how;
} wire_name;

/* What a later stage keeps with a circuit, and frees with it. */
typedef struct {
    void *state;
    void (*free)(void *state);
} attachment;

struct stochsim_circuit {
    arena memory;
    netlist net;
    const char *name;
    stochsim_summary summary;
    LIST(stochsim_input) inputs;
    LIST(stochsim_output) outputs;
    LIST(stochsim_param) params;
    LIST(const char *) warnings, printed;
    size_t n_own_warnings; /* The others are those of a run with the options that built it. */
    attachment reviews, plans;
    bool has_coding_warning;
    bool is_network; /* Its registers only add up products, so they need no independent cycles. */
    double settling_cycles; /* The length that the slowest cell needs, or 0. */
    size_t slowest_cell;
    uint32_t longest_sample; /* That every cell can hold, in cycles; 0 if any length will do. */
    size_t smallest_cell;    /* The one that sets it. */
    LIST(number_source) given_sources; /* The netlist's, as they were before they were settled. */
    LIST(site) sites;
    LIST(cell) cells;
    name_set files; /* The absolute paths of what its modules read. */
    name_set wire_names, input_names, output_names;
    LIST(wire_name) named; /* For each of wire_names. A site may have several. */
    attachment model;      /* The front end's state. */
    stochsim_model *compute_model;
    pthread_mutex_t *model_lock;
    /* For a module that is a whole circuit, the bits of its port that each input feeds. */
    LIST(unsigned) port_bits;
    /* NULL, or that module again, with further inputs for ports that are wider than a value. */
    stochsim_circuit *with_every_bit;
    bool is_variant; /* It shares all but its sources, plans and reviews with another circuit. */
};

/* Returns NULL when memory runs out. */
stochsim_circuit *circuit_new(const char *name);

void circuit_begin_cell(stochsim_circuit *circuit, const char *element, int line);
/* Makes a site of the current cell, and returns the wire that its readers must use. */
wire circuit_add_site(stochsim_circuit *circuit, wire w, const char *role, bool is_generated);
/* The site whose node is `w`, or NULL. */
site *circuit_site_of(const stochsim_circuit *circuit, wire w);
/* The cell that made the node `w`. */
const cell *circuit_cell_of(const stochsim_circuit *circuit, wire w);
/* The name of a cell's first output, which also names its state. */
const char *circuit_cell_name(const stochsim_circuit *circuit, const cell *c);
void circuit_name_site(stochsim_circuit *circuit, site *s, const char *name, naming how);
void circuit_record_file(stochsim_circuit *circuit, const char *path);
/* NAME:LINE, or with a line of 0, NAME. */
stochsim_error circuit_place(const stochsim_circuit *circuit, int line);
PRINTF_LIKE(2) void circuit_warn(stochsim_circuit *circuit, const char *format, ...);

/* Names the remaining sites, settles the sources and checks the whole. */
stochsim_status circuit_finish(stochsim_circuit *circuit, stochsim_error *error);
/* Sets what the summary says of the sources. */
void circuit_sum_up_sources(stochsim_circuit *circuit);
/* Fills `sources` with those that a finished circuit would have if the option `source` had been
 * `text`. The options supply the numbers of a table, which go into `memory`. */
stochsim_status circuit_choose_sources(const stochsim_circuit *circuit,
                                       const stochsim_options *options, const char *text,
                                       arena *memory, number_source *sources,
                                       stochsim_error *error);

uint32_t circuit_length(const stochsim_circuit *circuit, const stochsim_options *options);
/* The lanes of the option `trial`, from the start of their first unit; the last n_lanes are its
 * own. Trials follow each other as lanes, unless each has shared numbers of its own. It is for
 * stochsim_run_trials. */
stochsim_block circuit_trial_block(const stochsim_circuit *circuit, const stochsim_options *options,
                                   uint64_t n_lanes);
/* Fails if one of these codes of an input is past its largest. */
stochsim_status input_check_codes(const stochsim_input *input, const uint32_t *codes,
                                  size_t n_codes, stochsim_error *error);
/* The same for one code of each input. */
stochsim_status circuit_check_codes(const stochsim_circuit *circuit, const uint32_t *codes,
                                    stochsim_error *error);
/* An input that may be exactly 1 has a bit more than its n_bits. */
unsigned input_code_bits(const stochsim_input *input);

#endif
