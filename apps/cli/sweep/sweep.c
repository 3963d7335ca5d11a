/* A first pass checks every combination and finds the columns, so that a mistake ends the sweep
 * before any work. The second runs tasks, which the ranks take in turn; rank 0 writes their rows in
 * order, so the file is the same for any number of ranks. */
#include "apps/cli/sweep/sweep.h"

#include "apps/base/output.h"
#include "apps/cli/sweep/store.h"
#include "sim/support/digest.h"
#include "sim/support/name_set.h"

#include <stdlib.h>
#include <string.h>

/* A task has lanes enough to fill a GPU, and not many more, so that rows come often. */
enum { TASK_LANES = 1 << 24, TASK_ROWS = 1 << 14, FLUSH_BYTES = 1 << 20 };

typedef struct {
    const arguments *args;
    rank_info ranks;
    settings_grid grid;
    job job;
    stochsim_engine *engine;
    stochsim_table writer;
    row_store store;
    resume_plan stored;
    key_list done;
    bool names_starts, has_unseeded_lfsr;
    named_list site_lists; /* Each fault-sites, and why no circuit so far has had all of it. */
    uint32_t *n_taken;
    VECTOR(uint32_t) combinations; /* Those that differ in effect. */
    double total_work, work_done;
    size_t n_tasks;

    /* The combination and task at hand. */
    task task;
    uint32_t only_length;
    size_t described_length, warned_length;
    uint32_t warned_trial;
    stochsim_cost *costs;
    size_t *n_stored; /* By trial, then length: rows that the file has. */
    FILE *unsent;
    char *rows;
    size_t n_row_bytes;
} sweep;

static uint32_t trials_in_a_row(const sweep *s) {
    return job_pools_trials(&s->job) ? s->grid.n_trials : 1;
}

static void describe_key(sweep *s, uint32_t trial, size_t length_index) {
    describe_settings(&s->job.setup, s->task.lengths[length_index], trial, trials_in_a_row(s),
                      &s->writer);
}

static void describe_origin(sweep *s, size_t length_index) {
    describe_design(&s->job.setup, s->task.lengths[length_index], &s->writer);
    if (flag(s->args, "cost"))
        describe_cost(s->costs ? &s->costs[length_index] : &(stochsim_cost){0}, &s->writer);
    set_text(&s->writer, "inputs_digest", text_of_digest(job_inputs_digest(&s->job)).text);
    set_text(&s->writer, "circuit_digest", text_of_digest(s->job.setup.design.digest).text);
    set_whole(&s->writer, "format", SWEEP_FORMAT);
    s->described_length = length_index;
}

static void enter_combination(sweep *s, size_t index) {
    job_apply(&s->job, grid_combination(&s->grid, index));
    const setup *set = &s->job.setup;
    s->only_length = setup_length(set);
    s->task =
        (task){set, s->engine, &s->only_length, 1, setup_trial(set), s->grid.n_trials, UNSHOWN};
    if (s->grid.lengths.count && !set->design.summary->fixed_length) {
        s->task.lengths = s->grid.lengths.items;
        s->task.n_lengths = s->grid.lengths.count;
    }
    clear_open_row(&s->writer);
}

static double work_in_a_trial(sweep *s) {
    return job_lanes(&s->job) * s->task.lengths[s->task.n_lengths - 1];
}

/* Adds a key to a set, and says whether it was new. */
static bool is_new(name_set *set, arena *memory, uint64_t key) {
    number_text name = text_of_digest(key);
    if (name_set_find(set, name.text) != SIZE_MAX)
        return false;
    name_set_add(set, memory, name.text);
    require_memory(memory);
    return true;
}

static void check_combination(sweep *s) {
    stochsim_error error;
    const task *t = &s->task;
    check_trials_fit(&s->job.points, (uint64_t)t->first_trial + t->n_trials);
    /* A counter is narrowest at the shortest length, and widest at the longest. */
    for (size_t l = 0; l < t->n_lengths; l += MAX(t->n_lengths - 1, 1)) {
        stochsim_options *options = options_at_length(t->setup, t->lengths[l]);
        must(stochsim_check(t->setup->design.circuit, options, &error), &error);
        stochsim_options_free(options);
    }
}

static void ignore_site(void *context, const char *name, const char *site_class) {
    (void)context, (void)name, (void)site_class;
}

/* Where one circuit has no state, say, the others' is still worth a study. A class that none of
 * them has would fault nothing, so some circuit must have sites in each. */
