#include "apps/cli/choices.h"

#include "apps/io/csv_read.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

enum { DEFAULT_GRID = 16, MAX_GRID = 1 << 16 };

const char *const JOB_NAMES[] = {"segment", "filter", "eval", NULL};
const char *const SETTING_NAMES[] = {
    OPERAND_SETTING, "circuit",    "grid", "source", "lfsr-starts", "fault-model", "fault-sites",
    "burst-length",  "fault-rate", "seed", "trial",  "length",      NULL};
static const char *const SHORTCUTS[] = {"threshold", "states", "history"};
static const char DEFAULT_THRESHOLD[] = "25";

bool is_shortcut(const char *name) {
    for (size_t i = 0; i < COUNT_OF(SHORTCUTS); i++)
        if (same(name, SHORTCUTS[i]))
            return true;
    return false;
}

const char *param_name(const char *setting) {
    return starts_with(setting, PARAM_PREFIX) ? setting + strlen(PARAM_PREFIX) : NULL;
}

static const char *value_of(named_list settings, const char *name, const char *otherwise) {
    return flag_or(&(arguments){.flags = settings}, name, otherwise);
}

static void add_params(const arguments *args, named_list *settings) {
    named_list set = pairs_flag(args, "set");
    for (size_t i = 0; i < COUNT_OF(SHORTCUTS); i++) {
        if (!flag(args, SHORTCUTS[i]))
            continue;
        if (value_of(set, SHORTCUTS[i], NULL))
            die("%s is given by both --%s and --set", SHORTCUTS[i], SHORTCUTS[i]);
        PUSH(*settings,
             (named_text){KEPT_TEXT(PARAM_PREFIX "%s", SHORTCUTS[i]), flag(args, SHORTCUTS[i])});
    }
    for (size_t i = 0; i < set.count; i++)
        PUSH(*settings,
             (named_text){KEPT_TEXT(PARAM_PREFIX "%s", set.items[i].name), set.items[i].value});
}

named_list settings_given(const arguments *args, job_kind kind) {
    named_list settings = {0};
    if (kind != JOB_SEGMENT && !args->operands.count)
        die("name %s first; see stochsim list",
            kind == JOB_FILTER ? "a filter" : "an element or a circuit");
    if (kind == JOB_EVAL && args->operands.count > 1)
        die("unexpected '%s' after the circuit's name", args->operands.items[1]);
    for (const char *const *name = SETTING_NAMES; *name; name++) {
        const char *value = kind != JOB_SEGMENT && same(*name, OPERAND_SETTING)
                                ? args->operands.items[0]
                                : flag(args, *name);
        if (value)
            PUSH(settings, (named_text){*name, value});
        if (same(*name, "circuit"))
            add_params(args, &settings);
    }
    if (settings.items)
        keep(settings.items);
    return settings;
}

static void load_data(setup *s, const char *name, const char *path) {
    stochsim_error error;
    csv_table table = csv_load(path, NULL, NULL, "");
    double *values = NEW(double, table.cells.count);
    for (size_t i = 0; i < table.cells.count; i++)
        if (!csv_number(&table, i / table.n_columns, i % table.n_columns, &values[i], &error))
            die("%s:%s", path, error.message);
    must(stochsim_options_set_data(s->with_data, name, values, table.n_rows, table.n_columns,
                                   &error),
         &error);
    s->data_digest += digest_bytes(digest_text(table.n_columns, name), values,
                                   table.cells.count * sizeof *values);
    if (table.doubt)
        note("note: %s: %s", path, table.doubt);
    if (table.lines.items[0] > 2)
        note("note: %s: the first number is on line %zu; those above are taken as titles", path,
             table.lines.items[0]);
    s->data_lines = KEPT_TEXT("%sdata %s: %zu x %zu numbers, from line %zu of %s\n", s->data_lines,
                              name, table.n_rows, table.n_columns, table.lines.items[0], path);
    free(values);
    csv_free(&table);
}

