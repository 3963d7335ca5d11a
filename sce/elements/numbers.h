/* The two sides of a stream generator: a value, and a source's number as the circuit sees it. */
#ifndef SCE_NUMBERS_H
#define SCE_NUMBERS_H

#include "sim/review/products.h"

enum { MAX_SOURCES = 1 << 18, MAX_VALUE_BITS = 16, MAX_VIEW_DEPTH = 256 };

/* A circuit under construction. Like the netlist, it notes a failure and carries on. */
typedef struct {
    stochsim_circuit *circuit;
    const stochsim_options *options;
    size_t n_run_sources, n_charged_bytes;
    /* The element at hand gets these in place of the run's sources, as far as they go. */
    struct number_view **given_sources;
    size_t n_given_sources, n_asked_sources;
    uint32_t n_views;
    bool has_product_warning;
    unsigned n_fit_warnings;
    LIST(product_gate) products;
    LIST(const char *) outside_range; /* The elements that have been warned of. */
    stochsim_status status;
    stochsim_error failure;
} draft;

stochsim_status draft_status(const draft *d, stochsim_error *error);

/* Counts memory that is not in primitives, such as lists, towards a limit of its own. */
stochsim_status draft_charge(draft *d, size_t n_bytes);

/* A source, or another view with its bits rewired. */
typedef struct number_view {
    struct number_view *parent;
    uint32_t source;   /* If there is no parent. */
    uint32_t depth;    /* Parents above it. */
    uint32_t identity; /* From 1. */
    uint32_t delay;
    bool inverts;
    bool is_stepped; /* It has no parent or source: `bits` are all made, from gates. */
    uint8_t n_permuted, takes_from[SOURCE_BITS];
    wire bits[SOURCE_BITS]; /* Those already made, by depth; otherwise WIRE_0. */
} number_view;

/* These return NULL on failure, which the functions that take a view accept. */
number_view *draft_new_view(draft *d, number_view *parent);
number_view *draft_add_source(draft *d, const number_source *source);
/* The next source of the run's kind. A seed, dimension or base in the option goes to the first. */
number_view *draft_run_source(draft *d);
number_view *draft_rewire(draft *d, number_view *parent);
/* Depth 0 is the bit worth 1/2. */
wire view_bit(netlist *net, number_view *view, unsigned depth);

/* A probability: `fraction` / 2^n_bits, or exactly 1 where `is_one` is. */
typedef struct {
    enum { VALUE_WIRES, VALUE_INPUT, VALUE_NUMBER } kind;
    bus fraction;
    wire is_one;
    uint32_t input;
    double number; /* As the circuit's author wrote it. */
} circuit_value;

/* Rounds to n_bits, ties to even. */
circuit_value constant_value(double probability, unsigned n_bits);
circuit_value input_value(stochsim_circuit *circuit, uint32_t input);
/* 1 where the top number_bits of the source's number are less than the value. */
wire comparator_stream(netlist *net, const circuit_value *value, number_view *source,
                       unsigned number_bits);

#endif
