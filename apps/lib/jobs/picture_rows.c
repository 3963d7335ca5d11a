#include "apps/lib/jobs/picture_rows.h"

#include "apps/lib/jobs/columns.h"

/* The pooled curves are the result's, so that they outlast the job. */
static stochsim_status begin_curves(picture_rows *rows, arena *memory, stochsim_error *error) {
    const stochsim_experiment *e = rows->run->experiment;
    stochsim_result *result = rows->run->result;
    size_t most_ranks = 0;
    rows->rankings = ARENA_ARRAY(memory, count_ranking, e->n_lengths);
    for (size_t i = 0; rows->rankings && i < e->n_lengths; i++) {
        rows->rankings[i] = ranking_of(&rows->readings[i]);
        rows->histogram_bytes += histogram_bytes(&rows->rankings[i]);
        most_ranks = MAX(most_ranks, rows->rankings[i].n_ranks);
    }
    rows->frames_ranks = ARENA_ARRAY(memory, rank_pixels, most_ranks);
    if (!rows->rankings || !rows->frames_ranks)
        return NO_MEMORY(error);
    result->curves_reference = rows->run->job->frames->has_truths ? TRUE_MASK : EXACT_MASK;
    for (size_t i = 0; i < e->n_trials * e->n_lengths && !result->memory.failed; i++) {
        count_ranking ranking = rows->rankings[i % e->n_lengths];
        APPEND(
            &result->memory, result->curves,
            (threshold_curve){.trial = e->first_trial + (uint32_t)(i / e->n_lengths),
                              .length = e->lengths[i % e->n_lengths],
                              .output = *rows->readings->output,
                              .ranking = ranking,
                              .ranks = ARENA_ARRAY(&result->memory, rank_pixels, ranking.n_ranks)});
    }
    return arena_status(&result->memory, error);
}

stochsim_status picture_rows_begin(running_job *run, picture_rows *rows, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    const picture_model *model = &run->job->model;
    *rows = (picture_rows){.run = run,
                           .readings = ARENA_ARRAY(&run->memory, reading, e->n_lengths),
                           .pooled = ARENA_ARRAY(&run->memory, tally, e->n_trials * e->n_lengths),
                           .engine_name = stochsim_engine_describe(run->engine)->name};
    if (!rows->readings || !rows->pooled)
        return NO_MEMORY(error);
    bool shows_share = model->makes_masks && stochsim_options_whole(e->options, "gray");
    for (size_t i = 0; i < e->n_lengths; i++) {
        rows->readings[i] = reading_of(stochsim_output_at(e->circuit, model->output), e->lengths[i],
                                       model->makes_masks, shows_share);
        rows->readings[i].is_cleaned = count_clean_stages(e);
    }
    return model->makes_masks && !e->skips_curves ? begin_curves(rows, &run->memory, error)
                                                  : STOCHSIM_OK;
}

/* `index` counts trials, then lengths. */
static void describe_scores(const picture_rows *rows, size_t index, const tally *scores,
                            const threshold_curve *curve, double seconds, stochsim_table *row) {
    const prepared_job *job = rows->run->job;
    const stochsim_experiment *e = job->experiment;
    size_t length_index = index % e->n_lengths;
    describe_trial(e->first_trial + (uint32_t)(index / e->n_lengths), e->lengths[length_index],
                   row);
    describe_tally(scores, &rows->readings[length_index], job->frames->has_truths, row);
    describe_frames(job, row);
    describe_scoring(job, rows->run->n_sites[length_index], row);
    describe_run(rows->engine_name, seconds * e->lengths[length_index], row);
    describe_baselines(scores, job->model.makes_masks, job->frames->has_truths, row);
    /* The counts cannot tell what the stages would make of the mask of another threshold. */
    if (job->model.makes_masks)
        describe_best_thresholds(count_clean_stages(e) || !curve ? &(threshold_curve){0} : curve,
                                 job->frames->has_truths, row);
}

/* Sets *own to the curve of one frame, which lasts until the next call. */
static stochsim_status pool_curve(picture_rows *rows, size_t index, const frame *f,
                                  const frame_outcome *outcome, threshold_curve *own,
                                  stochsim_error *error) {
    if (!rows->rankings)
        return STOCHSIM_OK;
    threshold_curve *pooled = &rows->run->result->curves.items[index];
    *own = *pooled;
    own->ranks = rows->frames_ranks;
    if (!histogram_read(&outcome->histogram, &own->ranking, f, own->ranks))
        return NO_MEMORY(error);
    curve_add(pooled, own);
    return STOCHSIM_OK;
}

