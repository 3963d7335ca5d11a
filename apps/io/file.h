/* Reads a file, or a pipe, whole. */
#ifndef APPS_FILE_H
#define APPS_FILE_H

#include "apps/base/base.h"

/* The bytes are followed by a NUL; free them. Errors do not name the file. */
typedef struct {
    char *bytes;
    size_t n_bytes;
} file_contents;

bool read_rest(FILE *file, size_t most_megabytes, file_contents *contents, stochsim_error *error);
/* Guards the file as an input, and dies on failure. The path "-" is stdin. */
file_contents read_input_file(const char *path, size_t most_megabytes);

/* Extends a digest by a file's bytes, or dies. */
uint64_t digest_file(uint64_t digest, const char *path);

/* "Verilog", "JSON" or "a NumPy array", for a file that is plainly one of those; otherwise NULL.
 * `bytes` is its start, followed by a NUL. */
const char *foreign_kind(const char *path, const char *bytes, size_t n_bytes);

#endif
