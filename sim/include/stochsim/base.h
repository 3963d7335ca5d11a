/* Statuses, errors and the library's version. */
#ifndef STOCHSIM_BASE_H
#define STOCHSIM_BASE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
#define STOCHSIM_BEGIN _Pragma("GCC visibility push(default)") extern "C" {
#define STOCHSIM_END \
    }                \
    _Pragma("GCC visibility pop")
#else
#define STOCHSIM_BEGIN _Pragma("GCC visibility push(default)")
#define STOCHSIM_END _Pragma("GCC visibility pop")
#endif

STOCHSIM_BEGIN

#define STOCHSIM_VERSION "2.0.0"
#define STOCHSIM_MAX_LENGTH (UINT32_C(1) << 30)
#define STOCHSIM_MAX_LANES (UINT64_C(1) << 37)
#define STOCHSIM_UNIT_LANES 32

typedef enum {
    STOCHSIM_OK,
    STOCHSIM_INVALID, /* A bad option, circuit or argument. */
    STOCHSIM_NO_MEMORY,
    STOCHSIM_UNAVAILABLE, /* This build or machine lacks the engine, or its device failed. */
    STOCHSIM_CANCELLED
} stochsim_status;

typedef struct {
    char message[1024];
} stochsim_error;

/* The version of the library in use, which may be later than STOCHSIM_VERSION. */
const char *stochsim_version(void);

/* The edits that turn one name into the other, or SIZE_MAX if they are too unlike for one to be a
 * slip for the other. The library's "did you mean" uses this. */
size_t stochsim_name_distance(const char *typed, const char *known);

/* A typed value, of a setting or in a table. */
typedef enum { STOCHSIM_EMPTY, STOCHSIM_TEXT, STOCHSIM_WHOLE, STOCHSIM_NUMBER } stochsim_type;

typedef struct {
    stochsim_type type;
    union {
        const char *text;
        uint64_t whole;
        double number;
    } as;
} stochsim_cell;

typedef void stochsim_text_visitor(void *context, const char *text);
/* The calling thread tells it the share of the work that is done, and false cancels the call. */
typedef bool stochsim_progress_visitor(void *context, double share);

STOCHSIM_END
#endif
