#include "apps/io/file.h"

#include "apps/base/output.h"
#include "sim/support/digest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

bool read_rest(FILE *file, size_t most_megabytes, file_contents *contents, stochsim_error *error) {
    struct stat info;
    size_t most = most_megabytes << 20,
           size = fstat(fileno(file), &info) == 0 ? (size_t)info.st_size : 0;
    *contents = (file_contents){0};
    for (size_t room = MAX(size, 4096) + 1; size <= most; room = MIN(2 * room, most + 1)) {
        contents->bytes = present(realloc(contents->bytes, room + 1));
        contents->n_bytes +=
            fread(contents->bytes + contents->n_bytes, 1, room - contents->n_bytes, file);
        contents->bytes[contents->n_bytes] = '\0';
        size = contents->n_bytes;
        if (ferror(file))
            break;
        if (size < room)
            return true;
    }
    if (ferror(file))
        describe_error(error, "%s", strerror(errno));
    else
        describe_error(error, "larger than the limit of %zu MB for this kind of file",
                       most_megabytes);
    free(contents->bytes);
    *contents = (file_contents){0};
    return false;
}

file_contents read_input_file(const char *path, size_t most_megabytes) {
    stochsim_error error;
    file_contents contents;
    FILE *file = same(path, "-") ? stdin : fopen(path, "re");
    if (!file)
        die("%s: %s", path, strerror(errno));
    if (!read_rest(file, most_megabytes, &contents, &error))
        die("%s: %s", path, error.message);
    if (file != stdin)
        fclose(file);
    guard_input(path);
    return contents;
}

static bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

const char *foreign_kind(const char *path, const char *bytes, size_t n_bytes) {
    bytes += starts_with(bytes, "\xef\xbb\xbf") ? 3 : 0;
    const char *first = bytes + strspn(bytes, " \t\r\n");
    if (starts_with(bytes, "\x93NUMPY") || (has_extension(path, ".npz") && n_bytes))
        return "a NumPy array";
    if (has_extension(path, ".json") && (*first == '{' || *first == '['))
        return "JSON";
    if ((has_extension(path, ".v") || has_extension(path, ".sv")) &&
        (strstr(bytes, "module") || *first == '/' || *first == '`'))
        return "Verilog";
    return NULL;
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
