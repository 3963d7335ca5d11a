/* Yosys sees only copies of a design's files. Where slang lacks a file, that is sought and copied,
 * and slang runs again. */
#include "sce/modules/verilog.h"

#include "sce/modules/design_files.h"
#include "sce/modules/diagnostics.h"
#include "sce/modules/escapes.h"
#include "sce/modules/liberty.h"
#include "sce/modules/reader.h"
#include "sce/modules/syntax_tree.h"
#include "sce/modules/yosys.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define DIAGNOSTICS_FILE "diagnostics.json"
#define MAPS_FILE "before_gates.v"
enum { MOST_TOP_BYTES = 256, MOST_LOOP_STEPS = 100000 };

/* Slang is strict where simulators are not, and these let it take what they take. Arrays
 * stay registers, since Yosys's memories take some addresses for others. */
static const char SLANG_OPTIONS[] =
    "--threads 1 --best-effort-hierarchy --single-unit --libraries-inherit-macros --compat vcs "
    "--no-implicit-memories --timescale 1ns/1ps --ignore-timing --ignore-assertions --error-limit "
    "0 --dump-ast "
    "--diag-json " DIAGNOSTICS_FILE;

/* Slang puts a buffer where a net is assigned. Those are kept, and nothing is optimised, so that
 * every net stays where the author put it. Only arithmetic is cut to the bits that it needs, as
 * `n % 4` would otherwise be a divider of 32 bits. */
#define ARITHMETIC "t:$mul t:$div t:$mod t:$pow"
static const char TO_GATES[] = "setattr -set keep 1 t:$buf\n"
                               "proc -noopt\n"
                               "wreduce " ARITHMETIC "\n"
                               "opt_expr " ARITHMETIC "\n"
                               "techmap -map " MAPS_FILE "\n"
                               "opt_clean\n"
                               "techmap -dont_map $buf\n"
                               "opt_clean\n"
                               "write_json " YOSYS_NETLIST "\n";

typedef struct {
    stochsim_module *m;
    const module_param *params;
    size_t n_params;
    yosys_session yosys;
    size_t n_written_copies;
    bool has_reordered_memory;
    cJSON *diagnostics, *tree, *netlist;
    stochsim_error *error;
} verilog_reader;

/* A plain number in Verilog is signed, and need not have more than 32 bits. */
static void write_param(const module_param *p, FILE *script) {
    if (p->is_set)
        fprintf(script, " -G %s=%s%s%jd", p->name, p->value < 0 ? "-" : "",
                imaxabs(p->value) > INT32_MAX ? "64'sd" : "", imaxabs(p->value));
}

/* A top whose name cannot be spelt for Yosys is sought afterwards, among them all. */
static void write_script(const verilog_reader *r, FILE *script) {
    const module_origin *origin = &r->m->origin;
    if (has_cell_library(r->m))
        fputs(READ_LIBERTY, script);
    if (origin->uses_yosys_cells)
        fputs("read_verilog +/simcells.v\n", script);
    fprintf(script, "read_slang %s --unroll-limit %.0f", SLANG_OPTIONS,
            MOST_LOOP_STEPS * r->yosys.limit_factor);
    span top = {origin->top, origin->top ? strlen(origin->top) : 0};
    if (top.n_bytes && is_plain_identifier(top.bytes, MOST_TOP_BYTES) && !needs_respelling(top)) {
        fprintf(script, " --top %s", top.bytes);
    } else if (top.n_bytes && top.n_bytes <= MOST_TOP_BYTES && needs_respelling(top)) {
        fputs(" --top ", script);
        write_plain_name(top, script);
    }
    for (size_t i = 0; i < r->n_params; i++)
        write_param(&r->params[i], script);
    EACH (copy, origin->copies)
        if (copy->role == AS_SOURCE || copy->role == AS_LIBRARY)
            fprintf(script, " %s%s", copy->role == AS_LIBRARY ? "-v " : "", copy->place);
    fputs("\n" MARK_DESIGN_AS_READ, script);
    if (has_cell_library(r->m) || origin->uses_yosys_cells)
        fputs("hierarchy\n", script);
    fputs(TO_GATES, script);
}

