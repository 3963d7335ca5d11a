/* The jobs, as a program that links the library uses them. */
#include "tests/support.h"

#include <pthread.h>
#include <string.h>

enum { WIDTH = 37, HEIGHT = 11, N_PIXELS = WIDTH * HEIGHT, N_FRAMES = 5, JUMP = 100 };

static stochsim_circuit *built_in(const char *name, const char *settings) {
    stochsim_circuit *circuit = NULL;
    stochsim_error error;
    cr_assert_eq(stochsim_circuit_from_name(name, options_of(settings), &circuit, &error),
                 STOCHSIM_OK, "%s", error.message);
    return circuit;
}

static bool moves(size_t pixel, size_t frame) {
    return (pixel + frame) % 3 == 0;
}

static stochsim_status add_frame(stochsim_frames *frames, size_t index, stochsim_error *error) {
    uint8_t pixels[N_PIXELS];
    for (size_t p = 0; p < N_PIXELS; p++) {
        pixels[p] = (uint8_t)(p % JUMP);
        for (size_t frame = 1; frame <= index; frame++)
            if (moves(p, frame))
                pixels[p] = (uint8_t)((pixels[p] + JUMP) % (2 * JUMP));
    }
    return stochsim_add_frame(frames, NULL, &(stochsim_picture){WIDTH, HEIGHT, pixels}, error);
}

static stochsim_status pull_frame(void *n_pulled, stochsim_frames *frames, stochsim_error *error) {
    size_t index = (*(size_t *)n_pulled)++;
    return index < N_FRAMES ? add_frame(frames, index, error) : STOCHSIM_OK;
}

typedef struct {
    stochsim_circuit *circuit;
    stochsim_engine *engine;
    stochsim_experiment *experiment;
    stochsim_frames *frames;
    stochsim_result *result;
    stochsim_status status;
    stochsim_error error;
} segmentation;

static segmentation segmentation_of(const char *circuit, const char *settings, size_t n_frames) {
    segmentation s = {built_in(circuit, settings), engine_of(settings),
                      .frames = stochsim_frames_new()};
    s.experiment = stochsim_experiment_new(s.circuit, options_of(settings));
    for (size_t i = 0; i < n_frames; i++)
        cr_assert_eq(add_frame(s.frames, i, NULL), STOCHSIM_OK);
    return s;
}

static void *segment(void *context) {
    segmentation *s = context;
    s->status = stochsim_segment(s->engine, s->experiment, s->frames, &s->result, &s->error);
    return NULL;
}

static void segmentation_free(segmentation *s) {
    stochsim_result_free(s->result);
    stochsim_frames_free(s->frames);
    stochsim_experiment_free(s->experiment);
    stochsim_circuit_free(s->circuit);
    stochsim_engine_free(s->engine);
}

static void expect_same_masks(const segmentation *a, const segmentation *b) {
    cr_assert(a->status == STOCHSIM_OK && b->status == STOCHSIM_OK, "%s%s", a->error.message,
              b->error.message);
    for (size_t i = 0; i + 1 < N_FRAMES; i++)
        cr_expect_arr_eq(stochsim_result_picture_at(a->result, i)->pixels,
                         stochsim_result_picture_at(b->result, i)->pixels, N_PIXELS);
}

Test(jobs, segment_finds_the_pixels_that_moved) {
    segmentation s = segmentation_of("binary", "", N_FRAMES);
    segment(&s);
    cr_assert_eq(s.status, STOCHSIM_OK, "%s", s.error.message);
    const stochsim_table *rows = stochsim_result_rows(s.result);
    cr_assert_eq(stochsim_count_rows(rows), N_FRAMES - 1);
    for (size_t frame = 1; frame < N_FRAMES; frame++) {
        const stochsim_picture *mask = stochsim_result_picture_at(s.result, frame - 1);
        double n_moved = 0;
        for (size_t p = 0; p < N_PIXELS; p++) {
            cr_assert_eq(mask->pixels[p], moves(p, frame) ? 255 : 0);
            n_moved += moves(p, frame);
        }
        cr_expect_eq(stochsim_number_at(rows, frame - 1, "tp"), n_moved);
        cr_expect_eq(stochsim_number_at(rows, frame - 1, "tn"), N_PIXELS - n_moved);
    }
    cr_expect_null(stochsim_result_picture_at(s.result, N_FRAMES - 1));
    cr_expect_eq(stochsim_number_at(stochsim_result_totals(s.result), 0, "pixels"),
                 N_PIXELS * (N_FRAMES - 1));
    segmentation_free(&s);
}

#define NOISY "length=40 fault-rate=0.02 gray=true"

