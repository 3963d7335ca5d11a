#include "sim/support/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static stochsim_status read_growing(FILE *file, size_t most_megabytes, file_contents *contents,
                                    stochsim_error *error) {
    struct stat info;
    size_t most = most_megabytes << 20,
           size = fstat(fileno(file), &info) == 0 ? (size_t)info.st_size : 0;
    for (size_t room = MAX(size, 4096) + 1; size <= most; room = MIN(2 * room, most + 1)) {
        char *grown = realloc(contents->bytes, room + 1);
        if (!grown)
            return NO_MEMORY(error);
        contents->bytes = grown;
        contents->n_bytes +=
            fread(contents->bytes + contents->n_bytes, 1, room - contents->n_bytes, file);
        contents->bytes[contents->n_bytes] = '\0';
        size = contents->n_bytes;
        if (ferror(file))
            return INVALID(error, "%s", strerror(errno));
        if (size < room)
            return STOCHSIM_OK;
    }
    return INVALID(error, "larger than the limit of %zu MB for this kind of file", most_megabytes);
}

stochsim_status read_rest(FILE *file, size_t most_megabytes, file_contents *contents,
                          stochsim_error *error) {
    *contents = (file_contents){0};
    stochsim_status status = read_growing(file, most_megabytes, contents, error);
    if (status != STOCHSIM_OK) {
        free(contents->bytes);
        *contents = (file_contents){0};
    }
    return status;
}

void mend_line_ends(char *text) {
    for (; (text = strchr(text, '\r')); text++)
        *text = text[1] == '\n' ? '\r' : '\n';
}

bool is_regular_file(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && S_ISREG(info.st_mode);
}

bool has_extension(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

bool has_verilog_extension(const char *path) {
    return has_extension(path, ".v") || has_extension(path, ".vg") || has_extension(path, ".sv");
}

const char *foreign_kind(const char *path, const char *bytes, size_t n_bytes) {
    bytes += starts_with(bytes, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    const char *first = bytes + strspn(bytes, " \t\r\n");
    if (starts_with(bytes, "\x93NUMPY") || (has_extension(path, ".npz") && n_bytes))
        return "a NumPy array";
    if (has_extension(path, ".json") && (*first == '{' || *first == '['))
        return "JSON";
    if (has_verilog_extension(path) && (strstr(bytes, "module") || *first == '/' || *first == '`'))
        return "Verilog";
    return NULL;
}

bool has_aiger_extension(const char *path) {
    return has_extension(path, ".aig") || has_extension(path, ".aag");
}

bool has_design_extension(const char *path) {
    return has_verilog_extension(path) || has_extension(path, ".blif") ||
           has_extension(path, ".json") || has_extension(path, ".bench") ||
           has_aiger_extension(path);
}

bool has_vhdl_extension(const char *path) {
    return has_extension(path, ".vhd") || has_extension(path, ".vhdl");
}

const char *base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
