/* What identifies a sweep's rows. The columns up to `trial` are a row's key. An evaluation has
 * several rows with one key, which the columns up to `output`, the long key, tell apart. */
#ifndef APPS_KEYS_H
#define APPS_KEYS_H

#include "apps/cli/base/base.h"
#include "apps/lib/tables/csv.h"

/* Sorted; a key, short or long, appears once for each row that has it. */
typedef VECTOR(uint64_t) key_list;

/* A bit for each setting, by its index. */
typedef uint64_t setting_set;
enum { MOST_SETTINGS = 64 };

static inline setting_set setting_bit(size_t index) {
    return (setting_set)1 << index;
}

/* The key's column for the setting of this index, if it has an older value; otherwise SIZE_MAX. */
size_t column_of_later_setting(const stochsim_table *layout, size_t setting);

/* For a swept setting that came after release 1.0, and whose default gives that release's results:
 * the default, which a file that lacks the column implies. Otherwise NULL. */
const char *implied_cell(const stochsim_table *layout, size_t column);

/* `cells` are in the layout's order; NULL stands for the layout's own. Sources and lists of sites
 * count by their meaning, and other cells by their text. */
uint64_t key_of(stochsim_table *layout, const char *const *cells);
uint64_t long_key_of(stochsim_table *layout, const char *const *cells);
/* Of the columns that decide how the circuit is built. */
uint64_t circuit_key_of(stochsim_table *layout, const char *const *cells);
/* Stands for a row's circuit and inputs together. */
uint64_t origin_of(stochsim_table *layout, const char *const *cells);
/* Those of the long key, or of the key where there is none. */
size_t count_key_columns(stochsim_table *layout);

/* A path to free: the key's cells as NAME=VALUE, and its digest if they had to be changed or cut.
 * A setting with an older value is in it only if it is `named`, so that earlier folders keep their
 * names.
 */
char *folder_of_row(stochsim_table *row, const char *parent, setting_set named);
size_t count_key(const key_list *keys, uint64_t key);
/* True as many times as the key is there. `n_taken` starts as a zero for each item. */
bool take_key(const key_list *keys, uint32_t *n_taken, uint64_t key);
void sort_keys(key_list *keys);

#endif