setup setup_new(const arguments *args, job_kind kind) {
    setup s = {kind,
               .options = present(stochsim_options_new()),
               .with_data = present(stochsim_options_new()),
               .defaults = present(stochsim_options_new()),
               .data_lines = "",
               .fixed_inputs = ""};
    EACH (given, args->flags)
        if (same(given->name, "in"))
            s.fixed_inputs =
                KEPT_TEXT("%s%s%s", s.fixed_inputs, *s.fixed_inputs ? "," : "", given->value);
    s.default_grid = flag(args, "in") || flag(args, "inputs") ? 0 : DEFAULT_GRID;
    named_list data = pairs_flag(args, "data");
    for (size_t i = 0; i < data.count; i++)
        load_data(&s, data.items[i].name, data.items[i].value);
    return s;
}

void set_option(stochsim_options *options, const char *name, const char *value) {
    stochsim_error error;
    if (stochsim_options_set(options, name, value, &error) == STOCHSIM_OK)
        return;
    bool is_list = strchr(value, ',') || strstr(value, "..");
    bool names_itself = starts_with(error.message, name);
    die("--%s%s%s%s", names_itself ? "" : name, names_itself ? "" : ": ", error.message,
        is_list ? "; only a sweep takes lists, and only of settings that change results" : "");
}

/* Each file is read once, so that editing it during a sweep changes nothing. */
static void build_from_file(setup *s, const char *path, const stochsim_options *options) {
    stochsim_error error;
    const char *text = value_of(s->files, path, NULL);
    size_t n_bytes = text ? strlen(text) : 0;
    if (!text) {
        file_contents file = read_circuit_file(path);
        text = keep(file.bytes);
        n_bytes = file.n_bytes;
        if (foreign_kind(path, text, n_bytes))
            die("%s: this is %s, not a circuit in Lua", path, foreign_kind(path, text, n_bytes));
        if (s->kind == JOB_FILTER && strlen(text) != n_bytes && !strcasestr(path, ".lua"))
            die("%s: is not a circuit; name the filter first: edges, median, contrast, gamma or a "
                "Lua file",
                path);
        PUSH(s->files, (named_text){KEPT_TEXT("%s", path), text});
    }
    s->design.digest = digest_text(s->data_digest, text);
    must(stochsim_circuit_from_lua(path, text, n_bytes, options, &s->design.circuit, &error),
         &error);
}

/* A built-in circuit's digest is of its name: its results never change, though its comments may. */
static void build_circuit(setup *s, const char *name, const char *variant,
                          const stochsim_options *options) {
    stochsim_error error;
    design *d = &s->design;
    const built_in *b = built_in_named(name);
    if (variant && (!b || !b->filter))
        die("--circuit chooses among the forms of a built-in filter, and %s has none", name);
    d->origin = b = variant ? built_in_variant(b, variant) : b;
    d->name = KEPT_TEXT("%s", b ? b->name : name);
    d->filter = b && b->filter ? b->filter : d->name;
    d->digest = digest_text(s->data_digest, d->name);
    if (b) {
        const char *text = embedded_text(b->path);
        must(stochsim_circuit_from_lua(b->name, text, strlen(text), options, &d->circuit, &error),
             &error);
    } else if (is_element(name)) {
        must(stochsim_circuit_from_element(name, options, &d->circuit, &error), &error);
    } else {
        build_from_file(s, name, options);
    }
    d->summary = stochsim_circuit_summary(d->circuit);
}

static const char *design_param(const design *d, const char *name) {
    for (size_t i = 0; i < d->params.count; i++)
        if (same(d->params.items[i].name, name))
            return d->params.items[i].value;
    return NULL;
}

