/* stochsim selftest. Each line of digests.txt is a digest and the settings that give it. */
#include "apps/cli/commands.h"
#include "apps/cli/probe.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *digest, *text;
    run_choices choices;
} pinned;

typedef VECTOR(pinned) pinned_list;

/* A device compiles a kernel for each circuit, so unless it is asked for by name, it checks only
 * the first lines: every source, and the main circuit with and without faults. */
enum { QUICK_LINES = 20 };

static pinned read_line(char *line) {
    static const double TABLE[] = {0.1, 0.7, 0.35, 0.2, 0.9, 0.55, 0.6, 0.05, 0.8, 0.45};
    stochsim_error error;
    pinned p = {.digest = strsep(&line, " ")};
    p.text = KEPT_TEXT("%s", line);
    p.choices = choices_new(&(arguments){0}, JOB_EVAL);
    must(stochsim_options_set_data(p.choices.defaults, "table", TABLE, COUNT_OF(TABLE) / 2, 2,
                                   &error),
         &error);
    named_list settings = {0};
    PUSH(settings, (named_text){OPERAND_SETTING, strsep(&line, " ")});
    PUSH(settings, (named_text){"length", "300"}); /* Unless the line gives another. */
    while (line) {
        char *value = strsep(&line, " ");
        const char *name = strsep(&value, "=");
        PUSH(settings, (named_text){name, value});
    }
    choices_apply(&p.choices, settings);
    free(settings.items);
    return p;
}

static number_text digest_on(stochsim_engine *engine, const pinned *p) {
    uint32_t trial = (uint32_t)stochsim_options_whole(p->choices.options, "trial");
    return text_of_digest(
        probe(engine, &p->choices, (probe_size){150, 2, chosen_length(&p->choices), trial}));
}

/* Returns the number of wrong digests. */
static size_t check_engine(const pinned_list *pins, engine_choice choice) {
    named_text options[] = {{"engine", choice.engine}, {choice.option, choice.value}};
    stochsim_engine *engine =
        engine_from(&(arguments){0}, (named_list){options, COUNT_OF(options)});
    size_t n_wrong = 0;
    double start = seconds_now();
    for (const pinned *p = pins->items; p != pins->items + pins->count; p++) {
        bool is_right = same(digest_on(engine, p).text, p->digest);
        if (!is_right)
            printf("WRONG on %s (%s): %s\n", choice.engine, choice.label, p->text);
        n_wrong += !is_right;
    }
    printf("%s  %s (%s): %zu of %zu results, %.1f s\n", n_wrong ? "FAIL" : "ok  ", choice.engine,
           choice.label, pins->count - n_wrong, pins->count, seconds_now() - start);
    fflush(stdout);
    stochsim_engine_free(engine);
    return n_wrong;
}

static void print_digests(const pinned_list *pins) {
    stochsim_engine *engine =
        engine_from(&(arguments){0}, (named_list){&(named_text){"engine", "reference"}, 1});
    for (size_t i = 0; i < pins->count; i++)
        printf("%s %s\n", digest_on(engine, &pins->items[i]).text, pins->items[i].text);
    stochsim_engine_free(engine);
}

static void check_engines(const pinned_list *pins, const char *only) {
    engine_list engines = only && same(only, "reference") ? (engine_list){0} : available_engines();
    PUSH(engines, (engine_choice){"reference", "vector", "auto", "scalar"});
    size_t n_checked = 0, n_wrong = 0;
    for (size_t i = 0; i < engines.count; i++) {
        if (!only || same(only, engines.items[i].engine)) {
            bool is_quick = !only && same(engines.items[i].engine, "opencl");
            n_wrong +=
                check_engine(&(pinned_list){pins->items, is_quick ? QUICK_LINES : pins->count},
                             engines.items[i]);
            n_checked++;
        }
    }
    free(engines.items);
    if (!n_checked)
        die("--engine: there is no engine '%s' here; see stochsim devices", only);
    if (n_wrong)
        die("the self-test failed; do not trust the results of the engines marked FAIL");
}

void command_selftest(const arguments *args) {
    pinned_list pins = {0};
    for (char *rest = KEPT_TEXT("%s", embedded_text("apps/bench/digests.txt")); rest && *rest;)
        PUSH(pins, read_line(strsep(&rest, "\n")));
    if (flag(args, "print"))
        print_digests(&pins);
    else
        check_engines(&pins, flag(args, "engine"));
    for (size_t i = 0; i < pins.count; i++)
        choices_free(&pins.items[i].choices);
    free(pins.items);
}
