/* The built-in circuits. Each is a Lua file in apps/lib/circuits. */
#ifndef APPS_CATALOG_H
#define APPS_CATALOG_H

#include "apps/lib/jobs/models.h"

typedef struct {
    stochsim_topic topic;
    /* For `filter FILTER --circuit FORM`; a filter's stochastic form is listed first. */
    const char *filter, *form;
    const char *path;
    const exact_model *model; /* Equal to the file's own, and faster; or NULL. */
} built_in;

/* Both return NULL if there is none. A filter's name stands for its stochastic form. */
const built_in *built_in_named(const char *name);
const built_in *built_in_behind(const stochsim_circuit *circuit);
stochsim_status built_in_form(const built_in *filter, const char *form, const built_in **found,
                              stochsim_error *error);

/* Whether an element or a built-in circuit has this name. */
bool is_built_in_name(const char *name);
void offer_built_in_names(name_search *search);

#endif
