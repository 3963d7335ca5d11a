/* stochsim selftest. A line of digests.txt is
 *
 *     DIGEST [simulation | network | search] SUBJECT [NAME=VALUE]...
 *
 * To pin more, add lines with any digest, and take the right ones from --print. */
#include "apps/cli/base/output.h"
#include "apps/cli/commands.h"
#include "apps/cli/probe.h"
#include "apps/cli/selftest/pins.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *prefix;
    uint64_t (*digest)(stochsim_engine *engine, const char *subject, named_list settings);
    /* A device compiles kernels for each line, so unless it is asked for by name, it checks only so
     * many of the first. The circuits' are every source, and the main one with and without faults.
     */
    size_t n_quick_lines;
} pin_kind;

static const pin_kind KINDS[] = {{"simulation ", digest_simulation, 1},
                                 {"network ", digest_network, 1},
                                 {"search ", digest_search, 1},
                                 {"", digest_circuit, 20}};

typedef struct {
    const char *digest, *text, *subject;
    const pin_kind *kind;
    named_list settings;
    bool is_quick;
} pinned;

typedef LIST(pinned) pinned_list;

static pinned read_line(char *line) {
    pinned p = {.digest = strsep(&line, " "), .kind = KINDS};
    p.text = KEPT_TEXT("%s", line);
    while (!starts_with(line, p.kind->prefix))
        p.kind++;
    line += strlen(p.kind->prefix);
    p.subject = strsep(&line, " ");
    while (line) {
        char *value = strsep(&line, " ");
        const char *name = strsep(&value, "=");
        PUSH(p.settings, (named_text){name, value});
    }
    return p;
}

static pinned_list read_pins(void) {
    pinned_list pins = {0};
    size_t n_of_kind[COUNT_OF(KINDS)] = {0};
    for (char *rest = KEPT_TEXT("%s", embedded_text("apps/bench/digests.txt")); rest && *rest;) {
        pinned p = read_line(strsep(&rest, "\n"));
        p.is_quick = n_of_kind[p.kind - KINDS]++ < p.kind->n_quick_lines;
        PUSH(pins, p);
    }
    return pins;
}

static number_text digest_on(stochsim_engine *engine, const pinned *p) {
    return text_of_digest(p->kind->digest(engine, p->subject, p->settings));
}

/* Returns the number of wrong digests. */
static size_t check_engine(const pinned_list *pins, engine_choice choice, bool is_quick) {
    named_text options[] = {{"engine", choice.engine}, {choice.option, choice.value}};
    stochsim_engine *engine =
        engine_from(&(arguments){0}, (named_list){options, .count = COUNT_OF(options)});
    size_t n_checked = 0, n_wrong = 0;
    double start = seconds_now();
    EACH (p, *pins) {
        if (is_quick && !p->is_quick)
            continue;
        bool is_right = same(digest_on(engine, p).text, p->digest);
        if (!is_right)
            printf("WRONG on %s (%s): %s\n", choice.engine, choice.label, p->text);
        n_checked++;
        n_wrong += !is_right;
    }
    printf("%s  %s (%s): %zu of %zu results, %.1f s\n", n_wrong ? "FAIL" : "ok  ", choice.engine,
           choice.label, n_checked - n_wrong, n_checked, seconds_now() - start);
    show_printed(stdout);
    stochsim_engine_free(engine);
    return n_wrong;
}

static void print_digests(const pinned_list *pins) {
    stochsim_engine *engine = engine_from(
        &(arguments){0}, (named_list){&(named_text){"engine", "reference"}, .count = 1});
    EACH (p, *pins)
        printf("%s %s\n", digest_on(engine, p).text, p->text);
    stochsim_engine_free(engine);
}

static void check_engines(const pinned_list *pins, const char *only) {
    engine_list engines = only && same(only, "reference") ? (engine_list){0} : available_engines();
    PUSH(engines, (engine_choice){"reference", "vector", "auto", "scalar"});
    size_t n_checked = 0, n_wrong = 0;
    for (size_t i = 0; i < engines.count; i++) {
        if (!only || same(only, engines.items[i].engine)) {
            bool is_quick = !only && same(engines.items[i].engine, "opencl");
            n_wrong += check_engine(pins, engines.items[i], is_quick);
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
    pinned_list pins = read_pins();
    if (flag(args, "print"))
        print_digests(&pins);
    else
        check_engines(&pins, flag(args, "engine"));
    EACH (p, pins)
        free(p->settings.items);
    free(pins.items);
}
