/* One thread adds the outcomes up in order, so that no sum depends on the engine. */
#include "apps/lib/upsets/upsets.h"

#include "apps/lib/jobs/job.h"
#include "apps/lib/jobs/result.h"
#include "apps/lib/upsets/batch.h"

#include <inttypes.h>
#include <math.h>

enum {
    RUNS_OF_AN_UPSET = 2, /* Each lane runs the circuit with its upset, and without. */
    MOST_MADE_UNASKED = 10000000,
    USUAL_SAMPLE = 1000000,
    MOST_MAP_COLUMNS = 256,
    MOST_MAP_CELLS = 1 << 22
};

typedef struct {
    const char *name, *class_name;
} site_name;

/* A row is one site under one model. */
typedef struct {
    prepared_job job;
    stochsim_result *result;
    stochsim_options *options; /* The experiment's, with the model at hand. */
    arena memory;
    LIST(site_name) sites;
    site_census census;
    const char *models[2];
    size_t n_models;
    subjects subjects;
    upset_batch batch;
    outcome_tally *tallies, total;
    double *map, *map_counts;
} upset_study;

static void add_site(void *context, const char *name, const char *site_class) {
    upset_study *s = context;
    site_name added = {arena_text(&s->memory, name), site_class};
    APPEND(&s->memory, s->sites, added);
    add_to_census(&s->census, name, site_class);
}

static size_t count_models(const stochsim_options *options) {
    return 1 + stochsim_options_whole(options, "stuck-at");
}

static stochsim_status check_settings(const prepared_job *job, stochsim_error *error) {
    const stochsim_experiment *e = job->experiment;
    if (count_models(e->options) > 1 && stochsim_options_is_set(e->options, "fault-model"))
        return INVALID(error, "give either stuck-at or a fault-model");
    TRY(subjects_check(job, error));
    const stochsim_work no_lanes = {&(stochsim_block){0}, 1, e->lengths, .n_lengths = 1};
    return stochsim_run_upsets(NULL, e->circuit, e->options, &no_lanes, NULL, error);
}

/* The most experiments to make in a trial. */
static uint64_t sample_size(const prepared_job *job, double n_possible) {
    uint64_t asked = stochsim_options_whole(job->experiment->options, "sample");
    uint64_t most = has_test_vectors(job) ? MOST_VECTOR_EXPERIMENTS : MOST_MADE_UNASKED;
    if (asked)
        return asked;
    return n_possible > (double)most ? USUAL_SAMPLE : most;
}

static stochsim_status take_census(const prepared_job *job, uint32_t length, site_census *census,
                                   stochsim_error *error) {
    stochsim_options *options = NULL;
    stochsim_status status = options_at_length(job->experiment, length, &options, error);
    *census = (site_census){0};
    if (status == STOCHSIM_OK)
        status = stochsim_each_site(circuit_of_study(job), options, add_to_census, census, error);
    stochsim_options_free(options);
    return status;
}

stochsim_status foresee_upsets(const prepared_job *job, double *lane_cycles,
                               stochsim_error *error) {
    const stochsim_experiment *e = job->experiment;
    size_t n_models = count_models(e->options);
    double n_points = 0;
    *lane_cycles = 0;
    TRY(check_settings(job, error));
    TRY(job_count_lanes(job, &n_points, error));
    for (size_t i = 0; i < e->n_lengths; i++) {
        site_census sites;
        TRY(take_census(job, e->lengths[i], &sites, error));
        if (has_test_vectors(job))
            n_points =
                (double)choose_test_vectors(circuit_of_study(job), sites, e->lengths[i]).n_vectors;
        uint64_t n_cycles =
            n_models > 1 ? 1 : stochsim_count_upset_cycles(e->options, e->lengths[i]);
        double n_possible = n_points * (double)sites.n_sites * (double)n_cycles;
        double n_made = fmin(n_possible, (double)sample_size(job, n_possible));
        *lane_cycles += RUNS_OF_AN_UPSET * (double)n_models * n_made * e->lengths[i];
    }
    return STOCHSIM_OK;
}

