/* Engines, and runs from reset. */
#ifndef STOCHSIM_RUN_H
#define STOCHSIM_RUN_H

#include "circuit.h"
#include "pictures.h"

STOCHSIM_BEGIN

typedef struct stochsim_engine stochsim_engine;

/* Sets *engine, to NULL on failure; free it with stochsim_engine_free. An engine keeps the kernels
 * that it has compiled, so use one for many runs. With the option between-runs as "work", a device
 * goes on starting and compiling after a call returns, and the main thread's exit waits for it. */
stochsim_status stochsim_engine_new(const stochsim_options *options, stochsim_engine **engine,
                                    stochsim_error *error);
void stochsim_engine_free(stochsim_engine *engine);

/* Tells an `auto` engine how much work is coming, so that it starts a GPU only if that pays.
 * Without this call it judges by the runs that it has seen. */
void stochsim_engine_expect(stochsim_engine *engine, const stochsim_circuit *circuit,
                            double lane_cycles);

/* Lets an engine that has a device compile the kernel of a coming run, while it does others. It
 * keeps 64 kernels. This needs the option between-runs as "work". */
void stochsim_engine_prepare(stochsim_engine *engine, const stochsim_circuit *circuit,
                             const stochsim_options *options);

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
    const char *note;   /* NULL, or why `auto` has left a device for the CPU. */
    bool has_device;    /* One is open or is being opened, whether or not the last run used it. */
    double lane_cycles; /* Those that it has simulated in its life, networks apart. */
    uint64_t n_alike_lanes; /* The lanes that got the counts of an alike one in place of a run. */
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
 * code past its input's largest ends the run as invalid. This call simulates every lane. The others
 * simulate alike lanes once, which gives the same counts. */
stochsim_status stochsim_run_work(stochsim_engine *engine, const stochsim_circuit *circuit,
                                  const stochsim_options *options, const stochsim_work *work,
                                  stochsim_error *error);

/* The same for the trials of an evaluation. Unless the circuit has numbers_per_trial, point p of
 * trial k is lane k * points + p, and a block's trial chooses only the faults that its lanes share:
 * those of sources and of a chip. Without such faults, a block may therefore span trials. */
stochsim_status stochsim_run_trials(stochsim_engine *engine, const stochsim_circuit *circuit,
                                    const stochsim_options *options, const stochsim_work *work,
                                    stochsim_error *error);
bool stochsim_may_share_faults(const stochsim_options *options);

/* Pictures of one identity have the same pixels, so a device is sent each only once. */
typedef struct {
    const stochsim_picture *picture;
    uint64_t identity;
} stochsim_known_picture;

/* The same for a circuit that reads pixels. They come from pictures, and `read` is called only for
 * the other inputs, so it may be NULL if there are none. pictures[block * n_ages + age] is that
 * many frames before the block's own, and a block has a lane for each of its pixels. Borders repeat
 * the edge pixel. */
stochsim_status stochsim_run_pictures(stochsim_engine *engine, const stochsim_circuit *circuit,
                                      const stochsim_options *options, const stochsim_work *work,
                                      const stochsim_known_picture *pictures, size_t n_ages,
                                      stochsim_error *error);

/* The same for a circuit whose inputs are all a mask's pixels, with a mask for each block. */
stochsim_status stochsim_run_masks(stochsim_engine *engine, const stochsim_circuit *circuit,
                                   const stochsim_options *options, const stochsim_work *work,
                                   const stochsim_packed_mask *masks, stochsim_error *error);

/* Calls `visit` for each usable vector path of the CPU, best first (kind "cpu"), then for each
 * OpenCL device in the order that the option `device` counts (kind "opencl-gpu", "opencl-cpu" or
 * "opencl-other"). */
typedef void stochsim_device_visitor(void *context, const char *kind, const char *name);
void stochsim_each_device(stochsim_device_visitor *visit, void *context);

/* Gives `visit` the bit on every wire in each cycle, until it returns false. The bits are those of
 * stochsim_run on this one lane.
 * `forced` may be NULL; otherwise forced[wire] is NULL or a text of 0s and 1s that replaces that
 * wire, repeated as needed. */
typedef bool stochsim_cycle_visitor(void *context, uint32_t cycle, const uint8_t *wires);
stochsim_status stochsim_trace(const stochsim_circuit *circuit, const stochsim_options *options,
                               const uint32_t *codes, const char *const *forced,
                               stochsim_cycle_visitor *visit, void *context, stochsim_error *error);

STOCHSIM_END
#endif
