/* Memory that is freed all at once. A failed allocation returns NULL and sets `failed`, so a
 * function can make all its arrays and check once. */
#ifndef SIM_ARENA_H
#define SIM_ARENA_H

#include "sim/support/support.h"

typedef struct {
    struct arena_block *newest, *spare;
    char *text; /* Texts are packed into chunks. */
    size_t text_room, text_chunk;
    bool failed;
} arena;

/* Zeroed. */
void *arena_alloc(arena *memory, size_t n_items, size_t item_size);
#define ARENA_ARRAY(memory, type, n_items) ((type *)arena_alloc(memory, n_items, sizeof(type)))

/* The same, for an array that is written before it is read. It may hold what was recycled. */
void *arena_room(arena *memory, size_t n_items, size_t item_size);
#define ARENA_ROOM(memory, type, n_items) ((type *)arena_room(memory, n_items, sizeof(type)))

/* Aligned for any vector. */
uint32_t *arena_vector_words(arena *memory, size_t n_words);
/* Frees an array or a list's items early. */
void arena_release(arena *memory, void *items);

/* Both return "" on failure. */
const char *arena_text(arena *memory, const char *text);
PRINTF_LIKE(2) const char *arena_printf(arena *memory, const char *format, ...);

stochsim_status arena_status(const arena *memory, stochsim_error *error);
/* The same, and forgets the failure, for an object that stays in use after one. */
stochsim_status take_arena_status(arena *memory, stochsim_error *error);
/* Empties it, but keeps large arrays of up to so many bytes in all, for later calls of arena_room
 * with their sizes. */
void arena_recycle(arena *memory, size_t most_bytes);
void arena_free(arena *memory);

/* A growing array, whose items move when it grows. Start from {0}. */
#define LIST(type)                               \
    struct {                                     \
        type *items; /* NOLINT(*-parentheses) */ \
        size_t count, capacity;                  \
    }

typedef LIST(const char *) text_list;

/* Returns `items`, moved to more room when the list is full. */
void *arena_grow(arena *memory, void *items, size_t count, size_t *capacity, size_t item_size);

/* An empty one has no items to add a count to. */
#define EACH(item, list) /* NOLINTNEXTLINE(*-parentheses) */ \
    for (__typeof__(*(list).items) *item = (list).items;     \
         (item) && (item) != (list).items + (list).count; (item)++)

/* Appends an item, unless memory has run out. */
#define APPEND(memory, list, ...)                                                       \
    do {                                                                                \
        (list).items = arena_grow(memory, (list).items, (list).count, &(list).capacity, \
                                  sizeof(__typeof__(*(list).items)));                   \
        if ((list).count < (list).capacity)                                             \
            (list).items[(list).count++] = __VA_ARGS__;                                 \
    } while (0)

#endif