/* A segmenter with no exact model of its own is scored against the frame difference. */
static void choose_model(setup *s, named_list settings) {
    design *d = &s->design;
    if (d->origin && d->origin->model && s->kind != JOB_EVAL &&
        d->origin->model->is_mask == (s->kind == JOB_SEGMENT))
        d->model = d->origin->model;
    if (s->kind == JOB_SEGMENT && !d->summary->has_exact) {
        const char *threshold = design_param(d, "threshold"),
                   *given = value_of(settings, PARAM_PREFIX "threshold", DEFAULT_THRESHOLD);
        uint64_t level = 0;
        if (threshold && (!parse_unsigned(threshold, &level) || level > UINT8_MAX))
            die("%s has no exact model, so it is scored against the frame difference, for which "
                "its threshold must be a grey level from 0 to 255, not '%s'; add exact(...) or "
                "rename the parameter",
                d->name, threshold);
        level = threshold ? level : whole_value("threshold", given, 0, UINT8_MAX);
        if (!threshold)
            PUSH(d->params, (stochsim_param){"threshold", KEPT_TEXT("%u", (unsigned)level)});
        d->model = &FRAME_DIFFERENCE;
    }
    d->model_digest = d->model ? digest_text(0, d->model->name) : d->digest;
    for (size_t i = 0; d->model && i < MAX_MODEL_PARAMS && d->model->params[i]; i++) {
        read_number(design_param(d, d->model->params[i]), &d->model_params[i]);
        d->model_digest = digest_bytes(d->model_digest, &d->model_params[i], sizeof(double));
    }
    for (size_t i = 0; !d->model && i < d->params.count; i++)
        d->model_digest = digest_text(d->model_digest, d->params.items[i].value);
}

static bool is_listed(text_list names, const char *name) {
    for (size_t i = 0; i < names.count; i++)
        if (same(names.items[i], name))
            return true;
    return false;
}

static void free_design(design *d) {
    stochsim_circuit_free(d->circuit);
    free(d->params.items);
    *d = (design){0};
}

static void rebuild(setup *s, named_list settings) {
    stochsim_error error;
    design *d = &s->design;
    stochsim_options *options = present(stochsim_options_copy(s->with_data));
    for (const char *const *name =
             (const char *[]){"source", "lfsr-starts", "length", "seed", NULL};
         *name; name++)
        set_option(options, *name, stochsim_options_get(s->options, *name));
    EACH (given, settings)
        if (param_name(given->name))
            must(stochsim_options_set_param(options, param_name(given->name), given->value, &error),
                 &error);
    free_design(d);
    if (s->kind == JOB_SEGMENT)
        build_circuit(s, value_of(settings, "circuit", "fsm"), NULL, options);
    else
        build_circuit(s, value_of(settings, OPERAND_SETTING, ""),
                      value_of(settings, "circuit", NULL), options);
    stochsim_options_free(options);
    for (size_t i = 0; stochsim_printed_at(d->circuit, i); i++)
        note("%s", stochsim_printed_at(d->circuit, i));
    for (size_t i = 0; stochsim_param_at(d->circuit, i); i++)
        PUSH(d->params, *stochsim_param_at(d->circuit, i));
    choose_model(s, settings);
    for (size_t i = 0; i < d->params.count; i++)
        if (!is_listed(s->declared, d->params.items[i].name))
            PUSH(s->declared, KEPT_TEXT("%s", d->params.items[i].name));
}

void setup_apply(setup *s, named_list settings) {
    uint64_t key = 1;
    for (const char *const *name = SETTING_NAMES; *name; name++)
        if (stochsim_options_get(s->defaults, *name) && !same(*name, "grid"))
            set_option(s->options, *name,
                       value_of(settings, *name, stochsim_options_get(s->defaults, *name)));
    EACH (given, settings)
        if (param_name(given->name) || same(given->name, OPERAND_SETTING) ||
            same(given->name, "circuit") || same(given->name, "source"))
            key = digest_text(digest_text(key, given->name), given->value);
    const char *grid = value_of(settings, "grid", NULL);
    s->grid = grid ? (uint32_t)whole_value("grid", grid, 1, MAX_GRID) : s->default_grid;
    if (key != s->design_key)
        rebuild(s, settings);
    s->design_key = key;
}

