/* The engine fills a buffer of counts, a chunk of samples at a time. One thread then adds them up
 * in order, so that the sums of floating-point errors never depend on the engine. */
#include "apps/lib/jobs/evaluate.h"

#include "apps/lib/jobs/columns.h"
#include "apps/lib/jobs/counts.h"

#include <math.h>

/* One point's counts over the trials, as differences from the first, which keeps them small. */
typedef struct {
    double first, sum, sum_squared;
} moments;

typedef struct {
    sample_chunk chunk;
    const prepared_job *job;
    const stochsim_experiment *experiment;
    stochsim_table *row;
    size_t n_groups;  /* Of trials that are summed together. */
    error_sums *sums; /* By group, then series. */
    moments *moments; /* By series, then point; NULL unless there are point rows. */
} evaluation;

stochsim_status prepare_evaluation(const prepared_job *job, stochsim_error *error) {
    const stochsim_experiment *e = job->experiment;
    TRY(points_lay_out(job->points, e, error));
    uint32_t longest = e->lengths[e->n_lengths - 1];
    if (job->points->is_signal && (uint64_t)job->points->n_points * longest > STOCHSIM_MAX_LENGTH)
        return INVALID(error,
                       "%zu samples of %u cycles are more than a signal's limit of 2^30 cycles",
                       job->points->n_points, longest);
    return STOCHSIM_OK;
}

static void add_series(const evaluation *v, size_t length_index, size_t o) {
    const sample_chunk *chunk = &v->chunk;
    const stochsim_output *output = stochsim_output_at(v->experiment->circuit, o);
    const uint64_t *counts = counts_of(chunk, length_index, o);
    const double *exact = v->job->points->exact + o;
    uint32_t length = v->experiment->lengths[length_index];
    size_t series = length_index * chunk->n_outputs + o, point = chunk->first % chunk->n_points;
    size_t trial = chunk->first / chunk->n_points - v->experiment->first_trial;
    for (size_t i = 0; i < chunk->n_samples; i++) {
        double count = (double)counts[i];
        size_t group = v->n_groups > 1 ? trial : 0;
        add_error(&v->sums[group * chunk->n_series + series],
                  stochsim_output_value(output, count, length), exact[point * chunk->n_outputs]);
        if (v->moments) {
            moments *m = &v->moments[series * chunk->n_points + point];
            m->first = trial ? m->first : count;
            m->sum += count - m->first;
            m->sum_squared += (count - m->first) * (count - m->first);
        }
        if (++point == chunk->n_points) {
            point = 0;
            trial++;
        }
    }
}

static void describe_point(const prepared_job *job, size_t point, const char *output,
                           stochsim_table *row) {
    const stochsim_points *points = job->points;
    if (points->is_signal)
        set_whole(row, "sample", point);
    for (size_t i = 0; i < points->n_inputs; i++)
        set_number(row, points->inputs[i].column, point_value(points, i, point));
    set_text(row, "output", output);
}

static void describe_exact(const stochsim_points *points, size_t point, double value, double exact,
                           stochsim_table *row) {
    set_number(row, "exact", exact);
    set_number(row, "error", value - exact);
    EACH (labels, points->labels)
        set_text(row, labels->column, labels->texts[point]);
}

/* The exact values' variance over the mean squared error, in dB. Maths libraries differ in a
 * logarithm's last digits, which a row must not show. */
static double signal_to_noise(const error_sums *sums) {
    double power =
        sums->sum_exact_squared - sums->sum_exact * sums->sum_exact / (double)sums->scored;
    return power > 0 ? round(1e7 * log10(power / sums->sum_squared)) / 1e6 : NAN;
}

void describe_error_sums(const stochsim_points *points, const char *output, const error_sums *sums,
                         stochsim_table *row) {
    set_text(row, "output", output);
    set_whole(row, "points", points->n_points);
    set_whole(row, "samples", sums->scored);
    set_number(row, "sum_error", sums->sum);
    set_number(row, "sum_abs_error", sums->sum_absolute);
    set_number(row, "sum_squared_error", sums->sum_squared);
    stochsim_scores errors = errors_of(sums);
    set_number(row, "mae", errors.mae);
    set_number(row, "rmse", errors.rmse);
    set_number(row, "bias", errors.bias);
    set_number(row, "max_error", errors.max_error);
    if (points->is_signal)
        set_number(row, "snr", sums->scored ? signal_to_noise(sums) : NAN);
}

