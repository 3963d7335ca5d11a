#include "apps/cli/sweep/survey.h"

#include "apps/cli/io/records.h"
#include "apps/cli/sweep/spelling.h"
#include "apps/lib/jobs/column_names.h"

#include <fcntl.h>
#include <unistd.h>

/* What the file holds of a setting that has an older value. */
typedef struct {
    const stochsim_setting *setting;
    size_t column;
    bool is_present, has_older, has_newer;
} later_setting;

static size_t find_cell(text_list cells, const char *wanted) {
    for (size_t i = 0; i < cells.count; i++)
        if (same(cells.items[i], wanted))
            return i;
    return SIZE_MAX;
}

/* A column of that name past the key is a user's own, unless its cells show otherwise. */
static later_setting find_later_setting(text_list header, const stochsim_setting *setting) {
    size_t column = 0;
    while (column < header.count && !is_form_of_column(header.items[column], setting->column))
        column++;
    return (later_setting){setting, column,
                           .is_present = column < MIN(header.count, find_cell(header, "trial"))};
}

static void look_at_cell(later_setting *later, text_list cells) {
    const char *cell = later->column < cells.count ? cells.items[later->column] : "";
    for (const char *const *choice = later->setting->choices; *choice; choice++) {
        if (same(cell, *choice)) {
            *(same(cell, later->setting->older_value) ? &later->has_older : &later->has_newer) =
                true;
            later->is_present = true;
        }
    }
}

/* A parameter's text may be anything, so only the cells before those tell of another program. */
static size_t count_own_columns(text_list header) {
    size_t n_own = 0;
    while (n_own < MIN(find_cell(header, "trial"), header.count) &&
           !param_name(header.items[n_own]))
        n_own++;
    return n_own;
}

static stored_traits survey_rows(record_reader *r) {
    stored_traits traits = {.is_resaved = starts_with(r->record, "\xef\xbb\xbf")};
    later_setting later[MOST_SETTINGS] = {{0}};
    size_t n_own = count_own_columns(r->cells);
    for (size_t i = 0; stochsim_setting_at(i); i++)
        if (stochsim_setting_at(i)->older_value)
            later[i] = find_later_setting(r->cells, stochsim_setting_at(i));
    while (records_next(r)) {
        traits.has_rows = traits.is_first_release = true;
        for (size_t i = 0; i < MOST_SETTINGS; i++)
            if (later[i].setting)
                look_at_cell(&later[i], r->cells);
        for (size_t i = 0; i < n_own && i < r->cells.count; i++)
            traits.is_resaved |= is_respelt(r->cells.items[i]);
    }
    for (size_t i = 0; i < MOST_SETTINGS; i++)
        traits.is_first_release &= !later[i].is_present;
    for (size_t i = 0; i < MOST_SETTINGS; i++)
        if (later[i].setting &&
            (traits.is_first_release || (later[i].has_older && !later[i].has_newer)))
            traits.older |= setting_bit(i);
    return traits;
}

stored_traits survey_stored(const char *path) {
    stored_traits traits = {0};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return traits;
    record_reader r = records_open(path, descriptor);
    if (records_next(&r))
        traits = survey_rows(&r);
    traits.is_resaved |= r.has_foreign_line_end;
    records_close(&r);
    close(descriptor);
    return traits;
}
