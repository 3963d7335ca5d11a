#include "apps/lib/jobs/counts.h"

#include <string.h>

enum { CHUNK_COUNTS = 1 << 23, MOST_BLOCKS = 1 << 16, LANES = STOCHSIM_UNIT_LANES };

stochsim_status chunk_start(running_job *run, sample_chunk *chunk, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    size_t n_points = run->job->points->n_points, n_series = e->n_lengths * e->summary->n_outputs;
    uint64_t most = MIN(MAX(CHUNK_COUNTS / n_series, LANES), (uint64_t)e->n_trials * n_points);
    if (has_block_for_each_trial(e))
        most = MIN(most, MOST_BLOCKS * n_points);
    if (run->job->points->is_signal)
        most = has_block_for_each_trial(e) ? n_points : MAX(most - most % n_points, n_points);
    *chunk = (sample_chunk){run, n_points, e->summary->n_outputs, n_series, .most_samples = most};
    chunk->blocks =
        ARENA_ARRAY(&run->memory, stochsim_block, MIN(most / n_points, MOST_BLOCKS) + 2);
    chunk->counts = ARENA_ARRAY(&run->memory, uint64_t, most * n_series);
    return arena_status(&run->memory, error);
}

static uint64_t sample_of(const sample_chunk *chunk, stochsim_span span) {
    const stochsim_block *block = &chunk->blocks[span.block];
    bool is_within_trial = chunk->run->experiment->summary->numbers_per_trial;
    return (is_within_trial ? block->trial * chunk->n_points : 0) + block->first_lane + span.lane;
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const sample_chunk *chunk = context;
    const stochsim_points *points = chunk->run->job->points;
    for (size_t i = 0, point = sample_of(chunk, span) % chunk->n_points; i < span.n_lanes; i++) {
        codes[i] = point_code(points, input, point);
        point = point + 1 < chunk->n_points ? point + 1 : 0;
    }
}

/* A block starts on a whole unit, so its first few lanes may belong to the chunk or the trial
 * before. */
static void store_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                         const uint64_t *counts) {
    const sample_chunk *chunk = context;
    uint64_t first = MAX(chunk->first, chunk->blocks[span.block].trial * chunk->n_points);
    uint64_t sample = sample_of(chunk, span), n_early = first - MIN(first, sample);
    memcpy(counts_of(chunk, length_index, output) + (sample + n_early - chunk->first),
           counts + n_early, (span.n_lanes - n_early) * sizeof *counts);
}

static stochsim_status simulate_points(sample_chunk *chunk, stochsim_error *error) {
    const stochsim_experiment *e = chunk->run->experiment;
    bool by_trial = has_block_for_each_trial(e);
    uint64_t end = chunk->first + chunk->n_samples;
    size_t n_blocks = 0;
    for (uint64_t sample = chunk->first; sample < end; n_blocks++) {
        uint64_t trial = sample / chunk->n_points, point = sample % chunk->n_points;
        uint64_t lane = e->summary->numbers_per_trial ? point : sample;
        uint64_t n_lanes = by_trial ? MIN(end - sample, chunk->n_points - point) : chunk->n_samples;
        chunk->blocks[n_blocks] =
            (stochsim_block){(uint32_t)trial, 0, lane - lane % LANES, n_lanes + lane % LANES};
        sample += n_lanes;
    }
    return run_blocks(chunk->run,
                      (stochsim_work){chunk->blocks, n_blocks, .read = read_codes,
                                      .write = store_counts, .context = chunk},
                      error);
}

/* Some trials of a signal at one length. */
typedef struct {
    running_job *run;
    const sample_chunk *chunk;
    size_t length_index, n_trials;
    stochsim_simulation *simulation;
    uint32_t *codes;
    uint64_t *counts;
} signal_pass;

static stochsim_status simulate_sample(const signal_pass *pass, size_t point,
                                       stochsim_error *error) {
    const stochsim_points *points = pass->run->job->points;
    for (size_t i = 0; i < points->n_inputs; i++) {
        for (size_t trial = 0; trial < pass->n_trials; trial++)
            pass->codes[trial] = point_code(points, i, point);
        TRY(stochsim_set_codes(pass->simulation, i, pass->codes, error));
    }
    TRY(stochsim_advance(pass->simulation, pass->run->experiment->lengths[pass->length_index],
                         error));
    for (size_t o = 0; o < pass->chunk->n_outputs; o++) {
        TRY(stochsim_read_counts(pass->simulation, o, pass->counts, error));
        for (size_t trial = 0; trial < pass->n_trials; trial++)
            counts_of(pass->chunk, pass->length_index, o)[trial * points->n_points + point] =
                pass->counts[trial];
    }
    return STOCHSIM_OK;
}

static stochsim_status simulate_samples(signal_pass *pass, progress_part part,
                                        stochsim_error *error) {
    running_job *run = pass->run;
    const stochsim_experiment *e = run->experiment;
    size_t n_points = pass->chunk->n_points;
    uint32_t trial = (uint32_t)(pass->chunk->first / n_points);
    TRY(stochsim_simulation_new(run->engine, e->circuit, e->options, pass->n_trials,
                                &pass->simulation, error));
    TRY(pass->n_trials == 1 ? stochsim_place_points(pass->simulation, trial, 0, 1, error)
                            : stochsim_place_lanes(pass->simulation, 0, 0, trial, error));
    TRY(stochsim_set_sample_length(pass->simulation, e->lengths[pass->length_index], error));
    stochsim_simulation_on_progress(pass->simulation, report_work_progress, pass);
    for (size_t point = 0; point < n_points; point++) {
        run->progress =
            progress_within(part, (double)point / (double)n_points, 1 / (double)n_points);
        if (!report_progress(e, run->progress, 0))
            return CANCELLED(error);
        TRY(simulate_sample(pass, point, error));
    }
    result_add_note(run->result, stochsim_engine_describe(run->engine)->note);
    return STOCHSIM_OK;
}

static stochsim_status simulate_signal(const sample_chunk *chunk, stochsim_error *error) {
    const stochsim_experiment *e = chunk->run->experiment;
    arena scratch = {0};
    signal_pass pass = {chunk->run, chunk, .n_trials = chunk->n_samples / chunk->n_points};
    pass.codes = ARENA_ARRAY(&scratch, uint32_t, pass.n_trials);
    pass.counts = ARENA_ARRAY(&scratch, uint64_t, pass.n_trials);
    stochsim_status status = arena_status(&scratch, error);
    progress_part whole = chunk->run->progress;
    double share = 1 / (double)e->n_lengths;
    for (; status == STOCHSIM_OK && pass.length_index < e->n_lengths; pass.length_index++) {
        status = simulate_samples(
            &pass, progress_within(whole, share * (double)pass.length_index, share), error);
        stochsim_simulation_free(pass.simulation);
    }
    arena_free(&scratch);
    return status;
}

stochsim_status chunk_simulate(sample_chunk *chunk, stochsim_error *error) {
    return chunk->run->job->points->is_signal ? simulate_signal(chunk, error)
                                              : simulate_points(chunk, error);
}
