#include "apps/lib/jobs/job.h"

#include "apps/lib/jobs/evaluate.h"
#include "apps/lib/jobs/picture_rows.h"
#include "apps/lib/jobs/pictures.h"
#include "apps/lib/jobs/pipeline.h"

stochsim_status job_prepare(prepared_job *job, stochsim_error *error) {
    const stochsim_experiment *e = job->experiment;
    *job = (prepared_job){job->kind, e, job->points, .frames = job->frames};
    TRY(check_clean_stages(e, error));
    if (job->kind != JOB_SEGMENT && count_clean_stages(e))
        return INVALID(error, "clean is for the masks of segment, and %s makes none",
                       JOB_NAMES[job->kind]);
    TRY(job->kind == JOB_EVAL ? prepare_evaluation(job, error) : prepare_pictures(job, error));
    TRY(check_trials(e, job->points ? job->points->n_points : 0, error));
    return check_pipeline_lengths(e, error);
}

stochsim_status job_count_lanes(const prepared_job *job, double *n_lanes, stochsim_error *error) {
    if (job->kind != JOB_EVAL)
        return count_pixels(job, n_lanes, error);
    *n_lanes = (double)job->points->n_points;
    return STOCHSIM_OK;
}

size_t job_count_rows(const prepared_job *job) {
    const stochsim_experiment *e = job->experiment;
    if (job->kind != JOB_EVAL)
        return 1;
    return e->summary->n_outputs * (e->rows == ROWS_SUMMARY ? 1 : job->points->n_points);
}

void job_declare_results(const prepared_job *job, stochsim_table *row) {
    (job->kind == JOB_EVAL ? declare_evaluation_results : declare_pooled_results)(job, row);
}

const char *const *job_headlines(job_kind kind) {
    static const char *const HEADLINES[][5] = {
        {"error_rate", "f1", "truth_f1", "trivial_error_rate"},
        {"mae", "psnr", "truth_psnr", "trivial_mae"},
        {"mae", "rmse", "snr"}};
    return HEADLINES[kind];
}

static stochsim_status foresee(running_job *run, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    double n_lanes = 0;
    TRY(result_review_run(run->result, error));
    TRY(job_count_lanes(run->job, &n_lanes, error));
    /* A signal's samples follow each other, so they give a GPU no more lanes. */
    if (!run->job->points || !run->job->points->is_signal)
        stochsim_engine_expect(run->engine, e->circuit,
                               n_lanes * e->n_trials * e->lengths[e->n_lengths - 1]);
    return STOCHSIM_OK;
}

static stochsim_status start_and_run(running_job *run, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    run->n_sites = ARENA_ARRAY(&run->memory, size_t, e->n_lengths);
    if (!run->result || !run->n_sites)
        return NO_MEMORY(error);
    if (run->job->frames)
        start_decoding(run);
    if (!e->is_part_of_study)
        TRY(foresee(run, error));
    for (size_t i = 0; i < e->n_lengths; i++)
        TRY(count_sites(e, e->lengths[i], &run->n_sites[i], error));
    return run->job->kind == JOB_EVAL ? run_evaluation(run, error) : run_pictures(run, error);
}

stochsim_status job_run(const prepared_job *job, stochsim_engine *engine, stochsim_result **result,
                        stochsim_error *error) {
    *result = result_new(job->experiment);
    running_job run = {job, job->experiment, engine, .result = *result};
    stochsim_status status = start_and_run(&run, error);
    if (job->frames)
        frames_end(job->frames);
    arena_free(&run.memory);
    return result_finish(result, status, error);
}

static stochsim_status prepare_and_run(prepared_job job, stochsim_engine *engine,
                                       stochsim_result **result, stochsim_error *error) {
    *result = NULL;
    TRY(job_prepare(&job, error));
    return job_run(&job, engine, result, error);
}

stochsim_status stochsim_evaluate(stochsim_engine *engine, const stochsim_experiment *experiment,
                                  stochsim_points *points, stochsim_result **result,
                                  stochsim_error *error) {
    return prepare_and_run((prepared_job){JOB_EVAL, experiment, .points = points}, engine, result,
                           error);
}

stochsim_status stochsim_segment(stochsim_engine *engine, const stochsim_experiment *experiment,
                                 stochsim_frames *frames, stochsim_result **result,
                                 stochsim_error *error) {
    return prepare_and_run((prepared_job){JOB_SEGMENT, experiment, .frames = frames}, engine,
                           result, error);
}

stochsim_status stochsim_filter(stochsim_engine *engine, const stochsim_experiment *experiment,
                                stochsim_frames *frames, stochsim_result **result,
                                stochsim_error *error) {
    return prepare_and_run((prepared_job){JOB_FILTER, experiment, .frames = frames}, engine, result,
                           error);
}
