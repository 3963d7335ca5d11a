/* Looks through Verilog for forms that Yosys gets wrong and that no respelling mends. */
#ifndef SCE_MODULE_PITFALLS_H
#define SCE_MODULE_PITFALLS_H

#include "sce/modules/module.h"

typedef struct {
    stochsim_module *m;
    const char *text;
    const char *place; /* What a message says before "line": nothing, or a file's name. */
} verilog_text;

/* Assignments in an initial block win over a later $readmemh of the same memory. */
stochsim_status refuse_lost_memory_file(verilog_text source, arena *scratch, stochsim_error *error);
void warn_of_ones_as_argument(verilog_text source);
void warn_of_mirrored_writes(verilog_text source, arena *scratch);

#endif
