#include "tests/support.h"

#include <string.h>

static const char FSM[] = "apps/lib/circuits/fsm.lua";
static const char THREE_SEEDED[] =
    "local function s(name, seed) return sng(input(name), source('lfsr', {seed = seed, steps = "
    "16})) end "
    "output('y', s('a', 0x1234) ~ s('b', 0x8421) ~ s('c', 0x1234 ~ 0x8421))";

static const struct {
    const char *circuit, *settings, *phrase;
} UNSOUND[] = {
    {"mul", "source=vdc", "identical"},
    {"mul", "source=ramp length=16", "identical"},
    {"output('y', sng(0.3, source('vdc')) & sng(0.3, source('halton')))", "", "identical"},
    {"stanh", "source=lfsr", "not independent in time"},
    {"stanh", "source=sobol length=64", "not independent in time"},
    {"stanh", "source=ramp length=1000000", "not independent in time"},
    {"sng", "source=lfsr:width=8:taps=8+4", "not maximal"},
    {"sng", "source=lfsr:width=31:seed=1", "far from uniform"},
    {"sng", "source=vdc:base=10007", "far from uniform"},
    {"sng", "source=ramp:period=6000", "period is 6000"},
    {"mul", "source=clockdiv", "period is 65536"},
    {"mul", "source=clockdiv length=50000", "period is 65536"},
    {"sng", "source=ramp:period=4", "period is 4"},
    {"mul", "source=rotation", "correlated"},
    {"square", "source=lfsr", "with itself at a lag of 1"},
    {"square", "source=lfsr length=256", "with itself at a lag of 1"},
    {"square", "source=lfsr length=16", "with itself at a lag of 1"},
    {"square", "source=lfsr:width=8 length=255", "with itself at a lag of 1"},
    {"square", "source=sobol length=32", "with itself at a lag of 1"},
    {THREE_SEEDED, "length=32", "combination"},
    {"square", "source=sobol", "with itself at a lag of 1"},
    {"local x = sng(input('x'), source('ramp', {period = 100})) output('y', x & delay(x, 100))", "",
     "with itself"},
    {"output('y', sng(input('a'), source('lfsr:seed=3')) & sng(input('b'), source('lfsr:seed=1')))",
     "", "are correlated"},
    {THREE_SEEDED, "", "combination"},
    {FSM, "source=lfsr:width=8:steps=8 seed=104", "repeats too soon"},
    {FSM, "source=lfsr:steps=16 length=1000000", "repeats too soon"},
};

Test(review, unsound_sources_get_a_warning_whose_advice_gets_none) {
    for (size_t i = 0; i < COUNT_OF(UNSOUND); i++) {
        const char *warning =
            stochsim_warning_at(build(UNSOUND[i].circuit, UNSOUND[i].settings), 0);
        cr_expect(warning && strstr(warning, UNSOUND[i].phrase), "%s, %s: %s", UNSOUND[i].circuit,
                  UNSOUND[i].settings, warning);
        char name[32], value[64];
        const char *flag = warning ? strstr(warning, "; --") : NULL;
        cr_expect(flag || (warning && strstr(warning, "; source(\"")));
        if (!flag || sscanf(flag, "; --%31s %63s", name, value) != 2)
            continue;
        const char *advised = text("%s %s=%s", UNSOUND[i].settings, name, value);
        cr_expect_null(stochsim_warning_at(build(UNSOUND[i].circuit, advised), 0), "%s", advised);
    }
}

