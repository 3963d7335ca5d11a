#include "sce/mapping/library.h"

#include "sce/modules/liberty.h"
#include "sce/modules/order.h"
#include "sce/modules/reader.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

#define PART_FILE "part.v"
#define MAPPED_FILE "mapped.v"
#define AREA_FILE "area.txt"
enum { MOST_KEPT_PARTS = 64, MOST_TEXT_MEGABYTES = 512, MOST_PART_NODES = 2000000 };

/* This is Yosys's usual script for ABC, and then buffers of the least size that serves. Without
 * those, one gate might drive hundreds, and its slow edges would swell both the delay and the
 * energy. */
#define ABC_SCRIPT                                                                           \
    "+strash;&get,-n;&fraig,-x;&put;scorr;dc2;dretime;strash;&get,-n;&dch,-f;&nf;&put;topo;" \
    "buffer,-p,-N,16;dnsize"

static const char SCRIPT[] =
    "read_verilog " PART_FILE "\n"
    "synth -flatten -top part\n"
    "dfflibmap -liberty " LIBERTY_FILE "\n"
    "abc -liberty " LIBERTY_FILE " -script " ABC_SCRIPT "\n"
    "opt_clean -purge\n"
    "rename -enumerate -pattern g% t:*\n"
    "tee -q -o " AREA_FILE " stat -liberty " LIBERTY_FILE "\n"
    "write_verilog -noattr " MAPPED_FILE "\n" READ_LIBERTY "hierarchy -top part\n"
    "insbuf * part %d\n" /* Or a buffer's two pins would be one net. */
    "write_json " YOSYS_NETLIST "\n";

/* Returns the number after a text and its colon, or -1. */
static double number_after(const char *text, const char *label) {
    const char *found = strstr(text, label), *colon = found ? strchr(found, ':') : NULL;
    char digits[40];
    double number = -1;
    if (!colon)
        return number;
    colon += strspn(colon, ": \t\"");
    snprintf(digits, sizeof digits, "%.*s", (int)strspn(colon, "0123456789.eE+-"), colon);
    return parse_number(digits, &number) ? number : -1;
}

/* OpenSTA would take 0 V for a library that names no operating conditions. */
static const char *with_conditions(arena *memory, const char *text, double voltage) {
    const char *end = strrchr(text, '}');
    if (!end || strstr(text, "default_operating_conditions"))
        return arena_text(memory, text);
    return arena_printf(memory,
                        "%.*s\noperating_conditions(nominal) { voltage : %s; "
                        "}\ndefault_operating_conditions : nominal;\n}\n",
                        (int)(end - text), text, text_of_number(voltage).text);
}

/* Liberty's units of voltage are 1V, and 1, 10 or 100mV. */
static stochsim_status open_library(stochsim_cell_library *library, const char *text,
                                    stochsim_error *error) {
    const char *unit = strstr(text, "voltage_unit");
    bool is_in_millivolts = unit && memmem(unit, strcspn(unit, ";\n"), "mV", 2);
    double nominal = number_after(text, "nom_voltage");
    library->digest = digest_text(0, text);
    library->voltage = nominal * (is_in_millivolts ? number_after(unit, "voltage_unit") / 1000 : 1);
    if (nominal <= 0 || library->voltage <= 0)
        return INVALID(error, "%s: this library gives no nom_voltage, so it has no power figures",
                       library->name);
    library->text = with_conditions(&library->memory, text, nominal);
    TRY(arena_status(&library->memory, error));
    stochsim_status status = yosys_start(&library->yosys, false, error);
    close_work_folder(library);
    return status;
}

stochsim_status open_work_folder(stochsim_cell_library *library, stochsim_error *error) {
    if (library->yosys.folder.root)
        return STOCHSIM_OK;
    TRY(work_folder_make(&library->yosys.folder, error));
    return work_file_write(&library->yosys.folder, LIBERTY_FILE, library->text, error);
}

void close_work_folder(stochsim_cell_library *library) {
    work_folder_remove(&library->yosys.folder);
}

stochsim_status stochsim_cell_library_read(const char *name, stochsim_cell_library **library,
                                           stochsim_error *error) {
    file_contents text;
    *library = NULL;
    TRY(read_liberty(name, &text, error));
    stochsim_cell_library *made = calloc(1, sizeof *made);
    if (made)
        made->name = arena_text(&made->memory, name);
    stochsim_status status =
        made && !made->memory.failed ? open_library(made, text.bytes, error) : NO_MEMORY(error);
    free(text.bytes);
    if (status == STOCHSIM_OK)
        *library = made;
    else
        stochsim_cell_library_free(made);
    return status;
}

void stochsim_cell_library_free(stochsim_cell_library *library) {
    if (!library)
        return;
    EACH (part, library->parts)
        stochsim_module_free(part->module);
    arena_free(&library->memory);
    free(library);
}

uint64_t stochsim_cell_library_digest(const stochsim_cell_library *library) {
    return library->digest;
}

const char *stochsim_cell_library_yosys(const stochsim_cell_library *library) {
    return library->yosys.program.version;
}

