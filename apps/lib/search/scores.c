#include "apps/lib/search/scores.h"

#include <math.h>
#include <string.h>

static void choose_goal(candidate_scores *scores) {
    static const char *const GAINS[] = {"f1", "precision", "recall", "psnr", "snr", "tp", "tn"};
    const char *underscore = strrchr(scores->metric, '_');
    const char *last_word = underscore ? underscore + 1 : scores->metric;
    for (size_t i = 0; i < COUNT_OF(GAINS); i++)
        if (same(last_word, GAINS[i]))
            scores->goal = MOST_IS_BEST;
    if (same(scores->metric, "bias") || same(scores->metric, "sum_error"))
        scores->goal = NEAREST_ZERO_IS_BEST;
}

static void keep_column(candidate_scores *scores, const char *name) {
    size_t column = stochsim_find_column(scores->first_rows, name);
    if (column != SIZE_MAX && stochsim_cell_at(scores->first_rows, 0, column).type != STOCHSIM_TEXT)
        APPEND(&scores->memory, scores->columns, column);
}

static stochsim_status refuse_metric(const candidate_scores *scores, stochsim_error *error) {
    describe_error(error, "this job gives no score '%.64s'; the option score takes",
                   scores->metric);
    const char *separator = " ";
    EACH (column, scores->columns) {
        if (isnan(number_in(stochsim_cell_at(scores->first_rows, 0, *column))))
            continue;
        extend_error(error, "%s%s", separator, stochsim_column_at(scores->first_rows, *column));
        separator = ", ";
    }
    return STOCHSIM_INVALID;
}

stochsim_status scores_start(candidate_scores *scores, const prepared_job *job,
                             const stochsim_table *first_rows, stochsim_error *error) {
    const char *asked = stochsim_options_get(job->experiment->options, "score");
    scores->first_rows = first_rows;
    scores->metric = same(asked, "auto") ? job_headlines(job->kind)[0] : asked;
    choose_goal(scores);
    stochsim_table results = {0};
    job_declare_results(job, &results);
    EACH (column, results.columns)
        keep_column(scores, column->name);
    scores->memory.failed |= table_status(&results, NULL) != STOCHSIM_OK;
    table_free(&results);
    bool has_metric = false;
    EACH (column, scores->columns)
        has_metric |= same(stochsim_column_at(first_rows, *column), scores->metric);
    TRY(arena_status(&scores->memory, error));
    if (job->kind == JOB_EVAL && !job->experiment->summary->has_exact)
        return INVALID(error, "%s has no exact model, so a search has nothing to score",
                       job->experiment->summary->name);
    if (!has_metric || (same(asked, "auto") && isnan(score_of_rows(scores, first_rows, 0))))
        return refuse_metric(scores, error);
    keep_column(scores, "sites");
    return arena_status(&scores->memory, error);
}

double score_of_rows(const candidate_scores *scores, const stochsim_table *rows, size_t first_row) {
    size_t n_rows = stochsim_count_rows(scores->first_rows);
    double total = 0;
    for (size_t i = 0; i < n_rows; i++) {
        double score = stochsim_number_at(rows, first_row + i, scores->metric);
        total += scores->goal == NEAREST_ZERO_IS_BEST ? fabs(score) : score;
    }
    return total / (double)n_rows;
}

stochsim_status scores_add(candidate_scores *scores, const stochsim_table *rows, size_t first_row,
                           stochsim_error *error) {
    for (size_t i = 0; i < stochsim_count_rows(scores->first_rows); i++) {
        EACH (kept, scores->columns) {
            size_t column =
                stochsim_find_column(rows, stochsim_column_at(scores->first_rows, *kept));
            APPEND(&scores->memory, scores->cells,
                   column == SIZE_MAX ? stochsim_cell_at(scores->first_rows, i, *kept)
                                      : stochsim_cell_at(rows, first_row + i, column));
        }
    }
    APPEND(&scores->memory, scores->scores, score_of_rows(scores, rows, first_row));
    return arena_status(&scores->memory, error);
}

double loss_of(const candidate_scores *scores, size_t candidate) {
    double score = scores->scores.items[candidate];
    if (isnan(score))
        return INFINITY;
    return scores->goal == MOST_IS_BEST ? -score : score;
}

void describe_results(const candidate_scores *scores, size_t candidate, size_t row_index,
                      stochsim_table *row) {
    const stochsim_table *first_rows = scores->first_rows;
    size_t n_columns = first_rows->columns.count, first_column = row->next;
    for (size_t column = 0; column < n_columns; column++)
        set_cell(row, stochsim_column_at(first_rows, column),
                 stochsim_cell_at(first_rows, row_index, column));
    size_t place = candidate * stochsim_count_rows(first_rows) + row_index;
    const stochsim_cell *cells = scores->cells.items + place * scores->columns.count;
    EACH (column, scores->columns)
        set_cell_at(row, first_column + *column, *cells++);
}