void setup_check_params(const setup *s, const arguments *args, named_list settings) {
    for (size_t i = 0; i < settings.count; i++) {
        const char *name = param_name(settings.items[i].name);
        if (!name || is_listed(s->declared, name))
            continue;
        if (is_shortcut(name) && flag(args, name)) {
            note("note: --%s has no effect on %s", name, s->design.name);
            continue;
        }
        const char *known = s->declared.count ? "" : "; it has none";
        for (size_t k = 0; k < s->declared.count; k++)
            known = KEPT_TEXT("%s%s%s", known, k ? ", " : "; it has ", s->declared.items[k]);
        die("%s: unknown parameter '%s'%s%s", s->design.name, name, known,
            suggestion(name, s->declared.items, s->declared.count));
    }
}

static void add_warning(void *context, const char *warning) {
    char **all = context, *joined = format_text("%s%s%s", *all, **all ? ". " : "", warning);
    free(*all);
    *all = joined;
}

char *warnings_of_run(const setup *s, uint32_t length, uint32_t trial, uint32_t n_trials) {
    stochsim_error error;
    bool is_legacy = same(stochsim_options_get(s->options, "lfsr-starts"), "legacy");
    n_trials = !s->design.summary->has_unseeded_lfsr ? 1
               : is_legacy                           ? n_trials
                                                     : MIN(n_trials, 256);
    char *all = format_text("%s", "");
    stochsim_options *options = present(stochsim_options_copy(s->options));
    set_option(options, "length", text_of_number(length).text);
    for (uint32_t k = 0; k < n_trials && !*all; k++) {
        set_option(options, "trial", text_of_number(trial + k).text);
        must(stochsim_each_warning(s->design.circuit, options, add_warning, &all, &error), &error);
    }
    stochsim_options_free(options);
    return all;
}

void warn_of_run(const setup *s, uint32_t n_trials) {
    char *warnings = warnings_of_run(s, setup_length(s), setup_trial(s), n_trials);
    if (*warnings)
        note("warning: %s", warnings);
    free(warnings);
}

setup setup_from(const arguments *args, job_kind kind) {
    stochsim_error error;
    named_list settings = settings_given(args, kind);
    setup s = setup_new(args, kind);
    setup_apply(&s, settings);
    setup_check_params(&s, args, settings);
    must(stochsim_check(s.design.circuit, s.options, &error), &error);
    if (flag(args, "fault-model") && !flag(args, "fault-rate"))
        note("note: --fault-model has no effect without --fault-rate");
    if (flag(args, "burst-length") && !same(flag_or(args, "fault-model", ""), "burst"))
        note("note: --burst-length has no effect without --fault-model burst");
    return s;
}

void setup_free(setup *s) {
    free_design(&s->design);
    stochsim_options_free(s->options);
    stochsim_options_free(s->with_data);
    stochsim_options_free(s->defaults);
    free(s->files.items);
    free(s->declared.items);
}

uint32_t setup_length(const setup *s) {
    uint32_t fixed = s->design.summary->fixed_length;
    return fixed ? fixed : (uint32_t)strtoul(stochsim_options_get(s->options, "length"), NULL, 10);
}

uint32_t setup_trial(const setup *s) {
    return (uint32_t)strtoul(stochsim_options_get(s->options, "trial"), NULL, 10);
}

void run_work(stochsim_engine *engine, const setup *s, const stochsim_work *work) {
    stochsim_error error;
    must(stochsim_run_work(engine, s->design.circuit, s->options, work, &error), &error);
    if (stochsim_engine_describe(engine)->note)
        note("note: %s", stochsim_engine_describe(engine)->note);
}

stochsim_engine *engine_from(const arguments *args, named_list overrides) {
    static const char *const NAMES[] = {"engine",     "threads", "device",
                                        "local-rank", "vector",  "without"};
    stochsim_error error;
    stochsim_engine *engine = NULL;
    stochsim_options *options = present(stochsim_options_new());
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        const char *value = value_of(overrides, NAMES[i], flag(args, NAMES[i]));
        if (value)
            set_option(options, NAMES[i], value);
    }
    must(stochsim_engine_new(options, &engine, &error), &error);
    stochsim_options_free(options);
    return engine;
}
