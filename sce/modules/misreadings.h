/* Finds what Yosys reads otherwise than a simulator, where tidy.c cannot respell it. */
#ifndef SCE_MODULE_MISREADINGS_H
#define SCE_MODULE_MISREADINGS_H

#include "sce/modules/module.h"

/* Looks at a design's text, and the module's other files and Yosys's log. Refuses what is misread,
 * and warns of what may be. */
stochsim_status check_for_misreadings(stochsim_module *m, const char *text, const char *log,
                                      stochsim_error *error);

#endif
