/* stochsim sweep. Each combination runs in batches of trials, which the ranks take in turn; rank 0
 * writes their rows in order, so the file is the same for any number of ranks. */
#include "apps/cli/base/progress.h"
#include "apps/cli/commands.h"
#include "apps/cli/io/saving.h"
#include "apps/cli/pictures/claims.h"
#include "apps/cli/report.h"
#include "apps/cli/sweep/folders.h"
#include "apps/cli/sweep/rank_engine.h"
#include "apps/cli/sweep/sheet.h"
#include "apps/cli/sweep/store.h"
#include "apps/lib/jobs/pipeline.h"
#include "apps/lib/upsets/upsets.h"

#include <stdlib.h>
#include <string.h>

/* A batch has lanes enough to fill a GPU, and not many more, so that rows come often. */
enum { BATCH_LANES = 1 << 24, BATCH_ROWS = 1 << 14 };

typedef struct {
    const arguments *args;
    rank_info ranks;
    sweep_plan plan;
    stochsim_engine *engine;
    row_store store;
    key_list done;
    uint32_t *n_taken;
    double work_done;
    size_t n_batches;
    size_t n_prepared; /* The combinations that the engine has been told of. */

    /* The combination and batch at hand. */
    stochsim_experiment *experiment;
    progress_part progress;
    row_cost *costs;  /* By length. */
    size_t *n_stored; /* By trial, then length: rows that the file has. */
    char **folders;   /* Likewise. */
    size_t described; /* The trial and length that the sweep's own columns are set for. */
} sweep;

/* By trial, then length. */
static size_t place_in_batch(const stochsim_experiment *e, uint32_t trial, uint32_t length) {
    size_t low = 0, high = e->n_lengths;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(e->lengths[middle] <= length ? &low : &high) = middle;
    }
    return (trial - e->first_trial) * e->n_lengths + low;
}

static uint32_t trial_at(const stochsim_experiment *e, size_t place) {
    return e->first_trial + (uint32_t)(place / e->n_lengths);
}

static void describe_place(sweep *s, size_t place) {
    const stochsim_experiment *e = s->experiment;
    describe_trial(trial_at(e, place), e->lengths[place % e->n_lengths], &s->plan.layout.row);
}

static void join_warning(void *context, const char *warning) {
    char **all = context, *joined = format_text("%s%s%s", *all, **all ? ". " : "", warning);
    free(*all);
    *all = joined;
}

static void describe_own_columns(sweep *s, size_t place) {
    stochsim_error error;
    const stochsim_experiment *e = s->experiment;
    size_t length_index = place % e->n_lengths;
    char *warnings = format_text("%s", "");
    stochsim_experiment own = *e;
    own.lengths += length_index;
    own.n_lengths = 1;
    own.first_trial = trial_at(e, place);
    own.n_trials = trials_in_a_row(&s->plan);
    must(each_warning_of_pipeline(&own, join_warning, &warnings, &error), &error);
    describe_origin(&s->plan, s->costs ? &s->costs[length_index] : NULL);
    set_text(&s->plan.layout.row, "warning", warnings);
    free(warnings);
    s->described = place;
}

/* Makes one of the job's rows the row at hand, unless the file has it. `columns` gives the layout's
 * column for each of the job's. */
static bool adopt_row(sweep *s, const stochsim_table *rows, size_t row, const size_t *columns) {
    sweep_layout *layout = &s->plan.layout;
    size_t place = place_in_batch(s->experiment, (uint32_t)stochsim_number_at(rows, row, "trial"),
                                  (uint32_t)stochsim_number_at(rows, row, "length"));
    if (s->n_stored[place] >= rows_in_a_run(&s->plan))
        return false;
    for (size_t i = 0; i < rows->columns.count; i++)
        if (columns[i] != SIZE_MAX)
            set_cell_at(&layout->row, columns[i], stochsim_cell_at(rows, row, i));
    if (s->n_stored[place] && take_key(&s->done, s->n_taken, row_key(layout, layout_cells(layout))))
        return false;
    if (place != s->described)
        describe_own_columns(s, place);
    return true;
}

