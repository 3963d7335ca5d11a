#include "apps/cli/migration.h"

#include "apps/cli/io/cell_spelling.h"
#include "sim/support/digest.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define RELEASE(major, minor) (1000UL * (major) + (minor))

migration migration_new(row_file *file, const workload *w) {
    return (migration){.file = file, .workload = w};
}

/* A row whose version is lost counts as the oldest, so every correction is tried on it. */
static unsigned long release_of_row(const migration *m) {
    char *rest = NULL;
    unsigned long major = strtoul(row_file_cell(m->file, "version"), &rest, 10);
    return RELEASE(major, *rest == '.' ? strtoul(rest + 1, NULL, 10) : 0);
}

/* Before 2.0, a user's column kept one of these names. Where release 1.1 had a column of the same
 * name, that got underscores behind. */
static bool was_left_to_the_user(const char *name) {
    static const char *const NAMES[] = {"protect",
                                        "fault_scope",
                                        "signal",
                                        "sample",
                                        "warning",
                                        "lanes",
                                        "shared_gates",
                                        "shared_flip_flops",
                                        "uncosted_sources",
                                        "shared_toggles_per_cycle",
                                        "gates_per_lane",
                                        "flip_flops_per_lane",
                                        "toggles_per_lane_cycle",
                                        "liberty",
                                        "period",
                                        "period_ns",
                                        "area_um2",
                                        "delay_ns",
                                        "energy_pj",
                                        "source_area_um2",
                                        "leakage_pj",
                                        "energy_results",
                                        "yosys_version",
                                        SUPERSEDED_COLUMN,
                                        "sweep_key",
                                        "sweep_rows"};
    while (starts_with(name, "in_"))
        name += strlen("in_");
    return is_one_of(name, NAMES, COUNT_OF(NAMES));
}

/* Returns the file's column that has this name with any underscores behind it, and is not one of
 * today's; or SIZE_MAX. */
static size_t find_displaced_column(const row_file *file, const char *name, text_list header) {
    for (size_t i = 0; i < file->columns.count; i++) {
        const char *stored = file->columns.items[i].name;
        const char *rest = starts_with(stored, name) ? stored + strlen(name) : NULL;
        if (rest && !rest[strspn(rest, "_")] && !is_one_of(stored, header.items, header.count))
            return i;
    }
    return SIZE_MAX;
}

static bool is_from_before_2_0(const row_file *file, named_list renamed) {
    EACH (user, renamed)
        if (same(user->name, SUPERSEDED_COLUMN))
            return !row_file_has(file, user->value);
    return !row_file_has(file, SUPERSEDED_COLUMN);
}

/* One column's new name may be another's old one, so the search starts again after each. */
static void rename_users_columns(row_file *file, text_list header, named_list renamed) {
    for (size_t i = 0; i < renamed.count;) {
        const named_text *user = &renamed.items[i++];
        if (!was_left_to_the_user(user->name) || row_file_has(file, user->value) ||
            !row_file_has(file, user->name))
            continue;
        row_file_rename(file, row_file_find(file, user->name), user->value);
        size_t ours = find_displaced_column(file, user->name, header);
        if (ours != SIZE_MAX)
            row_file_rename(file, ours, user->name);
        i = 0;
    }
}

static const char *find_retired_column(const row_file *file, const char *name, text_list header) {
    size_t column = find_displaced_column(file, name, header);
    return column == SIZE_MAX ? "" : file->columns.items[column].name;
}

static bool is_all_from_1_0(migration *m) {
    bool is_all = row_file_has(m->file, "version");
    for (row_file_rewind(m->file); is_all && row_file_next(m->file);)
        is_all = release_of_row(m) < RELEASE(1, 1);
    row_file_rewind(m->file);
    return is_all;
}

static void add_implied_column(row_file *file, const char *name, const char *cell) {
    if (!row_file_has(file, name))
        row_file_add_column(file, name, cell);
}

