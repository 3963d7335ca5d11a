/* Checks the files of $readmemh and $readmemb, in which Yosys takes anything for a word. */
#ifndef SCE_MODULE_MEMORY_FILES_H
#define SCE_MODULE_MEMORY_FILES_H

#include "sce/modules/module.h"

stochsim_status check_memory_file(stochsim_module *m, const char *name, const char *text,
                                  stochsim_error *error);

#endif
