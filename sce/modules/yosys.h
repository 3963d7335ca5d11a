/* Runs Yosys. The design goes to its standard input, and the only text of the user's in its script
 * is a plain identifier. */
#ifndef SCE_MODULE_YOSYS_H
#define SCE_MODULE_YOSYS_H

#include "sim/support/files.h"

#define YOSYS_INPUT "/dev/stdin"
/* The script for a user's design prints this line once the design is read and elaborated. Up to
 * there, Yosys has tighter limits of time and memory. */
#define YOSYS_HAS_READ "stochsim_has_read_the_design"
enum { MOST_SOURCE_MEGABYTES = 64, MOST_JSON_MEGABYTES = 512 };

typedef struct {
    file_contents json, warnings;
    file_contents files; /* A rule for make, whose prerequisites are the files that it read. */
} yosys_output;

/* `path` names the design in messages, and its folder is where Yosys looks for other files. The
 * script must end in write_json. Free the output, even after a failure. */
stochsim_status run_yosys(const char *script, const char *path, const char *design, size_t n_bytes,
                          yosys_output *output, stochsim_error *error);
void yosys_output_free(yosys_output *output);

#endif