/* Rank 0 stores the rows, and the other ranks send theirs to it. */
static void hand_on_rows(sweep *s, const stochsim_table *rows, const size_t *columns) {
    char *text = NULL;
    size_t n_bytes = 0;
    FILE *message = present(open_memstream(&text, &n_bytes));
    for (size_t row = 0; row < stochsim_count_rows(rows); row++) {
        if (!adopt_row(s, rows, row, columns))
            continue;
        if (s->ranks.rank == 0)
            store_add(&s->store, layout_cells(&s->plan.layout));
        else
            csv_write_open_row(&s->plan.layout.row, message);
    }
    bool has_failed = ferror(message);
    present(fclose(message) == 0 && !has_failed ? text : NULL);
    require_memory(&s->plan.layout.row.memory);
    if (s->ranks.rank == 0)
        store_flush(&s->store);
    else if (n_bytes)
        ranks_send(text, n_bytes);
    free(text);
}

/* A stored row says that its pictures are there, so this waits for them. */
static bool take_rows(void *context, const stochsim_table *rows) {
    sweep *s = context;
    size_t *columns = NEW(size_t, rows->columns.count);
    for (size_t i = 0; i < rows->columns.count; i++)
        columns[i] = seek_column(&s->plan.layout.row, stochsim_column_at(rows, i));
    finish_saving();
    hand_on_rows(s, rows, columns);
    free(columns);
    return true;
}

static bool save_picture(void *context, stochsim_frame_result *result) {
    const sweep *s = context;
    const char *folder = s->folders[place_in_batch(s->experiment, result->trial, result->length)];
    save_later(&result->picture, s->plan.workload.frames->footage->rules.n_planes,
               picture_path(folder, result->name));
    return true;
}

static bool show_progress(void *context, double share) {
    const sweep *s = context;
    if (s->ranks.rank == 0)
        progress_show(s->progress.start + s->progress.size * share);
    return true;
}

/* Narrows the batch to the trials that lack rows. Returns false if none do. */
static bool find_missing(sweep *s) {
    stochsim_experiment *e = s->experiment;
    size_t n_groups = e->n_trials / trials_in_a_row(&s->plan), first = n_groups, end = 0;
    for (size_t place = 0; place < n_groups * e->n_lengths; place++) {
        s->n_stored[place] = 0;
        if (s->done.count) {
            describe_place(s, place);
            s->n_stored[place] =
                count_key(&s->done, run_key(&s->plan.layout, layout_cells(&s->plan.layout)));
        }
        if (s->n_stored[place] < rows_in_a_run(&s->plan)) {
            first = MIN(first, place / e->n_lengths);
            end = place / e->n_lengths + 1;
        }
    }
    if (!end)
        return false;
    memmove(s->n_stored, s->n_stored + first * e->n_lengths,
            (end - first) * e->n_lengths * sizeof(size_t));
    e->first_trial += (uint32_t)first;
    e->n_trials = (uint32_t)(end - first) * trials_in_a_row(&s->plan);
    return true;
}

static void estimate_costs(sweep *s) {
    const stochsim_experiment *e = s->experiment;
    s->costs = NEW(row_cost, e->n_lengths);
    for (size_t i = 0; i < e->n_lengths; i++) {
        s->costs[i] = estimate_row_cost(&s->plan.workload, e->lengths[i]);
        map_row_cost(&s->plan.workload, s->engine, e->lengths[i], &s->costs[i]);
    }
}

/* The batch is one trial, and each length is a study of its own. */
static void run_upsets(sweep *s) {
    const stochsim_experiment *e = s->experiment;
    progress_part whole = s->progress;
    stochsim_experiment part = *e;
    prepared_job job = s->plan.workload.job;
    job.experiment = &part;
    part.n_lengths = 1;
    stochsim_experiment_on_rows(&part, NULL, NULL);
    for (size_t i = 0; i < e->n_lengths; i++) {
        if (s->n_stored[i])
            continue;
        stochsim_error error;
        stochsim_result *result = NULL;
        double share = 1 / (double)e->n_lengths;
        part.lengths = &e->lengths[i];
        s->progress = progress_within(whole, (double)i * share, share);
        must(study_upsets(job, s->engine, &result, &error), &error);
        take_rows(s, stochsim_result_totals(result));
        stochsim_result_free(result);
    }
    s->progress = whole;
}

