#include "apps/lib/jobs/result.h"

#include "apps/lib/jobs/pipeline.h"

#include <stdlib.h>

enum { MOST_WAITING_CELLS = 1 << 16 };

stochsim_result *result_new(const stochsim_experiment *e) {
    stochsim_result *result = calloc(1, sizeof *result);
    if (result)
        result->experiment = e;
    return result;
}

void stochsim_result_free(stochsim_result *result) {
    if (!result)
        return;
    EACH (picture, result->pictures)
        stochsim_picture_free(picture);
    table_free(&result->rows);
    table_free(&result->totals);
    table_free(&result->curve_rows);
    arena_free(&result->memory);
    free(result);
}

stochsim_status result_flush_rows(stochsim_result *result, stochsim_error *error) {
    const stochsim_experiment *e = result->experiment;
    TRY(table_status(&result->rows, error));
    if (!e->on_rows || !stochsim_count_rows(&result->rows))
        return STOCHSIM_OK;
    bool goes_on = e->on_rows(e->rows_context, &result->rows) && !*e->is_cancelled;
    table_drop_rows(&result->rows);
    return goes_on ? STOCHSIM_OK : CANCELLED(error);
}

stochsim_status result_add_row(stochsim_result *result, stochsim_error *error) {
    if (!makes_rows(result->experiment))
        return STOCHSIM_OK;
    if (*result->experiment->is_cancelled)
        return CANCELLED(error);
    table_add_row(&result->rows);
    bool is_full = result->rows.cells.count >= MOST_WAITING_CELLS;
    return is_full ? result_flush_rows(result, error) : table_status(&result->rows, error);
}

stochsim_status result_add_picture(stochsim_result *result, stochsim_frame_result *made,
                                   stochsim_error *error) {
    const stochsim_experiment *e = result->experiment;
    if (e->on_picture)
        return e->on_picture(e->picture_context, made) ? STOCHSIM_OK : CANCELLED(error);
    if (!e->keeps_pictures)
        return STOCHSIM_OK;
    APPEND(&result->memory, result->pictures, made->picture);
    TRY(arena_status(&result->memory, error));
    made->picture.pixels = NULL;
    return STOCHSIM_OK;
}

static void add_text(stochsim_result *result, name_set *texts, const char *text,
                     stochsim_text_visitor *visit, void *context) {
    if (!text || name_set_find(texts, text) != SIZE_MAX)
        return;
    name_set_add(texts, &result->memory, text);
    if (visit)
        visit(context, text);
}

static void result_add_warning(void *result, const char *text) {
    stochsim_result *r = result;
    add_text(r, &r->warnings, text, r->experiment->on_warning, r->experiment->warning_context);
}

void result_add_note(void *result, const char *text) {
    stochsim_result *r = result;
    add_text(r, &r->notes, text, r->experiment->on_note, r->experiment->note_context);
}

stochsim_status result_review_run(stochsim_result *result, stochsim_error *error) {
    return each_warning_of_pipeline(result->experiment, result_add_warning, result, error);
}

static stochsim_status hand_over(stochsim_result *result, stochsim_error *error) {
    TRY(result_flush_rows(result, error));
    TRY(table_status(&result->totals, error));
    result->experiment = NULL;
    return arena_status(&result->memory, error);
}

stochsim_status result_finish(stochsim_result **result, stochsim_status status,
                              stochsim_error *error) {
    if (status == STOCHSIM_OK)
        status = hand_over(*result, error);
    if (status != STOCHSIM_OK) {
        stochsim_result_free(*result);
        *result = NULL;
    }
    return status;
}

const stochsim_table *stochsim_result_rows(const stochsim_result *result) {
    return &result->rows;
}

const stochsim_table *stochsim_result_totals(const stochsim_result *result) {
    return &result->totals;
}

stochsim_status stochsim_result_curve(stochsim_result *result, const stochsim_table **curve,
                                      stochsim_error *error) {
    *curve = &result->curve_rows;
    if (!result->curves.count)
        return INVALID(error, "only a segmentation has a curve of thresholds");
    if (!stochsim_count_rows(*curve))
        EACH (one, result->curves)
            add_curve_rows(one, result->curves_reference, &result->curve_rows);
    return table_status(*curve, error);
}

const stochsim_picture *stochsim_result_picture_at(const stochsim_result *result, size_t index) {
    return index < result->pictures.count ? &result->pictures.items[index] : NULL;
}

const char *stochsim_result_warning_at(const stochsim_result *result, size_t index) {
    return index < result->warnings.names.count ? result->warnings.names.items[index] : NULL;
}

const char *stochsim_result_note_at(const stochsim_result *result, size_t index) {
    return index < result->notes.names.count ? result->notes.names.items[index] : NULL;
}