void declare_evaluation_results(const prepared_job *job, stochsim_table *row) {
    row_kind rows = job->experiment->rows;
    if (rows == ROWS_SUMMARY) {
        describe_error_sums(job->points, "", &(error_sums){0}, row);
        return;
    }
    describe_point(job, 0, "", row);
    set_text(row, rows == ROWS_POINT ? "mean" : "count", "");
    set_text(row, rows == ROWS_POINT ? "std" : "value", "");
    describe_exact(job->points, 0, NAN, NAN, row);
}

/* For the `n_rows` rows of one length that come from a time of `seconds` a cycle and trial. */
static void start_rows(const evaluation *v, size_t length_index, double seconds, size_t n_rows) {
    const stochsim_experiment *e = v->experiment;
    double share = seconds * e->lengths[length_index] * e->n_trials / (double)n_rows;
    describe_outcome(v->chunk.run, length_index, share, v->row);
    describe_trial(e->first_trial, e->lengths[length_index], v->row);
}

static stochsim_status add_trial_rows(const evaluation *v, size_t length_index, double seconds,
                                      stochsim_error *error) {
    const sample_chunk *chunk = &v->chunk;
    const stochsim_points *points = v->job->points;
    uint32_t length = v->experiment->lengths[length_index];
    start_rows(v, length_index, seconds, chunk->n_samples * chunk->n_outputs);
    for (size_t i = 0; i < chunk->n_samples; i++) {
        size_t point = (chunk->first + i) % chunk->n_points;
        if (i == 0 || point == 0)
            describe_trial((uint32_t)((chunk->first + i) / chunk->n_points), length, v->row);
        for (size_t o = 0; o < chunk->n_outputs; o++) {
            const stochsim_output *output = stochsim_output_at(v->experiment->circuit, o);
            uint64_t count = counts_of(chunk, length_index, o)[i];
            double value = stochsim_output_value(output, (double)count, length);
            describe_point(v->job, point, output->name, v->row);
            set_whole(v->row, "count", count);
            set_number(v->row, "value", value);
            describe_exact(points, point, value, points->exact[point * chunk->n_outputs + o],
                           v->row);
            TRY(result_add_row(chunk->run->result, error));
        }
    }
    return STOCHSIM_OK;
}

