/* An element is a function that wires primitives together, and a row that describes it. The rows
 * drive the builder, `eval NAME`, the help, the manual's reference and the tests. */
#ifndef SCE_ELEMENT_H
#define SCE_ELEMENT_H

#include "sce/elements/numbers.h"
#include "sim/netlist/arithmetic.h"

enum { MAX_PORTS = 3, MAX_RESULTS = 2, MAX_PARAMS = 4, MAX_STREAMS = 4096, MAX_LIST = 1 << 17 };

typedef enum {
    PORT_STREAM,
    PORT_STREAMS, /* An array of any number of streams. */
    PORT_BUS,
    PORT_COUNT,  /* The bus of a parallel counter. */
    PORT_VALUE,  /* An input, a constant or a bus, for a generator to turn into a stream. */
    PORT_SELECT, /* Optional: a stream. Without it the element makes a fair one. */
    PORT_SOURCE  /* Optional: without it the element makes a source of its own. */
} port_kind;

/* BY_PARAM ports follow the element's parameter `coding`. */
typedef enum { BY_PARAM, UNIPOLAR, BIPOLAR } port_coding;

typedef struct {
    const char *name;
    port_kind kind;
    port_coding coding;
} port;

typedef enum { PARAM_WHOLE, PARAM_NUMBER, PARAM_LIST, PARAM_FUNCTION } param_kind;

typedef struct {
    const char *name;
    param_kind kind;
    /* The default as text; NULL where the help says what happens. A list's is only an example for
     * `eval`, and a circuit must give its own. */
    const char *preset;
    double min, max; /* Of the number, or of each in a list. */
    const char *help;
    bool is_chosen; /* Unless it is given, the element chooses it, and sets its `whole`. */
} parameter;

typedef struct {
    bool is_given;
    wire stream;
    bus number;
    const wire *streams;
    size_t n_streams; /* For PORT_COUNT, how many streams were counted; 0 if unknown. */
    circuit_value value;
    number_view *source;
} argument;

typedef struct {
    bool is_given;
    uint32_t whole;
    double number;
    const double *list; /* A function's values at STOCHSIM_CURVE_POINTS midpoints of [0, 1]. */
    size_t n_items;
} setting;

/* One use of an element. The builder has checked each argument's kind and each setting's range. */
typedef struct {
    const struct element *element;
    draft *draft;
    netlist *net;
    stochsim_error *error;
    int line; /* Of the call in the circuit's file, or 0. */
    bool bipolar, has_coding;
    argument in[MAX_PORTS];
    setting settings[MAX_PARAMS];
    bus out[MAX_RESULTS];
    bool gives_bus; /* It does so this time, though its row has a stream. */
    bool is_outside_range;
    double settling_cycles;  /* The length that the formula needs, if that is unusually long. */
    uint32_t longest_sample; /* In cycles, if it cannot hold every sample of a signal. */
    size_t n_counted;        /* Set by an element whose result is a PORT_COUNT. */
} call;

enum {
    GENERATES = 1,           /* Its results are in the fault class `inputs`. */
    CORRELATED = 2,          /* Its inputs should share a source. */
    NEEDS_INDEPENDENT = 4,   /* Its input bits should be independent in time. */
    BINARY = 8,              /* It works on whole numbers, in one cycle. */
    DIFFERS_IF_BIPOLAR = 16, /* Its gates depend on `coding`. */
    MULTIPLIES = 32,         /* Its two streams should be independent of each other. */
    DELAYS = 64 /* It gives or uses an earlier bit, which is often taken as independent. */
};

typedef struct element {
    stochsim_topic topic;
    stochsim_status (*build)(call *c);
    port ports[MAX_PORTS], results[MAX_RESULTS];
    /* Lua expressions in ports and parameters, with element_circuit.lua's helpers. An element with
     * a bipolar formula has the parameter `coding`. */
    const char *formula, *bipolar_formula;
    parameter params[MAX_PARAMS];
    unsigned traits;
    /* How far the steady state may lie from the formula at the default parameters. */
    double tolerance;
    /* The parameters at which it stays within that, or within 0.05 if that is more; NULL for all.
     */
    const char *range;
    /* For a formula that holds only for some inputs: a Lua expression for those, and the same in
     * words. */
    const char *domain, *domain_in_words;
    const char *notes;
} element;

