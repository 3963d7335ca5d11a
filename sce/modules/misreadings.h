/* Finds what Yosys reads otherwise than a simulator, where tidy.c cannot respell it. */
#ifndef SCE_MODULE_MISREADINGS_H
#define SCE_MODULE_MISREADINGS_H

#include "sce/modules/module.h"
#include "sce/modules/yosys.h"

/* Looks at a design's text, and at the files that Yosys read with it. Refuses what is misread, and
 * warns of what may be. */
stochsim_status check_for_misreadings(stochsim_module *m, const char *path, const char *text,
                                      const yosys_output *made, stochsim_error *error);

#endif
