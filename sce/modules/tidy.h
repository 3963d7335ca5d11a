/* Respells what Yosys would refuse, or read otherwise than a simulator. Lines keep their numbers.
 */
#ifndef SCE_MODULE_TIDY_H
#define SCE_MODULE_TIDY_H

#include "sim/support/files.h"

/* Both give bytes to free, or NULL if memory runs out. */
file_contents tidy_blif(const char *text);
file_contents tidy_verilog(const char *text, bool is_system_verilog);

#endif
