/* A built circuit: its ports, wires, warnings and exact model. */
#ifndef STOCHSIM_CIRCUIT_H
#define STOCHSIM_CIRCUIT_H

#include "options.h"

STOCHSIM_BEGIN

typedef struct stochsim_circuit stochsim_circuit;

/* These set *circuit, to NULL on failure; free it with stochsim_circuit_free. The first takes the
 * name of a built-in circuit or of an element. In the last, `name` stands for the Lua text in any
 * messages. */
stochsim_status stochsim_circuit_from_name(const char *name, const stochsim_options *options,
                                           stochsim_circuit **circuit, stochsim_error *error);
stochsim_status stochsim_circuit_from_element(const char *name, const stochsim_options *options,
                                              stochsim_circuit **circuit, stochsim_error *error);
stochsim_status stochsim_circuit_from_lua(const char *name, const char *text, size_t n_bytes,
                                          const stochsim_options *options,
                                          stochsim_circuit **circuit, stochsim_error *error);
void stochsim_circuit_free(stochsim_circuit *circuit);

/* The library owns the next four structures; later versions may add members at their ends. */
typedef struct {
    size_t n_inputs, n_outputs, n_wires;
    uint32_t fixed_length; /* From cycles(n), which overrides the option; else 0. */
    bool has_exact;
    bool uses_run_source;   /* The option `source` affects this circuit. */
    bool numbers_per_trial; /* Shared numbers differ by trial, so trials cannot be lanes. */
    bool has_unseeded_lfsr; /* The library chooses the first state of an LFSR. */
    bool has_sized_adder;   /* An adder's depth follows its number of inputs. */
    uint64_t model_digest;  /* Equal for circuits with the same ports and exact model. */
    const char *name;
    uint64_t text_digest;    /* Of its Lua text; 0 if it has none. */
    uint64_t modules_digest; /* Of its imported modules' files; 0 if it has none. */
    /* Each kept value is an input, and one of the last n_kept outputs gives its next value. */
    size_t n_kept;
    const char *yosys_version; /* Of the Yosys that read its modules; NULL if none did. */
} stochsim_summary;

/* Older programs pass shorter copies to stochsim_encode and stochsim_decode. So each flag that
 * those read comes before `wire`. */
typedef struct {
    const char *name;
    unsigned n_bits;
    bool bipolar;
    bool is_pixel;  /* Then the code is at most 255, and dx, dy and age say which pixel. */
    bool has_range; /* Then the probabilities 0 and 1 stand for `low` and `high`. */
    int dx, dy;
    unsigned age;
    bool is_stream;     /* Then its value is the share of ones on `wire`, unless that is fed. */
    bool is_mask_pixel; /* It is a pixel of one bit, on `wire`, whose code is its value: 0 or 1. */
    bool is_position;   /* It is the frame's position, which stops at the largest code. */
    bool is_kept;
    size_t wire;
    /* A simulation can feed `wire`. That holds for a stream, and for a whole module's input of one
     * bit. */
    bool takes_bits;
    /* A kept value's code is the count that `next_output` had in the frame before. In the first
     * frame it is that frame's pixel, or else first_code. */
    bool starts_from_pixel;
    uint32_t first_code;
    size_t next_output;
    double low, high;
} stochsim_input;

typedef struct {
    const char *name;
    unsigned n_bits; /* Above 1 for a bus, whose count is the sum of 2^i times wire i's count. */
    bool bipolar;
    double scale, offset;
    bool is_mask; /* Then a lane is set where its value exceeds `above`. */
    /* It is the next value of a kept one. Its count is then its bus in the last cycle alone, and
     * its value is that count / 2^n_bits. It stands where 1.1 had padding, as a copy of that size
     * may be read. */
    bool is_kept;
    double above;
} stochsim_output;

typedef struct {
    const char *name, *value;
} stochsim_param;

