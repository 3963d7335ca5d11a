#include "sim/support/arena.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { VECTOR_ALIGNMENT = 64, FIRST_TEXT_BYTES = 256, MOST_TEXT_BYTES = 1 << 16 };

/* Each array is a block of its own, which lets a sanitizer guard its ends and a list grow in place.
 */
struct arena_block {
    _Alignas(max_align_t) struct arena_block *older;
    struct arena_block *newer;
    size_t n_bytes; /* As first asked for. */
};

static void *fail(arena *memory) {
    memory->failed = true;
    return NULL;
}

static bool is_too_large(size_t n_items, size_t item_size) {
    return n_items > SIZE_MAX / 2 / item_size;
}

static void *link_block(arena *memory, struct arena_block *block) {
    if (block->older)
        block->older->newer = block;
    *(block->newer ? &block->newer->older : &memory->newest) = block;
    return block + 1;
}

void *arena_alloc(arena *memory, size_t n_items, size_t item_size) {
    struct arena_block *block =
        is_too_large(n_items, item_size) ? NULL : calloc(1, sizeof *block + n_items * item_size);
    if (!block)
        return fail(memory);
    *block = (struct arena_block){.older = memory->newest, .n_bytes = n_items * item_size};
    return link_block(memory, block);
}

void *arena_room(arena *memory, size_t n_items, size_t item_size) {
    for (struct arena_block **link = &memory->spare, *block; (block = *link);
         link = &block->older) {
        if (!is_too_large(n_items, item_size) && block->n_bytes == n_items * item_size) {
            *link = block->older;
            *block = (struct arena_block){.older = memory->newest, .n_bytes = n_items * item_size};
            return link_block(memory, block);
        }
    }
    return arena_alloc(memory, n_items, item_size);
}

uint32_t *arena_vector_words(arena *memory, size_t n_words) {
    char *start = arena_alloc(memory, n_words + VECTOR_ALIGNMENT, sizeof(uint32_t));
    return start ? (uint32_t *)(start + -(uintptr_t)start % VECTOR_ALIGNMENT) : NULL;
}

static char *take_text_room(arena *memory, size_t n_bytes) {
    if (n_bytes > memory->text_room) {
        size_t chunk = MIN(MAX(2 * memory->text_chunk, FIRST_TEXT_BYTES), MOST_TEXT_BYTES);
        char *room = arena_alloc(memory, MAX(chunk, n_bytes), 1);
        if (!room || n_bytes > chunk)
            return room;
        memory->text = room;
        memory->text_room = memory->text_chunk = chunk;
    }
    memory->text += n_bytes;
    memory->text_room -= n_bytes;
    return memory->text - n_bytes;
}

const char *arena_text(arena *memory, const char *text) {
    size_t n_bytes = strlen(text) + 1;
    char *copy = take_text_room(memory, n_bytes);
    return copy ? memcpy(copy, text, n_bytes) : "";
}

const char *arena_printf(arena *memory, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = take_text_room(memory, size);
    if (!text)
        return "";
    va_start(arguments, format);
    vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *arena_grow(arena *memory, void *items, size_t count, size_t *capacity, size_t item_size) {
    if (count < *capacity)
        return items;
    size_t larger = MAX(count + count / 2, 16);
    void *grown = NULL;
    if (!items) {
        grown = arena_alloc(memory, larger, item_size);
    } else {
        struct arena_block *block = (struct arena_block *)items - 1;
        block = is_too_large(larger, item_size)
                    ? NULL
                    : realloc(block, sizeof *block + larger * item_size);
        grown = block ? link_block(memory, block) : fail(memory);
    }
    *capacity = grown ? larger : *capacity;
    return grown ? grown : items;
}

void arena_release(arena *memory, void *items) {
    if (!items)
        return;
    struct arena_block *block = (struct arena_block *)items - 1;
    if (block->older)
        block->older->newer = block->newer;
    *(block->newer ? &block->newer->older : &memory->newest) = block->older;
    free(block);
}

stochsim_status arena_status(const arena *memory, stochsim_error *error) {
    return memory->failed ? NO_MEMORY(error) : STOCHSIM_OK;
}

stochsim_status take_arena_status(arena *memory, stochsim_error *error) {
    stochsim_status status = arena_status(memory, error);
    memory->failed = false;
    return status;
}

void arena_recycle(arena *memory, size_t most_bytes) {
    enum { FEWEST_KEPT_BYTES = 1 << 16 };
    struct arena_block *kept = NULL, *older = NULL;
    for (struct arena_block *block = memory->spare; block; block = older) {
        older = block->older;
        free(block);
    }
    for (struct arena_block *block = memory->newest; block; block = older) {
        older = block->older;
        if (block->n_bytes < FEWEST_KEPT_BYTES || block->n_bytes > most_bytes) {
            free(block);
            continue;
        }
        most_bytes -= block->n_bytes;
        block->older = kept;
        kept = block;
    }
    *memory = (arena){.spare = kept};
}

void arena_free(arena *memory) {
    arena_recycle(memory, 0);
}
