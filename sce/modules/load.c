/* From a file to a settled module. */
#include "sce/modules/load.h"

#include "sce/modules/misreadings.h"
#include "sce/modules/reader.h"
#include "sce/modules/settle.h"
#include "sce/modules/tidy.h"
#include "sce/modules/yosys.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST_TOP_BYTES = 256 };

/* Nothing is optimised, and each assignment to a named net becomes a buffer, so that every net
 * stays where the author put it. proc would look through the first assignments, and makes others.
 */
#define BUFFER_NAMED_NETS "insbuf w:* w:$* %d; "
static const char TO_GATES[] = BUFFER_NAMED_NETS
    "proc -noopt; " BUFFER_NAMED_NETS
    "setattr -set keep 1 t:$_BUF_; opt_clean; memory_map; techmap; opt_clean; write_json";

bool stochsim_is_module_file(const char *path) {
    return has_design_extension(path) || has_vhdl_extension(path);
}

void module_record_file(stochsim_module *m, const char *name, const char *folder) {
    module_file added = {.name = arena_text(&m->memory, name)};
    added.path = *name == '/' ? added.name : arena_printf(&m->memory, "%s%s", folder, name);
    APPEND(&m->memory, m->files, added);
}

/* In the rule, a backslash protects a space. Yosys lists its own library of cells too. */
static stochsim_status record_side_files(stochsim_module *m, const char *rule,
                                         stochsim_error *error) {
    const char *own = m->files.items[0].path,
               *folder = arena_printf(&m->memory, "%.*s", (int)(base_name(own) - own), own);
    char *name = ARENA_ARRAY(&m->memory, char, strlen(rule) + 1);
    for (rule += strcspn(rule, ":"); name && *rule && *++rule;) {
        char *end = name;
        for (; *rule && !strchr(" \n", *rule); *end++ = *rule++)
            rule += starts_with(rule, "\\ ");
        *end = '\0';
        if (*name && !same(name, YOSYS_INPUT) &&
            (*name != '/' || !same(base_name(name), "techmap.v")))
            module_record_file(m, name + (starts_with(name, "./") ? 2 : 0), folder);
    }
    return arena_status(&m->memory, error);
}

/* A top module with an unusual name is picked afterwards, from them all. */
static stochsim_status translate(const char *path, const char *top, const char *text,
                                 yosys_output *made, stochsim_error *error) {
    bool names_top = top && is_plain_identifier(top, MOST_TOP_BYTES),
         is_blif = has_extension(path, ".blif");
    char script[MOST_TOP_BYTES + 512];
    snprintf(script, sizeof script,
             "%s%s%s " YOSYS_INPUT "; hierarchy -check -libdir .%s%s; log -stderr " YOSYS_HAS_READ
             "; %s",
             is_blif ? "read_blif -wideports -sop" : "read_verilog -noblackbox -icells",
             has_extension(path, ".sv") ? " -sv" : "", names_top && !is_blif ? " -defer" : "",
             names_top ? " -top " : "", names_top ? top : "", TO_GATES);
    file_contents tidy = is_blif ? tidy_blif(text) : tidy_verilog(text, has_extension(path, ".sv"));
    if (!tidy.bytes)
        return NO_MEMORY(error);
    stochsim_status status = run_yosys(script, path, tidy.bytes, tidy.n_bytes, made, error);
    free(tidy.bytes);
    return status;
}

stochsim_status module_from_source(stochsim_module *m, const char *text, const char *top,
                                   stochsim_error *error) {
    const char *path = m->files.items[0].path;
    yosys_output made = {0};
    stochsim_status status = translate(path, top, text, &made, error);
    if (status == STOCHSIM_OK)
        status = record_side_files(m, made.files.bytes, error);
    if (status == STOCHSIM_OK && !has_extension(path, ".blif"))
        status = check_for_misreadings(m, text, made.warnings.bytes, error);
    if (status == STOCHSIM_OK)
        status = module_from_json(m, made.json.bytes, made.json.n_bytes, top, error);
    yosys_output_free(&made);
    return status;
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
    TRY(module_from_source(m, text, top, error));
    if (m->params.count)
        m->origin.text = arena_text(&m->memory, text);
    return arena_status(&m->memory, error);
}

/* This only chooses the message for a file that could not be read. */
static bool looks_like_lua(const char *text) {
    return (strstr(text, "output(") || starts_with(text, "--")) && !strstr(text, "endmodule");
}

static stochsim_status read_file(stochsim_module *m, const char *top, stochsim_error *error) {
    if (has_vhdl_extension(m->path))
        return INVALID(error, "VHDL cannot be read; convert it to Verilog, as with ghdl --synth "
                              "--out=verilog. If this file is Lua, rename it to end in .lua");
    if (!has_design_extension(m->path))
        return INVALID(error, "a module's file ends in .v, .vg, .sv, .blif or .json");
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
    if (status != STOCHSIM_OK && contents.bytes && looks_like_lua(contents.bytes))
        status = INVALID(error, "this looks like a circuit in Lua, but the extension says what a "
                                "file holds; rename it to end in .lua");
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
    char folder[PATH_MAX];
    bool has_folder = getcwd(folder, sizeof folder);
    module_record_file(m, path, has_folder ? arena_printf(&m->memory, "%s/", folder) : "");
    m->origin.clock = clock ? arena_text(&m->memory, clock) : NULL;
    m->origin.reset = reset ? arena_text(&m->memory, reset) : NULL;
    stochsim_status status = m->memory.failed ? NO_MEMORY(&cause) : read_file(m, top, &cause);
    if (status == STOCHSIM_OK)
        status = module_settle(m, clock, reset, &cause);
    if (status == STOCHSIM_OK)
        return status;
    stochsim_module_free(m);
    *module = NULL;
    return FAIL(error, status, "%s: %s", path, cause.message);
}
