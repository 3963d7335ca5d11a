#include "sce/modules/reader.h"
#include "sce/modules/yosys.h"
#include "sim/circuit.h"

#include <stdlib.h>

static const char SCRIPT[] =
    "read_verilog " YOSYS_INPUT
    "; synth -flatten; abc -g AND,NAND,OR,NOR,XOR,XNOR,ANDNOT,ORNOT,MUX; opt_clean; write_json";

static stochsim_status export_module(const stochsim_circuit *circuit,
                                     const stochsim_options *options, file_contents *verilog,
                                     stochsim_error *error) {
    stochsim_options *faultless = stochsim_options_copy(options);
    uint32_t *codes = calloc(circuit->inputs.count + 1, sizeof *codes);
    FILE *file = open_memstream(&verilog->bytes, &verilog->n_bytes);
    stochsim_status status = faultless && codes && file
                                 ? stochsim_options_set(faultless, "fault-rate", "0", error)
                                 : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = stochsim_write_verilog(circuit, faultless, "circuit", codes, file, NULL, error);
    if (file && (ferror(file) | fclose(file)))
        status = NO_MEMORY(error);
    free(codes);
    stochsim_options_free(faultless);
    return status;
}

stochsim_status stochsim_synthesise(const stochsim_circuit *circuit,
                                    const stochsim_options *options, uint64_t *n_gates,
                                    uint64_t *n_flip_flops, stochsim_error *error) {
    if (options->values.protect.is_tmr || options->values.protect.n_repeats)
        return INVALID(error, "synthesis would undo the protection; synthesise the plain circuit");
    file_contents verilog = {0};
    yosys_output made = {0};
    stochsim_status status = export_module(circuit, options, &verilog, error);
    if (status == STOCHSIM_OK)
        status = run_yosys(SCRIPT, "circuit.v", verilog.bytes, verilog.n_bytes, &made, error);
    if (status == STOCHSIM_OK)
        status = count_json_cells(made.json.bytes, made.json.n_bytes, n_gates, n_flip_flops, error);
    free(verilog.bytes);
    yosys_output_free(&made);
    return status;
}
