/* From Verilog or BLIF to a module that is yet to be settled. */
#ifndef SCE_MODULE_LOAD_H
#define SCE_MODULE_LOAD_H

#include "sce/modules/module.h"

/* As module_from_json. `path` tells the language, and where the files beside it are. */
stochsim_status module_from_source(stochsim_module *m, const char *path, const char *text,
                                   const char *top, stochsim_error *error);

#endif