Test(review, sound_sources_stay_quiet) {
    static const char *const SOUND[][2] = {
        {"mul", "source=sobol"},
        {"mul", "source=sobol:scramble length=100"},
        {"mul", "source=halton length=1000000"},
        {"mul", "source=lfsr"},
        {"mul", "source=lfsr:steps=3"},
        {"mul", "source=lfsr:width=31"},
        {"mul", "source=lfsr:width=8 length=256"},
        {"mul", "source=clockdiv length=65536"},
        {"mul", "source=rotation length=65536"},
        {"mul", "source=clockdiv:period=16 length=256"},
        {"mul", "source=rotation:period=16 length=4096"},
        {"sng", "source=ramp length=100000"},
        {"sng", "source=vdc length=3"},
        {"toggle_add", "source=sobol"},
        {"toggle_add", "source=lfsr length=64"},
        {"toggle_add", "source=lfsr:width=4 length=16"},
        {"square", "source=lfsr:steps=16 length=64"},
        {"delay", "source=lfsr"},
        {"mux_n", "source=sobol inputs=16 length=1024"},
        {"stanh", "source=shared"},
        {"stanh", "source=lfsr:steps=8"},
        {"apps/lib/circuits/xor.lua", "source=lfsr:width=8"},
        {"apps/lib/circuits/gamma-resc.lua", "source=sobol length=1024"},
        {"apps/circuits/examples/p2lsg.lua", "length=4"},
        {"apps/circuits/examples/p2lsg.lua", "length=65536"},
        {"apps/lib/circuits/median-fsm.lua", "source=lfsr:steps=16"},
        {"apps/lib/circuits/kde.lua", "source=lfsr:steps=16"},
    };
    for (size_t i = 0; i < COUNT_OF(SOUND); i++) {
        const char *warning = stochsim_warning_at(build(SOUND[i][0], SOUND[i][1]), 0);
        cr_expect_null(warning, "%s: %s", SOUND[i][1], warning);
    }
}

static bool warns_of_product(const char *second_stream, const char *coding) {
    const char *circuit = text("local r, b = source(), input('b') local x = sng(input('a'), r) "
                               "output('y', mul(x, %s, {coding = '%s'}), {})",
                               second_stream, coding);
    const char *warning = stochsim_warning_at(build(circuit, ""), 0);
    cr_expect(!warning || strstr(warning, "two streams from one source"), "%s", warning);
    return warning;
}

Test(review, a_product_of_dependent_streams_gets_a_warning) {
    static const char *const DEPENDENT[] = {"sng(b, r)",
                                            "sng(b, invert(r))",
                                            "sng(b, permute(r, {1, 2, 3, 4, 5, 6, 8, 7}))",
                                            "sng(b, permute(r, {2, 1}))",
                                            "sng(b, delay(r, 0))",
                                            "sng(0.5, invert(r))",
                                            "~sng(b, r)",
                                            "~x",
                                            "mul(sng(0.75), sng(b, r))"};
    static const char *const INDEPENDENT[] = {"sng(b)",
                                              "sng(b, permute(r, {8, 7, 6, 5, 4, 3, 2, 1}))",
                                              "sng(b, permute(r, {5, 6, 7, 8, 1, 2, 3, 4}))",
                                              "sng(b, delay(r, 1))",
                                              "delay(x)",
                                              "stanh(x)",
                                              "x ~ sng(0.5)"};
    static const char *const CODINGS[] = {"unipolar", "bipolar"};
    for (size_t c = 0; c < COUNT_OF(CODINGS); c++) {
        for (size_t i = 0; i < COUNT_OF(DEPENDENT); i++)
            cr_expect(warns_of_product(DEPENDENT[i], CODINGS[c]), "%s", DEPENDENT[i]);
        for (size_t i = 0; i < COUNT_OF(INDEPENDENT); i++)
            cr_expect_not(warns_of_product(INDEPENDENT[i], CODINGS[c]), "%s", INDEPENDENT[i]);
    }
}

static void count_warning(void *n_warnings, const char *text) {
    (void)text;
    ++*(int *)n_warnings;
}

static int count_warnings(const stochsim_circuit *circuit, const char *settings) {
    int n_warnings = 0;
    cr_assert_eq(
        stochsim_each_warning(circuit, options_of(settings), count_warning, &n_warnings, NULL),
        STOCHSIM_OK);
    return n_warnings;
}

Test(review, warnings_follow_the_run_and_not_the_build) {
    const stochsim_circuit *slow = build("mul", "source=clockdiv");
    cr_expect_eq(count_warnings(slow, "length=65536"), 0);
    cr_expect_eq(count_warnings(slow, "length=4096"), 1);
    const stochsim_circuit *fsm = build(FSM, "source=lfsr:steps=16");
    for (int seed = 1; seed <= 100; seed++)
        cr_expect_eq(count_warnings(fsm, text("seed=%d length=4096", seed)), 0, "seed %d", seed);
}
