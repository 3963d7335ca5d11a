#include "apps/lib/jobs/column_table.h"

#include <string.h>

/* A group of columns is a list of names, or one of these. The settings' own columns are declared in
 * sim/settings/table.inc, and stand in that file's order. */
typedef enum {
    NAMED,
    RUN_SETTINGS,
    POINT_SETTINGS,
    SWEPT_FRAME_SETTINGS,
    OTHER_SWEPT_SETTINGS,
    FRAME_SETTINGS,
    OTHER_SETTINGS,
    PARAMETERS,
    INPUTS,
    LABELS
} group_kind;

typedef struct {
    unsigned contents; /* The kinds of row that can have the group. */
    column_role role;
    group_kind kind;
    const char *const *names;
} column_group;

enum {
    ALL_ROWS = PICTURE_ROWS | SUMMARY_ROWS | POINT_ROWS | UPSET_ROWS,
    FRAME_ROWS = PICTURE_ROWS | UPSET_ROWS,
    MOST_IN_A_GROUP = 1000
};

#define NAMES(...) NAMED, ((const char *const[]){__VA_ARGS__, NULL})

static const column_group GROUPS[] = {
    {ALL_ROWS, KEY_COMBINATION, NAMES("job")},
    {FRAME_ROWS, KEY_COMBINATION, NAMES("filter")},
    {ALL_ROWS, KEY_COMBINATION, NAMES("circuit")},
    {ALL_ROWS, KEY_COMBINATION, RUN_SETTINGS, NULL},
    {ALL_ROWS, KEY_COMBINATION, PARAMETERS, NULL},
    {FRAME_ROWS, KEY_COMBINATION, SWEPT_FRAME_SETTINGS, NULL},
    {ALL_ROWS, KEY_COMBINATION, OTHER_SWEPT_SETTINGS, NULL},
    {ALL_ROWS, KEY_COMBINATION, POINT_SETTINGS, NULL},
    {ALL_ROWS, KEY_COMBINATION, NAMES("fixed_inputs", "trials")},
    {UPSET_ROWS, KEY_COMBINATION, NAMES("sample")},
    {ALL_ROWS, KEY_TRIAL, NAMES("trial")},
    {POINT_ROWS, KEY_ROW, NAMES("sample")},
    {POINT_ROWS, KEY_ROW, INPUTS, NULL},
    {POINT_ROWS | SUMMARY_ROWS, KEY_ROW, NAMES("output")},

    {POINT_ROWS, RESULT, NAMES("mean", "std", "count", "value", "exact", "error")},
    {POINT_ROWS, RESULT, LABELS, NULL},

    {SUMMARY_ROWS, RESULT,
     NAMES("points", "samples", "sum_error", "sum_abs_error", "sum_squared_error", "mae", "rmse",
           "bias", "max_error", "snr")},

    {PICTURE_ROWS, RESULT, NAMES("frames", "pixels", "ones", "mean_output")},
    {PICTURE_ROWS, RESULT, NAMES("tp", "fp", "fn", "tn", "error_rate", "f1")},
    {PICTURE_ROWS, RESULT,
     NAMES("truth_tp", "truth_fp", "truth_fn", "truth_tn", "truth_precision", "truth_recall",
           "truth_f1", "exact_truth_f1")},
    {PICTURE_ROWS, RESULT, NAMES("trivial_error_rate", "trivial_f1", "trivial_truth_f1")},
    {PICTURE_ROWS, RESULT,
     NAMES("exact_truth_tp", "exact_truth_fp", "exact_truth_fn", "exact_truth_tn")},
    {PICTURE_ROWS, RESULT,
     NAMES("best_f1", "best_threshold", "truth_best_f1", "truth_best_threshold")},
    {PICTURE_ROWS, RESULT, NAMES("sum_abs_error", "sum_squared_error", "mae", "rmse", "psnr")},
    {PICTURE_ROWS, RESULT,
     NAMES("truth_pixels", "truth_sum_abs_error", "truth_sum_squared_error", "truth_mae",
           "truth_rmse", "truth_psnr")},
    {PICTURE_ROWS, RESULT,
     NAMES("trivial_sum_abs_error", "trivial_sum_squared_error", "trivial_mae", "trivial_rmse",
           "trivial_psnr")},
    {PICTURE_ROWS, RESULT,
     NAMES("trivial_truth_sum_abs_error", "trivial_truth_sum_squared_error", "trivial_truth_mae",
           "trivial_truth_rmse", "trivial_truth_psnr")},

    {UPSET_ROWS, RESULT,
     NAMES("sites", "upsets", "masked", "masked_share", "masked_share_low", "masked_share_high",
           "mean_error", "mean_error_interval", "max_error", "share_above_max", "changed_masks",
           "cancelled", "coverage", "vectors", "points", "upset_cycles", "tried_share")},

    /* inputs_digest covers these, so they need no check of their own. */
    {FRAME_ROWS, RESULT, NAMES("background")},
    {FRAME_ROWS, RESULT, FRAME_SETTINGS, NULL},

    {ALL_ROWS & ~UPSET_ROWS, RESULT, NAMES("sites", "exact_model")},
    {ALL_ROWS, RESULT,
     NAMES("gates", "flip_flops", "source_gates", "source_flip_flops", "ideal_sources", "cycles",
           "toggles_per_cycle")},
    {ALL_ROWS, FIXED_SETTING, NAMES("lanes")},
    {ALL_ROWS, RESULT,
     NAMES("shared_gates", "shared_flip_flops", "uncosted_sources", "shared_toggles_per_cycle",
           "gates_per_lane", "flip_flops_per_lane", "toggles_per_lane_cycle")},
    {ALL_ROWS, RESULT,
     NAMES("area_um2", "delay_ns", "energy_pj", "period_ns", "source_area_um2", "leakage_pj",
           "energy_results")},
    {ALL_ROWS, FIXED_SETTING, OTHER_SETTINGS, NULL},
    {ALL_ROWS, RESULT,
     NAMES("inputs_digest", "circuit_digest", "format", "version", "yosys_version", "engine",
           "seconds", "warning", "superseded")},
};

