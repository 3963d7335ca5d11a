/* The settings that decide a result, from the command line to a circuit and its options. */
#ifndef APPS_CHOICES_H
#define APPS_CHOICES_H

#include "apps/cli/arguments.h"
#include "apps/lib/jobs/column_names.h"
#include "apps/lib/jobs/prepared.h"

/* A choice is named like its flag, but a circuit's parameter is PARAM_PREFIX and its name.
 * The next is the operand that names the circuit, for `eval` too. Only a filter's sheet shows it.
 */
#define OPERAND_SETTING "filter"

/* The choices that a sweep may list, in the order in which it nests them; parameters come after
 * "circuit". What is slow to change comes first. NULL past the end. */
const char *swept_setting_at(size_t index);
/* --threshold is short for --set threshold=, and so on. */
bool is_shortcut(const char *name);
/* Those that the command line gives, as typed, in that order. The result is kept. */
named_list settings_given(const arguments *args, job_kind kind);

typedef struct {
    const char *path;
    stochsim_module *module;
} loaded_module;

/* Turns one list of choices after another into options and a circuit, which is built again only
 * when it must be. */
typedef struct {
    job_kind kind;
    stochsim_options *options;
    stochsim_circuit *circuit;
    const stochsim_summary *summary;
    uint64_t circuit_digest; /* Of its text, data and modules. */
    const char *data_lines;  /* What was read for --data, for the terminal. */

    stochsim_options *defaults; /* With the data, and the flags that take no lists. */
    uint64_t data_digest, building_key;
    named_list files;
    const arguments *args;
    LIST(loaded_module) modules;
    const stochsim_module *module; /* NULL unless the circuit is one. */
    stochsim_module *varied;       /* The same, if parameters of its top are set. */
    text_list declared;            /* Every parameter that a circuit has had. */
} run_choices;

/* All of these die on bad input. */
run_choices choices_new(const arguments *args, job_kind kind);
void choices_apply(run_choices *c, named_list settings);
/* Dies if no circuit so far has a parameter that was set, or notes it if a shortcut set it. */
void choices_check_params(const run_choices *c, const arguments *args, named_list settings);
/* The command line's own, applied and checked. */
run_choices choices_from(const arguments *args, job_kind kind);
void choices_free(run_choices *c);
void note_idle_fault_flags(const arguments *args);

static inline uint32_t chosen_length(const run_choices *c) {
    return length_of_run(c->circuit, c->options);
}

/* Returns NULL if there is none. */
static inline const char *chosen_liberty(const run_choices *c) {
    const char *name = stochsim_options_get(c->options, "liberty");
    return same(name, "none") ? NULL : name;
}

void set_option(stochsim_options *options, const char *name, const char *value);
/* The engine that the flags ask for; `overrides` are further options. */
stochsim_engine *engine_from(const arguments *args, named_list overrides);

#endif
