/* Each element's formula, across its parameters and fan-ins: it holds, or there is a warning. */
#include "sce/elements/element.h"
#include "tests/support.h"

#include <stdlib.h>
#include <string.h>

enum { N_LANES = 109, LENGTH = 8192, N_POINTS = 7 };

/* Inputs lie where the row's notes give its tolerance, and an array adds up to between -1 and 1. */
static double value_at(const element *e, const stochsim_circuit *circuit, size_t input, int point) {
    static const double PROBABILITIES[N_POINTS] = {0.03, 0.3, 0.47, 0.51, 0.56, 0.75, 0.97};
    const stochsim_input *declared = stochsim_input_at(circuit, input);
    double n_inputs = (double)stochsim_circuit_summary(circuit)->n_inputs;
    bool is_sum = e->ports[0].kind == PORT_COUNT;
    double p = PROBABILITIES[((size_t)point + (is_sum ? 0 : 3 * input)) % N_POINTS];
    if (input == 1 && strcmp(e->topic.name, "div") == 0)
        p = 0.75 + p / 4;
    if (input == 1 && strcmp(e->topic.name, "linear_gain") == 0)
        p *= 0.75;
    double value = declared->bipolar ? 2 * p - 1 : p;
    if (strcmp(e->topic.name, "btanh") == 0)
        return value / fmax(sqrt(n_inputs), 2) / (point % 2 ? 1 : fmax(sqrt(n_inputs) / 2, 1));
    return is_sum ? value / n_inputs * (n_inputs > 16 ? 0.75 : 1) : value;
}

/* The largest distance of a mean over the lanes from the formula, less its sampling error. */
static double largest_error(const element *e, const stochsim_circuit *circuit, uint32_t length) {
    const stochsim_summary *summary = stochsim_circuit_summary(circuit);
    enum { N_ALL = N_POINTS * N_LANES };
    double(*values)[N_ALL] = test_alloc(summary->n_inputs, sizeof *values), largest = 0;
    const double **inputs = test_alloc(summary->n_inputs, sizeof *inputs);
    for (size_t i = 0; i < summary->n_inputs; i++) {
        inputs[i] = values[i];
        for (int lane = 0; lane < N_ALL; lane++)
            values[i][lane] = value_at(e, circuit, i, lane / N_LANES);
    }
    uint64_t found[MAX_RESULTS][N_ALL];
    cr_assert_eq(stochsim_run(engine_of("engine=single"), circuit,
                              options_of(text("length=%u", length)), N_ALL, inputs,
                              (uint64_t *[]){found[0], found[1]}, NULL),
                 STOCHSIM_OK);
    uint32_t *codes = test_alloc(summary->n_inputs, sizeof *codes);
    for (size_t first = 0; first < N_ALL; first += N_LANES) {
        double exact[MAX_RESULTS];
        for (size_t i = 0; i < summary->n_inputs; i++)
            stochsim_encode(stochsim_input_at(circuit, i), values[i][first], &codes[i], NULL);
        cr_assert_eq(stochsim_exact(circuit, codes, exact, NULL), STOCHSIM_OK);
        for (size_t o = 0; o < summary->n_outputs; o++) {
            const uint64_t *counts = found[o] + first;
            const stochsim_output *output = stochsim_output_at(circuit, o);
            double mean = stochsim_output_value(output, mean_of(counts, N_LANES), length);
            double spread = sqrt(covariance_of(counts, counts, N_LANES) / N_LANES) / length *
                            (output->bipolar ? 2 : 1);
            largest = fmax(largest, fabs(mean - exact[o]) - SIGMAS * spread);
        }
    }
    return largest;
}

/* Returns whether there is a warning. A length that a warning advises must itself be enough. */
static bool check(const char *name, const char *settings) {
    const element *e = element_named(name);
    const char *warning = stochsim_warning_at(build(name, settings), 0);
    const char *advice = warning ? strstr(warning, "--length ") : NULL;
    uint32_t length = advice ? (uint32_t)strtoul(advice + strlen("--length "), NULL, 10) : LENGTH;
    const stochsim_circuit *circuit = build(name, text("%s length=%u", settings, length));
    if (length <= 8 * LENGTH && !stochsim_warning_at(circuit, 0)) {
        double error = largest_error(e, circuit, length);
        cr_expect_leq(error, fmax(e->tolerance, 0.05), "%s, %s: %g", name, settings, error);
    }
    return warning;
}

