/* Digests that identify a sweep's runs and rows. A run is one trial of one combination at one
 * length. It gives one row, or in an evaluation one for each output and point. */
#ifndef APPS_KEYS_H
#define APPS_KEYS_H

#include "apps/cli/sweep/layout.h"

/* Once it is sorted, it can be searched. A key appears once for each row that has it. */
typedef LIST(uint64_t) key_list;

/* `cells` are in the layout's order. Sources and lists of sites count by their meaning, and other
 * cells by their text. */
uint64_t run_key(const sweep_layout *layout, const char *const *cells);
uint64_t row_key(const sweep_layout *layout, const char *const *cells);
/* Stands for a row's circuit and inputs together. */
uint64_t origin_key(const sweep_layout *layout, const char *const *cells);
/* The same without the circuit's digest. */
uint64_t named_origin_key(const sweep_layout *layout, const char *const *cells);

void sort_keys(key_list *keys);
size_t count_key(const key_list *keys, uint64_t key);
/* Returns true as many times as the key is there. `n_taken` starts as a zero for each item. */
bool take_key(const key_list *keys, uint32_t *n_taken, uint64_t key);

#endif
