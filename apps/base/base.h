/* Messages, memory and text for the whole program.
 *
 * Code that reads files returns false and describes the failure in a stochsim_error. Commands call
 * `die`, which also removes unfinished outputs. */
#ifndef APPS_BASE_H
#define APPS_BASE_H

#include "stochsim.h"

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);
/* Dies with the error's message unless the status is STOCHSIM_OK. */
void must(stochsim_status status, const stochsim_error *error);
/* A line on stderr, unless the same line was shown before. Says whether it was new. */
PRINTF_LIKE(1) bool note(const char *format, ...);
/* For the ranks of a sweep that would only repeat the first one's notes. */
void mute_notes(bool are_muted);
PRINTF_LIKE(2) void set_message(stochsim_error *error, const char *format, ...);
#define REFUSE(error, ...) (set_message(error, __VA_ARGS__), false)

/* All of these die when memory runs out. */
__attribute__((returns_nonnull)) void *present(void *pointer);
/* Zeroed; free it. */
#define NEW(type, n_items) ((type *)allocate(n_items, sizeof(type)))
__attribute__((returns_nonnull)) void *allocate(size_t n_items, size_t item_size);
/* Text to free. */
PRINTF_LIKE(1) char *format_text(const char *format, ...);
/* Takes over memory that is needed until the program ends. */
__attribute__((returns_nonnull)) void *keep(void *pointer);
#define KEPT_TEXT(...) ((char *)keep(format_text(__VA_ARGS__)))

#define VECTOR(type)                             \
    struct {                                     \
        type *items; /* NOLINT(*-parentheses) */ \
        size_t count;                            \
    }
/* Returns `items` with room for one more; capacities are powers of two. */
__attribute__((returns_nonnull)) void *with_room(void *items, size_t count, size_t item_size);
#define PUSH(vector, ...)                                                                   \
    do {                                                                                    \
        (vector).items =                                                                    \
            with_room((vector).items, (vector).count, sizeof(__typeof__(*(vector).items))); \
        (vector).items[(vector).count] = __VA_ARGS__;                                       \
        (vector).count++;                                                                   \
    } while (0)

/* An empty one has no items to add a count to. */
#define EACH(item, vector) /* NOLINTNEXTLINE(*-parentheses) */ \
    for (__typeof__(*(vector).items) *item = (vector).items;   \
         (item) && (item) != (vector).items + (vector).count; (item)++)

typedef VECTOR(const char *) text_list;

typedef struct {
    char text[32];
} number_text;

/* The shortest text that reads back as `value`; empty for NaN. */
number_text text_of_number(double value);
/* Both take the whole text or nothing. */
bool read_number(const char *text, double *value);
bool read_whole(const char *text, uint64_t *value);
bool same(const char *a, const char *b);
bool starts_with(const char *text, const char *start);
/* strcmp, as tsearch and tfind take it. */
int compare_texts(const void *a, const void *b);
/* "; did you mean 'NAME'?" for the nearest name, or "". */
const char *suggestion(const char *typed, const char *const *known, size_t n_known);
const char *base_name(const char *path);

double now(void);

/* A file that the build put into the program, or NULL. */
const char *embedded_app_text(const char *path);

#endif
