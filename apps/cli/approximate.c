/* stochsim approximate. */
#include "apps/cli/base/output.h"
#include "apps/cli/cell_libraries.h"
#include "apps/cli/commands.h"
#include "apps/cli/design_cost.h"
#include "apps/cli/io/file.h"
#include "apps/cli/report.h"
#include "apps/lib/jobs/columns.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Reads LOW..HIGH, or several of them joined by commas. */
static size_t read_domain(const char *text, double ends[2 * STOCHSIM_MAX_VARIABLES]) {
    size_t n_ends = 0;
    for (const char *rest = text; rest; n_ends++) {
        const char *dots = strstr(rest, ".."), *comma = strchr(rest, ',');
        const char *end = dots && (!comma || dots < comma) ? dots : comma;
        const char *number = end ? KEPT_TEXT("%.*s", (int)(end - rest), rest) : rest;
        if (n_ends == 2 * (size_t)STOCHSIM_MAX_VARIABLES || !parse_number(number, &ends[n_ends]))
            die("--domain takes LOW..HIGH, or one for each variable, as in -2..2,0..1; not '%s'",
                text);
        rest = end ? end + 1 + (end == dots) : NULL;
    }
    return n_ends;
}

static stochsim_synthesis_request request_from(const arguments *args, double *domain) {
    if (args->operands.count != 1)
        die("approximate takes one formula, in quotes, as in 'math.sin(x)'");
    stochsim_synthesis_request request = {
        .formula = args->operands.items[0],
        .domain = domain,
        .n_domain_ends = read_domain(flag(args, "domain"), domain),
        .method = flag(args, "method"),
        .objective = flag(args, "objective"),
        .degree = (unsigned)whole_flag(args, "degree", 0, 1, UINT16_MAX),
        .n_states = (unsigned)whole_flag(args, "states", 0, 2, UINT16_MAX)};
    if (flag(args, "error") &&
        !(parse_number(flag(args, "error"), &request.error) && request.error > 0))
        die("--error must be a number above 0, such as 0.02, not '%s'", flag(args, "error"));
    return request;
}

static stochsim_options *options_from(const arguments *args) {
    stochsim_options *options = present(stochsim_options_new());
    const stochsim_setting *setting = NULL;
    for (size_t i = 0; (setting = stochsim_setting_at(i)); i++)
        if (flag(args, setting->name) && setting->scope != STOCHSIM_FOR_ENGINES)
            set_option(options, setting->name, flag(args, setting->name));
    return options;
}

static bool is_approximation_file(const char *path) {
    return file_starts_with(path, "-- Written by stochsim approximate");
}

static void describe_approximation(const stochsim_approximation *found, stochsim_table *row) {
    set_text(row, "method", found->method);
    set_number(row, "degree", found->degree ? (double)found->degree : NAN);
    set_number(row, "states", found->n_states ? (double)found->n_states : NAN);
    set_whole(row, "core_area", found->core_area);
    set_whole(row, "streams", found->n_streams);
    set_whole(row, "input_streams", found->n_input_streams);
    set_number(row, "relative_error", found->relative_error);
    set_number(row, "stream_error", found->stream_error);
    set_number(row, "total_error", found->total_error);
    set_number(row, "scale", found->scale);
    set_number(row, "offset", found->offset);
}

static void print_approximation(const stochsim_approximation *found, FILE *file) {
    fprintf(file, "method %s", found->method);
    if (found->degree + found->n_states)
        fprintf(file, found->degree ? " of degree %u" : " with %u states",
                found->degree + found->n_states);
    fprintf(file, ": core area %" PRIu64 ", on %" PRIu64 " stream%s\n", found->core_area,
            found->n_streams, found->n_streams == 1 ? "" : "s");
    fprintf(file, "relative error: %.3g of the fit, %.3g of the streams, %.3g together\n",
            found->relative_error, found->stream_error, found->total_error);
}

static void report(const arguments *args, const run_choices *c, const stochsim_approximation *found,
                   output *csv, FILE *summary) {
    stochsim_experiment *e = present(stochsim_experiment_new(c->circuit, c->options));
    design_cost cost = cost_of_design(&(arguments){0}, c, e);
    stochsim_table row = {0};
    set_text(&row, "formula", args->operands.items[0]);
    describe_approximation(found, &row);
    describe_circuit(e, &row);
    describe_design_cost(c, &cost, &row);
    output_open_row(csv, &row);
    table_free(&row);
    stochsim_experiment_free(e);
    print_settings(c, summary);
    print_approximation(found, summary);
    print_design_cost(c, &cost, summary);
}

/* Without -o, the circuit goes to standard output, unless the row does. */
void command_approximate(const arguments *args) {
    stochsim_error error;
    double domain[2 * STOCHSIM_MAX_VARIABLES];
    stochsim_synthesis_request request = request_from(args, domain);
    run_choices c = {
        .kind = JOB_EVAL, .options = options_from(args), .data_lines = "", .args = args};
    bool prints_row = same(flag_or(args, "csv", ""), "-");
    const char *path = flag_or(args, "output", prints_row ? NULL : "-");
    bool prints_circuit = path && same(path, "-");
    if (prints_row && prints_circuit)
        die("-o and --csv cannot both be standard output");
    library_of_choices(&c);
    if (path && !is_stream_path(path))
        check_derived_output(path, is_approximation_file);
    output *lua = output_claim(path), *csv = output_claim(flag(args, "csv"));
    stochsim_engine *engine = engine_from(args, (named_list){0});
    stochsim_approximation *found = NULL;
    must(stochsim_approximate(engine, &request, c.options, &found, &error), &error);
    must(stochsim_circuit_from_lua(path && !prints_circuit ? path : "approximation", found->lua,
                                   strlen(found->lua), c.options, &c.circuit, &error),
         &error);
    c.summary = stochsim_circuit_summary(c.circuit);
    warn_of_run(&c);
    if (lua) {
        fputs(found->lua, lua->file);
        output_finish(lua);
    }
    report(args, &c, found, csv, prints_row || prints_circuit ? stderr : stdout);
    if (csv)
        output_finish(csv);
    stochsim_approximation_free(found);
    stochsim_engine_free(engine);
    choices_free(&c);
}
