#include "tests/support.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

static arena memory;
static LIST(void *) kept;

static void *keep(void *pointer) {
    cr_assert(pointer);
    APPEND(&memory, kept, pointer);
    return pointer;
}

void *test_alloc(size_t n_items, size_t item_size) {
    void *items = arena_alloc(&memory, n_items, item_size);
    if (!items)
        abort();
    return items;
}

const char *text(const char *format, ...) {
    char *result = NULL;
    va_list arguments;
    va_start(arguments, format);
    int n_bytes = vasprintf(&result, format, arguments);
    va_end(arguments);
    return keep(n_bytes < 0 ? NULL : result);
}

stochsim_options *options_of(const char *settings) {
    stochsim_error error;
    stochsim_options *options = keep(stochsim_options_new());
    for (char *rest = memcpy(test_alloc(strlen(settings) + 1, 1), settings, strlen(settings) + 1);
         rest;) {
        char *value = strsep(&rest, " ");
        const char *name = strsep(&value, "=");
        if (!value)
            continue;
        bool is_option = stochsim_options_get(options, name);
        stochsim_status status = (is_option ? stochsim_options_set : stochsim_options_set_param)(
            options, name, value, &error);
        cr_assert_eq(status, STOCHSIM_OK, "%s", error.message);
    }
    return options;
}

stochsim_circuit *try_build(const char *circuit, const char *settings, stochsim_error *error) {
    enum { MOST_BYTES = 1 << 16 };
    stochsim_circuit *built = NULL;
    if (strstr(circuit, ".lua") && !strchr(circuit, '(')) {
        FILE *file = fopen(circuit, "re");
        cr_assert(file, "%s", circuit);
        char *lua = test_alloc(MOST_BYTES, 1);
        cr_assert_gt(fread(lua, 1, MOST_BYTES - 1, file), 0);
        fclose(file);
        circuit = lua;
    }
    if (strpbrk(circuit, " (\x1b"))
        stochsim_circuit_from_lua("test.lua", circuit, strlen(circuit), options_of(settings),
                                  &built, error);
    else
        stochsim_circuit_from_element(circuit, options_of(settings), &built, error);
    return built ? keep(built) : NULL;
}

stochsim_circuit *build(const char *circuit, const char *settings) {
    stochsim_error error;
    stochsim_circuit *built = try_build(circuit, settings, &error);
    cr_assert(built, "%s: %s", settings, error.message);
    return built;
}

stochsim_engine *engine_of(const char *settings) {
    stochsim_error error;
    stochsim_engine *engine = NULL;
    cr_assert_eq(stochsim_engine_new(options_of(settings), &engine, &error), STOCHSIM_OK, "%s",
                 error.message);
    return keep(engine);
}

typedef struct {
    const stochsim_circuit *circuit;
    layout shape;
    size_t *starts;
    counted result;
} run;

/* Random codes follow from the lane's number, and include exactly 0 and 1. */
static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const run *r = context;
    const stochsim_input *declared = stochsim_input_at(r->circuit, input);
    for (size_t i = 0; i < span.n_lanes; i++) {
        uint64_t hash = (r->shape.blocks[span.block].first_lane + span.lane + i + 1) *
                        (0x9e3779b97f4a7c15U + 2 * input * 0x1234567890abcdefU);
        double value = fmin(fmax((double)(hash >> 40) / (1 << 24) * 1.1 - 0.05, 0), 1);
        value = declared->bipolar ? 2 * value - 1 : value;
        stochsim_encode(declared, r->shape.values ? r->shape.values[input] : value, &codes[i],
                        NULL);
    }
}

static void write_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                         const uint64_t *counts) {
    const run *r = context;
    size_t series = length_index * stochsim_circuit_summary(r->circuit)->n_outputs + output;
    uint64_t *place =
        r->result.counts + series * r->result.n_lanes + r->starts[span.block] + span.lane;
    /* Each count starts at -1, so one that is written twice, or never, is wrong. */
    for (size_t i = 0; i < span.n_lanes; i++)
        place[i] += counts[i] + 1;
}

