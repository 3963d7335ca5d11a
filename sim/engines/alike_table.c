#include "sim/engines/alike_table.h"

#include <stdlib.h>
#include <string.h>

enum { SLOT_UNSEEN, SLOT_WANTED, SLOT_KNOWN };

size_t alike_table_bytes(table_shape shape) {
    return (1 + sizeof(uint64_t) * (shape.n_series + shape.is_hashed)) << shape.slot_bits;
}

alike_table *alike_table_new(uint64_t identity, table_shape shape) {
    alike_table *table = calloc(1, sizeof *table);
    if (!table)
        return NULL;
    size_t n_slots = (size_t)1 << shape.slot_bits;
    *table = (alike_table){.identity = identity,
                           .shape = shape,
                           .n_slots = n_slots,
                           .states = calloc(n_slots, sizeof *table->states),
                           .keys = shape.is_hashed ? calloc(n_slots, sizeof *table->keys) : NULL,
                           .counts = calloc(n_slots * shape.n_series, sizeof *table->counts)};
    if (table->states && table->counts && (table->keys || !shape.is_hashed))
        return table;
    alike_table_free(table);
    return NULL;
}

void alike_table_free(alike_table *table) {
    free(table->states);
    free(table->keys);
    free(table->counts);
    free(table);
}

static uint32_t first_slot_of(const alike_table *table, uint64_t key) {
    return (uint32_t)((key ^ key >> 29) * 0x9e3779b97f4a7c15U >> (64 - table->shape.slot_bits));
}

/* Goes on from the slot `at` to the one that has this key, or takes the first free one for it. */
static uint32_t find_or_take_slot(alike_table *table, uint64_t key, uint32_t at) {
    for (;; at = (at + 1) & (uint32_t)(table->n_slots - 1)) {
        uint64_t held = atomic_load_explicit(&table->keys[at], memory_order_relaxed);
        if (!held && atomic_compare_exchange_strong(&table->keys[at], &held, key + 1)) {
            atomic_store_explicit(&table->states[at], SLOT_WANTED, memory_order_relaxed);
            return at;
        }
        if (held == key + 1)
            return at;
    }
}

static void place_hashed(alike_table *table, const uint64_t *keys, size_t n_keys, uint32_t *slots) {
    enum { KEYS_AHEAD = 16 };
    for (size_t i = 0; i < n_keys; i++)
        slots[i] = first_slot_of(table, keys[i]);
    for (size_t i = 0; i < n_keys; i++) {
        __builtin_prefetch(&table->keys[slots[MIN(i + KEYS_AHEAD, n_keys - 1)]]);
        slots[i] = find_or_take_slot(table, keys[i], slots[i]);
    }
}

void alike_table_place(alike_table *table, const uint64_t *keys, size_t n_keys, uint32_t *slots) {
    if (table->shape.is_hashed) {
        place_hashed(table, keys, n_keys, slots);
        return;
    }
    _Atomic uint8_t *states = table->states;
    for (size_t i = 0; i < n_keys; i++) {
        slots[i] = (uint32_t)keys[i];
        if (atomic_load_explicit(&states[keys[i]], memory_order_relaxed) == SLOT_UNSEEN)
            atomic_store_explicit(&states[keys[i]], SLOT_WANTED, memory_order_relaxed);
    }
}

void alike_table_want_all(alike_table *table) {
    uint8_t *states = (uint8_t *)table->states;
    for (size_t i = 0; i < table->n_slots; i++)
        states[i] = MAX(states[i], SLOT_WANTED);
}

size_t alike_table_take_wanted(alike_table *table, uint32_t *slots) {
    uint8_t *states = (uint8_t *)table->states, *end = states + table->n_slots;
    size_t n_wanted = 0;
    for (uint8_t *at = states; (at = memchr(at, SLOT_WANTED, (size_t)(end - at))); at++) {
        *at = SLOT_KNOWN;
        slots[n_wanted++] = (uint32_t)(at - states);
    }
    table->n_known += n_wanted;
    return n_wanted;
}
