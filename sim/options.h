/* The settings of a run, checked and parsed. */
#ifndef SIM_OPTIONS_H
#define SIM_OPTIONS_H

#include "sim/sources/source.h"

typedef enum {
    FAULT_FLIP,
    FAULT_SET,
    FAULT_CLEAR,
    FAULT_STUCK0,
    FAULT_STUCK1,
    FAULT_BURST
} fault_model;
typedef enum {
    ENGINE_AUTO,
    ENGINE_REFERENCE,
    ENGINE_SINGLE,
    ENGINE_OPENMP,
    ENGINE_OPENCL
} engine_kind;

/* An optimisation that is switched off, to measure what it is worth. */
typedef enum {
    WITHOUT_NOTHING,
    WITHOUT_MERGING,
    WITHOUT_HOISTING,
    WITHOUT_CARRY_SAVE,
    WITHOUT_WIDE_LOADS,
    WITHOUT_BATCHING
} optimisation_off;

typedef enum {
    OPTION_SOURCE,
    OPTION_LENGTH,
    OPTION_LFSR_STARTS,
    OPTION_SEED,
    OPTION_TRIAL,
    OPTION_FAULT_MODEL,
    OPTION_FAULT_RATE,
    OPTION_FAULT_SITES,
    OPTION_EMPTY_CLASSES,
    OPTION_BURST_LENGTH,
    OPTION_ENGINE,
    OPTION_THREADS,
    OPTION_DEVICE,
    OPTION_LOCAL_RANK,
    OPTION_VECTOR,
    OPTION_WITHOUT,
    N_OPTIONS
} option_id;

enum { MAX_DATA_VALUES = 1 << 22, MAX_THREADS = 1024 };

typedef struct {
    const char *name;
    const double *values;
    size_t n_rows, n_columns;
} data_table;

typedef struct {
    number_source source;
    uint32_t length, trial, local_rank;
    uint64_t seed;
    start_rule lfsr_starts;
    fault_model fault_model;
    bool allows_empty_classes;
    double fault_rate, burst_length;
    engine_kind engine;
    optimisation_off without;
    unsigned n_threads; /* 0: as many as this process may use */
} parsed_options;

struct stochsim_options {
    arena memory;
    char *text[N_OPTIONS];
    parsed_options parsed;
    LIST(stochsim_param) params; /* Of two with one name, the later counts; so too for data. */
    LIST(data_table) data;
};

/* Each returns NULL if the name was not supplied. */
const char *options_param(const stochsim_options *options, const char *name);
const data_table *options_data(const stochsim_options *options, const char *name);

const char *engine_kind_name(engine_kind kind);

#endif
