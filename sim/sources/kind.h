/* What a kind of number source provides. Each kind is a file in kinds/ and a row in kinds.h.
 *
 * A source gives one number a cycle, a fraction held in 32 bits. `random` gives every lane its own;
 * all other kinds give all lanes the same, and the host makes them. */
#ifndef SIM_SOURCE_KIND_H
#define SIM_SOURCE_KIND_H

#include "sim/sources/generator.h"
#include "sim/support/arena.h"

enum { SOURCE_BITS = 32, MOST_SOURCE_OPTIONS = 6, MAX_SOURCE_DELAY = 4096 };

/* How a register's bits reach its readers: reordered, then delayed by flip-flops that start at 0,
 * and then inverted. Depth 0 is the bit worth 1/2. Plain wires are {0}. */
typedef struct {
    uint8_t n_ordered, order[SOURCE_BITS]; /* For each depth, that of the register's bit. */
    uint32_t delay;
    uint32_t inverted; /* Bit d is for depth d. */
} source_wiring;

static inline bool is_wired(const source_wiring *wiring) {
    return wiring->n_ordered || wiring->delay || wiring->inverted;
}

/* One source of a circuit. */
typedef struct {
    const struct source_kind *kind;
    uint32_t options[MOST_SOURCE_OPTIONS]; /* In the order of the kind's; 0 until set or settled. */
    const uint32_t *numbers;               /* Of a kind that takes the user's own. */
    uint32_t n_numbers;
    source_wiring wiring;
    uint32_t copy_of; /* For a copy, 1 + the source whose register it reads. Otherwise 0. */
    /* The deepest bit that the circuit reads, counted from 1. In a finished circuit, the first also
     * covers the bits that its own wiring and its copies take from the register. */
    uint32_t n_bits_used, n_bits_read;
    bool is_listed;  /* The option `source` is a list, with a description for it alone. */
    bool is_of_run;  /* Its kind is the option `source`. */
    bool is_outside; /* It stands in for a stream input's bits, and is no hardware. */
    /* These two are set only in a circuit with its faults. */
    const struct source_faults *faults;
    uint32_t original; /* 1 + the source that it starts as, in a repeated run. */
} number_source;

typedef struct {
    const number_source *items;
    size_t count;
} source_set;

/* The registers of a source that can take faults. */
enum { SOURCE_STATE, SOURCE_INDEX, N_SOURCE_REGISTERS };

/* A single fault in a source; none if it has no bits. */
typedef struct {
    uint32_t source, cycle, bits[N_SOURCE_REGISTERS];
} source_upset;

/* What the numbers of one frame of one trial depend on, beside the sources themselves. */
typedef struct {
    stream_key key;
    uint32_t length;       /* The whole run's, for the kinds that depend on it. */
    const uint32_t *rates; /* Of the faults; they must outlive the sequences. */
    source_upset upset;
    source_set own_sources; /* They replace the first sources, and must outlive the sequences. */
} sequence_origin;

/* A source on its way through a run. */
typedef struct {
    const number_source *source; /* For a copy, this is the source that it reads. */
    uint32_t cycle, length; /* The first is as the source's own counter has it, faults included. */
    /* For the kind's own use. */
    uint32_t state, words[SOURCE_BITS];
    unit_generator generator;
    struct {
        stream_key key;
        const uint32_t *rates;
        source_upset upset;
        uint32_t true_cycle, hits[N_SOURCE_REGISTERS];
    } faults;
    const number_source *reader; /* The source whose numbers these are, even if that is a copy. */
    const source_wiring *wiring; /* NULL for plain wires. */
    uint32_t n_waited;           /* The cycles of its delay that have passed. */
} sequence;

typedef struct {
    const char *name;
    uint32_t min, max; /* With 0 and 1, it is also written as a word, or as true or false. */
    uint32_t usual;    /* Its value if it is not set, or set to 0. */
    uint32_t usual_in_networks; /* If that is another. */
    /* It tells sources of the kind apart, so on the option `source` it goes to the first alone. */
    bool is_for_first_only;
    bool is_set_of_bits; /* Written as 8+6+5; k sets bit k - 1. */
    bool is_first_index; /* It only adds to the cycle. */
    bool is_length_unless_set;
} source_option;

