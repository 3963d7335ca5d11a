#include "apps/lib/search/search.h"

#include "apps/lib/jobs/pipeline.h"
#include "apps/lib/jobs/result.h"
#include "apps/lib/search/blocks.h"
#include "apps/lib/search/fresh_points.h"
#include "apps/lib/search/scores.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_RESCORED = 10, FEWEST_FRESH_TRIALS = 4, MOST_ROWS = 1 << 22 };

typedef struct {
    size_t candidate, n_registers;
    double loss, fresh_score;
} ranked_candidate;

typedef struct {
    const stochsim_experiment *whole;
    stochsim_experiment part; /* With one candidate's circuit. */
    prepared_job job;
    stochsim_engine *engine;
    stochsim_result *result, *first_result;
    arena memory;
    stochsim_proposer *proposer;
    stochsim_circuit *variant;
    candidate_scores scores;
    candidate_blocks blocks;
    stochsim_table block_rows;
    stochsim_points *fresh_points;
    double n_planned;
    progress_part progress;
    ranked_candidate *ranking;
    bool is_interrupted;
    uint32_t n_fresh_trials; /* 0 unless some candidate has been scored again. */
} source_search;

static bool relay_progress(void *context, double share) {
    const source_search *s = context;
    return report_progress(s->whole, s->progress, share);
}

static const stochsim_candidate *candidate_at(const source_search *s, size_t index) {
    return stochsim_candidate_at(s->proposer, index);
}

static stochsim_status use_candidate(source_search *s, size_t index, stochsim_error *error) {
    stochsim_circuit *variant = NULL;
    TRY(stochsim_circuit_with_sources(s->whole->circuit, s->whole->options,
                                      candidate_at(s, index)->source, &variant, error));
    stochsim_circuit_free(s->variant);
    s->part.circuit = s->variant = variant;
    s->part.summary = stochsim_circuit_summary(variant);
    return STOCHSIM_OK;
}

static stochsim_status run_job(source_search *s, size_t index, stochsim_result **result,
                               stochsim_error *error) {
    TRY(use_candidate(s, index, error));
    TRY(job_prepare(&s->job, error));
    return job_run(&s->job, s->engine, result, error);
}

static stochsim_status score_by_job(source_search *s, stochsim_error *error) {
    stochsim_result *result = NULL;
    TRY(run_job(s, s->scores.scores.count, &result, error));
    stochsim_status status = scores_add(&s->scores, stochsim_result_rows(result), 0, error);
    stochsim_result_free(result);
    return status;
}

static stochsim_status score_in_blocks(source_search *s, size_t n_candidates,
                                       stochsim_error *error) {
    const stochsim_candidate *first = candidate_at(s, s->scores.scores.count);
    if (first->numbers_per_trial != s->part.summary->numbers_per_trial)
        TRY(use_candidate(s, s->scores.scores.count, error));
    table_drop_rows(&s->block_rows);
    TRY(blocks_evaluate(&s->blocks, s->engine, first, n_candidates, &s->block_rows, error));
    for (size_t i = 0; i < n_candidates; i++)
        TRY(scores_add(&s->scores, &s->block_rows, i * s->blocks.n_outputs, error));
    return STOCHSIM_OK;
}

/* Scores the next candidates that can run together, of those before `end`. */
static stochsim_status score_some(source_search *s, size_t end, stochsim_error *error) {
    size_t first = s->scores.scores.count, n_candidates = 1;
    while (n_candidates < MIN(end - first, s->blocks.most_candidates) &&
           candidate_at(s, first + n_candidates)->numbers_per_trial ==
               candidate_at(s, first)->numbers_per_trial)
        n_candidates++;
    s->progress =
        (progress_part){(double)first / s->n_planned, (double)n_candidates / s->n_planned};
    if (!relay_progress(s, 0))
        return CANCELLED(error);
    TRY(s->blocks.job ? score_in_blocks(s, n_candidates, error) : score_by_job(s, error));
    for (size_t i = first; i < first + n_candidates; i++)
        stochsim_rate_candidate(s->proposer, i, loss_of(&s->scores, i));
    return STOCHSIM_OK;
}

