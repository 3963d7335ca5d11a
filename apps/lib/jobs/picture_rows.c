#include "apps/lib/jobs/picture_rows.h"

#include "apps/lib/jobs/columns.h"

stochsim_status picture_rows_begin(running_job *run, picture_rows *rows, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    const picture_model *model = &run->job->model;
    *rows = (picture_rows){run, ARENA_ARRAY(&run->memory, reading, e->n_lengths),
                           ARENA_ARRAY(&run->memory, tally, e->n_trials * e->n_lengths),
                           .engine_name = stochsim_engine_describe(run->engine)->name};
    if (!rows->readings || !rows->pooled)
        return NO_MEMORY(error);
    bool shows_share = model->makes_masks && stochsim_options_whole(e->options, "gray");
    for (size_t i = 0; i < e->n_lengths; i++) {
        rows->readings[i] = reading_of(stochsim_output_at(e->circuit, model->output), e->lengths[i],
                                       model->makes_masks, shows_share);
        rows->readings[i].is_cleaned = count_clean_stages(e);
    }
    return STOCHSIM_OK;
}

/* `index` counts trials, then lengths. */
static void describe_scores(const picture_rows *rows, size_t index, const tally *scores,
                            double seconds, stochsim_table *row) {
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
        tally_add(&rows->pooled[i], &outcomes[i].tally);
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
        describe_scores(rows, i, &outcomes[i].tally, seconds, &result->rows);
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
    describe_frames(job, row);
}

static void describe_pooled(const picture_rows *rows, size_t index, stochsim_table *row) {
    if (index == 0)
        describe_settings(rows->run->job, row);
    set_whole(row, "frames", rows->pooled[index].frames);
    describe_scores(rows, index, &rows->pooled[index], rows->seconds, row);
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
