/* libstochsim: simulates stochastic-computing circuits, every bit of every lane.
 *
 * A lane is one copy of a circuit: a pixel, a point of a grid, a trial. Circuit, inputs and options
 * fix every count, whichever engine runs them.
 *
 * A call that can fail returns a status and, if `error` is not NULL, describes the failure there.
 * The library never prints or exits. Options and circuits may be read by
 * many threads at once; an engine, and stochsim_exact on one circuit, serve one thread at a time.
 * Pointers that the library returns stay valid as long as the object that they came from, and
 * those that it gives to a callback, until that returns. Structures that the caller allocates never
 * gain members. */
#ifndef STOCHSIM_H
#define STOCHSIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define STOCHSIM_VERSION "1.0.0"
#define STOCHSIM_MAX_LENGTH (UINT32_C(1) << 30)
#define STOCHSIM_MAX_LANES (UINT64_C(1) << 37)
#define STOCHSIM_UNIT_LANES 32

typedef enum {
    STOCHSIM_OK,
    STOCHSIM_INVALID, /* A bad option, circuit or argument. */
    STOCHSIM_NO_MEMORY,
    STOCHSIM_UNAVAILABLE, /* This build or machine lacks the engine, or its device failed. */
    STOCHSIM_CANCELLED
} stochsim_status;

typedef struct {
    char message[1024];
} stochsim_error;

/* The version of the library in use, which may be later than STOCHSIM_VERSION. */
const char *stochsim_version(void);

/* The edits that turn one name into the other, or SIZE_MAX if they are too unlike for one to be a
 * slip for the other. The library's "did you mean" uses this. */
size_t stochsim_name_distance(const char *typed, const char *known);

/* ---- Options ---- */

typedef struct stochsim_options stochsim_options;

/* Both return NULL when memory runs out. Free the result with stochsim_options_free. */
stochsim_options *stochsim_options_new(void);
stochsim_options *stochsim_options_copy(const stochsim_options *options);
void stochsim_options_free(stochsim_options *options);

/* Names and values are those of the command's flags:
 *   read when a circuit is built:  source; and for stochsim_warning_at, those of a run
 *   read when an engine is made:   engine, threads, device, vector, without; and
 *                                  local-rank, by which processes take turns among GPUs
 *   read by each run:              length, seed, trial, lfsr-starts, fault-model, fault-rate,
 *                                  fault-sites, burst-length; and empty-classes, which is
 *                                  "allow" if fault-sites may name a class that the circuit lacks
 * A failure leaves the option as it was. */
stochsim_status stochsim_options_set(stochsim_options *options, const char *name, const char *value,
                                     stochsim_error *error);
/* The value in its usual spelling, valid until that option is set; NULL for an unknown name. */
const char *stochsim_options_get(const stochsim_options *options, const char *name);

/* Writes a source's description with its options in a fixed order and without those that are at
 * their defaults, so that two descriptions of one source are equal. */
#define STOCHSIM_SOURCE_TEXT_SIZE 256
stochsim_status stochsim_spell_source(const char *source, char text[STOCHSIM_SOURCE_TEXT_SIZE],
                                      stochsim_error *error);

/* Supplies a circuit's param(name). A circuit that never asks for it ignores it, so check a typed
 * name against stochsim_param_at. */
stochsim_status stochsim_options_set_param(stochsim_options *options, const char *name,
                                           const char *value, stochsim_error *error);
/* Supplies a circuit's data(name), row by row. The values are copied. */
stochsim_status stochsim_options_set_data(stochsim_options *options, const char *name,
                                          const double *values, size_t n_rows, size_t n_columns,
                                          stochsim_error *error);

/* ---- Circuits ---- */

typedef struct stochsim_circuit stochsim_circuit;

/* Both set *circuit, to NULL on failure; free it with stochsim_circuit_free.
 * `name` is the element's, or stands for the Lua text in messages. */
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
    bool has_unseeded_lfsr; /* The option `lfsr-starts` affects this circuit. */
} stochsim_summary;

typedef struct {
    const char *name;
    unsigned n_bits;
    bool bipolar;
    bool is_pixel; /* Then the code is at most 255, and dx, dy and age say which pixel. */
    int dx, dy;
    unsigned age;
} stochsim_input;

