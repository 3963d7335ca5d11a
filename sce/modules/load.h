/* From a design's files to a settled module. */
#ifndef SCE_MODULE_LOAD_H
#define SCE_MODULE_LOAD_H

#include "sce/modules/module.h"

/* Settles a module whose nets have been read, and gives it the digest of its files. */
stochsim_status module_finish(stochsim_module *m, stochsim_error *error);

#endif
