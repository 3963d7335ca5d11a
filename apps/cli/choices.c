#include "apps/cli/choices.h"

#include "apps/cli/base/output.h"
#include "apps/cli/circuit_names.h"
#include "apps/cli/commands.h"
#include "apps/cli/io/csv_read.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

static const char *const SHORTCUTS[] = {"threshold", "states", "history"};

/* Settings of one depth go in the order of their table. */
static size_t count_shallower(size_t index) {
    unsigned own_depth = stochsim_setting_at(index)->sweep_depth;
    size_t n_shallower = 0;
    for (size_t i = 0; stochsim_setting_at(i); i++) {
        unsigned depth = stochsim_setting_at(i)->sweep_depth;
        n_shallower += depth && (depth < own_depth || (depth == own_depth && i < index));
    }
    return n_shallower;
}

const char *swept_setting_at(size_t index) {
    static const char *const FIRST[] = {OPERAND_SETTING, "circuit"};
    if (index < COUNT_OF(FIRST))
        return FIRST[index];
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++)
        if (setting->sweep_depth && count_shallower(i) == index - COUNT_OF(FIRST))
            return setting->name;
    return NULL;
}

bool is_shortcut(const char *name) {
    return is_one_of(name, SHORTCUTS, COUNT_OF(SHORTCUTS));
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
    const char *name = NULL;
    for (size_t i = 0; (name = swept_setting_at(i)); i++) {
        bool is_operand = kind != JOB_SEGMENT && same(name, OPERAND_SETTING);
        const char *value = is_operand ? args->operands.items[0] : flag(args, name);
        if (value)
            PUSH(settings, (named_text){name, value});
        if (same(name, "circuit"))
            add_params(args, &settings);
    }
    if (settings.items)
        keep(settings.items);
    return settings;
}

static void load_data(run_choices *c, const char *name, const char *path) {
    stochsim_error error;
    csv_table table = csv_load(path, NULL, NULL, "");
    double *values = NEW(double, table.cells.count);
    for (size_t i = 0; i < table.cells.count; i++)
        if (!csv_number(&table, i / table.n_columns, i % table.n_columns, &values[i], &error))
            die("%s:%s", path, error.message);
    must(
        stochsim_options_set_data(c->defaults, name, values, table.n_rows, table.n_columns, &error),
        &error);
    c->data_digest += digest_bytes(digest_text(table.n_columns, name), values,
                                   table.cells.count * sizeof *values);
    if (table.lines.items[0] > 2)
        note("note: %s: the first number is on line %zu; those above are taken as titles", path,
             table.lines.items[0]);
    c->data_lines = KEPT_TEXT("%sdata %s: %zu x %zu numbers, from line %zu of %s\n", c->data_lines,
                              name, table.n_rows, table.n_columns, table.lines.items[0], path);
    free(values);
    csv_free(&table);
}

run_choices choices_new(const arguments *args, job_kind kind) {
    run_choices c = {kind, .defaults = present(stochsim_options_new()), .data_lines = "",
                     .args = args};
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++) {
        const char *value = flag(args, setting->name);
        if (value && !setting->sweep_depth && setting->scope != STOCHSIM_FOR_ENGINES)
            set_option(c.defaults, setting->name, value);
    }
    named_list data = pairs_flag(args, "data");
    EACH (given, data)
        load_data(&c, given->name, given->value);
    return c;
}

void set_option(stochsim_options *options, const char *name, const char *value) {
    stochsim_error error;
    if (stochsim_options_set(options, name, value, &error) == STOCHSIM_OK)
        return;
    bool is_list = strchr(value, ',') || strstr(value, "..");
    bool names_itself = starts_with(error.message, name);
    die("--%s%s%s%s", names_itself ? "" : name, names_itself ? "" : ": ", error.message,
        is_list ? "; only a sweep takes lists, and only of a circuit's or a run's settings" : "");
}