static stochsim_status score_the_rest(source_search *s, stochsim_error *error) {
    for (;;) {
        size_t n_proposed = 0;
        TRY(stochsim_propose(s->proposer, &n_proposed, error));
        if (n_proposed == s->scores.scores.count)
            return STOCHSIM_OK;
        while (s->scores.scores.count < n_proposed)
            TRY(score_some(s, n_proposed, error));
    }
}

/* The given sources run as an ordinary job, whose rows are the pattern for all. */
static stochsim_status score_the_given(source_search *s, stochsim_error *error) {
    const stochsim_experiment *e = s->whole;
    if (e->n_lengths > 1)
        return INVALID(error, "a search takes one length");
    if (s->job.frames && s->job.frames->pull)
        return INVALID(error, "a search reads its frames more than once, so they cannot be pulled");
    TRY(check_clean_stages(e, error));
    for (size_t i = 0; i < count_clean_stages(e); i++)
        if (stochsim_circuit_summary(e->clean->stages[i].circuit)->uses_run_source)
            return INVALID(
                error,
                "a search varies one circuit's sources, so a stage of cleaning must name its own");
    TRY(stochsim_proposer_new(e->circuit, e->options, &s->proposer, error));
    TRY(stochsim_propose(s->proposer, &(size_t){0}, error));
    s->n_planned = fmin((double)stochsim_options_whole(e->options, "candidates"),
                        stochsim_count_possible(s->proposer) + 1);
    double n_rows = s->job.kind == JOB_EVAL ? (double)e->summary->n_outputs : e->n_trials;
    if (s->n_planned * n_rows > MOST_ROWS)
        return INVALID(error, "%.0f candidates of %.0f rows are more than a search's limit of 2^22",
                       s->n_planned, n_rows);
    s->progress = (progress_part){0, 1 / s->n_planned};
    TRY(run_job(s, 0, &s->first_result, error));
    const stochsim_table *rows = stochsim_result_rows(s->first_result);
    TRY(scores_start(&s->scores, &s->job, rows, error));
    TRY(scores_add(&s->scores, rows, 0, error));
    double n_lanes = 0;
    TRY(job_count_lanes(&s->job, &n_lanes, error));
    stochsim_engine_expect(s->engine, s->variant,
                           n_lanes * e->n_trials * e->lengths[0] * s->n_planned);
    return suits_blocks(&s->job) ? blocks_start(&s->blocks, &s->job, &s->memory, error)
                                 : STOCHSIM_OK;
}

/* Of two equal scores, the one with fewer registers is better, and then the one tried first. */
static int by_rank(const void *left, const void *right) {
    const ranked_candidate *a = left, *b = right;
    if (a->loss != b->loss)
        return a->loss < b->loss ? -1 : 1;
    if (a->n_registers != b->n_registers)
        return a->n_registers < b->n_registers ? -1 : 1;
    return (a->candidate > b->candidate) - (a->candidate < b->candidate);
}

static stochsim_status rank_candidates(source_search *s, stochsim_error *error) {
    size_t n_scored = s->scores.scores.count;
    s->ranking = ARENA_ARRAY(&s->memory, ranked_candidate, n_scored);
    if (!s->ranking)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_scored; i++)
        s->ranking[i] = (ranked_candidate){.candidate = i,
                                           .n_registers = candidate_at(s, i)->n_registers,
                                           .loss = loss_of(&s->scores, i),
                                           .fresh_score = NAN};
    qsort(s->ranking, n_scored, sizeof *s->ranking, by_rank);
    return STOCHSIM_OK;
}