static stochsim_status choose_models(upset_study *s, stochsim_error *error) {
    const stochsim_options *given = s->job.experiment->options;
    s->n_models = count_models(given);
    s->models[0] = s->n_models > 1 ? "stuck0" : stochsim_options_get(given, "fault-model");
    s->models[1] = "stuck1";
    return stochsim_options_set(s->options, "fault-model", s->models[0], error);
}

static stochsim_status lay_out(upset_study *s, upset_space *space, stochsim_error *error) {
    const stochsim_experiment *e = s->job.experiment;
    if (e->n_lengths > 1)
        return INVALID(error, "upsets take one length");
    TRY(check_settings(&s->job, error));
    TRY(choose_models(s, error));
    TRY(stochsim_options_set_whole(s->options, "length", e->lengths[0], error));
    TRY(stochsim_each_site(circuit_of_study(&s->job), s->options, add_site, s, error));
    TRY(arena_status(&s->memory, error));
    if (!s->sites.count && !same(stochsim_options_get(s->options, "empty-classes"), "allow"))
        return INVALID(error, "%s has no such sites for upsets", e->summary->name);
    test_vectors vectors = {0};
    if (has_test_vectors(&s->job))
        vectors = choose_test_vectors(circuit_of_study(&s->job), s->census, e->lengths[0]);
    TRY(subjects_open(&s->job, vectors, &s->subjects, error));
    *space = (upset_space){s->sites.count,
                           .n_cycles = stochsim_count_upset_cycles(s->options, e->lengths[0])};
    if (space->n_cycles > UINT32_MAX ||
        __builtin_mul_overflow(space->n_sites * space->n_cycles, s->subjects.n_points,
                               &space->n_possible))
        return INVALID(error, "upsets take up to 2^32 cycles in all the runs of a repeat, and 2^64 "
                              "points times sites times cycles");
    space->n_made = MIN(space->n_possible, sample_size(&s->job, (double)space->n_possible));
    return STOCHSIM_OK;
}

static void add_outcomes(upset_study *s, size_t model) {
    const upset_batch *b = &s->batch;
    size_t n_columns = s->result->n_map_columns;
    for (size_t lane = 0; lane < b->block.n_lanes; lane++) {
        upset_outcome outcome = outcome_of_lane(b, lane);
        size_t row = b->upsets[lane].site * s->n_models + model;
        size_t cell = row * n_columns + b->upsets[lane].cycle * n_columns / b->space.n_cycles;
        add_outcome(&s->tallies[row], outcome);
        add_outcome(&s->total, outcome);
        s->map[cell] += outcome.error;
        s->map_counts[cell]++;
    }
}

static void end_trials(upset_study *s) {
    for (size_t row = 0; row < s->sites.count * s->n_models; row++)
        end_trial(&s->tallies[row]);
    end_trial(&s->total);
}

static stochsim_status run_experiments(upset_study *s, stochsim_error *error) {
    const stochsim_experiment *e = s->job.experiment;
    upset_batch *b = &s->batch;
    size_t n_rounds = s->n_models * e->n_trials;
    double share = 1 / (double)n_rounds;
    if (!e->is_part_of_study)
        stochsim_engine_expect(b->engine, e->circuit,
                               RUNS_OF_AN_UPSET * (double)b->space.n_made * (double)n_rounds *
                                   e->lengths[0]);
    for (size_t round = 0; round < n_rounds; round++) {
        size_t model = round % s->n_models;
        TRY(stochsim_options_set(s->options, "fault-model", s->models[model], error));
        for (uint64_t first = 0; first < b->space.n_made; first += b->block.n_lanes) {
            TRY(upset_batch_run(b, s->options, e->first_trial + (uint32_t)(round / s->n_models),
                                first, (progress_part){(double)round * share, share}, error));
            add_outcomes(s, model);
        }
        if (model + 1 == s->n_models)
            end_trials(s);
    }
    result_add_note(s->result, stochsim_engine_describe(b->engine)->note);
    return STOCHSIM_OK;
}

static bool is_stuck_at(const upset_study *s) {
    return starts_with(s->models[0], "stuck");
}

