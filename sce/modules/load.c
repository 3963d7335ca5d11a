/* From a file to a settled module. */
#include "sce/modules/reader.h"
#include "sce/modules/settle.h"
#include "sce/modules/yosys.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_SOURCE_MEGABYTES = 64, MOST_TOP_BYTES = 256 };

/* Nothing is optimised, and each assignment to a named net becomes a buffer, so that every net
 * stays where the author put it. proc would look through the first assignments, and makes others.
 */
#define BUFFER_NAMED_NETS "insbuf w:* w:$* %d; "
static const char TO_GATES[] = BUFFER_NAMED_NETS
    "proc -noopt; " BUFFER_NAMED_NETS
    "setattr -set keep 1 t:$_BUF_; opt_clean; memory_map; techmap; opt_clean; write_json";

bool stochsim_is_module_file(const char *path) {
    char start[4096] = "";
    struct stat info;
    FILE *file = stat(path, &info) == 0 && S_ISREG(info.st_mode) ? fopen(path, "rb") : NULL;
    if (!file)
        return false;
    size_t n_bytes = fread(start, 1, sizeof start - 1, file);
    fclose(file);
    return is_hardware_design(path, start, n_bytes);
}

static bool is_plain_identifier(const char *name) {
    size_t n_bytes =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789");
    return n_bytes && n_bytes <= MOST_TOP_BYTES && !name[n_bytes];
}

/* A top module with an unusual name is picked afterwards, from them all. */
static stochsim_status translate(const char *path, const char *top, const char *text,
                                 size_t n_bytes, file_contents *json, stochsim_error *error) {
    bool names_top = top && is_plain_identifier(top), is_blif = has_extension(path, ".blif");
    char script[MOST_TOP_BYTES + 512];
    snprintf(script, sizeof script, "%s%s%s " YOSYS_INPUT "; hierarchy -check -libdir .%s%s; %s",
             is_blif ? "read_blif -wideports -sop" : "read_verilog -noblackbox",
             has_extension(path, ".sv") ? " -sv" : "", names_top && !is_blif ? " -defer" : "",
             names_top ? " -top " : "", names_top ? top : "", TO_GATES);
    return run_yosys(script, path, text, n_bytes, json, error);
}

static stochsim_status read_text(stochsim_module *m, file_contents file, const char *top,
                                 stochsim_error *error) {
    size_t n_skipped = starts_with(file.bytes, "\xef\xbb\xbf") ? 3 : 0;
    const char *text = file.bytes + n_skipped;
    size_t n_bytes = file.n_bytes - n_skipped;
    if (strlen(text) != n_bytes)
        return INVALID(error, "this is not UTF-8 text (it may be UTF-16); save it as UTF-8");
    if (has_extension(m->path, ".json"))
        return module_from_json(m, text, n_bytes, top, error);
    file_contents json;
    TRY(translate(m->path, top, text, n_bytes, &json, error));
    stochsim_status status = module_from_json(m, json.bytes, json.n_bytes, top, error);
    free(json.bytes);
    return status;
}

static stochsim_status read_file(stochsim_module *m, const char *top, stochsim_error *error) {
    if (!has_design_extension(m->path))
        return INVALID(error, "a module's file ends in .v, .sv, .blif or .json");
    FILE *file = fopen(m->path, "rb");
    if (!file)
        return INVALID(error, "%s", strerror(errno));
    file_contents contents;
    stochsim_status status = read_rest(
        file, has_extension(m->path, ".json") ? MOST_JSON_MEGABYTES : MOST_SOURCE_MEGABYTES,
        &contents, error);
    fclose(file);
    if (status == STOCHSIM_OK)
        status = read_text(m, contents, top, error);
    free(contents.bytes);
    return status;
}

stochsim_status stochsim_module_read(const char *path, const char *top, const char *clock,
                                     const char *reset, stochsim_module **module,
                                     stochsim_error *error) {
    stochsim_error cause;
    stochsim_module *m = *module = calloc(1, sizeof *m);
    if (!m)
        return NO_MEMORY(error);
    m->path = arena_text(&m->memory, path);
    stochsim_status status = m->memory.failed ? NO_MEMORY(&cause) : read_file(m, top, &cause);
    if (status == STOCHSIM_OK)
        status = module_settle(m, clock, reset, &cause);
    if (status == STOCHSIM_OK)
        return status;
    stochsim_module_free(m);
    *module = NULL;
    return FAIL(error, status, "%s: %s", path, cause.message);
}
