#include "apps/lib/search/blocks.h"

#include "apps/lib/jobs/evaluate.h"

#include <string.h>

enum { MOST_COUNTS = 1 << 22, MOST_BLOCKS = 1 << 14, LANES = STOCHSIM_UNIT_LANES };

/* An interruption loses the run at hand, so a run is kept short. */
static const double MOST_LANE_CYCLES = 0x1p33;

bool suits_blocks(const prepared_job *job) {
    const stochsim_experiment *e = job->experiment;
    if (job->kind != JOB_EVAL || job->points->is_signal || stochsim_may_share_faults(e->options))
        return false;
    double n_samples = (double)job->points->n_points * e->n_trials;
    return e->n_trials <= MOST_BLOCKS &&
           n_samples * (double)MAX(e->summary->n_outputs, e->summary->n_inputs) <= MOST_COUNTS;
}

stochsim_status blocks_start(candidate_blocks *b, const prepared_job *job, arena *memory,
                             stochsim_error *error) {
    const stochsim_experiment *e = job->experiment;
    const stochsim_points *points = job->points;
    size_t n_samples = points->n_points * e->n_trials, n_outputs = e->summary->n_outputs;
    size_t most = MIN(MOST_COUNTS / (n_samples * n_outputs), MOST_BLOCKS / e->n_trials);
    most = MIN(most, (size_t)(MOST_LANE_CYCLES / (double)n_samples / e->lengths[0]) + 1);
    *b = (candidate_blocks){.job = job,
                            .n_samples = n_samples,
                            .n_outputs = n_outputs,
                            .most_candidates = most,
                            .codes =
                                ARENA_ARRAY(memory, uint32_t, points->n_inputs * points->n_points),
                            .blocks = ARENA_ARRAY(memory, stochsim_block, most * e->n_trials),
                            .sources = ARENA_ARRAY(memory, const char *, most * e->n_trials),
                            .counts = ARENA_ARRAY(memory, uint64_t, most * n_outputs * n_samples),
                            .n_awaited = ARENA_ARRAY(memory, atomic_size_t, most * n_outputs),
                            .sums = ARENA_ARRAY(memory, error_sums, most * n_outputs)};
    TRY(arena_status(memory, error));
    for (size_t i = 0; i < points->n_inputs; i++)
        for (size_t point = 0; point < points->n_points; point++)
            b->codes[i * points->n_points + point] = point_code(points, i, point);
    return STOCHSIM_OK;
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const candidate_blocks *b = context;
    size_t n_points = b->job->points->n_points;
    size_t point = (b->blocks[span.block].first_lane + span.lane) % n_points;
    for (size_t n_done = 0, n_lanes = 0; n_done < span.n_lanes; n_done += n_lanes, point = 0) {
        n_lanes = MIN(span.n_lanes - n_done, n_points - point);
        memcpy(codes + n_done, b->codes + input * n_points + point, n_lanes * sizeof *codes);
    }
}

static error_sums sum_errors(const candidate_blocks *b, size_t output_index,
                             const uint64_t *counts) {
    const stochsim_experiment *e = b->job->experiment;
    const stochsim_output *output = stochsim_output_at(e->circuit, output_index);
    const double *exact = b->job->points->exact + output_index;
    size_t n_points = b->job->points->n_points;
    error_sums sums = {0};
    for (size_t first = 0; first < b->n_samples; first += n_points)
        add_errors_of_counts(&sums, output, e->lengths[0], counts + first, exact, b->n_outputs,
                             n_points);
    return sums;
}

/* The thread that delivers an output's last counts adds them up, while they are in its cache. */
static void take_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                        const uint64_t *counts) {
    (void)length_index;
    const candidate_blocks *b = context;
    size_t series = span.block / b->n_blocks_each * b->n_outputs + output;
    size_t n_early = b->n_early_lanes - MIN(b->n_early_lanes, span.lane);
    size_t sample = span.block % b->n_blocks_each * b->job->points->n_points + span.lane + n_early -
                    b->n_early_lanes;
    if (n_early >= span.n_lanes)
        return;
    size_t n_counts = span.n_lanes - n_early;
    counts += n_early;
    if (n_counts < b->n_samples) {
        uint64_t *all = b->counts + series * b->n_samples;
        memcpy(all + sample, counts, n_counts * sizeof *counts);
        if (atomic_fetch_sub(&b->n_awaited[series], n_counts) != n_counts)
            return;
        counts = all;
    }
    b->sums[series] = sum_errors(b, output, counts);
}

static bool report_blocks_progress(void *context, double share) {
    const candidate_blocks *b = context;
    return report_progress(b->job->experiment, ALL_THE_WORK, share);
}

/* As in an evaluation, trials follow each other as lanes, unless each has numbers of its own. */
static void lay_out(candidate_blocks *b, const stochsim_candidate *candidates,
                    size_t n_candidates) {
    const stochsim_experiment *e = b->job->experiment;
    size_t n_points = b->job->points->n_points;
    uint64_t first = e->summary->numbers_per_trial ? 0 : (uint64_t)e->first_trial * n_points;
    b->n_blocks_each = e->summary->numbers_per_trial ? e->n_trials : 1;
    b->n_early_lanes = first % LANES;
    for (size_t i = 0; i < n_candidates * b->n_blocks_each; i++) {
        b->blocks[i] =
            (stochsim_block){.trial = e->first_trial + (uint32_t)(i % b->n_blocks_each),
                             .first_lane = first - b->n_early_lanes,
                             .n_lanes = b->n_early_lanes + b->n_samples / b->n_blocks_each};
        b->sources[i] = candidates[i / b->n_blocks_each].source;
    }
    for (size_t series = 0; series < n_candidates * b->n_outputs; series++)
        b->n_awaited[series] = b->n_samples;
}

stochsim_status blocks_evaluate(candidate_blocks *b, stochsim_engine *engine,
                                const stochsim_candidate *candidates, size_t n_candidates,
                                stochsim_table *rows, stochsim_error *error) {
    const stochsim_experiment *e = b->job->experiment;
    lay_out(b, candidates, n_candidates);
    stochsim_work work = {.blocks = b->blocks,
                          .n_blocks = n_candidates * b->n_blocks_each,
                          .lengths = e->lengths,
                          .n_lengths = 1,
                          .read = read_codes,
                          .write = take_counts,
                          .progress = report_blocks_progress,
                          .context = b};
    TRY(stochsim_run_sources(engine, e->circuit, e->options, &work, b->sources, error));
    for (size_t series = 0; series < n_candidates * b->n_outputs; series++) {
        describe_error_sums(b->job->points, "", &b->sums[series], rows);
        table_add_row(rows);
    }
    return table_status(rows, error);
}
