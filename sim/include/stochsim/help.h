/* What is built in. Each *_at returns NULL past the end. The texts last as long as the program. */
#ifndef STOCHSIM_HELP_H
#define STOCHSIM_HELP_H

#include "base.h"

STOCHSIM_BEGIN

typedef struct {
    const char *name, *summary;
} stochsim_topic;

const stochsim_topic *stochsim_element_at(size_t index);
const stochsim_topic *stochsim_source_at(size_t index);
const stochsim_topic *stochsim_built_in_at(size_t index);
/* One of an element's ports, or after those, of its parameters. */
typedef struct {
    const char *name;
    const char *usual; /* A parameter's default, or NULL. */
    bool is_port, is_optional;
} stochsim_argument;

/* Returns false past the last, or if there is no such element. */
bool stochsim_describe_argument(const char *element, size_t index, stochsim_argument *argument);
/* A built-in circuit's Lua text, or NULL. A filter's name stands for its stochastic form. */
const char *stochsim_built_in_text(const char *name);
/* Writes an element's page, in Markdown. Returns false if there is no such element. */
bool stochsim_write_element_help(const char *element, FILE *file);

STOCHSIM_END
#endif