static bool is_sampled(const upset_study *s) {
    return s->batch.space.n_made < s->batch.space.n_possible;
}

static bool is_detected(const outcome_tally *tally) {
    return tally->n_masked < tally->n_upsets || tally->n_cancelled > 0;
}

/* For the column `vectors`. */
static const char *choice_of_vectors(const upset_study *s) {
    if (!has_test_vectors(&s->job))
        return "";
    return s->subjects.vectors.is_random ? "random" : "all";
}

void describe_upset_settings(const prepared_job *job, stochsim_table *row) {
    const stochsim_options *options = job->experiment->options;
    describe_settings(job, row);
    if (count_models(options) > 1)
        correct_cell(row, "fault_model", text_cell("stuck0+stuck1"));
    /* The columns that identify a row end with `trial`. */
    row->next = MIN(stochsim_find_column(row, "trial"), row->next);
    set_cell(row, "sample", stochsim_options_cell(options, "sample"));
    seek_column(row, "trial");
}

static void describe_extent(double coverage, const char *vectors, uint64_t n_points,
                            upset_space space, stochsim_table *row) {
    set_number(row, "coverage", coverage);
    set_text(row, "vectors", vectors);
    set_whole(row, "points", n_points);
    set_whole(row, "upset_cycles", space.n_cycles);
    set_number(row, "tried_share", (double)space.n_made / (double)space.n_possible);
}

void declare_upset_totals(const prepared_job *job, stochsim_table *row) {
    set_whole(row, "sites", 0);
    describe_outcomes(&(outcome_tally){0}, (outcome_rules){0}, row);
    describe_extent(NAN, "", 0, (upset_space){0}, row);
    if (job->frames)
        describe_frames(job, row);
}

static void describe_study(const upset_study *s, double coverage, double seconds,
                           stochsim_table *row) {
    describe_extent(coverage, choice_of_vectors(s), s->subjects.n_points, s->batch.space, row);
    describe_upset_settings(&s->job, row);
    describe_trials(&s->job, s->job.experiment, row);
    if (s->job.frames)
        describe_frames(&s->job, row);
    describe_run(stochsim_engine_describe(s->batch.engine)->name, seconds, row);
}

static stochsim_status add_rows(upset_study *s, double seconds, stochsim_error *error) {
    size_t n_rows = s->sites.count * s->n_models, n_detected = 0;
    for (size_t i = 0; i < n_rows; i++)
        n_detected += is_detected(&s->tallies[i]);
    double coverage = is_stuck_at(s) && n_rows ? (double)n_detected / (double)n_rows : NAN;
    outcome_rules rules = {s->batch.has_masks, s->job.experiment->summary->numbers_per_trial};
    stochsim_table *row = &s->result->rows, *totals = &s->result->totals;
    for (size_t i = 0; i < n_rows; i++) {
        set_text(row, "site", s->sites.items[i / s->n_models].name);
        set_text(row, "class", s->sites.items[i / s->n_models].class_name);
        describe_outcomes(&s->tallies[i], rules, row);
        /* A fault that a sample or random vectors missed may show at a point that was left out. */
        bool is_complete = !is_sampled(s) && !s->subjects.vectors.is_random;
        bool has_verdict = is_stuck_at(s) && (is_detected(&s->tallies[i]) || is_complete);
        set_cell(row, "detected",
                 (stochsim_cell){has_verdict ? STOCHSIM_WHOLE : STOCHSIM_EMPTY,
                                 {.whole = is_detected(&s->tallies[i])}});
        describe_study(s, coverage, seconds / (double)n_rows, row);
        correct_cell(row, "fault_model", text_cell(s->models[i % s->n_models]));
        TRY(result_add_row(s->result, error));
    }
    set_whole(totals, "sites", s->sites.count);
    describe_outcomes(&s->total, rules, totals);
    describe_study(s, coverage, seconds, totals);
    table_add_row(totals);
    return STOCHSIM_OK;
}

