/* Reads the command's input files, and takes their digests. */
#ifndef APPS_FILE_H
#define APPS_FILE_H

#include "apps/cli/base/base.h"

/* Guards the file as an input, and dies on failure. The path "-" is stdin. */
file_contents read_input_file(const char *path, size_t most_megabytes);

/* Extends a digest by a file's bytes, or dies. */
uint64_t digest_file(uint64_t digest, const char *path);
/* It is false if the file cannot be read. */
bool file_starts_with(const char *path, const char *text);

#endif