/* The reader names a cell's pin CELL.PIN, unless it is tied to a constant. */
static stochsim_status list_pins(mapped_part *part, const cJSON *cell, const cJSON *ports,
                                 const name_set *names, const net_id *nets, stochsim_error *error) {
    arena *memory = &part->module->memory;
    mapped_cell own = {.name = arena_text(memory, cell->string),
                       .type = arena_text(memory, text_of(cell, "type"))};
    if (!ports)
        return INVALID(error,
                       "the library has no cell for %s; it needs a flip-flop and plain gates",
                       own.type);
    for (const cJSON *port = ports; port; port = port->next) {
        const cJSON *bit = first_item(member(member(cell, "connections"), port->string));
        if (!is_plain_identifier(port->string, SIZE_MAX))
            return INVALID(error, "the cell %s has a pin whose name is not a plain word", own.type);
        size_t index = name_set_find(names, arena_printf(memory, "%s.%s", own.name, port->string));
        net_id tied = cJSON_IsString(bit) && same(bit->valuestring, "1") ? NET_1 : NET_0;
        APPEND(memory, own.pins,
               (cell_pin){.name = arena_text(memory, port->string),
                          .net = index == SIZE_MAX ? tied : nets[index],
                          .is_output = same(text_of(port, "direction"), "output")});
    }
    APPEND(memory, part->cells, own);
    return arena_status(memory, error);
}

/* Every named net becomes part of one more output, so that the module's order has them all. */
static stochsim_status list_cells(mapped_part *part, const cJSON *netlist, stochsim_error *error) {
    stochsim_module *m = part->module;
    const cJSON *modules = member(netlist, "modules");
    name_set names = {0};
    module_port every_net = {{"", .is_output = true},
                             ARENA_ARRAY(&m->memory, net_id, m->names.count + 1)};
    EACH (named, m->names) {
        if (!every_net.nets || name_set_find(&names, named->name) != SIZE_MAX ||
            m->nets.items[named->net].kind == BY_NOTHING)
            continue;
        name_set_add(&names, &m->memory, named->name);
        every_net.nets[every_net.about.n_bits++] = named->net;
    }
    APPEND(&m->memory, m->ports, every_net);
    TRY(arena_status(&m->memory, error));
    for (const cJSON *cell = members(member(modules, "part"), "cells"); cell; cell = cell->next)
        TRY(list_pins(part, cell, members(member(modules, text_of(cell, "type")), "ports"), &names,
                      every_net.nets, error));
    TRY(module_order(m, error));
    m->ports.count--;
    return STOCHSIM_OK;
}

static stochsim_status read_text(yosys_session *yosys, const char *name, arena *memory,
                                 const char **text, stochsim_error *error) {
    file_contents contents;
    TRY(work_file_read(&yosys->folder, name, MOST_TEXT_MEGABYTES, &contents, error));
    *text = arena_text(memory, contents.bytes);
    free(contents.bytes);
    return arena_status(memory, error);
}

static stochsim_status run_mapping(yosys_session *yosys, const char *verilog, mapped_part *part,
                                   stochsim_error *error) {
    stochsim_module *m = part->module;
    const char *statistics = "";
    cJSON *netlist = NULL;
    m->path = "part.json";
    TRY(work_file_write(&yosys->folder, PART_FILE, verilog, error));
    TRY(yosys_run(yosys, SCRIPT, error));
    TRY(read_text(yosys, AREA_FILE, &m->memory, &statistics, error));
    TRY(read_text(yosys, MAPPED_FILE, &m->memory, &part->verilog, error));
    part->area = MAX(number_after(statistics, "Chip area for module"), 0);
    TRY(yosys_read_json(yosys, YOSYS_NETLIST, &netlist, error));
    stochsim_status status = module_from_netlist(m, netlist, "part", error);
    if (status == STOCHSIM_OK)
        status = list_cells(part, netlist, error);
    cJSON_Delete(netlist);
    TRY(status);
    return part->cells.count && part->area <= 0
               ? INVALID(error, "the library gives its cells no area")
               : STOCHSIM_OK;
}

static stochsim_status find_or_map(stochsim_cell_library *library, const char *verilog,
                                   const mapped_part **mapped, stochsim_error *error) {
    mapped_part part = {.digest = digest_text(0, verilog)};
    EACH (known, library->parts) {
        *mapped = known;
        if (known->digest == part.digest)
            return STOCHSIM_OK;
    }
    TRY(open_work_folder(library, error));
    if (library->parts.count == MOST_KEPT_PARTS) {
        stochsim_module_free(library->parts.items[0].module);
        memmove(library->parts.items, library->parts.items + 1,
                --library->parts.count * sizeof part);
    }
    stochsim_error cause;
    part.module = calloc(1, sizeof *part.module);
    stochsim_status status =
        part.module ? run_mapping(&library->yosys, verilog, &part, &cause) : NO_MEMORY(&cause);
    if (status == STOCHSIM_OK)
        APPEND(&library->memory, library->parts, part);
    if (status == STOCHSIM_OK &&
        (status = take_arena_status(&library->memory, &cause)) == STOCHSIM_OK) {
        *mapped = &library->parts.items[library->parts.count - 1];
        return status;
    }
    stochsim_module_free(part.module);
    return FAIL(error, status, "mapping on %s: %s", library->name, cause.message);
}

stochsim_status map_part(stochsim_cell_library *library, const hardware_part *part,
                         const mapped_part **mapped, stochsim_error *error) {
    if (part->net.nodes.count > MOST_PART_NODES)
        return INVALID(error, "a design that is mapped on a library may have %d gates",
                       MOST_PART_NODES);
    file_contents verilog = {0};
    FILE *file = open_memstream(&verilog.bytes, &verilog.n_bytes);
    if (!file)
        return NO_MEMORY(error);
    stochsim_status status = write_part(part, file, error);
    if (ferror(file) | fclose(file))
        status = NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = find_or_map(library, verilog.bytes, mapped, error);
    free(verilog.bytes);
    return status;
}
