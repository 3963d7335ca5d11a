#include "apps/lib/jobs/column_names.h"

/* A name does not depend on the flags, so it also yields to columns that this run lacks. The last
 * two would make the file pass for one of Python's sweeps. */
static bool is_reserved(const char *name) {
    return find_declared_column(name, POINT_ROWS).is_declared || same(name, "sweep_key") ||
           same(name, "sweep_rows");
}

const char *take_user_column(name_set *taken, arena *memory, const char *wanted) {
    while (!memory->failed && (is_reserved(wanted) || name_set_find(taken, wanted) != SIZE_MAX))
        wanted = arena_printf(memory, "in_%s", wanted);
    return name_set_add(taken, memory, wanted);
}
