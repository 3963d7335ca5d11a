/* Finds the nets that a module's outputs need, refuses what cannot be simulated among them, and
 * sets m->order. */
#ifndef SCE_MODULE_ORDER_H
#define SCE_MODULE_ORDER_H

#include "sce/modules/module.h"

stochsim_status module_order(stochsim_module *m, stochsim_error *error);

#endif