/* A frame's row from before 2.0 stands without them. */
static void add_best_thresholds(row_file *file) {
    if (row_file_has(file, "f1")) {
        add_implied_column(file, "best_f1", "");
        add_implied_column(file, "best_threshold", "");
    }
    if (row_file_has(file, "truth_f1")) {
        add_implied_column(file, "truth_best_f1", "");
        add_implied_column(file, "truth_best_threshold", "");
    }
}

void migrate_header(migration *m, text_list header, named_list renamed) {
    row_file *file = m->file;
    row_file_restore_names(file, header);
    if (is_from_before_2_0(file, renamed))
        rename_users_columns(file, header, renamed);
    m->lfsr_starts_column = find_retired_column(file, "lfsr_starts", header);
    m->adder_depths_column = find_retired_column(file, "adder_depths", header);
    if (!m->enter_job_of_row)
        add_best_thresholds(file);
    if (!is_all_from_1_0(m))
        return;
    add_implied_column(file, "protect", "none");
    add_implied_column(file, "fault_scope", "lane");
    if (!m->enter_job_of_row && row_file_has(file, "frame"))
        add_implied_column(file, "origin_digest", "");
}

bool is_retired_column(const migration *m, const char *name) {
    return same(name, m->lfsr_starts_column) || same(name, m->adder_depths_column);
}

void add_retired_settings(const workload *w, stochsim_table *settings) {
    const stochsim_summary *circuit = w->choices.summary;
    seek_column(settings, "source");
    set_text(settings, "lfsr_starts", circuit->has_unseeded_lfsr ? "screened" : "");
    if (circuit->has_sized_adder)
        set_text(settings, "adder_depths", "sized");
}

bool has_unmarked_pictures(const migration *m) {
    return release_of_row(m) < RELEASE(1, 1);
}

static uint64_t enter_job_of_row(const migration *m, const char *defaulted) {
    return m->enter_job_of_row ? m->enter_job_of_row(m->context, defaulted) : 0;
}

/* Release 1.1 could replay a mistake of 1.0's, and then wrote "legacy" in a column. */
static bool follows_rule_of_1_0(const migration *m, const char *column) {
    const char *rule = row_file_cell(m->file, column);
    return same(rule, "legacy") || (is_missing(rule) && release_of_row(m) < RELEASE(1, 1));
}

static bool had_legacy_lfsr_starts(migration *m) {
    if (!follows_rule_of_1_0(m, m->lfsr_starts_column))
        return false;
    enter_job_of_row(m, NULL);
    return m->workload->choices.summary->has_unseeded_lfsr;
}

/* The row of the element by itself shows the default depth, which was 8, as a parameter. */
static bool had_legacy_adder_depths(migration *m) {
    if (!follows_rule_of_1_0(m, m->adder_depths_column))
        return false;
    bool shows_default = strtod(row_file_cell(m->file, "param_depth"), NULL) == 8;
    enter_job_of_row(m, shows_default ? "param_depth" : NULL);
    return m->workload->choices.summary->has_sized_adder;
}

static bool read_a_jpeg(migration *m) {
    if (!m->workload->frames || m->has_same_pixels)
        return false;
    if (m->jpeg == JPEG_UNKNOWN)
        m->jpeg = given_frames_include_jpeg(m->workload->frames) ? JPEG_PRESENT : JPEG_ABSENT;
    return m->jpeg == JPEG_PRESENT;
}

static bool read_a_videos_own_grey(migration *m) {
    const given_frames *frames = m->workload->frames;
    return frames && !m->has_same_pixels && frames->footage->stream.video_traits.needs_rgb;
}

static const row_cost *cost_of_row(migration *m) {
    number_text job = text_of_digest(enter_job_of_row(m, NULL));
    if (name_set_find(&m->costed_jobs, job.text) == SIZE_MAX) {
        name_set_add(&m->costed_jobs, &m->memory, job.text);
        require_memory(&m->memory);
        PUSH(m->costs, estimate_row_cost(m->workload, m->workload->experiment->lengths[0]));
    }
    return &m->costs.items[name_set_find(&m->costed_jobs, job.text)];
}