counted run_on(stochsim_engine *engine, const stochsim_circuit *circuit, const char *settings,
               layout shape) {
    stochsim_error error;
    stochsim_options *options = options_of(settings);
    uint32_t length = (uint32_t)strtoul(stochsim_options_get(options, "length"), NULL, 10);
    run r = {circuit, shape, .starts = test_alloc(shape.n_blocks, sizeof(size_t))};
    for (size_t b = 0; b < shape.n_blocks; b++) {
        r.starts[b] = r.result.n_lanes;
        r.result.n_lanes += shape.blocks[b].n_lanes;
    }
    stochsim_work work = {shape.blocks,
                          shape.n_blocks,
                          shape.lengths ? shape.lengths : &length,
                          shape.lengths ? shape.n_lengths : 1,
                          read_codes,
                          write_counts,
                          NULL,
                          &r};
    r.result.n_counts =
        r.result.n_lanes * work.n_lengths * stochsim_circuit_summary(circuit)->n_outputs;
    r.result.counts = memset(test_alloc(r.result.n_counts, sizeof(uint64_t)), 0xff,
                             r.result.n_counts * sizeof(uint64_t));
    cr_assert_eq(stochsim_run_work(engine, circuit, options, &work, &error), STOCHSIM_OK, "%s: %s",
                 settings, error.message);
    return r.result;
}

counted run_lanes(const char *circuit, const char *settings, size_t n_lanes, const double *values) {
    stochsim_block block = {.n_lanes = n_lanes};
    return run_on(engine_of(text("engine=single %s", settings)), build(circuit, settings), settings,
                  (layout){&block, 1, .values = values});
}

void expect_equal_counts(counted found, counted wanted, const char *what) {
    cr_assert_eq(found.n_counts, wanted.n_counts);
    size_t i = 0;
    while (i < found.n_counts && found.counts[i] == wanted.counts[i] &&
           found.counts[i] != UINT64_MAX)
        i++;
    cr_assert_eq(i, found.n_counts, "%s: series %zu, lane %zu has %" PRIu64 ", not %" PRIu64, what,
                 i / MAX(found.n_lanes, 1), i % MAX(found.n_lanes, 1), found.counts[i],
                 wanted.counts[i]);
}

static void add_path(void *list, const char *kind, const char *name) {
    const char **end = list;
    while (*end)
        end++;
    if (strcmp(kind, "cpu") == 0)
        *end = text("engine=single vector=%s", name);
}

const char *const *cpu_engines(void) {
    static const char *list[8] = {"threads=2", "threads=5"};
    if (!list[2])
        stochsim_each_device(add_path, list);
    return list;
}

stochsim_engine *opencl_or_skip(void) {
    stochsim_error error;
    stochsim_engine *engine = NULL;
    if (stochsim_engine_new(options_of("engine=opencl"), &engine, &error) != STOCHSIM_OK) {
        cr_assert_null(getenv("STOCHSIM_TEST_NEEDS_OPENCL"), "%s", error.message);
        cr_skip_test("%s", error.message);
    }
    return keep(engine);
}

double mean_of(const uint64_t *counts, size_t n) {
    double sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += (double)counts[i];
    return sum / (double)n;
}

double covariance_of(const uint64_t *a, const uint64_t *b, size_t n) {
    double mean_a = mean_of(a, n), mean_b = mean_of(b, n), sum = 0;
    for (size_t i = 0; i < n; i++)
        sum += ((double)a[i] - mean_a) * ((double)b[i] - mean_b);
    return sum / (double)(n - 1);
}

double correlation_of(const uint64_t *a, const uint64_t *b, size_t n) {
    return covariance_of(a, b, n) / sqrt(covariance_of(a, a, n) * covariance_of(b, b, n));
}

static void list_site(void *names, const char *name, const char *site_class) {
    (void)site_class;
    *(const char **)names = text("%s%s ", *(const char **)names, name);
}

const char *sites_of_run(const stochsim_circuit *circuit, const char *settings) {
    stochsim_error error;
    const char *names = "";
    stochsim_status status =
        stochsim_each_site(circuit, options_of(settings), list_site, &names, &error);
    return status == STOCHSIM_OK ? names : text("%s", error.message);
}
