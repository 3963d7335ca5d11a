/* The input is read as a table of numbers, and as one with a header. */
#include "apps/cli/io/csv_read.h"
#include "tests/fuzz/fuzz.h"

#include <math.h>

static bool is_named_a(const void *unused, const char *name) {
    (void)unused;
    return same(name, "a");
}

static void try_table(const uint8_t *bytes, size_t n_bytes, csv_name_test *is_known) {
    stochsim_error error;
    csv_table table;
    if (csv_parse((const char *)bytes, n_bytes, is_known, NULL, &table, &error)) {
        EXPECT(table.n_rows && table.cells.count == table.n_rows * table.n_columns);
        for (size_t i = 0; i < table.cells.count; i++) {
            double value = 0;
            if (csv_number(&table, i / table.n_columns, i % table.n_columns, &value, &error))
                EXPECT(isfinite(value));
        }
    }
    csv_free(&table);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes) {
    try_table(bytes, n_bytes, NULL);
    try_table(bytes, n_bytes, is_named_a);
    return 0;
}
