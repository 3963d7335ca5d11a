/* The library inside a program that has a locale, threads and children of its own. */
#include "tests/support.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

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

static const char MACHINE[] = "output('y', stanh(sng(0.55)))";

static counted run_machine(stochsim_engine *engine, size_t n_lanes) {
    return run_on(engine, build(MACHINE, ""), "length=50",
                  (layout){&(stochsim_block){.n_lanes = n_lanes}, .n_blocks = 1});
}

/* Returns the threads that a child's run used, or 0 if it failed, hung or got other counts. */
static int threads_in_a_child(stochsim_engine *engine, rlim_t spare_bytes) {
    enum { N_LANES = 100000 };
    counted wanted = run_machine(engine_of("engine=single"), N_LANES);
    pid_t child = fork();
    if (child == 0) {
        char pages[32] = "";
        FILE *statm = fopen("/proc/self/statm", "re");
        if (spare_bytes && statm && fgets(pages, sizeof pages, statm)) {
            rlim_t most = strtoul(pages, NULL, 10) * (rlim_t)getpagesize() + spare_bytes;
            setrlimit(RLIMIT_AS, &(struct rlimit){most, most});
        }
        alarm(20);
        counted found = run_machine(engine, N_LANES);
        bool is_right = !memcmp(found.counts, wanted.counts, N_LANES * sizeof(uint64_t));
        _exit(is_right ? 100 + (int)stochsim_engine_describe(engine)->n_threads : 0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFEXITED(status) ? MAX(WEXITSTATUS(status) - 100, 0) : 0;
}

#ifdef _OPENMP
Test(host, a_forked_child_has_threads_whatever_its_parent_did_with_openmp) {
    int n_threads = 0;
#pragma omp parallel num_threads(3) reduction(+ : n_threads)
    n_threads++;
    cr_assert_eq(n_threads, 3);
    stochsim_engine *engine = engine_of("threads=3");
    cr_expect_eq(threads_in_a_child(engine, 0), 3);
    run_machine(engine, 100000);
    cr_expect_eq(threads_in_a_child(engine, 0), 3);
    run_machine(engine, 1);
    cr_expect_eq(stochsim_engine_describe(engine)->n_threads, 1);
}
#endif

Test(host, a_run_makes_do_with_the_threads_that_can_be_made) {
    if (getenv("STOCHSIM_TEST_SANITIZED"))
        cr_skip_test("sanitizers need more address space");
    int n_threads = threads_in_a_child(engine_of("threads=100"), 60 << 20);
    cr_expect(n_threads >= 1 && n_threads < 100, "%d", n_threads);
}

static void *open_opencl(void *options) {
    stochsim_engine *engine = NULL;
    stochsim_engine_new(options, &engine, NULL);
    return engine;
}

Test(host, engines_open_from_several_threads_at_once) {
    pthread_t threads[6];
    stochsim_options *options = options_of("engine=opencl");
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        pthread_create(&threads[i], NULL, open_opencl, options);
    size_t n_opened = 0;
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        void *engine = NULL;
        pthread_join(threads[i], &engine);
        n_opened += engine != NULL;
        stochsim_engine_free(engine);
    }
    opencl_or_skip();
    cr_expect_eq(n_opened, COUNT_OF(threads));
}

static void read_bad_code(void *code, stochsim_span span, size_t input, uint32_t *codes) {
    (void)input;
    for (size_t i = 0; i < span.n_lanes; i++)
        codes[i] = span.lane + i == 1234 ? *(uint32_t *)code : 0;
}

static void ignore_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                          const uint64_t *counts) {
    (void)context, (void)span, (void)length_index, (void)output, (void)counts;
}

Test(host, codes_out_of_range_are_refused) {
    static const struct {
        const char *circuit;
        uint32_t largest;
    } CASES[] = {{"output('y', sng(input('x', {bits = 4})))", 16},
                 {"output('y', sng(pixel()))", 255}};
    const char *const engines[] = {"engine=reference", "engine=single", "threads=2", NULL};
    for (size_t i = 0; i < COUNT_OF(CASES) * COUNT_OF(engines); i++) {
        const stochsim_circuit *circuit = build(CASES[i % 2].circuit, "");
        stochsim_engine *engine = engines[i / 2] ? engine_of(engines[i / 2]) : opencl_or_skip();
        uint32_t code = CASES[i % 2].largest, length = 4;
        stochsim_error error;
        stochsim_work work = {&(stochsim_block){.n_lanes = 5000},
                              1,
                              &length,
                              1,
                              read_bad_code,
                              ignore_counts,
                              NULL,
                              &code};
        cr_expect_eq(stochsim_run_work(engine, circuit, options_of(""), &work, NULL), STOCHSIM_OK);
        code++;
        cr_expect_eq(stochsim_run_work(engine, circuit, options_of(""), &work, &error),
                     STOCHSIM_INVALID);
        cr_expect(strstr(error.message, text("not %u", code)));
        cr_expect_eq(stochsim_exact(circuit, &code, &(double){0}, NULL), STOCHSIM_INVALID);
        cr_expect_eq(stochsim_trace(circuit, options_of(""), &code, NULL, NULL, NULL, NULL),
                     STOCHSIM_INVALID);
    }
}
