#include "sce/modules/load.h"

#include "sce/builder/builder.h"
#include "sce/modules/bench.h"
#include "sce/modules/design_files.h"
#include "sce/modules/reader.h"
#include "sce/modules/settle.h"
#include "sce/modules/tidy.h"
#include "sce/modules/verilog.h"
#include "sce/modules/yosys.h"
#include "sim/support/digest.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#define NETLIST_COPY "design.text"
/* Nothing is optimised, and each assignment to a named net becomes a buffer that is kept. */
#define TO_GATES                                                                      \
    MARK_DESIGN_AS_READ "insbuf w:* w:$* %d\nsetattr -set keep 1 t:$_BUF_\ntechmap\n" \
                        "opt_clean\nwrite_json " YOSYS_NETLIST "\n"
static const char FROM_BLIF[] = "read_blif -wideports -sop " NETLIST_COPY "\n" TO_GATES,
                  FROM_AIGER[] = "read_aiger -module_name top " NETLIST_COPY "\n" TO_GATES;

bool stochsim_is_module_file(const char *path) {
    return has_design_extension(path) || has_vhdl_extension(path);
}

/* For a format whose one module has no name. */
static void name_after_file(stochsim_module *m) {
    const char *name = base_name(m->path);
    m->summary.name = arena_printf(&m->memory, "%.*s", (int)strcspn(name, "."), name);
    if (!is_plain_identifier(m->summary.name, MAX_NAME_BYTES))
        m->summary.name = "top";
}

static stochsim_status write_netlist(work_folder *folder, const char *bytes, size_t n_bytes,
                                     stochsim_error *error) {
    FILE *file = NULL;
    TRY(work_file_create(folder, NETLIST_COPY, &file, error));
    fwrite(bytes, 1, n_bytes, file);
    return work_file_finish(file, error);
}

static stochsim_status copy_netlist(const stochsim_module *m, work_folder *folder,
                                    stochsim_error *error) {
    const module_file *own = m->files.items;
    if (has_extension(m->path, ".aig"))
        return write_netlist(folder, own->text, own->n_bytes, error);
    file_contents tidy =
        has_aiger_extension(m->path) ? tidy_aiger(own->text) : tidy_blif(own->text);
    if (!tidy.bytes)
        return NO_MEMORY(error);
    stochsim_status status = write_netlist(folder, tidy.bytes, tidy.n_bytes, error);
    free(tidy.bytes);
    return status;
}

static stochsim_status read_through(yosys_session *yosys, stochsim_module *m, cJSON **netlist,
                                    stochsim_error *error) {
    bool is_aiger = has_aiger_extension(m->path);
    TRY(yosys_start(yosys, false, error));
    m->summary.yosys_version = arena_text(&m->memory, yosys->program.version);
    yosys->n_source_bytes = m->files.items[0].n_bytes;
    TRY(copy_netlist(m, &yosys->folder, error));
    TRY(yosys_run(yosys, is_aiger ? FROM_AIGER : FROM_BLIF, error));
    TRY(yosys_read_json(yosys, YOSYS_NETLIST, netlist, error));
    TRY(module_from_netlist(m, *netlist, is_aiger ? NULL : m->origin.top, error));
    if (is_aiger)
        name_after_file(m);
    return STOCHSIM_OK;
}

/* BLIF or AIGER. */
static stochsim_status read_netlist(stochsim_module *m, stochsim_error *error) {
    yosys_session yosys;
    cJSON *netlist = NULL;
    stochsim_status status = read_through(&yosys, m, &netlist, error);
    cJSON_Delete(netlist);
    yosys_finish(&yosys);
    return status;
}

/* This only chooses the message for a file that could not be read. */
static bool looks_like_lua(const char *text) {
    return text && (strstr(text, "output(") || starts_with(text, "--")) &&
           !strstr(text, "endmodule");
}

