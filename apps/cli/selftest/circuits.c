/* Runs of a circuit from reset. */
#include "apps/cli/probe.h"
#include "apps/cli/selftest/pins.h"

#include <stdlib.h>

enum { N_LANES = 150, N_FRAMES = 2 };

uint64_t digest_circuit(stochsim_engine *engine, const char *subject, named_list settings) {
    static const double TABLE[] = {0.1, 0.7, 0.35, 0.2, 0.9, 0.55, 0.6, 0.05, 0.8, 0.45};
    const arguments no_flags = {0};
    stochsim_error error;
    run_choices c = choices_new(&no_flags, JOB_EVAL);
    must(stochsim_options_set_data(c.defaults, "table", TABLE, COUNT_OF(TABLE) / 2, 2, &error),
         &error);
    named_list all = {0};
    PUSH(all, (named_text){OPERAND_SETTING, subject});
    PUSH(all, (named_text){"length", "300"}); /* Unless the line gives another. */
    EACH (setting, settings)
        PUSH(all, *setting);
    choices_apply(&c, all);
    uint32_t trial = (uint32_t)stochsim_options_whole(c.options, "trial");
    uint64_t digest = probe(engine, &c, (probe_size){N_LANES, N_FRAMES, chosen_length(&c), trial});
    choices_free(&c);
    free(all.items);
    return digest;
}
