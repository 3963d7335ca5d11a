/* An experiment on points that the caller holds as codes, with no table made of the results. */
#include "apps/lib/jobs/pipeline.h"

#include <stdlib.h>
#include <string.h>

enum { LANES = STOCHSIM_UNIT_LANES, MOST_BLOCKS = 1 << 16 };

/* A block starts on a whole unit, so its first few lanes may be no point's. */
typedef struct {
    size_t n_early;
    size_t first; /* Its first sample, counting trials and then points. */
} block_place;

typedef struct {
    const stochsim_experiment *experiment;
    size_t n_points;
    const uint32_t *codes;
    uint64_t *counts;
    stochsim_block *blocks;
    block_place *places;
    progress_part progress;
} array_run;

static size_t count_early_lanes(const array_run *r, stochsim_span span) {
    size_t n_early = r->places[span.block].n_early;
    return (size_t)MIN(n_early - MIN(n_early, span.lane), span.n_lanes);
}

static size_t sample_at(const array_run *r, size_t block, uint64_t lane) {
    return r->places[block].first + (size_t)lane - r->places[block].n_early;
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const array_run *r = context;
    size_t done = count_early_lanes(r, span);
    memset(codes, 0, done * sizeof *codes);
    while (done < span.n_lanes) {
        size_t point = sample_at(r, span.block, span.lane + done) % r->n_points;
        size_t n_copied = MIN(r->n_points - point, span.n_lanes - done);
        memcpy(codes + done, r->codes + input * r->n_points + point, n_copied * sizeof *codes);
        done += n_copied;
    }
}

static void write_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                         const uint64_t *counts) {
    const array_run *r = context;
    const stochsim_experiment *e = r->experiment;
    size_t n_early = count_early_lanes(r, span);
    uint64_t *series =
        r->counts + (output * e->n_lengths + length_index) * e->n_trials * r->n_points;
    if (n_early < span.n_lanes)
        memcpy(series + sample_at(r, span.block, span.lane + n_early), counts + n_early,
               (span.n_lanes - n_early) * sizeof *counts);
}

static bool report(void *context, double share) {
    const array_run *r = context;
    return report_progress(r->experiment, r->progress, share);
}

/* Trials whose lanes follow each other share a block. */
static stochsim_status run_trials(array_run *r, stochsim_engine *engine, uint64_t first_point,
                                  uint64_t total_points, stochsim_error *error) {
    const stochsim_experiment *e = r->experiment;
    bool is_one_block = !has_block_for_each_trial(e) && total_points == r->n_points;
    size_t n_trials_in_a_block = is_one_block ? e->n_trials : 1;
    for (size_t trial = 0; trial < e->n_trials;) {
        size_t n_blocks = 0, first_trial = trial;
        for (; n_blocks < MOST_BLOCKS && trial < e->n_trials; trial += n_trials_in_a_block) {
            uint32_t own = e->first_trial + (uint32_t)trial;
            uint64_t lane = first_point + (e->summary->numbers_per_trial ? 0 : own * total_points);
            r->places[n_blocks] = (block_place){lane % LANES, trial * r->n_points};
            r->blocks[n_blocks++] = (stochsim_block){
                own, 0, lane - lane % LANES, lane % LANES + n_trials_in_a_block * r->n_points};
        }
        r->progress = (progress_part){(double)first_trial / e->n_trials,
                                      (double)(trial - first_trial) / e->n_trials};
        stochsim_work work = {r->blocks,  n_blocks,     e->lengths, e->n_lengths,
                              read_codes, write_counts, report,     r};
        TRY(stochsim_run_trials(engine, e->circuit, e->options, &work, error));
    }
    return STOCHSIM_OK;
}

stochsim_status stochsim_count(stochsim_engine *engine, const stochsim_experiment *e,
                               size_t n_points, uint64_t first_point, uint64_t total_points,
                               const uint32_t *codes, uint64_t *counts, stochsim_error *error) {
    if (n_points > total_points || first_point > total_points - n_points)
        return INVALID(error, "these points reach past the job's last");
    TRY(check_trials(e, total_points, error));
    size_t most_blocks = MIN(e->n_trials, MOST_BLOCKS);
    array_run r = {e, n_points, codes, .blocks = calloc(most_blocks, sizeof *r.blocks),
                   .places = calloc(most_blocks, sizeof *r.places)};
    r.counts = counts;
    stochsim_status status = r.blocks && r.places ? STOCHSIM_OK : NO_MEMORY(error);
    if (status == STOCHSIM_OK && n_points)
        status = run_trials(&r, engine, first_point, total_points, error);
    free(r.blocks);
    free(r.places);
    return status;
}

stochsim_status stochsim_review(const stochsim_experiment *e, stochsim_text_visitor *visit,
                                void *context, stochsim_error *error) {
    stochsim_experiment own;
    stochsim_status status = stage_open(e, 0, &own, error);
    if (status == STOCHSIM_OK)
        status = check_lengths(&own, error);
    if (status == STOCHSIM_OK)
        status = each_warning_of_lengths(&own, visit, context, error);
    stage_close(&own);
    return status;
}

bool stochsim_tell_monitor(void *monitor, double share) {
    stochsim_monitor *m = monitor;
    m->share_done = share;
    return !m->is_cancelled;
}
