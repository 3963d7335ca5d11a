/* An experiment: some trials of a circuit, read off at one or more lengths. */
#ifndef APPS_EXPERIMENT_H
#define APPS_EXPERIMENT_H

#include "apps/lib/jobs/clean_stages.h"
#include "apps/lib/jobs/input_sample.h"
#include "apps/lib/jobs/kept_values.h"
#include "sim/support/name_set.h"

#include <stdatomic.h>

/* In the order of the choices of the option `rows`. */
typedef enum { ROWS_POINT, ROWS_TRIAL, ROWS_SUMMARY } row_kind;

struct tally;

/* A study runs copies of one, with other trials, options and visitors. */
struct stochsim_experiment {
    arena memory;
    const stochsim_circuit *circuit;
    const stochsim_summary *summary;
    stochsim_options *options;
    clean_stages *clean; /* It is NULL for one stage of a pipeline. */
    uint32_t *lengths;   /* Ascending. */
    size_t n_lengths;
    uint32_t first_trial, n_trials;
    row_kind rows;
    bool keeps_trials_apart; /* In an evaluation's summary rows. */
    bool is_for_upsets;
    bool skips_curves; /* Nothing will read a segmentation's curves or best thresholds. */
    atomic_bool *is_cancelled;

    stochsim_progress_visitor *on_progress;
    stochsim_row_visitor *on_rows;
    stochsim_picture_visitor *on_picture;
    stochsim_text_visitor *on_warning, *on_note;
    void *progress_context, *rows_context, *picture_context, *warning_context, *note_context;
    bool keeps_rows, keeps_pictures;

    /* The study has then told the engine of all its work, and gives the warnings itself. */
    bool is_part_of_study;
    size_t only_frame; /* SIZE_MAX, or the index of the one frame that gets a result. */
    /* NULL, or asked of each frame at hand in turn, until it first says no. The frames before that
     * get no result, and `scores` are what they had. For one trial and length. */
    bool (*is_done)(void *context, size_t index, struct tally *scores);
    void *done_context;
    /* Where the circuit keeps values, done frames are simulated again, from the first or else from
     * this snapshot. `on_snapshot` may be NULL. It is given one every few seconds, after the rows
     * and pictures of the frames before it, and frees its codes. For one trial and length. */
    const chain_snapshot *resumed;
    void (*on_snapshot)(void *context, chain_snapshot snapshot);
    void *snapshot_context;
    /* It is NULL, or has a sample for each stage, which a job on frames fills. For one trial and
     * length. The job then simulates only what later inputs depend on. */
    input_sample *input_samples;
};

static inline size_t count_clean_stages(const stochsim_experiment *e) {
    return e->clean ? e->clean->n_stages : 0;
}

static inline bool makes_rows(const stochsim_experiment *e) {
    return e->keeps_rows || e->on_rows;
}

static inline bool makes_pictures(const stochsim_experiment *e) {
    return e->keeps_pictures || e->on_picture;
}

/* Otherwise an evaluation's trials can share a block. */
static inline bool has_block_for_each_trial(const stochsim_experiment *e) {
    return e->summary->numbers_per_trial || stochsim_may_share_faults(e->options);
}

/* The part of a time that goes to one cycle of one trial. */
double seconds_for_a_cycle(const stochsim_experiment *e, double seconds);
/* Sets *options to the experiment's at another length, or to NULL on failure; free them. */
stochsim_status options_at_length(const stochsim_experiment *e, uint32_t length,
                                  stochsim_options **options, stochsim_error *error);
/* Whether a run would accept the options at each of the lengths. */
stochsim_status check_lengths(const stochsim_experiment *e, stochsim_error *error);
/* Whether its trials of so many points all have numbers and lanes. */
stochsim_status check_trials(const stochsim_experiment *e, uint64_t n_points,
                             stochsim_error *error);
/* The length that a circuit runs for with these options. */
uint32_t length_of_run(const stochsim_circuit *circuit, const stochsim_options *options);

/* At each of its lengths, visits the warnings of the first of its trials that has any. */
stochsim_status each_warning_of_lengths(const stochsim_experiment *e, stochsim_text_visitor *visit,
                                        void *context, stochsim_error *error);

/* The stretch of all the work that some piece of it covers. */
typedef struct {
    double start, size;
} progress_part;

static const progress_part ALL_THE_WORK = {0, 1};

/* From `start` to start + size of a part, both as shares of it. */
static inline progress_part progress_within(progress_part part, double start, double size) {
    return (progress_part){part.start + part.size * start, part.size * size};
}

/* Reports that a share of this part is done. False if the experiment is cancelled. */
bool report_progress(const stochsim_experiment *e, progress_part part, double share);

#endif
