/* Copies a module into a circuit. */
#ifndef SCE_MODULE_PLACE_H
#define SCE_MODULE_PLACE_H

#include "sce/builder/builder.h"
#include "sce/modules/module.h"

/* As stochsim_add_module, with any text in front of the nets' names. */
stochsim_status place_module(stochsim_builder *b, const stochsim_module *m, const char *prefix,
                             stochsim_item inputs, stochsim_item *outputs);
/* Placing does this too. It is for a module that was read for the circuit, but is not placed. */
void record_module_files(stochsim_circuit *circuit, const stochsim_module *m);

#endif
