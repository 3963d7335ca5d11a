#include "apps/lib/upsets/batch.h"

#include "sim/support/digest.h"

#include <math.h>
#include <string.h>

enum { LANES = STOCHSIM_UNIT_LANES, BATCH_BYTES = 64 << 20 };

/* A picture is made from one output, and an evaluation has them all. */
static bool is_scored(const prepared_job *job, size_t output) {
    return job->kind == JOB_EVAL || output == job->model.output;
}

stochsim_status upset_batch_start(upset_batch *b, arena *memory, stochsim_error *error) {
    const stochsim_experiment *e = b->job->experiment;
    size_t n_inputs = b->subjects->n_inputs, n_outputs = e->summary->n_outputs;
    size_t n_counts = 2 * n_outputs + 1;
    size_t lane_bytes =
        sizeof *b->upsets + (n_inputs + 1) * sizeof *b->codes + n_counts * sizeof *b->counts;
    b->most_lanes = MIN(MAX(BATCH_BYTES / lane_bytes / LANES, 1) * LANES, b->space.n_made);
    b->upsets = ARENA_ARRAY(memory, stochsim_upset, b->most_lanes);
    b->point_places = ARENA_ARRAY(memory, uint32_t, b->most_lanes);
    b->codes = ARENA_ARRAY(memory, uint32_t, MIN(b->most_lanes, b->subjects->n_points) * n_inputs);
    b->counts = ARENA_ARRAY(memory, uint64_t, b->most_lanes * n_counts);
    b->readings = ARENA_ARRAY(memory, reading, n_outputs);
    for (size_t o = 0; b->readings && o < n_outputs; o++) {
        const stochsim_output *output = stochsim_output_at(e->circuit, o);
        bool is_mask = is_scored(b->job, o) &&
                       (b->job->kind == JOB_EVAL ? output->is_mask : b->job->kind == JOB_SEGMENT);
        b->readings[o] = reading_of(output, e->lengths[0], is_mask, false);
        b->has_masks |= is_mask;
    }
    return arena_status(memory, error);
}

/* A sample cuts the experiments into equal stretches, and takes one at random from each. An
 * experiment that straddles two is shared between them, so that all are equally likely. The result
 * is (lane * n_possible + offset) / n_made, computed without overflow. */
static uint64_t experiment_in_lane(upset_space space, uint64_t lane, uint64_t key) {
    if (space.n_made == space.n_possible)
        return lane;
    uint64_t size = space.n_possible / space.n_made, spare = space.n_possible % space.n_made;
    uint64_t offset = digest_bytes(key, &lane, sizeof lane) % space.n_possible;
    return lane * size + offset / space.n_made +
           (lane * spare + offset % space.n_made) / space.n_made;
}

static stochsim_status choose_upsets(upset_batch *b, stochsim_error *error) {
    const stochsim_experiment *e = b->job->experiment;
    uint64_t key = digest_bytes(stochsim_options_whole(e->options, "seed"), &b->block.trial,
                                sizeof b->block.trial);
    uint64_t last_point = UINT64_MAX;
    uint32_t n_points = 0;
    for (size_t i = 0; i < b->block.n_lanes; i++) {
        uint64_t experiment = experiment_in_lane(b->space, b->block.first_lane + i, key);
        uint64_t place = experiment / b->space.n_cycles, point = place / b->space.n_sites;
        b->upsets[i] = (stochsim_upset){(uint32_t)(place % b->space.n_sites),
                                        (uint32_t)(experiment % b->space.n_cycles)};
        if (point != last_point)
            TRY(subjects_read(b->subjects, point, key,
                              b->codes + n_points++ * b->subjects->n_inputs, error));
        last_point = point;
        b->point_places[i] = (n_points - 1) * (uint32_t)b->subjects->n_inputs;
    }
    return STOCHSIM_OK;
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const upset_batch *b = context;
    for (size_t i = 0; i < span.n_lanes; i++)
        codes[i] = b->codes[b->point_places[span.lane + i] + input];
}

static void store_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                         const uint64_t *counts) {
    (void)length_index;
    const upset_batch *b = context;
    memcpy(b->counts + output * b->most_lanes + span.lane, counts, span.n_lanes * sizeof *counts);
}

static bool report_batch_progress(void *context, double share) {
    const upset_batch *b = context;
    return report_progress(b->job->experiment, b->progress, share);
}

stochsim_status upset_batch_run(upset_batch *b, const stochsim_options *options, uint32_t trial,
                                uint64_t first, progress_part progress, stochsim_error *error) {
    const stochsim_experiment *e = b->job->experiment;
    double n_made = (double)b->space.n_made;
    b->block = (stochsim_block){trial, 0, first, MIN(b->most_lanes, b->space.n_made - first)};
    b->progress =
        progress_within(progress, (double)first / n_made, (double)b->block.n_lanes / n_made);
    TRY(choose_upsets(b, error));
    stochsim_work work = {
        &b->block, 1, e->lengths, 1, read_codes, store_counts, report_batch_progress, b};
    return stochsim_compare_upsets(b->engine, b->subjects->circuit, options, &work, b->upsets,
                                   error);
}

upset_outcome outcome_of_lane(const upset_batch *b, size_t lane) {
    size_t n_outputs = b->job->experiment->summary->n_outputs;
    const uint64_t *counts = b->counts + lane;
    upset_outcome outcome = {.is_masked = true,
                             .has_wrong_bits = counts[2 * n_outputs * b->most_lanes] > 0};
    for (size_t o = 0; o < n_outputs; o++) {
        const reading *r = &b->readings[o];
        uint64_t found = counts[o * b->most_lanes], right = counts[(n_outputs + o) * b->most_lanes];
        outcome.is_masked &= found == right;
        if (found == right || !is_scored(b->job, o))
            continue;
        double difference = (double)(MAX(found, right) - MIN(found, right));
        outcome.error = fmax(outcome.error, difference * fabs(r->output->scale) *
                                                (r->output->bipolar ? 2 : 1) / r->length);
        outcome.changes_mask |= r->is_mask && (found - r->first_moving < r->n_moving) !=
                                                  (right - r->first_moving < r->n_moving);
    }
    return outcome;
}
