#include "sce/modules/yosys.h"
#include "sim/circuit.h"

#include <stdlib.h>
#include <string.h>

#define EXPORTED_FILE "circuit.v"
static const char SCRIPT[] = "read_verilog " EXPORTED_FILE "\nsynth -flatten\n"
                             "abc -g AND,NAND,OR,NOR,XOR,XNOR,ANDNOT,ORNOT,MUX\nopt_clean\n"
                             "write_json " YOSYS_NETLIST "\n";

static stochsim_status export_module(const stochsim_circuit *circuit,
                                     const stochsim_options *options, work_folder *folder,
                                     stochsim_error *error) {
    FILE *file = NULL;
    TRY(work_file_create(folder, EXPORTED_FILE, &file, error));
    stochsim_options *faultless = stochsim_options_copy(options);
    uint32_t *codes = calloc(circuit->inputs.count + 1, sizeof *codes);
    stochsim_status status = faultless && codes
                                 ? stochsim_options_set(faultless, "fault-rate", "0", error)
                                 : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = stochsim_write_verilog(circuit, faultless, "circuit", codes, file, NULL, error);
    stochsim_status closing = work_file_finish(file, status == STOCHSIM_OK ? error : NULL);
    free(codes);
    stochsim_options_free(faultless);
    return status == STOCHSIM_OK ? closing : status;
}

static stochsim_status synthesise(yosys_session *yosys, const stochsim_circuit *circuit,
                                  const stochsim_options *options, cJSON **netlist,
                                  stochsim_error *error) {
    TRY(yosys_start(yosys, false, error));
    TRY(export_module(circuit, options, &yosys->folder, error));
    TRY(yosys_run(yosys, SCRIPT, error));
    return yosys_read_json(yosys, YOSYS_NETLIST, netlist, error);
}

stochsim_status stochsim_synthesise(const stochsim_circuit *circuit,
                                    const stochsim_options *options, uint64_t *n_gates,
                                    uint64_t *n_flip_flops, stochsim_error *error) {
    if (options->values.protect.is_tmr || options->values.protect.n_repeats)
        return INVALID(error, "synthesis would undo the protection; synthesise the plain circuit");
    yosys_session yosys;
    cJSON *netlist = NULL;
    stochsim_status status = synthesise(&yosys, circuit, options, &netlist, error);
    *n_gates = *n_flip_flops = 0;
    for (const cJSON *cell = members(members(netlist, "modules"), "cells"); cell; cell = cell->next)
        ++*(strstr(text_of(cell, "type"), "DFF") ? n_flip_flops : n_gates);
    cJSON_Delete(netlist);
    yosys_finish(&yosys);
    return status;
}
