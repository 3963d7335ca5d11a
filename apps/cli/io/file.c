#include "apps/cli/io/file.h"

#include "apps/cli/base/output.h"
#include "sim/support/digest.h"

#include <errno.h>
#include <string.h>

file_contents read_input_file(const char *path, size_t most_megabytes) {
    stochsim_error error;
    file_contents contents;
    FILE *file = same(path, "-") ? stdin : fopen(path, "re");
    if (!file)
        die("%s: %s", path, strerror(errno));
    if (read_rest(file, most_megabytes, &contents, &error) != STOCHSIM_OK)
        die("%s: %s", path, error.message);
    if (file != stdin)
        fclose(file);
    guard_input(file == stdin ? "/dev/stdin" : path);
    return contents;
}

uint64_t digest_file(uint64_t digest, const char *path) {
    char piece[1 << 16];
    FILE *file = fopen(path, "re");
    for (size_t n_bytes = 0; file && (n_bytes = fread(piece, 1, sizeof piece, file));)
        digest = digest_bytes(digest, piece, n_bytes);
    if (!file || ferror(file))
        die("%s: %s", path, strerror(errno));
    fclose(file);
    return digest;
}

bool file_starts_with(const char *path, const char *text) {
    FILE *file = fopen(path, "re");
    while (file && *text && getc(file) == (unsigned char)*text)
        text++;
    if (file)
        fclose(file);
    return !*text;
}
