#include "tests/support.h"

#include <stdlib.h>
#include <string.h>

#define NONE stochsim_nothing()
#define PARAM(name, value) stochsim_named(name, value)

static stochsim_status square_model(void *n_calls, stochsim_model_batch *batch,
                                    stochsim_error *error) {
    (void)error;
    ++*(int *)n_calls;
    for (size_t p = 0; p < batch->n_points; p++)
        batch->exact[p] = batch->values[p] * batch->values[p];
    return STOCHSIM_OK;
}

static stochsim_circuit *finish(stochsim_builder *b) {
    stochsim_error error;
    stochsim_circuit *circuit = NULL;
    cr_assert_eq(stochsim_builder_finish(b, &circuit, &error), STOCHSIM_OK, "%s", error.message);
    stochsim_builder_free(b);
    return circuit;
}

Test(builder, makes_the_circuit_that_lua_does_faults_included) {
    const char *settings = "length=300 source=shared fault-rate=0.05 fault-sites=all";
    stochsim_builder *b = stochsim_builder_new("in C", options_of(settings));
    stochsim_item x = stochsim_add_input(b, "x", STOCHSIM_LIST(PARAM("bits", stochsim_number(6))));
    stochsim_item r = stochsim_add_source(
        b, "lfsr", STOCHSIM_LIST(PARAM("taps", stochsim_numbers((double[]){16, 15, 13, 4}, 4))));
    stochsim_item a = stochsim_add_element(b, "sng", STOCHSIM_LIST(x, r), NONE);
    stochsim_item c =
        stochsim_add_element(b, "sng", STOCHSIM_LIST(x, stochsim_invert_source(b, r)), NONE);
    stochsim_item q = stochsim_add_register(b, stochsim_number(1));
    stochsim_set_register(b, q,
                          stochsim_add_gate(b, 0x96, a, q, stochsim_add_stream(b, "s", NONE)));
    stochsim_item pair = stochsim_add_element(b, "synchronizer", STOCHSIM_LIST(q, c), NONE);
    stochsim_item count = stochsim_add_element(b, "parallel_counter", STOCHSIM_LIST(pair), NONE);
    stochsim_add_output(b, "n", count, NONE);
    stochsim_add_output(b, "y",
                        stochsim_add_element(b, "btanh", STOCHSIM_LIST(count),
                                             STOCHSIM_LIST(PARAM("states", stochsim_number(4)))),
                        NONE);
    stochsim_circuit *from_c = finish(b);
    const stochsim_circuit *from_lua = build(
        "local x = input('x', {bits = 6}) local r = source('lfsr', {taps = {16, 15, 13, 4}}) "
        "local a = sng(x, r) local c = sng(x, invert(r)) local q = register(1) "
        "q:set(gate(a, q, stream('s'), 0x96)) local n = parallel_counter({synchronizer(q, c)}) "
        "output('n', n) output('y', btanh(n, 4))",
        settings);
    layout shape = {&(stochsim_block){.n_lanes = 70}, .n_blocks = 1};
    expect_equal_counts(run_on(engine_of(""), from_c, settings, shape),
                        run_on(engine_of(""), from_lua, settings, shape), "C against Lua");
    stochsim_circuit_free(from_c);
}

Test(builder, calls_a_model_only_for_its_values) {
    int n_calls = 0;
    stochsim_builder *b = stochsim_builder_new("square", NULL);
    stochsim_item x = stochsim_add_stream(b, "x", NONE);
    stochsim_add_output(b, "y", stochsim_add_element(b, "square", STOCHSIM_LIST(x), NONE), NONE);
    stochsim_set_model(b, square_model, &n_calls, NULL);
    stochsim_circuit *circuit = finish(b);
    run_on(engine_of(""), circuit, "length=8",
           (layout){&(stochsim_block){.n_lanes = 1}, .n_blocks = 1});
    cr_expect_eq(n_calls, 0);
    double exact[2];
    cr_assert_eq(
        stochsim_exact_batch(
            circuit, &(stochsim_model_batch){2, (double[]){0.5, 0.25}, .exact = exact}, NULL),
        STOCHSIM_OK);
    cr_expect(n_calls == 1 && exact[0] == 0.25 && exact[1] == 0.0625);
    stochsim_circuit_free(circuit);
}

static void expect_refusal(stochsim_builder *b, const char *phrase) {
    stochsim_error error;
    stochsim_circuit *circuit = NULL;
    stochsim_add_output(b, "later", stochsim_number(2), NONE);
    cr_expect_eq(stochsim_builder_finish(b, &circuit, &error), STOCHSIM_INVALID);
    cr_expect(!circuit && strstr(error.message, phrase), "%s", error.message);
    stochsim_builder_free(b);
}

Test(builder, keeps_its_first_failure) {
    stochsim_builder *b = stochsim_builder_new("one", NULL),
                     *other = stochsim_builder_new("other", NULL);
    stochsim_item x = stochsim_add_stream(b, "x", NONE);
    stochsim_add_element(other, "not_gate", STOCHSIM_LIST(x), NONE);
    expect_refusal(other, "another circuit");
    stochsim_builder_set_line(b, 7);
    cr_expect_eq(stochsim_add_element(b, "stanhh", STOCHSIM_LIST(x), NONE).kind,
                 STOCHSIM_ITEM_NOTHING);
    stochsim_set_model(b, square_model, strdup("freed all the same"), free);
    expect_refusal(b, "one:7: unknown element 'stanhh'; did you mean 'stanh'?");
    stochsim_circuit *circuit = NULL;
    stochsim_add_output(NULL, "y", stochsim_add_input(NULL, "x", NONE), NONE);
    cr_expect_eq(stochsim_builder_finish(NULL, &circuit, NULL), STOCHSIM_NO_MEMORY);
}
