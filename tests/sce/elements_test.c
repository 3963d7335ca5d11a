#include "sce/elements/element.h"
#include "tests/support.h"

#include <string.h>

static const char *const CODINGS[] = {"coding=unipolar", "coding=bipolar"};

static size_t n_codings(const element *e) {
    return e->bipolar_formula ? 2 : 1;
}

static const layout SHAPE = {&(stochsim_block){1, 2, 0, 100}, .n_blocks = 1};

Test(elements, every_one_matches_reference_on_the_cpu) {
    const element *e = NULL;
    for (size_t i = 0; (e = element_at(i)); i++) {
        for (size_t k = 0; k < 2 * n_codings(e); k++) {
            const char *settings =
                text("length=77 bits=5 %s source=%s", CODINGS[k / 2], k % 2 ? "random" : "lfsr");
            const stochsim_circuit *circuit = build(e->topic.name, settings);
            counted wanted = run_on(engine_of("engine=reference"), circuit, settings, SHAPE);
            for (const char *const *engine = cpu_engines(); *engine; engine++)
                expect_equal_counts(run_on(engine_of(*engine), circuit, settings, SHAPE), wanted,
                                    text("%s, %s, %s", e->topic.name, settings, *engine));
        }
    }
}

static const char *lua_calling(const element *e, bool bipolar) {
    static const char *const ARGUMENTS[][MAX_PORTS] = {[PORT_STREAM] = {"s[1]", "s[2]", "s[3]"},
                                                       [PORT_STREAMS] = {"s"},
                                                       [PORT_BUS] = {"bits(x)", "s"},
                                                       [PORT_COUNT] = {"parallel_counter(s)"},
                                                       [PORT_VALUE] = {"x", "x"}};
    const char *arguments = "";
    for (size_t i = 0; i < count_ports(e->ports, MAX_PORTS) && e->ports[i].kind < PORT_SELECT; i++)
        arguments =
            text("%s%s, ", arguments,
                 strcmp(e->topic.name, "state_machine") ? ARGUMENTS[e->ports[i].kind][i] : "s[1]");
    const char *settings = bipolar ? "coding = 'bipolar', " : "";
    for (const parameter *p = e->params; p < e->params + MAX_PARAMS; p++)
        if (p->kind == PARAM_LIST && p->preset)
            settings = text("%s%s = '%s', ", settings, p->name, p->preset);
    return text("for i, y in ipairs({%s(%s{%s})}) do output('%s %d ' .. i, y) end ", e->topic.name,
                arguments, settings, e->topic.name, bipolar);
}

/* A kernel takes seconds to compile, so each holds a group of elements side by side. */
Test(elements, every_one_matches_reference_on_opencl) {
    enum { GROUP = 12 };
    stochsim_engine *opencl = opencl_or_skip();
    for (size_t first = 0; element_at(first); first += GROUP) {
        const char *script =
            "local x = input('x', {bits = 4}) local s = {sng(x), sng(0.25), sng(0.75), sng(0.5)} ";
        for (size_t i = first; i < first + GROUP && element_at(i); i++)
            for (size_t k = 0; k < n_codings(element_at(i)); k++)
                script = text("%s%s", script, lua_calling(element_at(i), k));
        const stochsim_circuit *circuit = build(script, "");
        expect_equal_counts(run_on(opencl, circuit, "length=77", SHAPE),
                            run_on(engine_of("engine=reference"), circuit, "length=77", SHAPE),
                            script);
    }
}

enum { N_LANES = 1024, SETTLED = 4096, MEASURED = 4096, MOST_INPUTS = 4 };

/* The mean output after the start has been forgotten, and its standard error over the lanes. */
static void measure(const stochsim_circuit *circuit, size_t output, const double *values,
                    double *mean, double *spread) {
    const uint32_t lengths[] = {SETTLED, SETTLED + MEASURED};
    counted found = run_on(engine_of("engine=single"), circuit, "",
                           (layout){&(stochsim_block){.n_lanes = N_LANES}, 1, lengths, 2, values});
    uint64_t *early = found.counts + output * N_LANES, *late = early + found.n_counts / 2;
    for (size_t lane = 0; lane < N_LANES; lane++)
        late[lane] -= early[lane];
    const stochsim_output *o = stochsim_output_at(circuit, output);
    *mean = stochsim_output_value(o, mean_of(late, N_LANES), MEASURED);
    *spread = sqrt(covariance_of(late, late, N_LANES) / N_LANES) / MEASURED * (o->bipolar ? 2 : 1);
}

/* Brings a probability into the range for which a row's notes give its tolerance. */
static double within_range(const element *e, size_t input, double probability) {
    if (strcmp(e->topic.name, "btanh") == 0)
        return 0.25 + probability / 2;
    if (strcmp(e->topic.name, "div") == 0 && input == 1)
        return 0.75 + probability / 4;
    return strcmp(e->topic.name, "linear_gain") == 0 && input == 1 ? 0.75 * probability
                                                                   : probability;
}