static void check_site_classes(sweep *s) {
    stochsim_error error;
    stochsim_options *options = s->job.setup.options;
    const char *patterns = stochsim_options_get(options, "fault-sites");
    size_t place = 0;
    while (place < s->site_lists.count && !same(s->site_lists.items[place].name, patterns))
        place++;
    if (place == s->site_lists.count)
        PUSH(s->site_lists, (named_text){KEPT_TEXT("%s", patterns), ""});
    const char **failure = &s->site_lists.items[place].value;
    set_option(options, "empty-classes", "refuse");
    if (*failure && stochsim_each_site(s->job.setup.design.circuit, options, ignore_site, NULL,
                                       &error) == STOCHSIM_OK)
        *failure = NULL;
    else if (*failure && !**failure)
        *failure = KEPT_TEXT("%s", error.message);
    set_option(options, "empty-classes", "allow");
}

static void plan(sweep *s) {
    arena memory = {0};
    name_set keys = {0};
    double n_rows = 0;
    for (size_t pass = 0; pass < 2; pass++) {
        /* The first pass finds the key's columns, without which the second cannot compare keys. */
        for (size_t index = 0; index < s->grid.n_combinations; index++) {
            enter_combination(s, index);
            describe_key(s, s->task.first_trial, 0);
            if (pass == 0 || !is_new(&keys, &memory, key_of(&s->writer, NULL)))
                continue;
            check_site_classes(s);
            check_combination(s);
            job_declare_results(&s->job, &s->writer);
            describe_origin(s, 0);
            describe_run(NULL, 0, &s->writer);
            set_text(&s->writer, "warning", "");
            s->has_unseeded_lfsr |= s->job.setup.design.summary->has_unseeded_lfsr;
            PUSH(s->combinations, (uint32_t)index);
            s->total_work += work_in_a_trial(s) * s->task.n_trials;
            n_rows += (double)(job_rows(&s->job) * s->task.n_lengths) * s->task.n_trials /
                      trials_in_a_row(s);
        }
    }
    EACH (list, s->site_lists)
        if (list->value)
            die("%s", list->value);
    free(s->site_lists.items);
    arena_free(&memory);
    setup_check_params(&s->job.setup, s->args, s->grid.names);
    refuse_if_too_many_rows(n_rows);
}

/* Every value that a stored row's identifying columns may hold. */
static void list_planned_values(sweep *s) {
    stochsim_table *w = &s->writer;
    uint64_t points_key = 0;
    EACH (length, s->grid.lengths)
        resume_plan_add_value(&s->stored, w, "length", text_of_number(*length).text);
    for (size_t index = 0; index < s->grid.n_combinations; index++) {
        enter_combination(s, index);
        describe_key(s, s->task.first_trial, 0);
        describe_origin(s, 0);
        resume_plan_add(&s->stored, w, job_rows(&s->job));
        const point_set *points = &s->job.points;
        if (s->job.frames || points->key == points_key)
            continue;
        points_key = points->key;
        const stochsim_circuit *circuit = s->job.setup.design.circuit;
        for (size_t o = 0; stochsim_output_at(circuit, o); o++) {
            set_text(w, "output", stochsim_output_at(circuit, o)->name);
            resume_plan_add_value(&s->stored, w, "output",
                                  spelt_cell(w, stochsim_find_column(w, "output")));
        }
        for (size_t i = 0; s->job.rows != ROWS_SUMMARY && i < points->n_inputs; i++) {
            const point_input *in = &points->inputs[i];
            size_t n_codes = in->origin == ON_GRID   ? points->grid
                             : in->origin == IN_FILE ? points->n_points
                                                     : 1;
            for (size_t k = 0; k < n_codes; k++) {
                double value = stochsim_decode(stochsim_input_at(circuit, i),
                                               in->codes ? in->codes[k] : in->code);
                resume_plan_add_value(&s->stored, w, in->column, text_of_number(value).text);
            }
        }
    }
}

/* A sweep that release 1.0 began goes on with that release's LFSR starts, unless it is told not to.
 */
static void look_at_stored(sweep *s) {
    stored_traits *traits = NULL;
    size_t n_bytes = sizeof *traits;
    if (s->ranks.rank == 0) {
        traits = NEW(stored_traits, 1);
        if (flag(s->args, "resume"))
            *traits = survey_stored(flag(s->args, "csv"));
    }
    ranks_broadcast((void **)&traits, &n_bytes);
    s->stored.traits = *traits;
    free(traits);
    if (s->stored.traits.has_legacy_starts)
        set_option(s->job.setup.defaults, "lfsr-starts", "legacy");
    EACH (setting, s->grid.names)
        if (same(setting->name, "lfsr-starts"))
            s->names_starts = !flag(s->args, setting->name) ||
                              strchr(flag(s->args, setting->name), ',') ||
                              (s->stored.traits.has_legacy_starts &&
                               same(flag(s->args, setting->name), "screened"));
}

