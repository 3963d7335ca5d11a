#include "apps/cli/clean_circuits.h"

#include "sim/support/digest.h"

typedef struct {
    const char *name, *source;
    run_choices choices;
} loaded_stage;

/* Each is built once for each kind of source, and lasts until the program ends. It sees --data, but
 * --set is for the job's own circuit. */
static const run_choices *stage_named(const run_choices *c, const char *name) {
    static LIST(loaded_stage) loaded;
    const char *source = stochsim_options_get(c->options, "source");
    EACH (known, loaded)
        if (same(known->name, name) && same(known->source, source))
            return &known->choices;
    loaded_stage stage = {KEPT_TEXT("%s", name), KEPT_TEXT("%s", source),
                          choices_new(c->args, JOB_EVAL)};
    named_text settings[] = {{OPERAND_SETTING, stage.name}, {"source", stage.source}};
    choices_apply(&stage.choices, (named_list){settings, .count = COUNT_OF(settings)});
    PUSH(loaded, stage);
    return &loaded.items[loaded.count - 1].choices;
}

stochsim_experiment *experiment_of_choices(const run_choices *c) {
    stochsim_error error;
    stochsim_experiment *e = present(stochsim_experiment_new(c->circuit, c->options));
    for (const char *name = NULL; (name = stochsim_experiment_missing_stage(e, 0));)
        must(stochsim_experiment_set_stage(e, name, stage_named(c, name)->circuit, &error), &error);
    return e;
}

uint64_t digest_with_stages(const run_choices *c, const stochsim_experiment *e) {
    uint64_t digest = c->circuit_digest;
    for (size_t i = 0; i < count_clean_stages(e); i++) {
        const char *name = e->clean->stages[i].name;
        if (name)
            digest = digest_text(digest, text_of_digest(stage_named(c, name)->circuit_digest).text);
    }
    return digest;
}
