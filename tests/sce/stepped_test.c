#include "tests/support.h"

#include <string.h>

enum { LENGTH = 700 };

typedef struct {
    size_t enable, bits[8];
    uint32_t numbers[LENGTH];
    bool is_enabled[LENGTH];
} recording;

static bool record(void *context, uint32_t cycle, const uint8_t *wires) {
    recording *r = context;
    r->is_enabled[cycle] = wires[r->enable];
    for (size_t level = 0; level < COUNT_OF(r->bits); level++)
        r->numbers[cycle] += wires[r->bits[level]];
    return true;
}

/* Eight generators on one source, which between them tell its number to a ninth. */
static recording *watch_source(const char *kind, const char *options) {
    const stochsim_circuit *circuit =
        build(text("local e = wire('e', sng(0.6)) local r = source('%s', {%s}) "
                   "for i = 1, 8 do output('y' .. i, sng(i / 9, r)) end",
                   kind, options),
              "");
    recording *r = test_alloc(1, sizeof *r);
    r->enable = stochsim_find_wire(circuit, "e");
    for (size_t i = 0; i < COUNT_OF(r->bits); i++)
        r->bits[i] = stochsim_find_wire(circuit, text("y%zu", i + 1));
    cr_assert_eq(
        stochsim_trace(circuit, options_of(text("length=%d", LENGTH)), NULL, NULL, record, r, NULL),
        STOCHSIM_OK);
    return r;
}

Test(stepped, gives_the_free_running_numbers_one_for_each_enable) {
    static const struct {
        const char *kind, *options;
        unsigned wrap;
    } CASES[] = {{"sobol", "", 0},
                 {"sobol", "dimension = 7, start = 5,", 0},
                 {"sobol", "start = 1,", 100},
                 {"sobol", "", 64},
                 {"vdc", "", 0},
                 {"halton", "base = 3,", 81},
                 {"ramp", "period = 16,", 0},
                 {"ramp", "period = 13,", 0},
                 {"lfsr", "seed = 9, steps = 3,", 0},
                 {"lfsr", "seed = 9, width = 32,", 0},
                 {"lfsr", "seed = 9, width = 5,", 20},
                 {"lfsr", "seed = 2, width = 6, zero = true,", 0},
                 {"table", "numbers = {0.1, 0.7, 0.4},", 0},
                 {"vdc", "", 1}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        unsigned wrap = CASES[i].wrap, n_steps = 0;
        const recording *running = watch_source(CASES[i].kind, CASES[i].options);
        const recording *stepped =
            watch_source(CASES[i].kind, text("%s enable = e, wrap = %s", CASES[i].options,
                                             wrap ? text("%u", wrap) : "nil"));
        for (size_t cycle = 0; cycle < LENGTH; n_steps += stepped->is_enabled[cycle++])
            cr_assert_eq(stepped->numbers[cycle], running->numbers[wrap ? n_steps % wrap : n_steps],
                         "%s %s: cycle %zu", CASES[i].kind, CASES[i].options, cycle);
    }
}

Test(stepped, refuses_numbers_that_it_cannot_hold) {
    static const char *const CASES[][2] = {{"'random', {", "no seed or length"},
                                           {"'lfsr', {", "lfsr with a seed"},
                                           {"'ramp', {", "with a period"},
                                           {"'halton', {base = 3,", "give wrap"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        stochsim_error error;
        cr_expect(
            !try_build(text("output('y', sng(0.5, source(%s enable = sng(0.5)})))", CASES[i][0]),
                       "", &error) &&
                strstr(error.message, CASES[i][1]),
            "%s", error.message);
    }
}
