/* Which files an export may replace. */
#include "sim/hardware/verilog.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>
#include <sys/stat.h>

static bool has_export_mark(const char *path) {
    char start[sizeof EXPORT_MARK + 1] = "";
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    size_t n_bytes = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return n_bytes == sizeof start - 1 && starts_with(start, EXPORT_MARK) &&
           isdigit((unsigned char)start[n_bytes - 1]);
}

stochsim_status stochsim_check_export_path(const stochsim_circuit *circuit, const char *path,
                                           bool overwrite, stochsim_error *error) {
    struct stat target, input;
    if (stat(path, &target) != 0)
        return errno == ENOENT ? STOCHSIM_OK
                               : INVALID(error, "%s: cannot write: %s", path, strerror(errno));
    EACH (read, circuit->files.names)
        if (stat(*read, &input) == 0 && input.st_dev == target.st_dev &&
            input.st_ino == target.st_ino)
            return INVALID(
                error, "%s: an output would overwrite this input; choose another name or folder",
                path);
    if (overwrite || (S_ISREG(target.st_mode) && has_export_mark(path)))
        return STOCHSIM_OK;
    return INVALID(error,
                   "%s: stochsim did not write this file; choose another folder, or replace it "
                   "with --overwrite (in Python, overwrite=True)",
                   path);
}