static void open_rows(sweep *s) {
    s->unsent = present(open_memstream(&s->rows, &s->n_row_bytes));
}

static void flush_rows(sweep *s) {
    bool has_failed = ferror(s->unsent);
    present(fclose(s->unsent) == 0 && !has_failed ? s->rows : NULL);
    if (s->ranks.rank == 0)
        store_append(&s->store, s->rows, s->n_row_bytes);
    else if (s->n_row_bytes)
        ranks_send(s->rows, s->n_row_bytes);
    free(s->rows);
    s->unsent = NULL;
}

static void describe_warnings(sweep *s, uint32_t trial, size_t length_index) {
    if (length_index == s->warned_length && trial == s->warned_trial)
        return;
    char *warnings =
        warnings_of_run(&s->job.setup, s->task.lengths[length_index], trial, trials_in_a_row(s));
    set_text(&s->writer, "warning", warnings);
    free(warnings);
    s->warned_length = length_index;
    s->warned_trial = trial;
}

static void take_row(void *context, uint32_t trial, size_t length_index, double seconds) {
    sweep *s = context;
    size_t n_stored = s->n_stored[(trial - s->task.first_trial) * s->task.n_lengths + length_index];
    if (n_stored >= job_rows(&s->job))
        return;
    describe_key(s, trial, length_index);
    if (n_stored && take_key(&s->done, s->n_taken, long_key_of(&s->writer, NULL)))
        return;
    if (length_index != s->described_length)
        describe_origin(s, length_index);
    describe_run(s->engine, seconds, &s->writer);
    describe_warnings(s, trial, length_index);
    csv_write_open_row(&s->writer, s->unsent);
    require_memory(&s->writer.memory);
    if (ftell(s->unsent) > FLUSH_BYTES) {
        flush_rows(s);
        open_rows(s);
    }
}

static char *folder_for(void *context, uint32_t trial, size_t length_index) {
    sweep *s = context;
    describe_key(s, trial, length_index);
    return folder_of_row(&s->writer, flag(s->args, "output"), s->names_starts);
}

/* Narrows the task to the trials that lack rows. Returns false if none do. */
static bool find_missing(sweep *s) {
    task *t = &s->task;
    size_t n_groups = t->n_trials / trials_in_a_row(s), first = n_groups, end = 0;
    for (size_t i = 0; i < n_groups * t->n_lengths; i++) {
        size_t group = i / t->n_lengths;
        s->n_stored[i] = 0;
        if (s->done.count) {
            describe_key(s, t->first_trial + (uint32_t)group, i % t->n_lengths);
            s->n_stored[i] = count_key(&s->done, key_of(&s->writer, NULL));
        }
        if (s->n_stored[i] < job_rows(&s->job)) {
            first = MIN(first, group);
            end = group + 1;
        }
    }
    if (!end)
        return false;
    memmove(s->n_stored, s->n_stored + first * t->n_lengths,
            (end - first) * t->n_lengths * sizeof(size_t));
    t->first_trial += (uint32_t)first;
    t->n_trials = (uint32_t)(end - first) * trials_in_a_row(s);
    return true;
}

static void estimate_costs(sweep *s) {
    s->costs = NEW(stochsim_cost, s->task.n_lengths);
    for (size_t l = 0; l < s->task.n_lengths; l++) {
        stochsim_error error;
        stochsim_options *options = options_at_length(s->task.setup, s->task.lengths[l]);
        must(stochsim_estimate_cost(s->task.setup->design.circuit, options, &s->costs[l], &error),
             &error);
        if (s->costs[l].ideal_sources)
            note("note: the costs leave out sources that have no estimate; the column "
                 "ideal_sources counts them");
        stochsim_options_free(options);
    }
}

/* A rank ends a task's rows with an empty message. */
static void run_or_receive(sweep *s) {
    size_t owner = s->n_tasks++ % s->ranks.n_ranks;
    if (owner == s->ranks.rank) {
        if (flag(s->args, "cost") && !s->costs)
            estimate_costs(s);
        s->described_length = s->warned_length = SIZE_MAX;
        open_rows(s);
        job_run(&s->job, &s->task, (row_sink){&s->writer, take_row, s});
        flush_rows(s);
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
            store_append(&s->store, rows, n_bytes);
            free(rows);
        }
    }
}

