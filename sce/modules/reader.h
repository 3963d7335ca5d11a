/* Reads Yosys's JSON, and flattens its hierarchy. */
#ifndef SCE_MODULE_READER_H
#define SCE_MODULE_READER_H

#include "sce/modules/module.h"

/* A module that is put around a design to set its parameters. */
#define PARAM_SETTER "stochsim_sets_the_parameters"

/* Fills a module that is all zeros. `top` may be NULL. If it is PARAM_SETTER, the module inside
 * that is read, and the caller names it. */
stochsim_status module_from_json(stochsim_module *m, const char *text, size_t n_bytes,
                                 const char *top, stochsim_error *error);
/* Those of its first module. */
stochsim_status count_json_cells(const char *text, size_t n_bytes, uint64_t *n_gates,
                                 uint64_t *n_flip_flops, stochsim_error *error);

#endif
