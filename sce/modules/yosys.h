/* Runs Yosys. The design goes to its standard input, and the only text of the user's in its script
 * is a plain identifier. */
#ifndef SCE_MODULE_YOSYS_H
#define SCE_MODULE_YOSYS_H

#include "sim/support/files.h"

#define YOSYS_INPUT "/dev/stdin"
enum { MOST_JSON_MEGABYTES = 512 };

/* `path` names the design in messages, and its folder is where Yosys looks for other files. The
 * script must end in write_json. */
stochsim_status run_yosys(const char *script, const char *path, const char *design, size_t n_bytes,
                          file_contents *json, stochsim_error *error);

#endif