static stochsim_status add_point_rows(const evaluation *v, size_t length_index, double seconds,
                                      stochsim_error *error) {
    const sample_chunk *chunk = &v->chunk;
    const stochsim_points *points = v->job->points;
    uint32_t length = v->experiment->lengths[length_index];
    double n_trials = v->experiment->n_trials;
    start_rows(v, length_index, seconds, chunk->n_points * chunk->n_outputs);
    for (size_t i = 0; i < chunk->n_points * chunk->n_outputs; i++) {
        size_t o = i % chunk->n_outputs, point = i / chunk->n_outputs;
        const stochsim_output *output = stochsim_output_at(v->experiment->circuit, o);
        moments m = v->moments[(length_index * chunk->n_outputs + o) * chunk->n_points + point];
        double mean =
            stochsim_output_value(output, (m.first * n_trials + m.sum) / n_trials, length);
        double spread = sqrt(fmax(m.sum_squared - m.sum * m.sum / n_trials, 0) / (n_trials - 1));
        describe_point(v->job, point, output->name, v->row);
        set_number(v->row, "mean", mean);
        set_number(v->row, "std",
                   spread * fabs(output->scale) * (output->bipolar ? 2 : 1) / length);
        describe_exact(points, point, mean, points->exact[i], v->row);
        TRY(result_add_row(chunk->run->result, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status add_summary_rows(const evaluation *v, double seconds,
                                        stochsim_error *error) {
    const stochsim_experiment *e = v->experiment;
    size_t n_outputs = v->chunk.n_outputs;
    for (size_t i = 0; i < v->n_groups * e->n_lengths; i++) {
        size_t length_index = i % e->n_lengths;
        start_rows(v, length_index, seconds, v->n_groups * n_outputs);
        describe_trial(e->first_trial + (uint32_t)(i / e->n_lengths), e->lengths[length_index],
                       v->row);
        for (size_t o = 0; o < n_outputs; o++) {
            describe_error_sums(v->job->points, stochsim_output_at(e->circuit, o)->name,
                                &v->sums[i * n_outputs + o], v->row);
            TRY(result_add_row(v->chunk.run->result, error));
        }
    }
    return STOCHSIM_OK;
}

static void add_totals(const evaluation *v) {
    const stochsim_points *points = v->job->points;
    stochsim_table *totals = &v->chunk.run->result->totals;
    for (size_t series = 0; series < v->chunk.n_series; series++) {
        size_t o = series % v->chunk.n_outputs;
        error_sums sums = {0};
        for (size_t group = 0; group < v->n_groups; group++)
            add_sums(&sums, &v->sums[group * v->chunk.n_series + series]);
        set_whole(totals, "length", v->experiment->lengths[series / v->chunk.n_outputs]);
        describe_error_sums(points, stochsim_output_at(v->experiment->circuit, o)->name, &sums,
                            totals);
        set_number(totals, "mean", sums.sum_values / (double)sums.samples);
        set_number(totals, "exact", points->n_points == 1 ? points->exact[o] : NAN);
        set_whole(totals, "unscored", sums.samples - sums.scored);
        table_add_row(totals);
    }
}

static stochsim_status start_evaluation(running_job *run, evaluation *v, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    stochsim_points *points = run->job->points;
    TRY(points_find_exact(points, e, error));
    EACH (note, points->notes)
        result_add_note(run->result, *note);
    *v = (evaluation){.job = run->job, .experiment = e, .row = &run->result->rows};
    TRY(chunk_start(run, &v->chunk, error));
    v->n_groups = e->rows == ROWS_SUMMARY && e->keeps_trials_apart ? e->n_trials : 1;
    v->sums = ARENA_ARRAY(&run->memory, error_sums, v->n_groups * v->chunk.n_series);
    if (makes_rows(e) && e->rows == ROWS_POINT)
        v->moments = ARENA_ARRAY(&run->memory, moments, points->n_points * v->chunk.n_series);
    declare_evaluation_results(run->job, v->row);
    describe_settings(run->job, v->row);
    describe_outcome(run, 0, 0, v->row);
    return v->sums ? arena_status(&run->memory, error) : NO_MEMORY(error);
}

/* Adds its time, for a cycle of a trial, to *seconds. */
static stochsim_status run_chunk(evaluation *v, double *seconds, stochsim_error *error) {
    const stochsim_experiment *e = v->experiment;
    double began = seconds_now();
    TRY(chunk_simulate(&v->chunk, error));
    for (size_t series = 0; series < v->chunk.n_series; series++)
        add_series(v, series / v->chunk.n_outputs, series % v->chunk.n_outputs);
    double taken = seconds_for_a_cycle(e, seconds_now() - began);
    *seconds += taken;
    for (size_t i = 0; makes_rows(e) && e->rows == ROWS_TRIAL && i < e->n_lengths; i++)
        TRY(add_trial_rows(v, i, taken, error));
    return STOCHSIM_OK;
}

stochsim_status run_evaluation(running_job *run, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    evaluation v;
    TRY(start_evaluation(run, &v, error));
    uint64_t total = (uint64_t)e->n_trials * v.chunk.n_points;
    double seconds = 0;
    for (uint64_t n_done = 0; n_done < total; n_done += v.chunk.n_samples) {
        v.chunk.first = (uint64_t)e->first_trial * v.chunk.n_points + n_done;
        v.chunk.n_samples = MIN(v.chunk.most_samples, total - n_done);
        run->progress = (progress_part){(double)n_done / (double)total,
                                        (double)v.chunk.n_samples / (double)total};
        TRY(run_chunk(&v, &seconds, error));
    }
    for (size_t i = 0; v.moments && i < e->n_lengths; i++)
        TRY(add_point_rows(&v, i, seconds, error));
    if (makes_rows(e) && e->rows == ROWS_SUMMARY)
        TRY(add_summary_rows(&v, seconds, error));
    add_totals(&v);
    return STOCHSIM_OK;
}