/* The cost is cheap to estimate again, so only the rows in which it differs are superseded. The
 * tolerance is for digits that another program has dropped. */
static bool has_another_cost(migration *m) {
    if (!flag(m->workload->args, "cost") || is_missing(row_file_cell(m->file, "gates")))
        return false;
    stochsim_table today = {0};
    describe_row_cost(m->workload, cost_of_row(m), &today);
    require_memory(&today.memory);
    bool differs = false;
    EACH (column, today.columns) {
        double stored = 0, right = number_in(column->cell);
        if (read_number(row_file_cell(m->file, column->name), &stored))
            differs |= fabs(stored - right) > 1e-12 * fabs(right);
    }
    table_free(&today);
    return differs;
}

static bool studied_stuck_faults(migration *m) {
    return flag(m->workload->args, "upsets") &&
           strstr(row_file_cell(m->file, "fault_model"), "stuck");
}

bool may_hold_netlist_digest(const migration *m) {
    return release_of_row(m) < RELEASE(2, 0);
}

static bool was_read_by_yosys(migration *m) {
    enter_job_of_row(m, NULL);
    return m->workload->choices.summary->yosys_version;
}

static bool lacks_origin_digest(migration *m) {
    return !m->enter_job_of_row && is_missing(row_file_cell(m->file, "origin_digest"));
}

/* Whoever corrects a result adds a line here. `changes` is asked only about the rows of releases
 * before `release`, and says whether the row at hand would now be different. */
static const struct correction {
    unsigned long release;
    bool (*changes)(migration *m);
    const char *reason;
} CORRECTIONS[] = {
    {RELEASE(2, 0), was_read_by_yosys, "designs are now read anew, and known by their files"},
    {RELEASE(2, 0), had_legacy_lfsr_starts, "unseeded LFSRs could start in dependent states"},
    {RELEASE(2, 0), had_legacy_adder_depths, "a wide nonscaled_add had too small a register"},
    {RELEASE(2, 0), read_a_jpeg, "JPEG files are now decoded by libjpeg alone"},
    {RELEASE(2, 0), read_a_videos_own_grey, "a video's grey now comes from its RGB"},
    {RELEASE(2, 0), studied_stuck_faults, "a stuck-at fault is now detected by any wrong bit"},
    {RELEASE(2, 0), has_another_cost, "costs now count the built gates and the final comparison"},
    {RELEASE(1, 1), lacks_origin_digest, "the row has no digest of its frames"},
};

const char *reason_to_supersede(migration *m) {
    if (row_file_superseded(m->file))
        return row_file_superseded(m->file);
    unsigned long release = release_of_row(m);
    for (const struct correction *c = CORRECTIONS; c < CORRECTIONS + COUNT_OF(CORRECTIONS); c++)
        if (release < c->release && c->changes(m))
            return c->reason;
    return NULL;
}

void count_superseded(migration *m, const char *reason) {
    if (name_set_find(&m->reasons, reason) == SIZE_MAX) {
        name_set_add(&m->reasons, &m->memory, reason);
        require_memory(&m->memory);
        PUSH(m->n_superseded, 0);
    }
    m->n_superseded.items[name_set_find(&m->reasons, reason)]++;
}

void migration_finish(migration *m) {
    for (size_t i = 0; i < m->n_superseded.count; i++) {
        size_t n_rows = m->n_superseded.items[i];
        note("note: %s: %zu row%s superseded (%.200s); such rows are kept but not counted, and are "
             "computed again where the command asks for them",
             m->file->path, n_rows, n_rows == 1 ? " is" : "s are", m->reasons.names.items[i]);
    }
    free(m->n_superseded.items);
    free(m->costs.items);
    arena_free(&m->memory);
    *m = (migration){0};
}