/* Where a kind writes its Verilog: a wire or register `name` of n_bits, the top ones of the number.
 */
typedef struct {
    FILE *file;
    const char *name, *range; /* "[7:0] " */
    unsigned n_bits;
    const char *cycle; /* The counter of cycles, for a kind that reads_cycle. */
    unsigned cycle_bits;
    const char *(*helper_name)(void *context, const char *name, const char *suffix);
    void *context;
} source_verilog;

struct source_gates;

/* Members that are not needed stay 0. */
typedef struct source_kind {
    stochsim_topic topic;
    source_option options[MOST_SOURCE_OPTIONS];
    bool is_per_lane; /* The engines draw it. */
    bool is_ideal;    /* So it needs no review. */
    bool
        takes_numbers; /* Its first option is then the bits of whole numbers, or 0 for fractions. */

    /* Its numbers are pseudo-random rather than even, and may repeat bits of the one before. */
    bool is_shift_register;

    /* How many of its sources a network may use as independent ones, if more than two. A shift
     * register also needs four states for each. */
    uint32_t n_independent;

    /* Checks one source's options against each other. */
    stochsim_status (*check)(const number_source *source, stochsim_error *error);
    /* Settles the options that depend on others, or on other sources. `sources` are of any kinds,
     * and have their usual values. */
    stochsim_status (*settle)(const struct source_kind *kind, number_source *sources,
                              size_t n_sources, stochsim_error *error);
    bool (*varies_by_trial)(const number_source *source);
    bool (*depends_on_length)(const number_source *source);

    /* Sets up cycle 0. If the source varies by trial, s->generator is a random stream of its own.
     */
    void (*start)(sequence *s);
    /* Then, once, on the sequences of all kinds. */
    void (*start_together)(sequence *sequences, size_t n_sequences, sequence_origin origin);
    /* The number of s->cycle. The caller then moves that on. */
    uint32_t (*next)(sequence *s);
    /* For a kind with state: moves that from s->cycle to any other. */
    void (*seek)(sequence *s, uint32_t cycle);
    bool is_only_stepped; /* It has state and cannot seek, and is alike all along its period. */

    /* The cycles after which the numbers repeat, or infinity. It may set *why to a clause. */
    double (*period)(const sequence *start, const char **why);
    /* The first of the sequences whose state depends on the others' too closely, or SIZE_MAX. */
    size_t (*find_dependent)(const sequence *starts, size_t n_sequences);
    /* If the number is a state whose next one is an XOR of its bits: its width, and otherwise 0. */
    unsigned (*linear_width)(const number_source *source);
    /* Whether each bit of the number is an XOR of bits of the cycle. */
    bool (*is_linear_in_cycle)(const number_source *source);

    /* Its fault sites: the bits of `state` that are flip-flops, and a counter of its own. */
    uint32_t (*state_bits)(const number_source *source);
    bool has_index;

    /* Without this, the number is a port of the exported module. */
    void (*write_verilog)(const sequence *start, const source_verilog *v);
    bool reads_cycle;
    /* Builds it from gates, for its cost. Without this, it is ideal and counts as nothing. */
    void (*make_gates)(const sequence *start, struct source_gates *g);
} source_kind;

/* floor(2^32 numerator / denominator), for numerator < denominator < 2^52. Flooring keeps every
 * comparison with a value of up to 32 bits exact. */
uint32_t as_fraction(uint64_t numerator, uint64_t denominator);

/* Gives each source of the kind whose `option` is unset, in order of creation, the next of the
 * first 1,024 values that `is_allowed` and that no source has asked for. NULL allows all from 1. */
stochsim_status hand_out_distinct(const source_kind *kind, size_t option,
                                  bool (*is_allowed)(uint32_t value), number_source *sources,
                                  size_t n_sources, stochsim_error *error);

#endif
