/* stochsim cost, whose figures `approximate` gives too. */
#include "apps/cli/design_cost.h"

#include "apps/cli/base/output.h"
#include "apps/cli/cell_libraries.h"
#include "apps/cli/clean_circuits.h"
#include "apps/cli/commands.h"
#include "apps/cli/given_points.h"
#include "apps/cli/io/file.h"
#include "apps/cli/report.h"
#include "apps/lib/footage/listing.h"
#include "apps/lib/jobs/columns.h"
#include "apps/lib/jobs/mapped_job.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

const char *claim_export(const arguments *args, const run_choices *c, const char *path) {
    stochsim_error error;
    must(stochsim_check_export_path(c->circuit, path, flag(args, "overwrite"), &error), &error);
    claim_output(path);
    return path;
}

static double to_hundredths(double value) {
    return round(value * 100) / 100;
}

static void print_line(const char *name, double rest, double sources, double per_lane,
                       uint64_t n_lanes, FILE *file) {
    fprintf(file, "%-16s %10.10g %10.10g %10.10g", name, rest + sources, sources, rest);
    if (n_lanes > 1)
        fprintf(file, " %10.10g", to_hundredths(per_lane));
    fputc('\n', file);
}

static void print_cost(const stochsim_cost *cost, const stochsim_shared_cost *shared, FILE *file) {
    fprintf(file,
            "Estimates for one lane, with its output counters; not the result of synthesis.\n"
            "%-16s %10s %10s %10s%s\n",
            "", "total", "sources", "the rest", shared->lanes > 1 ? "   per lane" : "");
    print_line("gates", (double)(cost->gates - cost->source_gates), (double)cost->source_gates,
               shared->gates_per_lane, shared->lanes, file);
    print_line("flip-flops", (double)(cost->flip_flops - cost->source_flip_flops),
               (double)cost->source_flip_flops, shared->flip_flops_per_lane, shared->lanes, file);
    print_line("toggles a cycle", to_hundredths(cost->toggles_per_cycle),
               to_hundredths(shared->shared_toggles_per_cycle), shared->toggles_per_lane_cycle,
               shared->lanes, file);
    fprintf(file, "%-16s %10" PRIu64 "\n", "cycles", cost->cycles);
    if (shared->lanes > 1)
        fprintf(file, "In the last column, %" PRIu64 " lanes share the sources.\n", shared->lanes);
    if (cost->ideal_sources)
        fprintf(file,
                "Ideal sources have no hardware. They count as nothing, and there are %" PRIu64
                "; try --source lfsr:steps=16.\n",
                cost->ideal_sources);
}

static bool is_switching_file(const char *path) {
    return file_starts_with(path, "cell,type,pin,toggles");
}

static output *open_mapped_file(const arguments *args, const run_choices *c, const char *ending) {
    const char *folder = flag(args, "output"), *file = base_name(c->summary->name);
    if (!folder)
        return NULL;
    make_folder(folder);
    const char *path = KEPT_TEXT("%s/%.*s%s", folder, stem_length(file), file, ending);
    if (has_extension(path, ".v"))
        return output_open(claim_export(args, c, path));
    claim_derived_output(path, is_switching_file);
    return output_open(path);
}

static stochsim_mapped_cost map_design(const arguments *args, const run_choices *c,
                                       const stochsim_experiment *e) {
    stochsim_error error;
    stochsim_mapped_cost cost;
    bool has_points = flag(args, "in") || flag(args, "inputs") || flag(args, "grid");
    if (count_clean_stages(e) && (has_points || flag(args, "output")))
        die("with --clean, cost takes random inputs and writes no netlist; use sweep segment, or "
            "give it "
            "each stage in turn");
    prepared_job job = {count_clean_stages(e) ? JOB_SEGMENT : JOB_EVAL, e,
                        .points = has_points ? points_from(args, c, &(uint64_t){0}) : NULL};
    output *netlist = open_mapped_file(args, c, "_mapped.v"),
           *switching = open_mapped_file(args, c, "_switching.csv");
    mapping_request request = {.library = library_of_choices(c),
                               .length = e->lengths[0],
                               .netlist = netlist ? netlist->file : NULL,
                               .switching = switching ? switching->file : NULL};
    must(map_job(&job, &request, &cost, &error), &error);
    if (netlist && switching) {
        output_finish(netlist);
        output_finish(switching);
    }
    stochsim_points_free(job.points);
    return cost;
}

