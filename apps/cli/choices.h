/* The settings that decide a result, from the command line to a circuit that is ready to run. */
#ifndef APPS_SETTINGS_H
#define APPS_SETTINGS_H

#include "apps/cli/arguments.h"
#include "apps/jobs/catalog.h"

typedef enum { JOB_SEGMENT, JOB_FILTER, JOB_EVAL } job_kind;
extern const char *const JOB_NAMES[];

/* A setting is named like its flag, but a circuit's parameter is PARAM_PREFIX and its name. */
#define PARAM_PREFIX "param_"
/* The name after that prefix, or NULL for another setting. */
const char *param_name(const char *setting);
/* The operand that names the circuit, for `eval` too. Only a filter's sheet shows this word. */
#define OPERAND_SETTING "filter"

/* The other settings, in the order in which a sweep nests them, with parameters after "circuit".
 * What is slow to change comes first. */
extern const char *const SETTING_NAMES[];
/* --threshold is short for --set threshold=, and so on. */
bool is_shortcut(const char *name);

/* The settings given on the command line, as typed, in nesting order. The result is kept. */
named_list settings_given(const arguments *args, job_kind kind);

/* A circuit, built with its parameters. */
typedef struct {
    const char *name, *filter;
    const built_in *origin; /* NULL for an element or a file. */
    stochsim_circuit *circuit;
    const stochsim_summary *summary;
    VECTOR(stochsim_param) params;
    const exact_model *model; /* NULL: the circuit's own, if it has one. */
    double model_params[MAX_MODEL_PARAMS];
    uint64_t digest;       /* Of its text and data. */
    uint64_t model_digest; /* Equal for designs with the same exact model. */
} design;

/* Turns one set of settings after another into a design and options, rebuilding only on a change.
 */
typedef struct {
    job_kind kind;
    design design;
    stochsim_options
        *options; /* For the run; its length and trial are those given, or the defaults. */
    uint32_t grid, default_grid; /* 0 for none. */

    const char *fixed_inputs; /* From --in, as typed. */
    const char *data_lines;   /* What was read for --data, for the terminal. */

    stochsim_options *with_data, *defaults;
    uint64_t data_digest, design_key;
    named_list files;
    text_list declared; /* Every parameter that a design has had. */
} setup;

/* All of these die on bad input. */
setup setup_new(const arguments *args, job_kind kind);
void setup_apply(setup *s, named_list settings);
/* A setup with the command line's settings applied and checked. */
setup setup_from(const arguments *args, job_kind kind);
/* Dies if no design so far has a parameter that was set, or notes it if it was set by a shortcut.
 */
void setup_check_params(const setup *s, const arguments *args, named_list settings);
void setup_free(setup *s);

/* The warnings for these trials at this length, as one text to free; empty if there are none. */
char *warnings_of_run(const setup *s, uint32_t length, uint32_t trial, uint32_t n_trials);
/* Shows those at the setup's own length and first trial. */
void warn_of_run(const setup *s, uint32_t n_trials);

void set_option(stochsim_options *options, const char *name, const char *value);
uint32_t setup_length(const setup *s);
uint32_t setup_trial(const setup *s);

/* Dies if the run fails, and shows the engine's note. */
void run_work(stochsim_engine *engine, const setup *s, const stochsim_work *work);
/* The engine that the flags ask for; `overrides` are further options. */
stochsim_engine *engine_from(const arguments *args, named_list overrides);

#endif
