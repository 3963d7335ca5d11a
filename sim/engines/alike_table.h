/* The counts of the distinct inputs that one plan has met under one set of shared numbers.
 *
 * A lane's key is its input codes side by side. If there are few possible keys, each has a slot of
 * its own. Otherwise keys are hashed, and the caller must leave some slots free. */
#ifndef SIM_ALIKE_TABLE_H
#define SIM_ALIKE_TABLE_H

#include "sim/support/support.h"

#include <stdatomic.h>

typedef struct {
    unsigned slot_bits;
    bool is_hashed;
    size_t n_series; /* A series is one output at one length. */
} table_shape;

typedef struct alike_table {
    struct alike_table *older; /* The next in an engine's list. */
    uint64_t identity; /* A digest of the shape, and of all but the key that fixes a count. */
    table_shape shape;
    size_t n_slots;
    size_t n_known;         /* The slots whose counts are there. */
    uint64_t n_lanes_seen;  /* The lanes that have been given to it, alike or not. */
    size_t n_waiting_lanes; /* Those of them that have no counts yet. */

    _Atomic uint8_t *states;
    _Atomic uint64_t *keys; /* If it is hashed, each is 1 + a slot's key, or 0. */
    uint64_t *counts;       /* They are ordered by series, and then by slot. */
} alike_table;

size_t alike_table_bytes(table_shape shape);
/* Returns NULL when memory runs out. */
alike_table *alike_table_new(uint64_t identity, table_shape shape);
void alike_table_free(alike_table *table);

/* Finds the slot of each key, and marks those that have no counts as wanted. Several threads may
 * call it at once. */
void alike_table_place(alike_table *table, const uint64_t *keys, size_t n_keys, uint32_t *slots);
/* Marks every slot that has no counts as wanted. The table must not be hashed. */
void alike_table_want_all(alike_table *table);
/* Lists the wanted slots, and returns how many there are. The caller must then store their counts,
 * or free the table. */
size_t alike_table_take_wanted(alike_table *table, uint32_t *slots);

static inline uint64_t alike_table_key(const alike_table *table, uint32_t slot_index) {
    return table->shape.is_hashed ? table->keys[slot_index] - 1 : slot_index;
}

/* Whether it has the counts of every possible key. */
static inline bool alike_table_is_complete(const alike_table *table) {
    return !table->shape.is_hashed && table->n_known == table->n_slots;
}

#endif
