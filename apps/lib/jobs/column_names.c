#include "apps/lib/jobs/column_names.h"

#include <string.h>

const char *param_name(const char *column) {
    return starts_with(column, PARAM_PREFIX) ? column + strlen(PARAM_PREFIX) : NULL;
}

/* Stored files depend on this list, so it never grows. */
bool is_first_release_column(const char *name) {
    static const char *const NAMES[] = {"job",
                                        "circuit",
                                        "source",
                                        "length",
                                        "fault_model",
                                        "fault_rate",
                                        "fault_sites",
                                        "burst_length",
                                        "seed",
                                        "grid",
                                        "fixed_inputs",
                                        "trials",
                                        "trial",
                                        "sites",
                                        "exact_model",
                                        "gates",
                                        "flip_flops",
                                        "source_gates",
                                        "source_flip_flops",
                                        "ideal_sources",
                                        "cycles",
                                        "toggles_per_cycle",
                                        "inputs_digest",
                                        "circuit_digest",
                                        "format",
                                        "version",
                                        "engine",
                                        "seconds",
                                        "output",
                                        "count",
                                        "value",
                                        "mean",
                                        "std",
                                        "exact",
                                        "error"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (same(name, NAMES[i]))
            return true;
    return param_name(name);
}

const char *take_user_column(name_set *taken, arena *memory, const char *wanted) {
    while (!memory->failed &&
           (is_first_release_column(wanted) || name_set_find(taken, wanted) != SIZE_MAX))
        wanted = arena_printf(memory, "in_%s", wanted);
    return name_set_add(taken, memory, wanted);
}

column_name later_column(const name_set *user_columns, const char *usual) {
    column_name name = {""};
    char *end = stpcpy(name.text, usual);
    while (user_columns && name_set_find(user_columns, name.text) != SIZE_MAX &&
           end + 1 < name.text + sizeof name.text)
        *end++ = '_';
    return name;
}

bool is_form_of_column(const char *name, const char *usual) {
    const char *rest = starts_with(name, usual) ? name + strlen(usual) : NULL;
    return rest && !rest[strspn(rest, "_")];
}
