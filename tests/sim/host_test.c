/* The library inside a program that has a locale, threads and children of its own. */
#include "tests/support.h"

#include <stdlib.h>
#include <string.h>

/* Compiles the locale into a folder, so that the system needs only its sources. */
static void enter_german_locale(void) {
    char folder[] = "/tmp/stochsim-locale-XXXXXX";
    cr_assert(mkdtemp(folder));
    setenv("LOCPATH", folder, 1);
    /* NOLINTBEGIN(cert-env33-c) */
    bool is_set = system(text("localedef -i de_DE -f UTF-8 %s/de_DE.UTF-8", folder)) == 0 &&
                  setlocale(LC_ALL, "de_DE.UTF-8");
    cr_assert_eq(system(text("rm -r %s", folder)), 0);
    /* NOLINTEND(cert-env33-c) */
    if (!is_set)
        cr_skip_test("the locale de_DE cannot be built here");
    cr_assert_str_eq(text("%.1f", 0.5), "0,5");
}

Test(host, the_locale_changes_nothing) {
    const char *circuit = "local s = {} "
                          "for name, value in pairs({a = input('a'), B = input('B')}) do "
                          "  s[name] = wire(name .. 'x', sng(value)) end "
                          "output('y', wire('w' .. 0.5, s.a & ~s.B & sng(tonumber('0.75'))))";
    const char *settings = "length=300 fault-rate=0.25 fault-sites=[A-Z]x+w?.?";
    counted wanted = run_lanes(circuit, settings, 64, NULL);
    enter_german_locale();
    expect_equal_counts(run_lanes(circuit, settings, 64, NULL), wanted, "de_DE");
    cr_expect_neq(stochsim_find_wire(build(circuit, ""), "w0.5"), SIZE_MAX);
    stochsim_error error;
    cr_expect(!try_build("output('y', sng(1.5))", "", &error) && strstr(error.message, "1.5"));
}
