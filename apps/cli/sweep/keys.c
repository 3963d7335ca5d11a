#include "apps/cli/sweep/keys.h"

#include "sim/support/digest.h"

#include <stdlib.h>

/* The terms of a list of sites may come in any order. A backslash protects a +. */
static uint64_t digest_sites(const char *sites) {
    uint64_t sum = 0;
    for (const char *start = sites, *end = sites;; end++) {
        if (end[0] == '\\' && end[1]) {
            end++;
        } else if (*end == '+' || !*end) {
            sum += digest_bytes(0, start, (size_t)(end - start));
            if (!*end)
                return sum;
            start = end + 1;
        }
    }
}

static uint64_t add_to_key(uint64_t key, const char *column, const char *cell) {
    char source[STOCHSIM_SOURCE_TEXT_SIZE];
    if (same(column, "source") && stochsim_spell_source(cell, source, NULL) == STOCHSIM_OK)
        return digest_text(key, source);
    return same(column, "fault_sites") ? digest_text(key + digest_sites(cell), "")
                                       : digest_text(key, cell);
}

static uint64_t digest_key(const sweep_layout *layout, const char *const *cells,
                           column_role finest) {
    uint64_t key = 0;
    for (size_t i = 0; i < layout_count(layout); i++)
        if (layout->roles[i] <= finest)
            key = add_to_key(key, layout_name(layout, i), cells[i]);
    return key;
}

uint64_t run_key(const sweep_layout *layout, const char *const *cells) {
    return digest_key(layout, cells, KEY_TRIAL);
}

uint64_t row_key(const sweep_layout *layout, const char *const *cells) {
    return digest_key(layout, cells, KEY_ROW);
}

uint64_t named_origin_key(const sweep_layout *layout, const char *const *cells) {
    uint64_t key = digest_text(0, cells[layout_find(layout, "inputs_digest")]);
    return digest_text(key, cells[layout_find(layout, "circuit")]);
}

uint64_t origin_key(const sweep_layout *layout, const char *const *cells) {
    return digest_text(named_origin_key(layout, cells),
                       cells[layout_find(layout, "circuit_digest")]);
}

static int compare_keys(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

void sort_keys(key_list *keys) {
    if (keys->count)
        qsort(keys->items, keys->count, sizeof *keys->items, compare_keys);
}

static size_t count_below(const key_list *keys, uint64_t key, bool or_equal) {
    size_t low = 0, high = keys->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (keys->items[middle] < key || (or_equal && keys->items[middle] == key))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool take_key(const key_list *keys, uint32_t *n_taken, uint64_t key) {
    size_t n_there = count_key(keys, key);
    return n_there && n_taken[count_below(keys, key, false)]++ < n_there;
}

size_t count_key(const key_list *keys, uint64_t key) {
    return count_below(keys, key, true) - count_below(keys, key, false);
}