static void print_mapped_cost(const run_choices *c, const stochsim_mapped_cost *cost, FILE *file) {
    fprintf(file,
            "On %s, for one lane and one result, with its share of the sources:\n"
            "area %.6g um^2, of which the sources have %.6g; delay %.3f ns; energy %.4g pJ at a "
            "clock of %.4g ns\n",
            chosen_liberty(c), cost->area_um2, cost->source_area_um2, cost->delay_ns,
            cost->energy_pj, cost->period_ns);
}

design_cost cost_of_design(const arguments *args, const run_choices *c,
                           const stochsim_experiment *e) {
    stochsim_error error;
    design_cost cost = {0};
    must(count_clean_stages(e)
             ? stochsim_estimate_segment_cost(e, e->lengths[0], &cost.lane, &cost.shared, &error)
             : stochsim_estimate_shared_cost(c->circuit, c->options, &cost.lane, &cost.shared,
                                             &error),
         &error);
    if (library_of_choices(c))
        cost.mapped = map_design(args, c, e);
    return cost;
}

void describe_design_cost(const run_choices *c, const design_cost *cost, stochsim_table *row) {
    describe_cost(&cost->lane, row);
    describe_shared_cost(&cost->shared, row);
    if (!chosen_liberty(c))
        return;
    set_text(row, "liberty", chosen_liberty(c));
    describe_mapped_cost(&cost->mapped, row);
    set_text(row, "yosys_version", stochsim_cell_library_yosys(library_of_choices(c)));
}

void print_design_cost(const run_choices *c, const design_cost *cost, FILE *file) {
    print_cost(&cost->lane, &cost->shared, file);
    if (chosen_liberty(c))
        print_mapped_cost(c, &cost->mapped, file);
}

void command_cost(const arguments *args) {
    stochsim_error error;
    run_choices c = choices_from(args, JOB_EVAL);
    warn_of_run(&c);
    stochsim_experiment *e = experiment_of_choices(&c);
    bool synthesises = flag(args, "synthesise");
    if (count_clean_stages(e) && synthesises)
        die("--synthesise counts one module, so it takes no --clean; give it each stage in turn, "
            "as in cost mask-majority --set size=5");
    if (!chosen_liberty(&c) &&
        (flag(args, "in") || flag(args, "inputs") || flag(args, "grid") || flag(args, "output")))
        die("cost takes inputs and -o only with --liberty");
    library_of_choices(&c); /* Its file is an input, which no output may replace. */
    output *csv = output_claim(flag(args, "csv"));
    design_cost cost = cost_of_design(args, &c, e);
    uint64_t n_gates = 0, n_flip_flops = 0;
    if (synthesises)
        must(stochsim_synthesise(c.circuit, c.options, &n_gates, &n_flip_flops, &error), &error);
    if (csv) {
        stochsim_table row = {0};
        describe_circuit(e, &row);
        if (count_clean_stages(e))
            set_text(&row, "clean", flag(args, "clean"));
        describe_design_cost(&c, &cost, &row);
        if (synthesises) {
            set_whole(&row, "synthesised_gates", n_gates);
            set_whole(&row, "synthesised_flip_flops", n_flip_flops);
        }
        output_open_row(csv, &row);
        table_free(&row);
        output_finish(csv);
    }
    stochsim_experiment_free(e);
    print_settings(&c, summary_stream(args));
    print_design_cost(&c, &cost, summary_stream(args));
    if (synthesises)
        fprintf(summary_stream(args),
                "synthesised by Yosys: %" PRIu64 " gates and %" PRIu64 " flip-flops in total\n",
                n_gates, n_flip_flops);
    choices_free(&c);
}