static void check_formula(const element *e, const char *coding) {
    const stochsim_circuit *circuit = build(e->topic.name, coding);
    const stochsim_summary *summary = stochsim_circuit_summary(circuit);
    for (uint32_t point = 0; point < 12; point++) {
        double values[MOST_INPUTS] = {0}, exact[MAX_RESULTS], mean = 0, spread = 0;
        uint32_t codes[MOST_INPUTS];
        for (uint32_t i = 0; i < summary->n_inputs; i++) {
            const stochsim_input *input = stochsim_input_at(circuit, i);
            double probability = (1 + (point * (5 + 6 * i) + 13 * i) % 31) / 32.0;
            codes[i] = (uint32_t)ldexp(within_range(e, i, probability), (int)input->n_bits);
            values[i] = stochsim_decode(input, codes[i]);
        }
        cr_assert_eq(stochsim_exact(circuit, codes, exact, NULL), STOCHSIM_OK);
        for (size_t o = 0; o < summary->n_outputs; o++) {
            measure(circuit, o, values, &mean, &spread);
            cr_expect_leq(fabs(mean - exact[o]), e->tolerance + SIGMAS * spread + 1e-4,
                          "%s, %s, at %g %g: %g, not %g", e->topic.name, coding, values[0],
                          values[1], mean, exact[o]);
        }
    }
}

/* The allowance is the row's tolerance, the sampling error, and 1e-4 for 16-bit constants. */
Test(elements, every_one_meets_its_formula) {
    for (size_t i = 0; element_at(i); i++)
        for (size_t k = 0; k < n_codings(element_at(i)); k++)
            check_formula(element_at(i), CODINGS[k]);
}

/* A counter's chance of a step up and of a step down in a state, and of a 1 there. */
typedef void chain_rule(int state, int n_states, const double *values, double chances[3]);

static void plain_steps(double x, double chances[3]) {
    chances[0] = (1 + x) / 2;
    chances[1] = 1 - chances[0];
}

static void stanh_rule(int s, int n, const double *v, double chances[3]) {
    plain_steps(v[0], chances);
    chances[2] = 2 * s >= n;
}

static void abs_rule(int s, int n, const double *v, double chances[3]) {
    plain_steps(v[0], chances);
    chances[2] = (2 * s >= n) == s % 2;
}

static void sexp_rule(int s, int n, const double *v, double chances[3]) {
    plain_steps(v[0], chances);
    chances[2] = s < n - 2;
}

static void two_sided_rule(int s, int n, const double *v, double chances[3]) {
    plain_steps(v[0], chances);
    chances[2] = s >= 2 && s < n - 2;
}

static void gain_rule(int s, int n, const double *v, double chances[3]) {
    stanh_rule(s, n, v, chances);
    chances[2 * s >= n ? 0 : 1] *= v[1];
}

static void divider_rule(int s, int n, const double *v, double chances[3]) {
    chances[2] = (double)s / n;
    chances[0] = v[0] * (1 - v[1] * chances[2]);
    chances[1] = (1 - v[0]) * v[1] * chances[2];
}

/* In a chain that moves by single steps, the flow up from a state equals the flow down to it. */
static double steady_state(chain_rule *rule, int n_states, const double *values) {
    double weight = 1, total = 0, ones = 0, here[3], above[3];
    for (int state = 0; state < n_states; state++) {
        rule(state, n_states, values, here);
        rule(state + 1, n_states, values, above);
        total += weight;
        ones += weight * here[2];
        weight *= here[0] / above[1];
    }
    return ones / total;
}

/* The chain gives the true steady state, and so also derives the tolerance in each row. */
Test(elements, counters_reach_the_steady_state_of_their_chains) {
    static const struct {
        const char *name;
        chain_rule *rule;
        int n_states;
    } MACHINES[] = {{"stanh", stanh_rule, 32},      {"abs", abs_rule, 32},
                    {"sexp", sexp_rule, 32},        {"two_sided_exp", two_sided_rule, 32},
                    {"linear_gain", gain_rule, 32}, {"div", divider_rule, 64}};
    for (size_t m = 0; m < COUNT_OF(MACHINES); m++) {
        const stochsim_circuit *circuit = build(MACHINES[m].name, "");
        const stochsim_input *first = stochsim_input_at(circuit, 0);
        for (uint32_t step = 1; step < 512; step++) {
            uint32_t codes[] = {step % 256 * 256 + 128, step < 256 ? 32768 : 49152};
            double values[] = {stochsim_decode(first, codes[0]), codes[1] / 65536.0}, exact = 0,
                   mean = 0, spread = 0;
            double steady = stochsim_output_value(
                stochsim_output_at(circuit, 0),
                steady_state(MACHINES[m].rule, MACHINES[m].n_states, values), 1);
            stochsim_exact(circuit, codes, &exact, NULL);
            cr_expect_leq(fabs(steady - exact), element_named(MACHINES[m].name)->tolerance,
                          "%s at %g %g: %g", MACHINES[m].name, values[0], values[1],
                          steady - exact);
            if (step >= 104 && step <= 152 && step % 8 == 0) {
                measure(circuit, 0, values, &mean, &spread);
                cr_expect_float_eq(mean, steady, SIGMAS * spread + 1e-5, "%s at %g",
                                   MACHINES[m].name, values[0]);
            }
        }
    }
}

