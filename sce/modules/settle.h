/* Checks a module that has been read, and finds its clock, its reset and its first state. */
#ifndef SCE_MODULE_SETTLE_H
#define SCE_MODULE_SETTLE_H

#include "sce/modules/module.h"

/* `clock` and `reset` are as in stochsim_module_read. Both then leave the list of ports. */
stochsim_status module_settle(stochsim_module *m, const char *clock, const char *reset,
                              stochsim_error *error);

#endif
