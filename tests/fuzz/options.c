/* The input is a command line, with a word on each line. */
#include "apps/cli/commands.h"
#include "apps/cli/sweep/ranges.h"
#include "tests/fuzz/fuzz.h"

/* An accepted value's usual spelling is accepted too, and stays as it is. */
static void try_option(stochsim_options *options, const char *name, const char *value) {
    if (stochsim_options_set(options, name, value, NULL) != STOCHSIM_OK)
        return;
    char *spelling = format_text("%s", stochsim_options_get(options, name));
    EXPECT(stochsim_options_set(options, name, spelling, NULL) == STOCHSIM_OK);
    EXPECT(same(spelling, stochsim_options_get(options, name)));
    free(spelling);
}

static void try_list(stochsim_options *options, named_text given, value_kind kind) {
    stochsim_error error;
    value_list list;
    if (values_parse(given.value, kind, &list, &error)) {
        EXPECT(list.n_values >= 1);
        for (size_t i = 0; i < 3; i++) {
            char *value = value_at(&list, (size_t)(MIN(list.n_values - 1, 1e7) * (double)i / 2));
            try_option(options, given.name, value);
            free(value);
        }
    }
    values_free(&list);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    stochsim_error error;
    char *text = as_text(bytes, n_bytes);
    text_list words = {0};
    for (char *rest = text; rest;)
        PUSH(words, strsep(&rest, "\n"));
    arguments args;
    stochsim_options *options = present(stochsim_options_new());
    arguments_parse(words.items, words.count, all_flags(), ~0U, &args, &error);
    for (size_t i = 0; i < args.flags.count; i++)
        for (value_kind kind = VALUES_TEXT; kind <= VALUES_LENGTHS; kind++)
            try_list(options, args.flags.items[i], kind);
    stochsim_circuit *circuit = NULL;
    if (stochsim_circuit_from_element("compare", options, &circuit, &error) == STOCHSIM_OK)
        stochsim_check(circuit, options, &error);
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    arguments_free(&args);
    free(words.items);
    free(text);
    return 0;
}