static void run_combination(sweep *s) {
    const task whole = s->task;
    double fitting =
        MIN(TASK_LANES / job_lanes(&s->job), (double)TASK_ROWS / (double)whole.n_lengths);
    uint32_t most_trials = job_pools_trials(&s->job) ? whole.n_trials : (uint32_t)MAX(fitting, 1);
    double trial_work = work_in_a_trial(s);
    s->n_stored = NEW(size_t, most_trials / trials_in_a_row(s) * whole.n_lengths);
    for (uint64_t n_done = 0; n_done < whole.n_trials; n_done += most_trials) {
        s->task.first_trial = whole.first_trial + (uint32_t)n_done;
        s->task.n_trials = (uint32_t)MIN(most_trials, whole.n_trials - n_done);
        s->total_work -= trial_work * s->task.n_trials;
        if (!find_missing(s))
            continue;
        double work = trial_work * s->task.n_trials;
        s->total_work += work;
        s->task.progress =
            s->ranks.rank ? UNSHOWN
                          : (progress_part){s->work_done / s->total_work, work / s->total_work};
        run_or_receive(s);
        progress_show(s->task.progress, 1);
        s->work_done += work;
    }
    free(s->n_stored);
    free(s->costs);
    s->costs = NULL;
}

static void open_outputs(sweep *s) {
    if (flag(s->args, "output")) {
        s->job.folder_for = folder_for;
        make_folder(flag(s->args, "output"));
    }
    if (s->ranks.rank == 0) {
        claim_output(flag_or(s->args, "csv", "-"));
        claim_output(flag_or(s->args, "sheet", "-"));
        if (flag(s->args, "sheet"))
            check_folder_of(flag(s->args, "sheet"));
        if (flag(s->args, "resume"))
            list_planned_values(s);
        s->store = store_open(s->args, &s->writer, job_headlines(&s->job), &s->stored, &s->done);
        if (s->stored.traits.has_legacy_starts && s->has_unseeded_lfsr && !s->names_starts)
            note("warning: %s has release 1.0's LFSR start states, some of which give wrong "
                 "results, "
                 "so it goes on with --lfsr-starts legacy; --lfsr-starts screened adds sound rows",
                 flag(s->args, "csv"));
    }
    s->writer.is_settled = true;
    void *keys = s->done.items;
    size_t n_bytes = s->done.count * sizeof(uint64_t);
    ranks_broadcast(&keys, &n_bytes);
    s->done = (key_list){keys, n_bytes / sizeof(uint64_t)};
    s->n_taken = NEW(uint32_t, s->done.count);
}

static void note_repeated_flags(const sweep *s) {
    EACH (setting, s->grid.names)
        EACH (given, s->args->flags)
            if (same(given->name, setting->name) && !same(given->value, flag(s->args, given->name)))
                note("note: only the last --%s counts; to sweep several values, join them with "
                     "commas",
                     given->name);
}

void run_sweep(const arguments *args, job_kind kind) {
    double start = seconds_now();
    sweep s = {args, .ranks = ranks_start()};
    mute_notes(s.ranks.rank > 0);
    s.grid = grid_from(args, kind);
    if (s.ranks.rank == 0)
        store_check_path(args);
    s.job = job_open(args, kind);
    s.engine = engine_for_rank(args, s.ranks);
    start_saving(stochsim_engine_describe(s.engine)->most_threads);
    look_at_stored(&s);
    plan(&s);
    if (flag(args, "sheet"))
        check_sheet(&s.grid, &s.job);
    open_outputs(&s);
    note_repeated_flags(&s);
    for (size_t i = 0; i < s.combinations.count; i++) {
        enter_combination(&s, s.combinations.items[i]);
        if (i == 0)
            stochsim_engine_expect(s.engine, s.job.setup.design.circuit,
                                   s.total_work / (double)s.ranks.n_ranks);
        run_combination(&s);
    }
    if (s.ranks.rank == 0) {
        if (flag(args, "sheet"))
            draw_sheet(&s.grid, &s.job, s.engine);
        progress_clear();
        fputs(s.job.setup.data_lines, summary_stream(args));
        store_close(&s.store, summary_stream(args));
        print_engine(s.engine, seconds_now() - start, s.work_done, summary_stream(args));
    }
    ranks_finish();
    free(s.combinations.items);
    resume_plan_free(&s.stored, &s.writer);
    free(s.done.items);
    free(s.n_taken);
    table_free(&s.writer);
    stochsim_engine_free(s.engine);
    job_close(&s.job);
    grid_free(&s.grid);
}
