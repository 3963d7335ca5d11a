/* From Verilog or BLIF to a module that is yet to be settled. */
#ifndef SCE_MODULE_LOAD_H
#define SCE_MODULE_LOAD_H

#include "sce/modules/module.h"

/* Adds to the module's files. A relative name starts from `folder`, which ends in a slash. */
void module_record_file(stochsim_module *m, const char *name, const char *folder);
/* As module_from_json. The design's own file must have been recorded: it tells the language, and
 * where the files beside it are. */
stochsim_status module_from_source(stochsim_module *m, const char *text, const char *top,
                                   stochsim_error *error);

#endif