const char *param_name(const char *column) {
    return starts_with(column, PARAM_PREFIX) ? column + strlen(PARAM_PREFIX) : NULL;
}

static size_t index_of_setting(const char *column) {
    const stochsim_setting *setting = NULL;
    size_t i = 0;
    while ((setting = stochsim_setting_at(i)) &&
           !(setting->column && same(setting->column, column)))
        i++;
    return i;
}

const stochsim_setting *setting_of_column(const char *column) {
    return stochsim_setting_at(index_of_setting(column));
}

static group_kind kind_of_setting(const stochsim_setting *setting) {
    if (setting->scope <= STOCHSIM_FOR_RUNS)
        return RUN_SETTINGS;
    if (setting->scope == STOCHSIM_FOR_POINTS)
        return POINT_SETTINGS;
    if (setting->scope >= STOCHSIM_FOR_FRAMES && setting->scope <= STOCHSIM_FOR_FILTERS)
        return setting->sweep_depth ? SWEPT_FRAME_SETTINGS : FRAME_SETTINGS;
    return setting->sweep_depth ? OTHER_SWEPT_SETTINGS : OTHER_SETTINGS;
}

static declared_column member_of(const column_group *group, size_t place) {
    return (declared_column){.is_declared = true,
                             .role = group->role,
                             .order = (size_t)(group - GROUPS) * MOST_IN_A_GROUP + place};
}

static declared_column member_of_kind(group_kind kind, row_contents contents, size_t place) {
    for (const column_group *group = GROUPS; group < GROUPS + COUNT_OF(GROUPS); group++)
        if (group->kind == kind && group->contents & contents)
            return member_of(group, place);
    return (declared_column){.is_declared = false};
}

declared_column find_declared_column(const char *name, row_contents contents) {
    for (const column_group *group = GROUPS; group < GROUPS + COUNT_OF(GROUPS); group++)
        for (size_t i = 0; group->names && group->contents & contents && group->names[i]; i++)
            if (same(group->names[i], name))
                return member_of(group, i);
    if (param_name(name))
        return member_of_kind(PARAMETERS, contents, 0);
    const stochsim_setting *setting = setting_of_column(name);
    return setting ? member_of_kind(kind_of_setting(setting), contents, index_of_setting(name))
                   : (declared_column){.is_declared = false};
}

declared_column declared_input_column(void) {
    return member_of_kind(INPUTS, POINT_ROWS, 0);
}

declared_column declared_label_column(void) {
    return member_of_kind(LABELS, POINT_ROWS, 0);
}
