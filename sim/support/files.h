/* Reads a file, or a pipe, whole, and tells what it holds. */
#ifndef SIM_FILES_H
#define SIM_FILES_H

#include "sim/support/support.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* The bytes are followed by a NUL; free them. */
typedef struct {
    char *bytes;
    size_t n_bytes;
} file_contents;

/* Errors do not name the file. */
stochsim_status read_rest(FILE *file, size_t most_megabytes, file_contents *contents,
                          stochsim_error *error);
/* Old Macs end lines with a carriage return alone. This turns each of those into a line feed. */
void mend_line_ends(char *text);
bool is_regular_file(const char *path);

/* "Verilog", "JSON" or "a NumPy array", for a file that is plainly one of those; otherwise NULL.
 * `bytes` is its start, followed by a NUL. */
const char *foreign_kind(const char *path, const char *bytes, size_t n_bytes);
bool has_extension(const char *path, const char *extension);
bool has_verilog_extension(const char *path);
bool has_aiger_extension(const char *path);
bool has_design_extension(const char *path);
bool has_vhdl_extension(const char *path);
const char *base_name(const char *path);

#endif