/* Each file is read once, so that editing it during a sweep changes nothing. */
static void build_from_file(run_choices *c, const char *path) {
    stochsim_error error;
    const char *text = value_of(c->files, path, NULL);
    size_t n_bytes = text ? strlen(text) : 0;
    if (!text) {
        file_contents file = read_circuit_file(path);
        text = keep(file.bytes);
        n_bytes = file.n_bytes;
        if (foreign_kind(path, text, n_bytes))
            die("%s: this is %s, not a circuit in Lua", path, foreign_kind(path, text, n_bytes));
        if (c->kind == JOB_FILTER && strlen(text) != n_bytes && !strcasestr(path, ".lua"))
            die("%s: is not a circuit; name the filter first: edges, median, contrast, gamma or a "
                "Lua file",
                path);
        PUSH(c->files, (named_text){KEPT_TEXT("%s", path), text});
    }
    c->circuit_digest = digest_text(c->data_digest, text);
    must(stochsim_circuit_from_lua(path, text, n_bytes, c->options, &c->circuit, &error), &error);
}

/* NULL if the file is no module. */
static const stochsim_module *module_in(run_choices *c, const char *path) {
    stochsim_error error;
    EACH (known, c->modules)
        if (same(known->path, path))
            return known->module;
    if (!stochsim_is_module_file(path))
        return NULL;
    loaded_module read = {.path = KEPT_TEXT("%s", path)};
    text_list includes = {0};
    EACH (given, c->args->flags)
        if (same(given->name, "include"))
            PUSH(includes, given->value);
    stochsim_module_request request = {.top = flag(c->args, "top"),
                                       .clock = flag(c->args, "clock"),
                                       .reset = flag(c->args, "reset"),
                                       .includes = includes.items,
                                       .n_includes = includes.count,
                                       .liberty = chosen_liberty(c)};
    must(stochsim_module_read_with(path, &request, &read.module, &error), &error);
    free(includes.items);
    for (size_t i = 0; stochsim_module_file_at(read.module, i); i++)
        guard_input(stochsim_module_file_at(read.module, i));
    PUSH(c->modules, read);
    return read.module;
}

/* A built-in circuit's digest is of its name: its results never change, though its comments may. */
static void build_circuit(run_choices *c, const char *name, const char *form) {
    stochsim_error error;
    const char *built_in = built_in_meant(name, form);
    c->module = built_in ? NULL : module_in(c, name);
    if (c->module) {
        c->circuit_digest = 0;
        must(stochsim_module_with_params(c->module, c->options, &c->varied, &error), &error);
        c->module = c->varied ? c->varied : c->module;
        must(stochsim_circuit_from_module(c->module, c->options, &c->circuit, &error), &error);
    } else if (built_in) {
        c->circuit_digest = digest_text(c->data_digest, built_in);
        must(stochsim_circuit_from_name(built_in, c->options, &c->circuit, &error), &error);
    } else {
        build_from_file(c, name);
    }
    c->summary = stochsim_circuit_summary(c->circuit);
    c->circuit_digest += c->summary->modules_digest;
    for (size_t i = 0; stochsim_file_at(c->circuit, i); i++)
        guard_input(stochsim_file_at(c->circuit, i));
}

static void declare_param(run_choices *c, const char *name) {
    if (!is_one_of(name, c->declared.items, c->declared.count))
        PUSH(c->declared, KEPT_TEXT("%s", name));
}

static void rebuild(run_choices *c, named_list settings) {
    stochsim_circuit_free(c->circuit);
    stochsim_module_free(c->varied);
    c->varied = NULL;
    if (c->kind == JOB_SEGMENT)
        build_circuit(c, value_of(settings, "circuit", "fsm"), NULL);
    else
        build_circuit(c, value_of(settings, OPERAND_SETTING, ""),
                      value_of(settings, "circuit", NULL));
    for (size_t i = 0; stochsim_printed_at(c->circuit, i); i++)
        note("%s", stochsim_printed_at(c->circuit, i));
    for (size_t i = 0; stochsim_param_at(c->circuit, i); i++)
        declare_param(c, stochsim_param_at(c->circuit, i)->name);
    if (c->kind == JOB_SEGMENT && !c->summary->has_exact)
        declare_param(c, "threshold"); /* That of the frame difference. */
}