const stochsim_summary *stochsim_circuit_summary(const stochsim_circuit *circuit);
/* Each returns NULL past the end. */
const stochsim_input *stochsim_input_at(const stochsim_circuit *circuit, size_t index);
const stochsim_output *stochsim_output_at(const stochsim_circuit *circuit, size_t index);
const stochsim_param *stochsim_param_at(const stochsim_circuit *circuit, size_t index);
const char *stochsim_wire_at(const stochsim_circuit *circuit, size_t index);
const char *stochsim_warning_at(const stochsim_circuit *circuit, size_t index);
const char *stochsim_printed_at(const stochsim_circuit *circuit, size_t index); /* By print(). */
/* The absolute paths of the files that its modules were read from, each once. */
const char *stochsim_file_at(const stochsim_circuit *circuit, size_t index);
/* Whether a setting can change this circuit's results, given the other options. */
bool stochsim_setting_applies(const stochsim_setting *setting, const stochsim_circuit *circuit,
                              const stochsim_options *options);
/* Each gives the index of the one with this name, or SIZE_MAX. */
size_t stochsim_find_input(const stochsim_circuit *circuit, const char *name);
size_t stochsim_find_output(const stochsim_circuit *circuit, const char *name);
size_t stochsim_find_wire(const stochsim_circuit *circuit, const char *name);
/* The same for one bit of a bus that was named whole; its wires are NAME_0, NAME_1 and so on, or in
 * a module, NAME[0]. */
size_t stochsim_find_bus_wire(const stochsim_circuit *circuit, const char *name, unsigned bit);
/* The wire behind one bit of an output; SIZE_MAX if that bit is the constant 0 or 1. */
size_t stochsim_output_wire(const stochsim_circuit *circuit, size_t output, unsigned bit);

/* An input's code c stands for the probability c / 2^n_bits. Encoding rounds to the nearest code,
 * ties to even, and fails outside the input's range. */
stochsim_status stochsim_encode(const stochsim_input *input, double value, uint32_t *code,
                                stochsim_error *error);
/* The value that a probability stands for. */
double stochsim_input_value(const stochsim_input *input, double probability);
double stochsim_decode(const stochsim_input *input, uint32_t code);
double stochsim_output_value(const stochsim_output *output, double count, uint32_t length);

/* What a model's true or false stands for: 1 or 0 for a mask, and otherwise an end of the range. */
stochsim_status stochsim_value_of_truth(const stochsim_output *output, bool is_true, double *value,
                                        stochsim_error *error);

/* The circuit's exact model: one value for each output, NaN where it gives none. */
stochsim_status stochsim_exact(const stochsim_circuit *circuit, const uint32_t *codes,
                               double *values, stochsim_error *error);

/* The same for many points. Start from {0}. */
typedef struct {
    size_t n_points;
    const double *values; /* By input, then point. */
    double *exact;        /* By output, then point. A model finds it all NaN. */
    /* For successive samples of a signal, the number of the first, from 1; otherwise 0. */
    uint64_t first_sample;
    /* Set if some points are outside the range in which the model holds. The model owns the text,
     * which must last as long as the circuit. */
    const char *doubt;
} stochsim_model_batch;

stochsim_status stochsim_exact_batch(const stochsim_circuit *circuit, stochsim_model_batch *batch,
                                     stochsim_error *error);

/* Calls `visit` with each warning for a run with these options: sources whose numbers do not suit
 * the circuit or the length, and elements outside their range. stochsim_warning_at gives those for
 * the options that built the circuit. Only with unseeded LFSRs can they differ by trial. */
stochsim_status stochsim_each_warning(const stochsim_circuit *circuit,
                                      const stochsim_options *options, stochsim_text_visitor *visit,
                                      void *context, stochsim_error *error);

/* Calls `visit` for each site that the option fault-sites selects. */
typedef void stochsim_site_visitor(void *context, const char *name, const char *site_class);
stochsim_status stochsim_each_site(const stochsim_circuit *circuit, const stochsim_options *options,
                                   stochsim_site_visitor *visit, void *context,
                                   stochsim_error *error);

STOCHSIM_END
#endif
