/* The input is a job's name, and then a setting on each line as NAME=VALUE. They are used on a
 * small circuit with sites of every class, which must run alike on two engines. */
#include "tests/fuzz/running.h"

static const char CIRCUIT[] = "local a = wire('a@2', sng(input('current')))\n"
                              "local value = wire('value', sng(input('previous')))\n"
                              "output('y', wire('held', delay(a)) ~ value, {above = 0.5})\n"
                              "exact(function(v) return math.abs(v.current - v.previous) end)\n";

static void visit_site(void *context, const char *name, const char *site_class) {
    (void)context;
    EXPECT(*name && *site_class);
}

static stochsim_frames *make_frames(void) {
    static uint8_t pixels[2][4] = {{0, 50, 170, 255}, {255, 85, 0, 255}};
    stochsim_frames *frames = present(stochsim_frames_new());
    for (size_t i = 0; i < COUNT_OF(pixels); i++) {
        stochsim_add_frame(frames, NULL, &(stochsim_picture){2, 2, pixels[i]}, NULL);
        stochsim_add_truth(frames, NULL, &(stochsim_picture){2, 2, pixels[i]}, NULL);
    }
    return frames;
}

static void run_job(const char *job, const stochsim_circuit *circuit,
                    const stochsim_options *options) {
    stochsim_error error;
    stochsim_engine *engine = engine_named("single");
    stochsim_experiment *experiment = present(stochsim_experiment_new(circuit, options));
    stochsim_points *points = present(stochsim_points_new(circuit));
    stochsim_frames *frames = make_frames();
    stochsim_result *result = NULL;
    if (same(job, "eval"))
        stochsim_evaluate(engine, experiment, points, &result, &error);
    else if (same(job, "upsets"))
        stochsim_evaluate_upsets(engine, experiment, points, &result, &error);
    else if (same(job, "segment"))
        stochsim_segment(engine, experiment, frames, &result, &error);
    else if (same(job, "search"))
        stochsim_evaluate_search(engine, experiment, points, &result, &error);
    else if (same(job, "search-frames"))
        stochsim_segment_search(engine, experiment, frames, &result, &error);
    else if (same(job, "filter"))
        stochsim_filter(engine, experiment, frames, &result, &error);
    else
        expect_engines_to_agree(circuit, options);
    stochsim_result_free(result);
    stochsim_frames_free(frames);
    stochsim_points_free(points);
    stochsim_experiment_free(experiment);
    stochsim_engine_free(engine);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    stochsim_error error;
    char *text = as_text(bytes, n_bytes), *rest = text;
    const char *job = strsep(&rest, "\n");
    stochsim_options *options = present(stochsim_options_new());
    while (rest) {
        char *value = strsep(&rest, "\n");
        const char *name = strsep(&value, "=");
        stochsim_options_set(options, name, value ? value : "", &error);
    }
    cap_option(options, "length", 5);
    cap_option(options, "grid", 1);
    cap_option(options, "trials", 2);
    cap_option(options, "sample", 8);
    cap_option(options, "candidates", 6);
    bool is_quick = strlen(stochsim_options_get(options, "protect")) <= strlen("repeat:9");
    stochsim_circuit *circuit = NULL;
    if (is_quick && stochsim_circuit_from_lua("fuzzed", CIRCUIT, strlen(CIRCUIT), options, &circuit,
                                              &error) == STOCHSIM_OK) {
        stochsim_each_site(circuit, options, visit_site, NULL, &error);
        run_job(job, circuit, options);
    }
    stochsim_circuit_free(circuit);
    stochsim_options_free(options);
    free(text);
    return 0;
}