Test(jobs, two_threads_give_what_each_gives_alone) {
    const char *settings[] = {NOISY, NOISY " seed=2 source=lfsr:steps=16"};
    segmentation together[2];
    pthread_t threads[2];
    for (size_t i = 0; i < 2; i++)
        together[i] = segmentation_of("fsm", settings[i], N_FRAMES);
    for (size_t i = 0; i < 2; i++)
        cr_assert_eq(pthread_create(&threads[i], NULL, segment, &together[i]), 0);
    for (size_t i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    for (size_t i = 0; i < 2; i++) {
        segmentation alone = segmentation_of("fsm", settings[i], N_FRAMES);
        segment(&alone);
        expect_same_masks(&together[i], &alone);
        segmentation_free(&alone);
        segmentation_free(&together[i]);
    }
}

Test(jobs, pulled_frames_give_the_masks_of_listed_ones) {
    segmentation listed = segmentation_of("fsm", NOISY, N_FRAMES);
    segmentation pulled = segmentation_of("fsm", NOISY, 0);
    size_t n_pulled = 0;
    cr_assert_eq(stochsim_pull_frames(pulled.frames, pull_frame, &n_pulled, false, NULL),
                 STOCHSIM_OK);
    segment(&listed);
    segment(&pulled);
    expect_same_masks(&pulled, &listed);
    segmentation_free(&listed);
    segmentation_free(&pulled);
}

static bool cancel_once_begun(void *experiment, double share) {
    (void)share;
    stochsim_experiment_cancel(experiment);
    return true;
}

/* Left alone, this would run for hours. */
Test(jobs, a_cancelled_job_ends_with_no_result, .timeout = 60) {
    segmentation s = segmentation_of("fsm", "length=1073741824 trials=100", N_FRAMES);
    stochsim_experiment_on_progress(s.experiment, cancel_once_begun, s.experiment);
    segment(&s);
    cr_expect_eq(s.status, STOCHSIM_CANCELLED);
    cr_expect_null(s.result);
    segmentation_free(&s);
}

static void expect_refusal(segmentation *s, const char *cause) {
    segment(s);
    cr_expect_eq(s->status, STOCHSIM_INVALID);
    cr_expect(strstr(s->error.message, cause), "%s", s->error.message);
    cr_expect_null(s->result);
    segmentation_free(s);
}

Test(jobs, bad_frames_are_errors_that_name_the_cause) {
    segmentation s = segmentation_of("fsm", "length=8", 2);
    stochsim_add_frame(s.frames, "small", &(stochsim_picture){1, 1, (uint8_t[]){0}}, NULL);
    expect_refusal(&s, "small");
    s = segmentation_of("fsm", "length=8", 2);
    stochsim_add_frame(s.frames, "absent.png", NULL, NULL);
    expect_refusal(&s, "absent.png");
    s = segmentation_of("fsm", "length=8", 1);
    expect_refusal(&s, "frames");
    s = segmentation_of("mul", "length=8", 2);
    expect_refusal(&s, "pixel");
}

Test(jobs, filter_gives_the_picture_of_its_formula) {
    stochsim_circuit *negative =
        build("output('y', ~sng(input('current'), source('ramp')), {offset = -1 / 256})\n"
              "exact(function(v) return 255 / 256 - v.current end)",
              "");
    stochsim_experiment *experiment = stochsim_experiment_new(negative, options_of("length=256"));
    stochsim_frames *frames = stochsim_frames_new();
    stochsim_result *result = NULL;
    cr_assert_eq(add_frame(frames, 0, NULL), STOCHSIM_OK);
    cr_assert_eq(stochsim_filter(engine_of(""), experiment, frames, &result, NULL), STOCHSIM_OK);
    for (size_t p = 0; p < N_PIXELS; p++)
        cr_assert_eq(stochsim_result_picture_at(result, 0)->pixels[p], 255 - p % JUMP);
    cr_expect_eq(stochsim_number_at(stochsim_result_rows(result), 0, "mae"), 0);
    stochsim_result_free(result);
    stochsim_frames_free(frames);
    stochsim_experiment_free(experiment);
}

static stochsim_result *evaluated(const stochsim_circuit *circuit, const char *settings,
                                  const double *const *values, size_t n_inputs, size_t n_points,
                                  bool by_site) {
    stochsim_experiment *experiment = stochsim_experiment_new(circuit, options_of(settings));
    stochsim_points *points = stochsim_points_new(circuit);
    for (size_t i = 0; i < n_inputs; i++)
        cr_assert_eq(stochsim_list_input(points, i, values[i], n_points, NULL), STOCHSIM_OK);
    stochsim_result *result = NULL;
    stochsim_error error;
    cr_assert_eq((by_site ? stochsim_evaluate_sensitivity
                          : stochsim_evaluate)(engine_of(""), experiment, points, &result, &error),
                 STOCHSIM_OK, "%s", error.message);
    stochsim_points_free(points);
    stochsim_experiment_free(experiment);
    return result;
}

Test(jobs, evaluate_gives_the_counts_of_a_run_in_typed_cells) {
    const double a[] = {0.25, 0.5, 1}, b[] = {0.5, 0.75, 0.125}, *values[] = {a, b};
    const char *settings = "length=999 rows=trial";
    stochsim_circuit *circuit = build("mul", settings);
    uint64_t counts[3];
    cr_assert_eq(stochsim_run(engine_of(""), circuit, options_of(settings), 3, values,
                              (uint64_t *[]){counts}, NULL),
                 STOCHSIM_OK);
    stochsim_result *result = evaluated(circuit, settings, values, COUNT_OF(values), 3, false);
    const stochsim_table *rows = stochsim_result_rows(result);
    for (size_t i = 0; i < 3; i++) {
        stochsim_cell count = stochsim_cell_at(rows, i, stochsim_find_column(rows, "count"));
        cr_expect(count.type == STOCHSIM_WHOLE && count.as.whole == counts[i]);
        cr_expect_eq(stochsim_number_at(rows, i, "exact"), a[i] * b[i]);
    }
    cr_expect_eq(stochsim_cell_at(rows, 3, 0).type, STOCHSIM_EMPTY);
    stochsim_result_free(result);
}

/* With a = 1 and b = 0, a flip of a is masked, and each flip of b or of the product is an error. */
Test(jobs, sensitivity_ranks_a_masked_site_last) {
    const double *values[] = {(double[]){1}, (double[]){0}};
    stochsim_circuit *circuit = build("local a, b = wire('a', sng(input('p'))), sng(input('q'))\n"
                                      "output('y', a & b) exact(function(v) return v.p * v.q end)",
                                      "");
    stochsim_result *result =
        evaluated(circuit, "length=10000 fault-rate=0.25", values, COUNT_OF(values), 1, true);
    const stochsim_table *rows = stochsim_result_rows(result);
    cr_assert_eq(stochsim_count_rows(rows), 3);
    cr_expect_str_eq(stochsim_cell_at(rows, 2, stochsim_find_column(rows, "site")).as.text, "a");
    cr_expect_eq(stochsim_number_at(rows, 2, "increase"), 0);
    cr_expect_float_eq(stochsim_number_at(rows, 0, "increase"), 0.25,
                       SIGMAS * sqrt(0.25 * 0.75 / 10000));
    stochsim_result_free(result);
}

/* Each site is flipped in every cycle. The output is 1 for every pixel whatever `idle` does, and
 * its own flip makes it 0. That is the largest error of a mask, and of a picture. */
static void expect_ranking(bool is_filter, const char *metric) {
    segmentation s = segmentation_of("binary", "", N_FRAMES);
    stochsim_circuit *circuit = build("local idle = wire('idle', sng(input('current')))\n"
                                      "output('y', idle | wire('one', sng(1)))\n"
                                      "exact(function(v) return 1 end)",
                                      "");
    stochsim_experiment *experiment =
        stochsim_experiment_new(circuit, options_of("length=8 fault-rate=1 fault-sites=idle+y"));
    cr_assert_eq((is_filter ? stochsim_filter_sensitivity : stochsim_segment_sensitivity)(
                     s.engine, experiment, s.frames, &s.result, &s.error),
                 STOCHSIM_OK, "%s", s.error.message);
    const stochsim_table *rows = stochsim_result_rows(s.result),
                         *totals = stochsim_result_totals(s.result);
    cr_assert_eq(stochsim_count_rows(rows), 2);
    cr_expect_str_eq(stochsim_cell_at(totals, 0, stochsim_find_column(totals, "metric")).as.text,
                     metric);
    cr_expect_eq(stochsim_number_at(totals, 0, "fault_free_error"), 0);
    for (size_t i = 0; i < 2; i++) {
        cr_expect_str_eq(stochsim_cell_at(rows, i, stochsim_find_column(rows, "site")).as.text,
                         i ? "idle" : "y");
        cr_expect_eq(stochsim_number_at(rows, i, "increase"), i ? 0 : 1);
    }
    stochsim_experiment_free(experiment);
    segmentation_free(&s);
}

Test(jobs, sensitivity_of_a_mask_is_its_share_of_wrong_pixels) {
    expect_ranking(false, "error_rate");
}

Test(jobs, sensitivity_of_a_filter_is_a_share_of_white) {
    expect_ranking(true, "mae");
}