static void add_notes(upset_study *s) {
    const stochsim_experiment *e = s->job.experiment;
    upset_space space = s->batch.space;
    if (is_sampled(s) && !stochsim_options_whole(s->options, "sample"))
        result_add_note(s->result, arena_printf(&s->memory,
                                                "a sample of %" PRIu64 " of the %" PRIu64
                                                " possible upsets; --sample sets its size",
                                                space.n_made, space.n_possible));
    if (is_sampled(s) && is_stuck_at(s))
        result_add_note(
            s->result,
            "a sample tries each fault at only some points, so the coverage is a lower bound");
    if (e->summary->numbers_per_trial && e->n_trials == 1 && !e->is_part_of_study)
        result_add_note(s->result, "a trial's upsets all have the same random numbers, so "
                                   "intervals need more trials; try --trials 30");
}

static stochsim_status run_study(upset_study *s, stochsim_error *error) {
    stochsim_result *result = s->result;
    double start = seconds_now();
    if (!result || !s->options)
        return NO_MEMORY(error);
    TRY(job_prepare(&s->job, error));
    TRY(lay_out(s, &s->batch.space, error));
    if (!s->job.experiment->is_part_of_study)
        TRY(result_review_run(result, error));
    add_notes(s);
    upset_space space = s->batch.space;
    size_t n_rows = s->sites.count * s->n_models;
    result->n_map_columns =
        MIN(MIN(space.n_cycles, MOST_MAP_COLUMNS), MOST_MAP_CELLS / MAX(n_rows, 1) + 1);
    result->upset_map = s->map =
        ARENA_ARRAY(&result->memory, double, n_rows * result->n_map_columns);
    s->map_counts = ARENA_ARRAY(&s->memory, double, n_rows * result->n_map_columns);
    s->tallies = ARENA_ARRAY(&s->memory, outcome_tally, n_rows);
    if (!s->map || !s->map_counts || !s->tallies)
        return NO_MEMORY(error);
    TRY(upset_batch_start(&s->batch, &s->memory, error));
    TRY(run_experiments(s, error));
    for (size_t i = 0; i < n_rows * result->n_map_columns; i++)
        s->map[i] = s->map_counts[i] > 0 ? s->map[i] / s->map_counts[i] : NAN;
    return add_rows(s, seconds_now() - start, error);
}

stochsim_status study_upsets(prepared_job job, stochsim_engine *engine, stochsim_result **result,
                             stochsim_error *error) {
    stochsim_experiment own = *job.experiment;
    own.rows = ROWS_SUMMARY; /* So that no column of the user's displaces a setting's. */
    own.is_for_upsets = true;
    *result = result_new(job.experiment);
    upset_study s = {job, *result, .options = stochsim_options_copy(own.options)};
    s.job.experiment = &own;
    s.batch = (upset_batch){&s.job, engine, .subjects = &s.subjects};
    stochsim_status status = run_study(&s, error);
    if (job.frames)
        frames_end(job.frames);
    stochsim_options_free(s.options);
    arena_free(&s.memory);
    return result_finish(result, status, error);
}

stochsim_status stochsim_evaluate_upsets(stochsim_engine *engine,
                                         const stochsim_experiment *experiment,
                                         stochsim_points *points, stochsim_result **result,
                                         stochsim_error *error) {
    return study_upsets((prepared_job){JOB_EVAL, experiment, .points = points}, engine, result,
                        error);
}

stochsim_status stochsim_segment_upsets(stochsim_engine *engine,
                                        const stochsim_experiment *experiment,
                                        stochsim_frames *frames, stochsim_result **result,
                                        stochsim_error *error) {
    return study_upsets((prepared_job){JOB_SEGMENT, experiment, .frames = frames}, engine, result,
                        error);
}

stochsim_status stochsim_filter_upsets(stochsim_engine *engine,
                                       const stochsim_experiment *experiment,
                                       stochsim_frames *frames, stochsim_result **result,
                                       stochsim_error *error) {
    return study_upsets((prepared_job){JOB_FILTER, experiment, .frames = frames}, engine, result,
                        error);
}

const double *stochsim_result_upset_map(const stochsim_result *result, size_t *n_columns) {
    *n_columns = result->n_map_columns;
    return result->upset_map;
}