static bool is_buildable(const element *e, const char *settings) {
    stochsim_error error;
    return try_build(e->topic.name, settings, &error);
}

Test(ranges, every_whole_parameter_keeps_the_formula_or_warns) {
    static const uint32_t VALUES[] = {0, 1, 2, 3, 4, 5, 6, 8, 10, 12, 16, 32, 128, 256, 1024};
    const element *e = NULL;
    for (size_t i = 0; (e = element_at(i)); i++) {
        for (const parameter *p = e->params; p < e->params + MAX_PARAMS && p->name; p++) {
            bool is_tried =
                p->kind == PARAM_WHOLE && !same(p->name, "inputs") && !same(p->name, "temporal");
            for (size_t k = 0; is_tried && k < COUNT_OF(VALUES) * (e->bipolar_formula ? 2 : 1);
                 k++) {
                const char *settings =
                    text("%s=%u coding=%s", p->name, VALUES[k % COUNT_OF(VALUES)],
                         k < COUNT_OF(VALUES) ? "unipolar" : "bipolar");
                if (!(e->traits & BINARY) && is_buildable(e, settings))
                    check(e->topic.name, settings);
            }
        }
    }
}

Test(ranges, defaults_follow_the_fan_in) {
    static const unsigned FAN_INS[] = {1, 3, 16, 17, 100, 1024};
    for (size_t i = 0; i < COUNT_OF(FAN_INS); i++) {
        const char *inputs = text("inputs=%u bits=16", FAN_INS[i]);
        bool is_wide = FAN_INS[i] > 256;
        cr_expect(!check("mux_n", inputs) && !check("parallel_counter", inputs));
        cr_expect(!check("nonscaled_add", inputs));
        cr_expect_eq(check("nonscaled_add", text("%s coding=bipolar", inputs)), is_wide);
        cr_expect_eq(check("btanh", inputs), FAN_INS[i] > 16);
        cr_expect(!check("btanh", text("%s gain=1", inputs)));
        const char *weights = "1";
        for (unsigned k = 1; k < FAN_INS[i]; k++)
            weights = text("%s+%d", weights, (int)(k % 7) - 2);
        cr_expect(!check("weighted_mux", text("weights=%s coding=bipolar", weights)));
    }
}

static const char *param_of(const stochsim_circuit *circuit, const char *name) {
    size_t i = 0;
    while (strcmp(stochsim_param_at(circuit, i)->name, name) != 0)
        i++;
    return stochsim_param_at(circuit, i)->value;
}

/* The states are those of two published simulators. */
Test(ranges, a_gain_chooses_the_states) {
    static const char *const CASES[][2] = {{"inputs=16 gain=0.5", "12"},
                                           {"inputs=64 gain=0.25", "20"},
                                           {"inputs=256 gain=0.25", "106"},
                                           {"inputs=16 gain=1", "32"}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        cr_expect_str_eq(param_of(build("btanh", CASES[i][0]), "states"), CASES[i][1]);
        cr_expect(!check("btanh", CASES[i][0]));
    }
    cr_expect(check("btanh", "inputs=4 gain=4"));
    cr_expect_str_eq(param_of(build("nonscaled_add", "inputs=16 coding=bipolar"), "depth"), "8");
}

Test(ranges, a_product_of_correlated_streams_warns) {
    static const char *const CASES[][2] = {{"mul(a, a)", "use square()"},
                                           {"mul(a, sng(0.25, r))", "from one source"},
                                           {"mul(a, sng(0.25, delay(r)))", NULL},
                                           {"mul(a, sng(0.25))", NULL},
                                           {"mul(a, delay(a))", NULL},
                                           {"a & sng(0.25, r)", NULL}};
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const char *script =
            text("local r = source() local a = sng(input('a'), r) output('y', %s)", CASES[i][0]);
        const char *warning = stochsim_warning_at(build(script, ""), 0);
        cr_expect(CASES[i][1] ? warning && strstr(warning, CASES[i][1]) : !warning, "%s",
                  CASES[i][0]);
    }
}