static void run_batch(sweep *s) {
    const char *parent = flag(s->args, "output");
    size_t n_folders = parent ? s->experiment->n_trials * s->experiment->n_lengths : 0;
    if (has_cost_columns(s->args) && !s->costs)
        estimate_costs(s);
    s->folders = NEW(char *, n_folders);
    for (size_t place = 0; place < n_folders; place++) {
        describe_place(s, place);
        s->folders[place] = folder_of_run(&s->plan.layout, parent);
        make_folder(s->folders[place]);
        if (flag(s->args, "resume"))
            clear_stale_files(s->folders[place]);
        claim_pictures(s->plan.workload.frames, s->folders[place]);
    }
    s->described = SIZE_MAX;
    if (sweeps_upsets(&s->plan))
        run_upsets(s);
    else
        stochsim_result_free(workload_run(&s->plan.workload, s->engine));
    for (size_t place = 0; place < n_folders; place++)
        free(s->folders[place]);
    free(s->folders);
}

/* A rank ends a batch's rows with an empty message. */
static void run_or_receive(sweep *s) {
    size_t owner = s->n_batches++ % s->ranks.n_ranks;
    if (owner == s->ranks.rank) {
        run_batch(s);
        if (stochsim_engine_describe(s->engine)->note && owner) {
            mute_notes(false);
            note("note: rank %zu is %s", owner, stochsim_engine_describe(s->engine)->note);
            mute_notes(true);
        }
        if (owner)
            ranks_send("", 0);
    } else if (s->ranks.rank == 0) {
        for (size_t n_bytes = 1; n_bytes;) {
            char *rows = ranks_receive(owner, &n_bytes);
            store_receive(&s->store, rows);
            free(rows);
        }
    }
}

static void run_combination(sweep *s) {
    sweep_plan *plan = &s->plan;
    stochsim_experiment *e = s->experiment = plan->workload.experiment;
    stochsim_experiment_on_progress(e, show_progress, s);
    stochsim_experiment_on_rows(e, take_rows, s);
    stochsim_experiment_on_picture(e, flag(s->args, "output") ? save_picture : NULL, s);
    uint32_t first_trial = e->first_trial, n_trials = e->n_trials;
    double fitting = sweeps_upsets(plan) ? 1
                                         : MIN(BATCH_LANES / workload_lanes(&plan->workload),
                                               (double)BATCH_ROWS / (double)e->n_lengths);
    uint32_t most_trials = pools_trials(&plan->workload.job) ? n_trials : (uint32_t)MAX(fitting, 1);
    double trial_work = work_in_a_trial(plan);
    s->n_stored = NEW(size_t, most_trials / trials_in_a_row(plan) * e->n_lengths);
    for (uint64_t n_done = 0; n_done < n_trials; n_done += most_trials) {
        e->first_trial = first_trial + (uint32_t)n_done;
        e->n_trials = (uint32_t)MIN(most_trials, n_trials - n_done);
        plan->total_work -= trial_work * e->n_trials;
        if (!find_missing(s))
            continue;
        double work = trial_work * e->n_trials;
        plan->total_work += work;
        s->progress = (progress_part){s->work_done / plan->total_work, work / plan->total_work};
        run_or_receive(s);
        show_progress(s, 1);
        s->work_done += work;
    }
    free(s->n_stored);
    free(s->costs);
    s->costs = NULL;
}

/* A device compiles the coming combinations' kernels while it runs the present one. */
static void prepare_coming_runs(sweep *s, size_t next) {
    enum { FEWEST_AHEAD = 16, MOST_AHEAD = 48 };
    sweep_plan *plan = &s->plan;
    if (!stochsim_engine_describe(s->engine)->has_device || s->n_prepared > next + FEWEST_AHEAD)
        return;
    size_t end = MIN(next + MOST_AHEAD, plan->combinations.count);
    for (s->n_prepared = MAX(s->n_prepared, next); s->n_prepared < end; s->n_prepared++) {
        stochsim_error error;
        stochsim_options *options = NULL;
        enter_combination(plan, plan->combinations.items[s->n_prepared]);
        const stochsim_experiment *e = plan->workload.experiment;
        must(options_at_length(e, e->lengths[e->n_lengths - 1], &options, &error), &error);
        stochsim_engine_prepare(s->engine, e->circuit, options);
        stochsim_options_free(options);
    }
}

