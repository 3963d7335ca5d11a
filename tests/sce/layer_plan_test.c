/* The public layer plan. */
#include "tests/support.h"

enum {
    N_SAMPLES = 70,
    N_INPUTS = 37,
    N_OUTPUTS = 21,
    N_CODES = N_SAMPLES * N_INPUTS,
    N_WEIGHTS = N_OUTPUTS * N_INPUTS
};
enum { N_COUNTS = N_SAMPLES * N_OUTPUTS, COUNT_BYTES = N_COUNTS * sizeof(int32_t) };

static int32_t *codes_from(int32_t low, size_t n_codes, uint64_t salt) {
    int32_t *codes = test_alloc(n_codes, sizeof *codes);
    for (size_t i = 0; i < n_codes; i++)
        codes[i] = low + (int32_t)(scatter(i, salt) % (uint32_t)(257 - low));
    return codes;
}

static stochsim_layer_plan *plan_of(const char *kind, const char *scales, const char *settings) {
    stochsim_design *design = NULL;
    stochsim_layer_plan *plan = NULL;
    stochsim_error error;
    cr_assert_eq(stochsim_design_new(kind, &design, NULL), STOCHSIM_OK);
    cr_assert(!scales || (!stochsim_design_set(design, "scales", scales, NULL) &&
                          !stochsim_design_set(design, "chunk", "16", NULL)));
    cr_assert_eq(stochsim_layer_plan_new(design, (stochsim_shape){N_INPUTS, 1, 1},
                                         &(stochsim_layer){STOCHSIM_DENSE, .n_outputs = N_OUTPUTS},
                                         options_of(settings), &plan, &error),
                 STOCHSIM_OK, "%s", error.message);
    stochsim_design_free(design);
    return plan;
}

static int32_t *counts_of(const char *engine, stochsim_layer_plan *plan, const int32_t *codes) {
    int32_t *counts = test_alloc(
        (size_t)N_SAMPLES * stochsim_layer_plan_describe(plan)->shape.channels, sizeof *counts);
    stochsim_error error;
    cr_assert_eq(stochsim_layer_plan_run(engine_of(engine), plan,
                                         &(stochsim_coded_samples){codes, .n_samples = N_SAMPLES},
                                         counts, NULL, &error),
                 STOCHSIM_OK, "%s", error.message);
    return counts;
}

Test(layer_plans, new_weights_give_the_counts_of_a_new_plan) {
    const char *const designs[] = {"Hybrid", "SplitOr", "UGemm", "Apc", "Mux"};
    const char *const settings[] = {"length=40", "length=40 fault-rate=0.05 fault-sites=memory",
                                    "length=40 source=random"};
    for (size_t i = 0; i < COUNT_OF(designs) * COUNT_OF(settings); i++) {
        const char *design = designs[i / COUNT_OF(settings)],
                   *setting = settings[i % COUNT_OF(settings)];
        stochsim_layer_plan *used = plan_of(design, NULL, setting),
                            *fresh = plan_of(design, NULL, setting);
        const stochsim_layer_plan_summary *about = stochsim_layer_plan_describe(used);
        const int32_t *codes = codes_from(about->lowest_input, N_CODES, 0),
                      *weights = codes_from(about->lowest_weight, N_WEIGHTS, 1);
        cr_assert_eq(stochsim_layer_plan_set_weights(used, codes_from(0, N_WEIGHTS, 2), NULL),
                     STOCHSIM_OK);
        const int32_t *before = counts_of("", used, codes);
        cr_assert(!stochsim_layer_plan_set_weights(used, weights, NULL) &&
                  !stochsim_layer_plan_set_weights(fresh, weights, NULL));
        const int32_t *wanted = counts_of("engine=reference", fresh, codes);
        cr_expect_arr_neq(before, wanted, COUNT_BYTES);
        for (const char *const *engine = cpu_engines(); *engine; engine++)
            cr_expect_arr_eq(counts_of(*engine, used, codes), wanted, COUNT_BYTES, "%s, %s, %s",
                             design, setting, *engine);
        stochsim_layer_plan_free(used);
        stochsim_layer_plan_free(fresh);
    }
}

/* At 256 cycles a product errs by at most about two counts, and mostly by far less. */
Test(layer_plans, chunks_add_up_to_the_sum_of_the_products) {
    enum { CHUNK = 16, N_CHUNKS = 3, FILLED = CHUNK * N_CHUNKS };
    stochsim_layer_plan *plan = plan_of("Hybrid", "row", "length=256");
    const stochsim_layer_plan_summary *about = stochsim_layer_plan_describe(plan);
    cr_assert(about->chunk == CHUNK && about->n_chunks == N_CHUNKS &&
              about->input_shape.channels == FILLED);
    const int32_t *codes = codes_from(-256, (size_t)N_SAMPLES * FILLED, 0),
                  *weights = codes_from(-256, N_WEIGHTS, 1);
    cr_assert_eq(stochsim_layer_plan_set_weights(plan, weights, NULL), STOCHSIM_OK);
    const int32_t *count = counts_of("", plan, codes);
    for (size_t chunk = 0; chunk < (size_t)N_SAMPLES * N_CHUNKS; chunk++) {
        for (size_t output = 0; output < N_OUTPUTS; output++, count++) {
            double sum = 0;
            for (size_t i = 0, first = chunk % N_CHUNKS * CHUNK; i < CHUNK && first + i < N_INPUTS;
                 i++)
                sum += codes[chunk * CHUNK + i] * weights[output * N_INPUTS + first + i] / 256.0;
            cr_assert_float_eq(*count, sum, 12);
        }
    }
    stochsim_layer_plan_free(plan);
}

Test(layer_plans, a_step_chooses_other_masks_and_short_codes_are_codes) {
    stochsim_layer_plan *plan = plan_of("Hybrid", NULL, "length=16");
    const int32_t *codes = codes_from(-256, N_CODES, 0);
    int16_t short_codes[N_CODES];
    int32_t counts[N_COUNTS];
    for (size_t i = 0; i < N_CODES; i++)
        short_codes[i] = (int16_t)codes[i];
    cr_assert_eq(stochsim_layer_plan_set_weights(plan, codes, NULL), STOCHSIM_OK);
    const int32_t *first = counts_of("", plan, codes);
    cr_assert_eq(stochsim_layer_plan_set_step(plan, 3, 1, NULL), STOCHSIM_OK);
    cr_expect_arr_neq(counts_of("", plan, codes), first, COUNT_BYTES);
    cr_assert(!stochsim_layer_plan_set_step(plan, 3, 0, NULL) &&
              !stochsim_layer_plan_set_short_weights(plan, short_codes, NULL));
    stochsim_coded_samples samples = {.n_samples = N_SAMPLES, .short_codes = short_codes};
    cr_assert_eq(stochsim_layer_plan_run(engine_of(""), plan, &samples, counts, NULL, NULL),
                 STOCHSIM_OK);
    cr_expect_arr_eq(counts, first, COUNT_BYTES);

    stochsim_error error;
    short_codes[50] = 257;
    cr_expect_eq(stochsim_layer_plan_run(engine_of(""), plan, &samples, counts, NULL, &error),
                 STOCHSIM_INVALID);
    cr_expect_str_eq(error.message, "code 50 of the inputs is 257, but they are from -256 to 256");
    cr_expect_eq(stochsim_layer_plan_set_short_weights(plan, short_codes, NULL), STOCHSIM_INVALID);
    cr_expect_arr_eq(counts_of("", plan, codes), first, COUNT_BYTES);
    stochsim_layer_plan_free(plan);
}