static stochsim_status score_again(source_search *s, ranked_candidate *ranked,
                                   stochsim_error *error) {
    stochsim_result *result = NULL;
    TRY(run_job(s, ranked->candidate, &result, error));
    const stochsim_table *rows = stochsim_result_rows(result);
    size_t n_each = stochsim_count_rows(s->scores.first_rows);
    size_t n_groups = stochsim_count_rows(rows) / n_each;
    double total = 0;
    for (size_t i = 0; i < n_groups; i++)
        total += score_of_rows(&s->scores, rows, i * n_each);
    ranked->fresh_score = total / (double)n_groups;
    stochsim_result_free(result);
    return STOCHSIM_OK;
}

/* The best few and the given sources run on later trials, and on other points. */
static stochsim_status score_the_best_again(source_search *s, stochsim_error *error) {
    const stochsim_experiment *e = s->whole;
    bool has_faults = stochsim_options_cell(e->options, "fault-rate").as.number > 0;
    uint32_t n_trials = (uint32_t)divide_up(FEWEST_FRESH_TRIALS, e->n_trials) * e->n_trials;
    TRY(draw_fresh_points(&s->job, &s->fresh_points, error));
    if (s->fresh_points) {
        s->job.points = s->fresh_points;
        TRY(stochsim_options_set(s->part.options, "grid", "auto", error));
    }
    bool has_later_trials = (uint64_t)e->first_trial + e->n_trials + n_trials <= UINT32_MAX;
    s->part.first_trial = has_later_trials ? e->first_trial + e->n_trials : 0;
    s->progress = (progress_part){1, 0};
    for (size_t rank = 0; rank < s->scores.scores.count; rank++) {
        ranked_candidate *ranked = &s->ranking[rank];
        bool is_random = has_faults || candidate_at(s, ranked->candidate)->is_random;
        if ((rank >= MOST_RESCORED && ranked->candidate) || !(is_random || s->fresh_points))
            continue;
        s->part.n_trials = is_random ? n_trials : e->n_trials;
        TRY(score_again(s, ranked, error));
        if (rank == 0 && is_random)
            s->n_fresh_trials = n_trials;
    }
    return STOCHSIM_OK;
}

static void add_totals(const source_search *s, double seconds) {
    stochsim_table *totals = &s->result->totals;
    const ranked_candidate *best = s->ranking, *given = best;
    while (given->candidate)
        given++;
    bool has_fresh_points = s->fresh_points && !isnan(best->fresh_score);
    set_text(totals, "source", candidate_at(s, best->candidate)->source);
    set_text(totals, "metric", s->scores.metric);
    set_number(totals, "score", s->scores.scores.items[best->candidate]);
    set_number(totals, "fresh_score", best->fresh_score);
    set_whole(totals, "fresh_trials", s->n_fresh_trials);
    set_whole(totals, "fresh_points", has_fresh_points ? s->fresh_points->n_points : 0);
    set_text(totals, "given_source", candidate_at(s, 0)->source);
    set_number(totals, "given_score", s->scores.scores.items[0]);
    set_number(totals, "given_fresh_score", given->fresh_score);
    set_whole(totals, "candidates", s->scores.scores.count);
    set_number(totals, "possible", stochsim_count_possible(s->proposer));
    set_whole(totals, "interrupted", s->is_interrupted);
    set_number(totals, "seconds", seconds);
    table_add_row(totals);
}

static stochsim_status add_rows(const source_search *s, double seconds, stochsim_error *error) {
    size_t n_each = stochsim_count_rows(s->scores.first_rows);
    size_t n_rows = s->scores.scores.count * n_each;
    stochsim_table *row = &s->result->rows, run = {0};
    describe_run(stochsim_engine_describe(s->engine)->name, seconds / (double)n_rows, &run);
    stochsim_status status = table_status(&run, error);
    for (size_t i = 0; i < n_rows && status == STOCHSIM_OK; i++) {
        const ranked_candidate *ranked = &s->ranking[i / n_each];
        const stochsim_candidate *candidate = candidate_at(s, ranked->candidate);
        set_whole(row, "rank", i / n_each + 1);
        set_text(row, "found_by", candidate->found_by);
        set_text(row, "metric", s->scores.metric);
        set_number(row, "score", s->scores.scores.items[ranked->candidate]);
        set_number(row, "fresh_score", ranked->fresh_score);
        set_whole(row, "registers", candidate->n_registers);
        describe_results(&s->scores, ranked->candidate, i % n_each, row);
        set_text(row, "source", candidate->source);
        EACH (column, run.columns)
            set_cell(row, column->name, column->cell);
        status = result_add_row(s->result, error);
    }
    table_free(&run);
    return status;
}

