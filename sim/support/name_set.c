#include "sim/support/name_set.h"

#include <string.h>

/* Where the name is, or else the free place where it belongs. */
static uint32_t *place_of(const name_set *set, const char *name) {
    uint64_t hash = 0;
    for (const char *c = name; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3U;
    size_t place = scatter(hash, 0) & (set->n_places - 1);
    while (set->places[place] && !same(set->names.items[set->places[place] - 1], name))
        place = (place + 1) & (set->n_places - 1);
    return &set->places[place];
}

size_t name_set_find(const name_set *set, const char *name) {
    return set->n_places ? (size_t)*place_of(set, name) - 1 : SIZE_MAX;
}

static void spread(name_set *set, arena *memory) {
    size_t n_places = MAX(2 * set->n_places, 16);
    uint32_t *places = ARENA_ARRAY(memory, uint32_t, n_places);
    if (!places)
        return;
    arena_release(memory, set->places);
    set->places = places;
    set->n_places = n_places;
    for (size_t i = 0; i < set->names.count; i++)
        *place_of(set, set->names.items[i]) = (uint32_t)i + 1;
}

const char *name_set_add(name_set *set, arena *memory, const char *name) {
    if (2 * set->names.count >= set->n_places)
        spread(set, memory);
    const char *copy = arena_text(memory, name);
    if (!memory->failed)
        APPEND(memory, set->names, copy);
    if (!memory->failed)
        *place_of(set, copy) = (uint32_t)set->names.count;
    return copy;
}
