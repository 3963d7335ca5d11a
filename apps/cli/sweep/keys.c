#include "apps/cli/sweep/keys.h"

#include "apps/lib/jobs/column_names.h"
#include "sim/support/digest.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char *cell_at(stochsim_table *layout, const char *const *cells, size_t column) {
    return cells ? cells[column] : spelt_cell(layout, column);
}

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

static uint64_t digest_columns(stochsim_table *layout, const char *const *cells, size_t n_columns) {
    uint64_t key = 0;
    for (size_t i = 0; i < n_columns; i++)
        key = add_to_key(key, layout->columns.items[i].name, cell_at(layout, cells, i));
    return key;
}

size_t column_of_later_setting(const stochsim_table *layout, size_t setting) {
    const stochsim_setting *s = stochsim_setting_at(setting);
    size_t n_columns = s && s->older_value ? stochsim_find_column(layout, "trial") : 0;
    for (size_t i = 0; i < n_columns; i++)
        if (is_form_of_column(stochsim_column_at(layout, i), s->column))
            return i;
    return SIZE_MAX;
}

const char *implied_cell(const stochsim_table *layout, size_t column) {
    const stochsim_setting *s = NULL;
    for (size_t i = 0;
         column < stochsim_find_column(layout, "trial") && (s = stochsim_setting_at(i)); i++)
        if (s->sweep_depth && s->column && !s->older_value && !is_first_release_column(s->column) &&
            is_form_of_column(stochsim_column_at(layout, column), s->column))
            return s->usual;
    return NULL;
}

size_t count_key_columns(stochsim_table *layout) {
    size_t output = stochsim_find_column(layout, "output");
    return 1 + (output != SIZE_MAX ? output : stochsim_find_column(layout, "trial"));
}

uint64_t key_of(stochsim_table *layout, const char *const *cells) {
    return digest_columns(layout, cells, 1 + stochsim_find_column(layout, "trial"));
}

uint64_t long_key_of(stochsim_table *layout, const char *const *cells) {
    return digest_columns(layout, cells, count_key_columns(layout));
}

uint64_t circuit_key_of(stochsim_table *layout, const char *const *cells) {
    uint64_t key = digest_columns(layout, cells, 1 + stochsim_find_column(layout, "source"));
    for (size_t i = 0; i < stochsim_find_column(layout, "trial"); i++)
        if (param_name(layout->columns.items[i].name))
            key = digest_text(key, cell_at(layout, cells, i));
    return key;
}

uint64_t origin_of(stochsim_table *layout, const char *const *cells) {
    uint64_t inputs =
        digest_text(0, cell_at(layout, cells, stochsim_find_column(layout, "inputs_digest")));
    uint64_t name =
        digest_text(inputs, cell_at(layout, cells, stochsim_find_column(layout, "circuit")));
    return digest_text(name,
                       cell_at(layout, cells, stochsim_find_column(layout, "circuit_digest")));
}

/* Folders' names depend on this, so it must not change. */
static uint64_t add_to_folder_digest(uint64_t digest, const char *cell) {
    double value = 0;
    bool is_digits = !cell[strspn(cell, "0123456789")];
    return digest_text(digest,
                       !is_digits && read_number(cell, &value) ? text_of_number(value).text : cell);
}

static bool is_left_out_of_folder(stochsim_table *row, size_t column, setting_set named) {
    for (size_t i = 0; stochsim_setting_at(i); i++)
        if (!(named & setting_bit(i)) && column == column_of_later_setting(row, i))
            return true;
    const char *implied = implied_cell(row, column);
    return implied && same(spelt_cell(row, column), implied);
}

char *folder_of_row(stochsim_table *row, const char *parent, setting_set named) {
    enum { MOST_BYTES = 220 };
    char name[MOST_BYTES + 1] = "";
    bool is_exact = true;
    uint64_t digest = add_to_folder_digest(0, spelt_cell(row, 0));
    for (size_t i = 1; i <= stochsim_find_column(row, "trial"); i++) {
        const char *column = stochsim_column_at(row, i), *cell = spelt_cell(row, i);
        size_t used = strlen(name), room = sizeof name - used;
        if (is_left_out_of_folder(row, i, named))
            continue;
        digest = add_to_folder_digest(digest, cell);
        if (*cell)
            is_exact &= (size_t)snprintf(name + used, room, "%s%s=%s", used ? "," : "", column,
                                         cell) < room;
    }
    for (char *c = name; *c; c++) {
        if (!isalnum((unsigned char)*c) && !strchr("=,.+-_", *c)) {
            *c = '_';
            is_exact = false;
        }
    }
    return format_text("%s/%s%s%s", parent, name, is_exact ? "" : ",",
                       is_exact ? "" : text_of_digest(digest).text);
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
