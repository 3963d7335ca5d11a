/* The input is Yosys's JSON, and a module that it gives must run alike on two engines. It is also
 * respelt as Verilog and as BLIF, and searched for what Yosys would misread. */
#include "sce/modules/memory_files.h"
#include "sce/modules/pitfalls.h"
#include "sce/modules/reader.h"
#include "sce/modules/settle.h"
#include "sce/modules/tidy.h"
#include "tests/fuzz/running.h"

static size_t count_lines(const char *text) {
    size_t n_lines = 0;
    for (; *text; text++)
        n_lines += *text == '\n';
    return n_lines;
}

static void try_tidying(const char *text) {
    file_contents verilog = tidy_verilog(text, true), blif = tidy_blif(text);
    EXPECT(strlen(verilog.bytes) == verilog.n_bytes && strlen(blif.bytes) == blif.n_bytes);
    EXPECT(count_lines(verilog.bytes) == count_lines(text));
    EXPECT(count_lines(blif.bytes) >= count_lines(text));
    free(verilog.bytes);
    free(blif.bytes);
}

static void try_checking(const char *text) {
    stochsim_error error;
    stochsim_module *module = NEW(stochsim_module, 1);
    verilog_text source = {module, text, ""};
    module->path = "fuzzed.v";
    check_memory_file(module, "fuzzed.hex", text, &error);
    refuse_lost_memory_file(source, &module->memory, &error);
    warn_of_ones_as_argument(source);
    warn_of_mirrored_writes(source, &module->memory);
    EXPECT(module->warnings.count <= 3);
    stochsim_module_free(module);
}

static void use(const stochsim_module *module, bool with_faults) {
    stochsim_error error;
    stochsim_circuit *circuit = NULL;
    stochsim_options *options = present(stochsim_options_new());
    stochsim_options_set(options, "length", "9", NULL);
    stochsim_options_set(options, "fault-rate", with_faults ? "0.05" : "0", NULL);
    stochsim_options_set(options, "fault-sites", "all+gate", NULL);
    if (stochsim_circuit_from_module(module, options, &circuit, &error) == STOCHSIM_OK &&
        is_small(circuit))
        expect_engines_to_agree(circuit, options);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    static const char *const RESETS[] = {NULL, "none", "a=0"};
    stochsim_error error;
    char *text = as_text(bytes, n_bytes);
    try_tidying(text);
    try_checking(text);
    stochsim_module *module = NEW(stochsim_module, 1);
    module->path = n_bytes % 5 ? "fuzzed.json" : "fuzzed.blif";
    if (module_from_json(module, text, strlen(text), n_bytes % 7 ? NULL : "m", &error) ==
            STOCHSIM_OK &&
        module_settle(module, NULL, RESETS[n_bytes % 3], &error) == STOCHSIM_OK)
        use(module, n_bytes % 2);
    stochsim_module_free(module);
    free(text);
    return 0;
}
