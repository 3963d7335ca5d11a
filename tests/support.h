/* Builds and runs circuits for the tests. Settings are text, "length=64 engine=single"; a name that
 * is not an option's is a parameter's. Memory lasts until the test ends. */
#ifndef TESTS_SUPPORT_H
#define TESTS_SUPPORT_H

#include "sim/support/arena.h"

#include <criterion/criterion.h>
#include <math.h>

void *test_alloc(size_t n_items, size_t item_size);
PRINTF_LIKE(1) const char *text(const char *format, ...);
stochsim_options *options_of(const char *settings);
/* `circuit` is an element's name, a .lua file's path, or Lua text. NULL if it is refused. */
stochsim_circuit *try_build(const char *circuit, const char *settings, stochsim_error *error);
stochsim_circuit *build(const char *circuit, const char *settings);
stochsim_engine *engine_of(const char *settings);

typedef struct {
    const stochsim_block *blocks;
    size_t n_blocks;
    const uint32_t *lengths; /* NULL for the option's. */
    size_t n_lengths;
    const double *values; /* One for each input, in every lane; NULL for random ones. */
} layout;

/* Counts by length, then output, then lane through all the blocks. */
typedef struct {
    uint64_t *counts;
    size_t n_lanes, n_counts;
} counted;

counted run_on(stochsim_engine *engine, const stochsim_circuit *circuit, const char *settings,
               layout shape);
counted run_lanes(const char *circuit, const char *settings, size_t n_lanes, const double *values);
void expect_equal_counts(counted found, counted wanted, const char *what);

/* The selected sites, each followed by a space; or why the settings are refused. */
const char *sites_of_run(const stochsim_circuit *circuit, const char *settings);

/* Engine settings for each vector path and several thread counts, ending with NULL. */
const char *const *cpu_engines(void);
/* Skips the test where there is no device. */
stochsim_engine *opencl_or_skip(void);

double mean_of(const uint64_t *counts, size_t n);
double covariance_of(const uint64_t *a, const uint64_t *b, size_t n);
double correlation_of(const uint64_t *a, const uint64_t *b, size_t n);

/* Tests allow this many standard deviations: a chance of 6e-7 for each check, on fixed seeds. */
enum { SIGMAS = 5 };

#endif