void choices_apply(run_choices *c, named_list settings) {
    stochsim_error error;
    uint64_t key = 1;
    stochsim_options_free(c->options);
    c->options = present(stochsim_options_copy(c->defaults));
    EACH (given, settings) {
        const stochsim_setting *setting = stochsim_find_setting(given->name);
        if (setting)
            set_option(c->options, given->name, given->value);
        else if (param_name(given->name))
            must(stochsim_options_set_param(c->options, param_name(given->name), given->value,
                                            &error),
                 &error);
        if (!setting || setting->scope == STOCHSIM_FOR_BUILDING)
            key = digest_text(digest_text(key, given->name), given->value);
    }
    if (key != c->building_key)
        rebuild(c, settings);
    c->building_key = key;
}

void choices_check_params(const run_choices *c, const arguments *args, named_list settings) {
    if (!c->modules.count &&
        (flag(args, "top") || flag(args, "clock") || flag(args, "reset") || flag(args, "include")))
        die("--top, --clock, --reset and --include are for a hardware design's file; in Lua, "
            "module() "
            "takes them");
    if (!c->modules.count && flag(args, "liberty") && !(args->commands & (FOR_COST | FOR_SWEEP)))
        die("here --liberty only gives the cells of a netlist; for area and energy, use cost or "
            "sweep");
    EACH (given, settings) {
        const char *name = param_name(given->name);
        if (!name || is_one_of(name, c->declared.items, c->declared.count))
            continue;
        if (is_shortcut(name) && flag(args, name)) {
            note("note: --%s has no effect on %s", name, c->summary->name);
            continue;
        }
        const char *known = c->declared.count ? "" : "; it has none";
        for (size_t k = 0; k < c->declared.count; k++)
            known = KEPT_TEXT("%s%s%s", known, k ? ", " : "; it has ", c->declared.items[k]);
        die("%s: unknown parameter '%s'%s%s", c->summary->name, name, known,
            suggestion(name, c->declared.items, c->declared.count));
    }
}

void note_idle_fault_flags(const arguments *args) {
    if (flag(args, "fault-model") && !flag(args, "fault-rate"))
        note("note: --fault-model has no effect without --fault-rate");
    if (flag(args, "burst-length") && !same(flag_or(args, "fault-model", ""), "burst"))
        note("note: --burst-length has no effect without --fault-model burst");
}

run_choices choices_from(const arguments *args, job_kind kind) {
    stochsim_error error;
    named_list settings = settings_given(args, kind);
    run_choices c = choices_new(args, kind);
    choices_apply(&c, settings);
    choices_check_params(&c, args, settings);
    must(stochsim_check(c.circuit, c.options, &error), &error);
    note_idle_fault_flags(args);
    return c;
}

void choices_free(run_choices *c) {
    stochsim_circuit_free(c->circuit);
    stochsim_options_free(c->options);
    stochsim_options_free(c->defaults);
    free(c->files.items);
    EACH (known, c->modules)
        stochsim_module_free(known->module);
    free(c->modules.items);
    stochsim_module_free(c->varied);
    free(c->declared.items);
}

stochsim_engine *engine_from(const arguments *args, named_list overrides) {
    stochsim_error error;
    stochsim_engine *engine = NULL;
    stochsim_options *options = present(stochsim_options_new());
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++) {
        const char *value = value_of(overrides, setting->name, flag(args, setting->name));
        if (value && setting->scope == STOCHSIM_FOR_ENGINES)
            set_option(options, setting->name, value);
    }
    set_option(options, "between-runs", "work");
    must(stochsim_engine_new(options, &engine, &error), &error);
    stochsim_options_free(options);
    return engine;
}
