/* Reads a netlist in Yosys's JSON, and flattens its hierarchy. */
#ifndef SCE_MODULES_READER_H
#define SCE_MODULES_READER_H

#include "sce/modules/json.h"
#include "sce/modules/module.h"

/* Both fill a module that has no nets yet. `top` may be NULL. */
stochsim_status module_from_netlist(stochsim_module *m, const cJSON *netlist, const char *top,
                                    stochsim_error *error);
stochsim_status module_from_json(stochsim_module *m, const char *text, size_t n_bytes,
                                 const char *top, stochsim_error *error);

#endif