static stochsim_status note_interruption(source_search *s, stochsim_status status) {
    s->is_interrupted |= status == STOCHSIM_CANCELLED;
    return status == STOCHSIM_CANCELLED ? STOCHSIM_OK : status;
}

/* `reporting` is the result's experiment, which the warnings of the best candidate come from. */
static stochsim_status run_search(source_search *s, stochsim_experiment *reporting,
                                  stochsim_error *error) {
    double start = seconds_now();
    if (!s->result || !s->part.options)
        return NO_MEMORY(error);
    TRY(score_the_given(s, error));
    TRY(note_interruption(s, score_the_rest(s, error)));
    double seconds = seconds_now() - start;
    TRY(rank_candidates(s, error));
    if (!s->is_interrupted)
        TRY(note_interruption(s, score_the_best_again(s, error)));
    TRY(use_candidate(s, s->ranking->candidate, error));
    reporting->circuit = s->part.circuit;
    reporting->summary = s->part.summary;
    TRY(result_review_run(s->result, error));
    result_add_note(s->result, stochsim_engine_describe(s->engine)->note);
    add_totals(s, seconds);
    return add_rows(s, seconds, error);
}

stochsim_status search_sources(prepared_job job, stochsim_engine *engine, stochsim_result **result,
                               stochsim_error *error) {
    /* The best so far are reported even when the experiment has been cancelled. */
    stochsim_experiment reporting = *job.experiment;
    atomic_bool never = false;
    reporting.is_cancelled = &never;
    *result = result_new(&reporting);
    source_search s = {.whole = job.experiment,
                       .part = *job.experiment,
                       .job = job,
                       .engine = engine,
                       .result = *result};
    s.job.experiment = &s.part;
    s.part.options = stochsim_options_copy(s.whole->options);
    s.part.rows = ROWS_SUMMARY;
    s.part.keeps_trials_apart = false;
    s.part.is_part_of_study = true;
    stochsim_experiment_on_progress(&s.part, relay_progress, &s);
    stochsim_experiment_on_rows(&s.part, NULL, NULL);
    stochsim_experiment_on_picture(&s.part, NULL, NULL);
    stochsim_experiment_on_note(&s.part, result_add_note, s.result);
    s.part.keeps_rows = true;
    stochsim_status status = result_finish(result, run_search(&s, &reporting, error), error);
    stochsim_result_free(s.first_result);
    stochsim_points_free(s.fresh_points);
    stochsim_circuit_free(s.variant);
    stochsim_proposer_free(s.proposer);
    stochsim_options_free(s.part.options);
    table_free(&s.block_rows);
    arena_free(&s.scores.memory);
    arena_free(&s.memory);
    return status;
}

stochsim_status stochsim_evaluate_search(stochsim_engine *engine,
                                         const stochsim_experiment *experiment,
                                         stochsim_points *points, stochsim_result **result,
                                         stochsim_error *error) {
    return search_sources((prepared_job){JOB_EVAL, experiment, .points = points}, engine, result,
                          error);
}

stochsim_status stochsim_segment_search(stochsim_engine *engine,
                                        const stochsim_experiment *experiment,
                                        stochsim_frames *frames, stochsim_result **result,
                                        stochsim_error *error) {
    return search_sources((prepared_job){JOB_SEGMENT, experiment, .frames = frames}, engine, result,
                          error);
}

stochsim_status stochsim_filter_search(stochsim_engine *engine,
                                       const stochsim_experiment *experiment,
                                       stochsim_frames *frames, stochsim_result **result,
                                       stochsim_error *error) {
    return search_sources((prepared_job){JOB_FILTER, experiment, .frames = frames}, engine, result,
                          error);
}
