/* Reads Verilog and SystemVerilog, through Yosys's slang front end. */
#ifndef SCE_MODULES_VERILOG_H
#define SCE_MODULES_VERILOG_H

#include "sce/modules/module.h"

/* Fills a module that has its sources and no nets yet, and adds the files that it turns out to
 * need. Those of the `n_params` parameters that are set are given to the top. */
stochsim_status module_from_verilog(stochsim_module *m, const module_param *params, size_t n_params,
                                    stochsim_error *error);

#endif
