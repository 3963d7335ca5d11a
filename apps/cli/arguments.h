/* A command line, split into flags and operands. A flag is --name VALUE or --name=VALUE, spelt in
 * full, since an abbreviation could stop working when a later release adds a flag. */
#ifndef APPS_ARGUMENTS_H
#define APPS_ARGUMENTS_H

#include "apps/cli/base/base.h"

typedef struct {
    const char *name;
    const char *value_name; /* NULL for a switch. */
    unsigned commands;      /* A bit for each command that takes it. */
    const char *help;
} flag_spec;

typedef struct {
    const char *name, *value;
} named_text;

typedef LIST(named_text) named_list;

typedef struct {
    text_list operands;
    named_list flags;
    unsigned commands; /* The bits of the command that they were given to. */
} arguments;

/* `specs` ends with an empty one. Free the result even on failure. */
bool arguments_parse(const char *const *words, size_t n_words, const flag_spec *specs,
                     unsigned commands, arguments *parsed, stochsim_error *error);
void arguments_free(arguments *args);

/* The flag's last value, "true" for a switch, or NULL if it was not given. */
const char *flag(const arguments *args, const char *name);
const char *flag_or(const arguments *args, const char *name, const char *otherwise);
/* These die on a bad value. */
uint64_t whole_flag(const arguments *args, const char *name, uint64_t otherwise, uint64_t min,
                    uint64_t max);
uint64_t whole_value(const char *name, const char *text, uint64_t min, uint64_t max);
/* Every NAME=VALUE given to the flag. "a=1,2,b=3" gives a="1,2" and b="3". The result is kept. */
named_list pairs_flag(const arguments *args, const char *name);

#endif
