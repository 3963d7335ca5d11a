#include "apps/cli/base/sweep_files.h"

#include "sim/support/files.h"

#include <ctype.h>
#include <string.h>

enum { MOST_HEADER_BYTES = 1 << 18 };

/* Reads a line in small letters. Zero bytes are left out, which makes ASCII of UTF-16. */
static void read_lowercase_line(FILE *file, size_t *n_bytes_left, char *line) {
    for (; *n_bytes_left; --*n_bytes_left) {
        int c = getc(file);
        if (c == EOF || c == '\n' || c == '\r') {
            *n_bytes_left = c == EOF ? 0 : *n_bytes_left - 1;
            break;
        }
        if (c)
            *line++ = (char)tolower(c);
    }
    *line = '\0';
}

/* The header is the first line with an underscore, which passes over empty rows and "sep=;". */
sweep_file_kind kind_of_sweep_file(const char *path) {
    static char header[MOST_HEADER_BYTES + 1];
    FILE *file = is_regular_file(path) ? fopen(path, "re") : NULL;
    if (!file)
        return NO_SWEEP;
    size_t n_bytes_left = MOST_HEADER_BYTES;
    do
        read_lowercase_line(file, &n_bytes_left, header);
    while (n_bytes_left && !strchr(header, '_'));
    fclose(file);
    if (strstr(header, "sweep_key") && strstr(header, "sweep_rows"))
        return SWEEP_OF_PYTHON;
    if (strstr(header, "inputs_digest") && strstr(header, "circuit_digest"))
        return SWEEP_OF_COMMAND;
    return NO_SWEEP;
}
