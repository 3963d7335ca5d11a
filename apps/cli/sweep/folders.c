#include "apps/cli/sweep/folders.h"

#include "sim/support/digest.h"

#include <ctype.h>
#include <string.h>

static uint64_t add_to_digest(uint64_t digest, const char *cell) {
    double value = 0;
    bool is_digits = !cell[strspn(cell, "0123456789")];
    return digest_text(digest,
                       !is_digits && read_number(cell, &value) ? text_of_number(value).text : cell);
}

/* Settings that few sweeps use are named only away from their defaults, to keep names short. */
static bool is_left_out(const char *column, const char *cell) {
    const stochsim_setting *setting = setting_of_column(column);
    if (setting && setting->is_column_optional)
        return !*cell;
    bool is_rare = same(column, "protect") || same(column, "fault_scope");
    return setting && is_rare && same(cell, setting->usual);
}

char *folder_of_run(sweep_layout *layout, const char *parent) {
    enum { MOST_BYTES = 220 };
    const char *const *cells = layout_cells(layout);
    char name[MOST_BYTES + 1] = "";
    bool is_exact = true;
    uint64_t digest = 0;
    for (size_t i = 0; i < layout_count(layout); i++) {
        const char *column = layout_name(layout, i);
        size_t used = strlen(name), room = sizeof name - used;
        if (layout->roles[i] > KEY_TRIAL || is_left_out(column, cells[i]))
            continue;
        digest = add_to_digest(digest, cells[i]);
        if (*cells[i] && !same(column, "job"))
            is_exact &= (size_t)snprintf(name + used, room, "%s%s=%s", used ? "," : "", column,
                                         cells[i]) < room;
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