static stochsim_status write_new_copies(verilog_reader *r, stochsim_error *error) {
    stochsim_module *m = r->m;
    for (; r->n_written_copies < m->origin.copies.count; r->n_written_copies++) {
        TRY(write_copy(m, r->n_written_copies, &r->yosys.folder, &r->has_reordered_memory, error));
        r->yosys.n_source_bytes +=
            m->files.items[m->origin.copies.items[r->n_written_copies].file].n_bytes;
    }
    return work_file_write(&r->yosys.folder, DIAGNOSTICS_FILE, "", error);
}

static stochsim_status run_once(verilog_reader *r, stochsim_error *error) {
    file_contents script = {0};
    FILE *file = open_memstream(&script.bytes, &script.n_bytes);
    if (!file)
        return NO_MEMORY(error);
    write_script(r, file);
    stochsim_status status =
        fclose(file) == 0 ? yosys_run(&r->yosys, script.bytes, error) : NO_MEMORY(error);
    free(script.bytes);
    cJSON_Delete(r->diagnostics);
    /* They are empty if Yosys stopped before slang could write them. */
    yosys_read_json(&r->yosys, DIAGNOSTICS_FILE, &r->diagnostics, NULL);
    return status;
}

static stochsim_status run_until_complete(verilog_reader *r) {
    module_origin *origin = &r->m->origin;
    for (;;) {
        bool used_yosys_cells = origin->uses_yosys_cells;
        TRY(write_new_copies(r, r->error));
        stochsim_status status = run_once(r, r->error);
        if (status != STOCHSIM_INVALID || r->yosys.is_past_limit)
            return status;
        size_t n_copies = origin->copies.count;
        TRY(seek_missing_files(r->m, r->diagnostics, r->error));
        if (origin->copies.count == n_copies && origin->uses_yosys_cells == used_yosys_cells) {
            TRY(report_first_error(r->m, r->diagnostics, r->error));
            return status;
        }
    }
}

static stochsim_status read_tree(verilog_reader *r) {
    FILE *file = work_file_open(&r->yosys.folder, YOSYS_OUTPUT);
    if (!file)
        return FAIL(r->error, STOCHSIM_UNAVAILABLE, "Yosys's output has been lost");
    stochsim_status status = read_syntax_tree(file, &r->tree, r->error);
    fclose(file);
    return status;
}

static stochsim_status read_design(verilog_reader *r) {
    stochsim_module *m = r->m;
    const cJSON *top = NULL;
    TRY(yosys_start(&r->yosys, true, r->error));
    m->summary.yosys_version = arena_text(&m->memory, r->yosys.program.version);
    TRY(work_file_write(&r->yosys.folder, MAPS_FILE, embedded_text("sce/modules/" MAPS_FILE),
                        r->error));
    TRY(run_until_complete(r));
    TRY(read_tree(r));
    TRY(find_top(r->tree, m->origin.top, &top, r->error));
    TRY(check_blocks(m, top, r->diagnostics, r->has_reordered_memory, r->error));
    TRY(yosys_read_json(&r->yosys, YOSYS_NETLIST, &r->netlist, r->error));
    TRY(apply_declarations(m, r->tree, top, r->netlist, r->error));
    return module_from_netlist(m, r->netlist, text_of(top, "name"), r->error);
}

stochsim_status module_from_verilog(stochsim_module *m, const module_param *params, size_t n_params,
                                    stochsim_error *error) {
    verilog_reader r = {.m = m, .params = params, .n_params = n_params, .error = error};
    stochsim_status status = read_design(&r);
    cJSON_Delete(r.diagnostics);
    cJSON_Delete(r.tree);
    cJSON_Delete(r.netlist);
    yosys_finish(&r.yosys);
    return status;
}