void picture_rows_take_earlier(picture_rows *rows, const tally *scores) {
    tally_add(rows->pooled, scores);
    EACH (curve, rows->run->result->curves)
        curve->ranks = NULL;
}

static stochsim_status deliver_frame(picture_rows *rows, size_t index, frame_outcome *outcomes,
                                     double seconds, stochsim_error *error) {
    const stochsim_experiment *e = rows->run->experiment;
    const stochsim_frames *frames = rows->run->job->frames;
    const frame *f = frame_at(frames, index);
    stochsim_result *result = rows->run->result;
    number_text unnamed = name_of_position(position_of(frames, index));
    const char *name = f->given.name ? base_name(f->given.name) : unnamed.text;
    for (size_t i = 0; i < e->n_trials * e->n_lengths; i++) {
        threshold_curve curve = {0};
        tally_add(&rows->pooled[i], &outcomes[i].tally);
        TRY(pool_curve(rows, i, f, &outcomes[i], &curve, error));
        stochsim_frame_result made = {name,
                                      position_of(frames, index),
                                      e->first_trial + (uint32_t)(i / e->n_lengths),
                                      e->lengths[i % e->n_lengths],
                                      &f->given.picture,
                                      &f->exact,
                                      outcomes[i].picture};
        stochsim_status status = result_add_picture(result, &made, error);
        outcomes[i].picture = made.picture;
        TRY(status);
        if (e->rows == ROWS_SUMMARY || !makes_rows(e))
            continue;
        set_text(&result->rows, "frame", name);
        set_whole(&result->rows, "position", made.position);
        describe_settings(rows->run->job, &result->rows);
        describe_scores(rows, i, &outcomes[i].tally, &curve, seconds, &result->rows);
        TRY(result_add_row(result, error));
    }
    return STOCHSIM_OK;
}

stochsim_status picture_rows_add(picture_rows *rows, frame_batch *b, stochsim_error *error) {
    const stochsim_experiment *e = rows->run->experiment;
    double seconds = seconds_for_a_cycle(e, b->seconds);
    rows->seconds += seconds;
    rows->engine_name = b->engine_name;
    for (size_t i = 0; i < b->n_frames; i++)
        TRY(deliver_frame(rows, b->first + i, &b->outcomes[i * e->n_trials * e->n_lengths],
                          seconds / (double)b->n_frames, error));
    return result_flush_rows(rows->run->result, error);
}

void declare_pooled_results(const prepared_job *job, stochsim_table *row) {
    set_whole(row, "frames", 0);
    describe_tally(&(tally){0}, &(reading){.length = 1, .is_mask = job->model.makes_masks},
                   job->frames->has_truths, row);
    describe_baselines(&(tally){0}, job->model.makes_masks, job->frames->has_truths, row);
    if (job->model.makes_masks)
        describe_best_thresholds(&(threshold_curve){0}, job->frames->has_truths, row);
    describe_frames(job, row);
}

static void describe_pooled(const picture_rows *rows, size_t index, stochsim_table *row) {
    if (index == 0)
        describe_settings(rows->run->job, row);
    set_whole(row, "frames", rows->pooled[index].frames);
    describe_scores(rows, index, &rows->pooled[index],
                    rows->rankings ? &rows->run->result->curves.items[index] : NULL, rows->seconds,
                    row);
}

stochsim_status picture_rows_pool(const picture_rows *rows, stochsim_error *error) {
    const stochsim_experiment *e = rows->run->experiment;
    stochsim_result *result = rows->run->result;
    for (size_t i = 0; i < e->n_trials * e->n_lengths; i++) {
        result_add_note(result, note_on_empty_masks(&rows->pooled[i]));
        describe_pooled(rows, i, &result->totals);
        table_add_row(&result->totals);
        if (e->rows == ROWS_SUMMARY) {
            describe_pooled(rows, i, &result->rows);
            TRY(result_add_row(result, error));
        }
    }
    return STOCHSIM_OK;
}