Test(elements, btanh_reaches_the_steady_state_of_its_chain) {
    enum { N_STATES = 32, N_INPUTS = 4 };
    const double values[N_INPUTS] = {0.75, -0.5, 0.125, -0.25};
    double ones[N_INPUTS + 1] = {1}, shares[N_STATES] = {[N_STATES / 2] = 1}, upper = 0, mean = 0,
                           spread = 0;
    for (int i = 0; i < N_INPUTS; i++)
        for (int k = i + 1; k >= 0; k--)
            ones[k] = ones[k] * (1 - values[i]) / 2 + (k ? ones[k - 1] * (1 + values[i]) / 2 : 0);
    for (int cycle = 0; cycle < SETTLED; cycle++) {
        double next[N_STATES] = {0};
        for (int s = 0; s < N_STATES; s++)
            for (int k = 0; k <= N_INPUTS; k++)
                next[(int)fmin(fmax(s + 2 * k - N_INPUTS, 0), N_STATES - 1)] += shares[s] * ones[k];
        memcpy(shares, next, sizeof shares);
    }
    for (int s = N_STATES / 2; s < N_STATES; s++)
        upper += shares[s];
    measure(build("btanh", ""), 0, values, &mean, &spread);
    cr_expect_float_eq(mean, 2 * upper - 1, SIGMAS * spread);
}

Test(elements, toggle_adder_counts_exactly) {
    counted found = run_lanes("local a, b = sng(input('a')), sng(input('b')) output('a', a) "
                              "output('b', b) output('y', toggle_add(a, b))",
                              "length=333", 200, NULL);
    for (size_t lane = 0; lane < 200; lane++)
        cr_assert_eq(found.counts[400 + lane], (found.counts[lane] + found.counts[200 + lane]) / 2);
}

static double scc_after(const char *element_call, const char *sources) {
    const char *circuit = text("local r = source() local a, b = %s(sng(0.5, r), sng(0.375, %s), 8) "
                               "output('a', a) output('b', b) output('both', a & b)",
                               element_call, sources);
    const uint64_t *counts = run_lanes(circuit, "length=100000", 1, NULL).counts;
    return stochsim_scc(100000, counts[0], counts[1], counts[2]);
}

Test(elements, correlation_moves_the_right_way) {
    cr_expect_gt(scc_after("synchronizer", "source()"), 0.98);
    cr_expect_lt(scc_after("desynchronizer", "source()"), -0.98);
    /* Two buffers of n give out the bits of one cycle together with chance 1 / (2n - 1). */
    cr_expect_float_eq(scc_after("decorrelator", "r"), 1 / 15.0, 0.03);
}

/* Qian and others' coefficients for x^0.45; and a polynomial is fitted exactly, or held to [0, 1].
 */
Test(elements, bernstein_fits_match_published_and_exact_ones) {
    const char *circuit =
        "local function check(f, wanted, allowed)"
        "  for i, c in ipairs(bernstein(f, #wanted - 1)) do assert(math.abs(c - "
        "wanted[i]) < allowed, i .. ': ' .. c) end "
        "end "
        "check(function(x) return x ^ 0.45 end, {.0955, .7207, .3476, .9988, "
        ".7017, .9695, .9939}, 2e-4)"
        "check(function(x) return 1/4 + 9/8 * x - 15/8 * x^2 + 5/4 * x^3 end, "
        "{2/8, 5/8, 3/8, 6/8}, 1e-9)"
        "check(function(x) return math.max(0, math.min(1, 3 * x - 1)) end, {0, 1}, 1e-9)"
        "output('y', constant(0))";
    cr_expect(build(circuit, ""));
}

Test(elements, state_machine_tables_can_be_mealy_and_take_several_inputs) {
    const char *circuit = "local a, b = sng(input('a')), sng(input('b'))"
                          "output('table', state_machine({a, b}, {next = {{0, 1, 1, 0}, {1, 0, 0, "
                          "1}}, output = {{0, 0, 0, 1}, {0, 1, 1, 1}}, start = 0}))"
                          "output('gates', toggle_add(a, b))";
    counted found = run_lanes(circuit, "length=200", 100, NULL);
    cr_expect_arr_eq(found.counts, found.counts + 100, 100 * sizeof(uint64_t));
}

Test(elements, stream_metrics_match_worked_values) {
    cr_expect_eq(stochsim_scc(8, 4, 2, 2), 1);
    cr_expect_eq(stochsim_scc(8, 6, 4, 2), -1);
    cr_expect_eq(stochsim_scc(8, 8, 3, 3), 0);
    cr_expect_eq(stochsim_zce(8, 3, 3, 1), 0); /* 9/64 is as near to 1/8 as 8 bits can come. */
    cr_expect_eq(stochsim_zce(8, 3, 3, 3), 14 / 64.0);
    cr_expect_eq(stochsim_pearson(8, 4, 4, 3), 0.5);
}