/* Each family's rows end with an empty one. */
extern const element GATE_ELEMENTS[], GENERATOR_ELEMENTS[], ARITHMETIC_ELEMENTS[],
    ACCUMULATOR_ELEMENTS[], DIVIDER_ELEMENTS[], MACHINE_ELEMENTS[], CORRELATION_ELEMENTS[],
    BINARY_ELEMENTS[], UGEMM_ELEMENTS[], SIGNAL_ELEMENTS[];

/* Both return NULL if there is none. */
const element *element_at(size_t index);
const element *element_named(const char *name);
size_t count_ports(const port *ports, size_t most);
/* The others, which follow, are optional. */
size_t count_needed_ports(const element *e);
stochsim_status refuse_unknown_element(const char *name, stochsim_error *error);

/* Builds the element as a cell of the circuit, and makes each result a site. */
stochsim_status element_build(call *c);
/* For a finished circuit: warns if the two streams of some `mul` depend on each other. */
stochsim_status warn_of_dependent_products(draft *d, stochsim_error *error);

/* coding.c. A stream's coding is not in its bits, so these only follow it to warn of a slip. */
bool is_bipolar_wire(const stochsim_circuit *circuit, wire w);
void follow_coding(const call *c);
void warn_of_coding(stochsim_circuit *circuit, int line, const char *reader);

/* For the elements' own use. */
const setting *setting_of(const call *c, const char *name);
uint32_t whole(const call *c, const char *name);
/* The given value of a parameter that the element may choose, or else `otherwise`. */
uint32_t whole_or(call *c, const char *name, uint32_t otherwise);
/* Notes the length that an element needs once `size` is above the `usual` ones. */
void needs_length(call *c, uint32_t size, uint32_t usual, double n_cycles);
/* For an element that may still hold this many bits when the run ends. */
void needs_length_to_hold(call *c, uint32_t n_bits);
stochsim_status give(call *c, wire stream);
stochsim_status give_bus(call *c, bus number);
/* The source on a PORT_SOURCE, or a new one. */
number_view *source_on(call *c, size_t port_index);
/* The stream on a PORT_SELECT, or a new fair one. */
wire select_on(call *c, size_t port_index);
/* A generator inside the element, whose stream is a fault site. */
wire inner_stream(call *c, const circuit_value *value, number_view *source, const char *role);
/* The value on a PORT_VALUE as wires; a constant is rounded to constant_bits. */
stochsim_status value_on(call *c, size_t port_index, unsigned constant_bits, circuit_value *value);
/* The streams behind the first port's count. */
stochsim_status count_inputs(const call *c, uint32_t *n_inputs);
/* That count, unscaled, as one stream. */
stochsim_status give_owed_ones(call *c, uint32_t n_inputs, uint32_t depth);
/* Gates that serve as several elements. */
stochsim_status build_and(call *c), build_or(call *c), build_xor(call *c);
/* Where `acts`, holds back a 1 of a if there is room, or fills a 0 of a with a held 1. */
wire moved_ones(call *c, wire a, uint32_t most_held, wire acts);
/* A counter over `n_states` from `start`; returns its bits. */
bus saturating_counter(netlist *net, uint32_t n_states, uint32_t start, wire up, wire enable);

/* Shorthand for the rows. */
#define PORT(name, kind, coding) \
    { name, PORT_##kind, coding }
#define STREAM(name) PORT(name, STREAM, BY_PARAM)
#define WHOLE(name, preset, min, max, help) \
    { name, PARAM_WHOLE, preset, min, max, help, false }
#define CHOSEN(name, min, max, help) \
    { name, PARAM_WHOLE, NULL, min, max, help, true }
#define PARAM(name, kind, preset, min, max, help) \
    { name, PARAM_##kind, preset, min, max, help, false }
#define INPUTS                            \
    WHOLE("inputs", NULL, 1, MAX_STREAMS, \
          "the streams counted; known if the bus is from `parallel_counter`")
#define SWITCH(name, help) WHOLE(name, NULL, 0, 1, help)

#endif