typedef struct {
    const char *name;
    unsigned n_bits; /* Above 1 for a bus, whose count is the sum of 2^i times wire i's count. */
    bool bipolar;
    double scale, offset;
    bool is_mask; /* Then a lane is set where its value exceeds `above`. */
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
/* The index of the wire with this name, or SIZE_MAX. */
size_t stochsim_find_wire(const stochsim_circuit *circuit, const char *name);
/* The same for one bit of a bus that was named whole; its wires are NAME_0, NAME_1 and so on. */
size_t stochsim_find_bus_wire(const stochsim_circuit *circuit, const char *name, unsigned bit);

/* An input's code c stands for the probability c / 2^n_bits. Encoding rounds to the nearest code,
 * ties to even, and fails outside the input's range. */
stochsim_status stochsim_encode(const stochsim_input *input, double value, uint32_t *code,
                                stochsim_error *error);
double stochsim_decode(const stochsim_input *input, uint32_t code);
double stochsim_output_value(const stochsim_output *output, double count, uint32_t length);

/* The circuit's exact model: one value for each output, NaN where it gives none. */
stochsim_status stochsim_exact(const stochsim_circuit *circuit, const uint32_t *codes,
                               double *values, stochsim_error *error);

/* Calls `visit` with each warning for a run with these options: sources whose numbers do not suit
 * the circuit or the length, and elements outside their range. stochsim_warning_at gives those for
 * the options that built the circuit. Only with unseeded LFSRs can they differ by trial. */
typedef void stochsim_text_visitor(void *context, const char *text);
stochsim_status stochsim_each_warning(const stochsim_circuit *circuit,
                                      const stochsim_options *options, stochsim_text_visitor *visit,
                                      void *context, stochsim_error *error);

/* Calls `visit` for each site that the option fault-sites selects. */
typedef void stochsim_site_visitor(void *context, const char *name, const char *site_class);
stochsim_status stochsim_each_site(const stochsim_circuit *circuit, const stochsim_options *options,
                                   stochsim_site_visitor *visit, void *context,
                                   stochsim_error *error);

/* ---- Running ---- */

typedef struct stochsim_engine stochsim_engine;

/* Sets *engine, to NULL on failure; free it with stochsim_engine_free. An engine keeps the kernels
 * that it has compiled, so use one for many runs. */
stochsim_status stochsim_engine_new(const stochsim_options *options, stochsim_engine **engine,
                                    stochsim_error *error);
void stochsim_engine_free(stochsim_engine *engine);

/* Tells an `auto` engine how much work is coming, so that it starts a GPU only if that pays.
 * Without this call it judges by the runs that it has seen. */
void stochsim_engine_expect(stochsim_engine *engine, const stochsim_circuit *circuit,
                            double lane_cycles);

/* Owned by the library, like stochsim_summary. Times are totals over the engine's life. */
typedef struct {
    const char *name;   /* reference, single, openmp or opencl */
    const char *device; /* The vector path or the OpenCL device. */
    unsigned n_threads; /* That took part in the last run; before any, most_threads. */
    bool is_gpu;
    double startup_seconds, compile_seconds, transfer_seconds, kernel_seconds;
    /* The rest describes how this version works, and its values may change with any other. */
    double operations; /* Word operations for one cycle of 32 lanes, in the last run. */
    uint64_t draws;    /* Random words among them, faults apart. */
    uint64_t
        spilled_bytes; /* What the last OpenCL kernel keeps outside registers, for a work item. */
    unsigned most_threads;
    const char *note; /* NULL, or why `auto` has left a device for the CPU. */
} stochsim_engine_report;

const stochsim_engine_report *stochsim_engine_describe(const stochsim_engine *engine);

/* Whether stochsim_run would accept these options for this circuit. */
stochsim_status stochsim_check(const stochsim_circuit *circuit, const stochsim_options *options,
                               stochsim_error *error);

/* Simulates n_lanes lanes. values[i][lane] is input i, and counts[o][lane] receives output o.
 * The counts are those of `stochsim eval` on these points. Equal options give equal random bits, so
 * for the parts of one larger job, use stochsim_run_work. */
stochsim_status stochsim_run(stochsim_engine *engine, const stochsim_circuit *circuit,
                             const stochsim_options *options, size_t n_lanes,
                             const double *const *values, uint64_t *const *counts,
                             stochsim_error *error);

/* Consecutive lanes of one frame in one trial. These three numbers choose the random streams. */
typedef struct {
    uint32_t trial, frame;
    uint64_t first_lane; /* A multiple of STOCHSIM_UNIT_LANES. */
    uint64_t n_lanes;
} stochsim_block;

/* Some lanes of blocks[block], counted from the start of that block. */
typedef struct {
    size_t block;
    uint64_t lane;
    size_t n_lanes;
} stochsim_span;

/* Work of any size, in constant memory. Several threads call `read` and `write` at once, for
 * different spans. `progress` may be NULL; the calling thread reports the share done to it, and
 * false cancels the run. */
typedef struct {
    const stochsim_block *blocks;
    size_t n_blocks;
    const uint32_t *lengths; /* Ascending. Each gives the counts of a run of that length. */
    size_t n_lengths;
    void (*read)(void *context, stochsim_span span, size_t input, uint32_t *codes);
    void (*write)(void *context, stochsim_span span, size_t length_index, size_t output,
                  const uint64_t *counts);
    bool (*progress)(void *context, double share);
    void *context;
} stochsim_work;

/* Like stochsim_run, but `work` replaces the options length and trial, and any fixed length. A
 * code past its input's largest ends the run as invalid. */
stochsim_status stochsim_run_work(stochsim_engine *engine, const stochsim_circuit *circuit,
                                  const stochsim_options *options, const stochsim_work *work,
                                  stochsim_error *error);

/* Calls `visit` for each usable vector path of the CPU, best first (kind "cpu"), then for each
 * OpenCL device in the order that the option `device` counts (kind "opencl-gpu", "opencl-cpu" or
 * "opencl-other"). */
typedef void stochsim_device_visitor(void *context, const char *kind, const char *name);
void stochsim_each_device(stochsim_device_visitor *visit, void *context);

/* ---- One lane, cycle by cycle ---- */

/* Gives `visit` the bit on every wire in each cycle, until it returns false. The bits are those of
 * stochsim_run on this one lane.
 * `forced` may be NULL; otherwise forced[wire] is NULL or a text of 0s and 1s that replaces that
 * wire, repeated as needed. */
typedef bool stochsim_cycle_visitor(void *context, uint32_t cycle, const uint8_t *wires);
stochsim_status stochsim_trace(const stochsim_circuit *circuit, const stochsim_options *options,
                               const uint32_t *codes, const char *const *forced,
                               stochsim_cycle_visitor *visit, void *context, stochsim_error *error);

/* Measures of two streams of `length` bits, from their ones and the cycles where both are 1. */
double stochsim_scc(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);
double stochsim_zce(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);
double stochsim_pearson(uint64_t length, uint64_t ones_a, uint64_t ones_b, uint64_t ones_both);

/* ---- Hardware ---- The caller checks its streams for write errors. */

/* Writes the module, and a test bench that replays stochsim_trace on `codes`. */
stochsim_status stochsim_write_verilog(const stochsim_circuit *circuit,
                                       const stochsim_options *options, const char *module_name,
                                       const uint32_t *codes, FILE *module, FILE *bench,
                                       stochsim_error *error);
void stochsim_write_dot(const stochsim_circuit *circuit, FILE *file);

/* Estimates for one lane. Totals include the sources' share. */
typedef struct {
    uint64_t gates, flip_flops, source_gates, source_flip_flops, cycles;
    uint64_t ideal_sources;   /* Sources with no estimate, which count as nothing. */
    double toggles_per_cycle; /* Outside the sources, on uniform random inputs, without faults. */
} stochsim_cost;

stochsim_status stochsim_estimate_cost(const stochsim_circuit *circuit,
                                       const stochsim_options *options, stochsim_cost *cost,
                                       stochsim_error *error);

/* ---- Help ---- Each *_at returns NULL past the end. */

typedef struct {
    const char *name, *summary;
} stochsim_topic;

const stochsim_topic *stochsim_element_at(size_t index);
const stochsim_topic *stochsim_source_at(size_t index);
/* Writes an element's page, in Markdown. Returns false if there is no such element. */
bool stochsim_write_element_help(const char *element, FILE *file);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
