/* Reads a netlist in the .bench format of the ISCAS and ITC benchmarks. */
#ifndef SCE_MODULES_BENCH_H
#define SCE_MODULES_BENCH_H

#include "sce/modules/module.h"

/* Fills a module that has its name and no nets yet. */
stochsim_status module_from_bench(stochsim_module *m, const char *text, stochsim_error *error);

#endif