static stochsim_status refuse_lua(stochsim_error *error) {
    return INVALID(error, "this looks like a circuit in Lua, but the extension says what a file "
                          "holds; rename it to end in .lua");
}

static stochsim_status read_json(stochsim_module *m, stochsim_error *error) {
    file_contents contents;
    TRY(read_design_text(m->path, MOST_JSON_MEGABYTES, &contents, error));
    stochsim_status status =
        module_from_json(m, contents.bytes, contents.n_bytes, m->origin.top, error);
    if (status != STOCHSIM_OK && looks_like_lua(contents.bytes))
        status = refuse_lua(error);
    free(contents.bytes);
    return status;
}

static stochsim_status read_nets(stochsim_module *m, const stochsim_module_request *request,
                                 stochsim_error *error) {
    if (has_vhdl_extension(m->path))
        return INVALID(error, "VHDL cannot be read; convert it to Verilog, as with ghdl --synth "
                              "--out=verilog. If this file is Lua, rename it to end in .lua");
    if (!has_design_extension(m->path))
        return INVALID(error,
                       "a module's file ends in .v, .vg, .sv, .blif, .bench, .aig, .aag or .json");
    TRY(add_own_file(m, error));
    if (is_from_verilog(m)) {
        TRY(add_sources(m, request->includes, request->n_includes, error));
        return module_from_verilog(m, NULL, 0, error);
    }
    if (request->n_includes)
        return INVALID(error, "only Verilog includes other files");
    if (has_extension(m->path, ".json"))
        return read_json(m, error);
    if (!has_extension(m->path, ".bench"))
        return read_netlist(m, error);
    name_after_file(m);
    return module_from_bench(m, m->files.items[0].text, error);
}

/* A JSON file is the netlist itself, so it keeps that digest, which stored sweeps hold. */
stochsim_status module_finish(stochsim_module *m, stochsim_error *error) {
    const module_origin *origin = &m->origin;
    TRY(module_settle(m, origin->clock, origin->reset, error));
    uint64_t digest = digest_text(m->summary.is_reset_low, m->summary.name);
    digest = digest_text(digest, m->summary.clock ? m->summary.clock : "");
    digest = digest_text(digest, m->summary.reset ? m->summary.reset : "");
    EACH (file, m->files)
        digest = file->text ? digest_bytes(digest, file->text, file->n_bytes) : m->summary.digest;
    m->summary.source_digest = digest;
    return STOCHSIM_OK;
}

stochsim_status stochsim_module_read_with(const char *path, const stochsim_module_request *request,
                                          stochsim_module **module, stochsim_error *error) {
    stochsim_error cause;
    stochsim_module *m = *module = calloc(1, sizeof *m);
    if (!m)
        return NO_MEMORY(error);
    m->path = arena_text(&m->memory, path);
    m->origin = (module_origin){.top = module_text(m, request->top),
                                .clock = module_text(m, request->clock),
                                .reset = module_text(m, request->reset)};
    if (request->liberty)
        m->origin.liberty = absolute_path(m, stochsim_liberty_path(request->liberty));
    stochsim_status status = m->memory.failed ? NO_MEMORY(&cause) : read_nets(m, request, &cause);
    if (status != STOCHSIM_OK && m->files.count && !has_extension(path, ".bench") &&
        looks_like_lua(m->files.items[0].text))
        status = refuse_lua(&cause);
    if (status == STOCHSIM_OK)
        status = module_finish(m, &cause);
    if (status == STOCHSIM_OK)
        return status;
    stochsim_module_free(m);
    *module = NULL;
    return FAIL(error, status, "%s: %s", path, cause.message);
}

stochsim_status stochsim_module_read(const char *path, const char *top, const char *clock,
                                     const char *reset, stochsim_module **module,
                                     stochsim_error *error) {
    return stochsim_module_read_with(
        path, &(stochsim_module_request){.top = top, .clock = clock, .reset = reset}, module,
        error);
}
