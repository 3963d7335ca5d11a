/* Errors, numbers in text and other small things that the library and its front ends share. */
#ifndef SIM_SUPPORT_H
#define SIM_SUPPORT_H

#include "stochsim.h"

#include <locale.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* For a loop over lanes or pixels. The loader picks the copy that suits the processor, and it
 * does so before ThreadSanitizer is ready. */
#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__SANITIZE_THREAD__)
#define ALSO_FOR_AVX2 __attribute__((target_clones("avx2", "default")))
#else
#define ALSO_FOR_AVX2
#endif

/* Returns from the calling function if the call fails. */
#define TRY(call)                       \
    do {                                \
        stochsim_status tried = (call); \
        if (tried != STOCHSIM_OK)       \
            return tried;               \
    } while (0)

/* Macros, so that static analysis sees which status a failure returns. */
#define FAIL(error, status, ...) (describe_error(error, __VA_ARGS__), (stochsim_status)(status))
#define INVALID(error, ...) FAIL(error, STOCHSIM_INVALID, __VA_ARGS__)
#define NO_MEMORY(error) FAIL(error, STOCHSIM_NO_MEMORY, "out of memory")
#define CANCELLED(error) FAIL(error, STOCHSIM_CANCELLED, "cancelled")
#define REFUSE(error, ...) (describe_error(error, __VA_ARGS__), false)

/* The old message may be an argument. */
PRINTF_LIKE(2) void describe_error(stochsim_error *error, const char *format, ...);
PRINTF_LIKE(2) void extend_error(stochsim_error *error, const char *format, ...);

/* Finds the known name nearest to a mistyped one. Start from {typed}, and offer each name. */
typedef struct {
    const char *typed, *nearest;
    size_t distance;
} name_search;

void offer_name(name_search *search, const char *known);
/* Adds "; did you mean ...?" if any name was near. */
void suggest_name(stochsim_error *error, const name_search *search);

bool same(const char *a, const char *b);
bool starts_with(const char *text, const char *start);
bool is_one_of(const char *name, const char *const *known, size_t n_known);
bool contains_any(const char *text, const char *const *parts, size_t n_parts);

/* Both take the whole text or nothing, and a decimal point whatever the locale. */
bool parse_unsigned(const char *text, uint64_t *value);
bool parse_number(const char *text, double *value);
/* Like parse_number, but for files and lists, where 0x10 is text and 1e-999 is 0. */
bool read_number(const char *text, double *value);

typedef struct {
    char text[32];
} number_text;

/* The shortest text that reads back as `value`; empty for NaN. */
number_text text_of_number(double value);
number_text text_of_whole(uint64_t value);

/* Switches this thread to the C locale; leave_c_locale takes the result. */
locale_t enter_c_locale(void);
void leave_c_locale(locale_t previous);

double seconds_now(void);

/* The bits needed to write `value`. */
static inline unsigned bits_for(uint64_t value) {
    return value ? 64U - (unsigned)__builtin_clzll(value) : 0;
}

static inline uint64_t divide_up(uint64_t value, uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

static inline uint64_t common_divisor(uint64_t a, uint64_t b) {
    while (b) {
        uint64_t rest = a % b;
        a = b;
        b = rest;
    }
    return a;
}

/* Moves along a row or a column of a picture, and stops at its edge. */
static inline size_t step_within(size_t position, long step, size_t size) {
    return (size_t)MIN(MAX((long)position + step, 0), (long)size - 1);
}

static inline uint32_t low_bits(unsigned n_bits) {
    return (uint32_t)((UINT64_C(1) << n_bits) - 1);
}

/* The highest bit becomes the lowest, and so on. */
static inline uint32_t mirror_bits(uint32_t value) {
    value = __builtin_bswap32(value);
    value = (value & 0xf0f0f0f0U) >> 4 | (value & 0x0f0f0f0fU) << 4;
    value = (value & 0xccccccccU) >> 2 | (value & 0x33333333U) << 2;
    return (value & 0xaaaaaaaaU) >> 1 | (value & 0x55555555U) << 1;
}

/* A hash, for made-up inputs and samples. The self-test's digests depend on it. */
static inline uint32_t scatter(uint64_t point, uint64_t salt) {
    uint64_t hash = (point * 0x10001U + salt + 1) * 0x9e3779b97f4a7c15U;
    return (uint32_t)((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9U >> 32);
}

/* A file that the build put into the library. */
const char *embedded_text(const char *path);

#endif
