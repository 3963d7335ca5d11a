/* Messages and memory for the command, which may end the program where the library must not.
 * `die` also removes unfinished outputs. */
#ifndef APPS_BASE_H
#define APPS_BASE_H

#include "sim/support/arena.h"
#include "sim/support/files.h"

PRINTF_LIKE(1) _Noreturn void die(const char *format, ...);
/* Sets the one action that `die` takes before it shows its message. */
void before_dying(void (*action)(void));
/* Dies with the error's message unless the status is STOCHSIM_OK. */
void must(stochsim_status status, const stochsim_error *error);
/* Shows a line on stderr, unless the same line was shown before. Says whether it was new. */
PRINTF_LIKE(1) bool note(const char *format, ...);
/* Silences the ranks of a sweep that would only repeat the first rank's notes. */
void mute_notes(bool are_muted);

/* All of these die when memory runs out. */
__attribute__((returns_nonnull)) void *present(void *pointer);
void require_memory(const arena *memory);
/* Returns zeroed memory, which the caller frees. */
#define NEW(type, n_items) ((type *)allocate(n_items, sizeof(type)))
__attribute__((returns_nonnull)) void *allocate(size_t n_items, size_t item_size);
/* The caller frees the text. */
PRINTF_LIKE(1) char *format_text(const char *format, ...);
/* Takes over memory that is needed until the program ends. Other comments call such memory kept. */
__attribute__((returns_nonnull)) void *keep(void *pointer);
#define KEPT_TEXT(...) ((char *)keep(format_text(__VA_ARGS__)))

/* Returns `items`, moved to more room when the list is full. */
__attribute__((returns_nonnull)) void *with_room(void *items, size_t count, size_t *capacity,
                                                 size_t item_size);
/* Appends to a list that belongs to no arena. The caller frees its items. */
#define PUSH(list, ...)                                                        \
    do {                                                                       \
        (list).items = with_room((list).items, (list).count, &(list).capacity, \
                                 sizeof(__typeof__(*(list).items)));           \
        (list).items[(list).count] = __VA_ARGS__;                              \
        (list).count++;                                                        \
    } while (0)

/* Returns "; did you mean 'NAME'?" with the nearest known name, or "" if none is near. */
const char *suggestion(const char *typed, const char *const *known, size_t n_known);

#endif
