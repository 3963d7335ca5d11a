#include "sim/engines/alike_store.h"

#include <stdlib.h>

enum { MOST_KEPT_BYTES = 2 * MOST_TABLE_BYTES, MOST_KEPT_TABLES = 256 };

void keep_newest_tables(alike_lanes *alike, size_t n_kept) {
    alike_table **link = &alike->tables;
    for (size_t i = 0; i < n_kept && *link; i++)
        link = &(*link)->older;
    while (*link) {
        alike_table *table = *link;
        *link = table->older;
        alike_table_free(table);
    }
}

void alike_lanes_free(alike_lanes *alike) {
    keep_newest_tables(alike, 0);
    free(alike->lane_slots);
}

alike_table *unlink_table(alike_lanes *alike, uint64_t identity) {
    for (alike_table **link = &alike->tables; *link; link = &(*link)->older) {
        alike_table *table = *link;
        if (table->identity == identity) {
            *link = table->older;
            return table;
        }
    }
    return NULL;
}

size_t count_tables_beside(const alike_lanes *alike, table_shape shape) {
    size_t n_tables = 0, n_bytes = alike_table_bytes(shape);
    for (const alike_table *table = alike->tables; table; table = table->older, n_tables++) {
        n_bytes += alike_table_bytes(table->shape);
        if (n_bytes > MOST_KEPT_BYTES || n_tables + 1 == MOST_KEPT_TABLES)
            break;
    }
    return n_tables;
}