/* Dies if a picture that the sweep will write would replace a file that is not ours. */
static void check_folders(sweep *s, const char *parent) {
    sweep_plan *plan = &s->plan;
    EACH (index, plan->combinations) {
        enter_combination(plan, *index);
        const stochsim_experiment *e = s->experiment = plan->workload.experiment;
        for (size_t place = 0; place < e->n_trials * e->n_lengths; place++) {
            describe_place(s, place);
            if (count_key(&s->done, run_key(&plan->layout, layout_cells(&plan->layout))))
                continue;
            char *folder = folder_of_run(&plan->layout, parent);
            check_pictures(plan->workload.frames, folder);
            free(folder);
        }
    }
}

/* Gives every rank what rank 0 has found in the file. */
static void share_stored_rows(sweep *s) {
    void *keys = s->store.found.done.items;
    size_t n_bytes = s->store.found.done.count * sizeof(uint64_t);
    ranks_broadcast(&keys, &n_bytes);
    s->done = (key_list){keys, .count = n_bytes / sizeof(uint64_t)};
    s->n_taken = NEW(uint32_t, s->done.count);
    void *flag_of_rank_0 = &s->store.found.has_unmarked_pictures;
    n_bytes = sizeof(bool);
    ranks_broadcast(&flag_of_rank_0, &n_bytes);
    if (*(bool *)flag_of_rank_0)
        allow_overwriting();
    if (s->ranks.rank)
        free(flag_of_rank_0);
}

static void open_outputs(sweep *s) {
    const char *parent = flag(s->args, "output");
    if (s->ranks.rank == 0) {
        claim_output(flag_or(s->args, "csv", "-"));
        claim_output(flag_or(s->args, "sheet", "-"));
        store_read(&s->store, &s->plan);
    }
    share_stored_rows(s);
    if (parent) {
        make_folder(parent);
        start_saving(stochsim_engine_describe(s->engine)->most_threads);
    }
    if (s->ranks.rank > 0)
        return;
    if (parent)
        check_folders(s, parent);
    if (flag(s->args, "sheet"))
        check_folder_of(flag(s->args, "sheet"));
    if (flag(s->args, "resume"))
        clear_stale_files_beside(flag(s->args, "csv"));
    store_begin(&s->store, s->args);
}

static void note_repeated_flags(const sweep *s) {
    EACH (setting, s->plan.grid.names)
        EACH (given, s->args->flags)
            if (same(given->name, setting->name) && !same(given->value, flag(s->args, given->name)))
                note("note: only the last --%s counts; to sweep several values, join them with "
                     "commas",
                     given->name);
}

static void finish(sweep *s, double start) {
    if (flag(s->args, "sheet"))
        draw_sheet(&s->plan.grid, &s->plan.workload, s->engine);
    progress_clear();
    fputs(s->plan.workload.choices.data_lines, summary_stream(s->args));
    store_close(&s->store, summary_stream(s->args));
    print_engine(s->engine, seconds_now() - start, summary_stream(s->args));
    if (s->plan.unscored_circuit)
        note(
            "note: %s has no exact value to compare with, so its rows hold no errors; --rows point "
            "gives the outputs themselves",
            s->plan.unscored_circuit);
}

void command_sweep(const arguments *args, job_kind kind) {
    double start = seconds_now();
    sweep s = {args, .ranks = ranks_start()};
    sweep_plan *plan = &s.plan;
    mute_notes(s.ranks.rank > 0);
    plan->grid = grid_from(args, kind);
    if (s.ranks.rank == 0)
        store_check_path(args);
    if (flag(args, "upsets"))
        check_flags_of_upsets(args);
    plan->workload = workload_open(args, kind, true);
    s.engine = engine_for_rank(args, s.ranks);
    plan_sweep(plan);
    if (flag(args, "sheet"))
        check_sheet(&plan->grid, &plan->workload);
    open_outputs(&s);
    note_repeated_flags(&s);
    EACH (index, plan->combinations) {
        if (!flag(args, "signal"))
            prepare_coming_runs(&s, (size_t)(index - plan->combinations.items));
        enter_combination(plan, *index);
        if (index == plan->combinations.items && !flag(args, "signal"))
            stochsim_engine_expect(s.engine, plan->workload.choices.circuit,
                                   plan->total_work / (double)s.ranks.n_ranks);
        run_combination(&s);
    }
    if (s.ranks.rank == 0)
        finish(&s, start);
    ranks_finish();
    free(s.done.items);
    free(s.n_taken);
    stochsim_engine_free(s.engine);
    plan_free(plan);
}
