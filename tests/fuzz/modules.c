/* The input is Yosys's JSON, and then a .bench file. A module that it gives must run alike on two
 * engines. It also goes through all that we do to a design's files before Yosys reads them. */
#include "sce/modules/bench.h"
#include "sce/modules/escapes.h"
#include "sce/modules/liberty.h"
#include "sce/modules/memory_files.h"
#include "sce/modules/reader.h"
#include "sce/modules/settle.h"
#include "sce/modules/tidy.h"
#include "tests/fuzz/running.h"

#include <sys/mman.h>
#include <unistd.h>

static size_t count_lines(const char *text) {
    size_t n_lines = 0;
    for (; *text; text++)
        n_lines += *text == '\n';
    return n_lines;
}

static void try_respelling(const char *text) {
    file_contents blif = tidy_blif(text), names = {format_text("%s", text), strlen(text)};
    EXPECT(strlen(blif.bytes) == blif.n_bytes && count_lines(blif.bytes) >= count_lines(text));
    restore_names(&names);
    EXPECT(names.n_bytes <= strlen(text));
    EXPECT(!declares(text, "m") || declares(text, NULL));
    FILE *nowhere = present(fopen("/dev/null", "w"));
    write_memory_file(text, nowhere, &(bool){false}, &(stochsim_error){""});
    fclose(nowhere);
    free(tidy_aiger(text).bytes);
    free(blif.bytes);
    free(names.bytes);
}

static void try_as_library(const uint8_t *bytes, size_t n_bytes) {
    int file = memfd_create("cells", MFD_CLOEXEC);
    char *path = format_text("/proc/self/fd/%d", file);
    file_contents library;
    EXPECT(write(file, bytes, n_bytes) == (ssize_t)n_bytes);
    if (read_liberty(path, &library, &(stochsim_error){""}) == STOCHSIM_OK)
        EXPECT(!liberty_mentions(library.bytes, "INV") || strstr(library.bytes, "INV"));
    free(library.bytes);
    free(path);
    close(file);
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
    try_respelling(text);
    try_as_library(bytes, n_bytes);
    stochsim_module *module = NEW(stochsim_module, 1);
    module->path = n_bytes % 5 ? "fuzzed.json" : "fuzzed.blif";
    if (module_from_json(module, text, strlen(text), n_bytes % 7 ? NULL : "m", &error) ==
            STOCHSIM_OK &&
        module_settle(module, NULL, RESETS[n_bytes % 3], &error) == STOCHSIM_OK)
        use(module, n_bytes % 2);
    stochsim_module_free(module);
    module = NEW(stochsim_module, 1);
    module->path = "fuzzed.bench";
    module->summary.name = "fuzzed";
    if (module_from_bench(module, text, &error) == STOCHSIM_OK &&
        module_settle(module, NULL, NULL, &error) == STOCHSIM_OK)
        use(module, n_bytes % 2);
    stochsim_module_free(module);
    free(text);
    return 0;
}
