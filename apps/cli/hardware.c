/* stochsim export and stochsim cost. */
#include "apps/cli/base/output.h"
#include "apps/cli/clean_circuits.h"
#include "apps/cli/commands.h"
#include "apps/cli/given_points.h"
#include "apps/cli/report.h"
#include "apps/lib/footage/listing.h"
#include "apps/lib/jobs/columns.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *claim_export(const arguments *args, const run_choices *c, const char *path) {
    stochsim_error error;
    must(stochsim_check_export_path(c->circuit, path, flag(args, "overwrite"), &error), &error);
    claim_output(path);
    return path;
}

void command_export(const arguments *args) {
    stochsim_error error;
    run_choices c = choices_from(args, JOB_EVAL);
    const char *folder = flag(args, "output"), *file = base_name(c.summary->name);
    if (!folder)
        die("export needs -o DIR");
    const char *name = KEPT_TEXT("%.*s", stem_length(file), file);
    uint32_t *codes = codes_of_one_lane(args, &c, NULL);
    warn_of_run(&c);
    make_folder(folder);
    const char *module_path = claim_export(args, &c, KEPT_TEXT("%s/%s.v", folder, name)),
               *bench_path = claim_export(args, &c, KEPT_TEXT("%s/%s_tb.v", folder, name));
    output *module = output_open(module_path), *bench = output_open(bench_path);
    must(stochsim_write_verilog(c.circuit, c.options, name, codes, module->file, bench->file,
                                &error),
         &error);
    output_flush(bench);
    output_finish(module);
    output_finish(bench);
    print_settings(&c, stdout);
    printf("wrote %s and %s\n", module_path, bench_path);
    free(codes);
    choices_free(&c);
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
                "; try --source lfsr.\n",
                cost->ideal_sources);
}

void command_cost(const arguments *args) {
    stochsim_error error;
    stochsim_cost cost;
    stochsim_shared_cost shared;
    run_choices c = choices_from(args, JOB_EVAL);
    warn_of_run(&c);
    stochsim_experiment *e = experiment_of_choices(&c);
    if (count_clean_stages(e) && flag(args, "synthesise"))
        die("--synthesise counts one module, so it takes no --clean; give it each stage in turn, "
            "as in cost mask-majority --set size=5");
    must(count_clean_stages(e)
             ? stochsim_estimate_segment_cost(e, e->lengths[0], &cost, &shared, &error)
             : stochsim_estimate_shared_cost(c.circuit, c.options, &cost, &shared, &error),
         &error);
    uint64_t n_gates = 0, n_flip_flops = 0;
    bool synthesises = flag(args, "synthesise");
    if (synthesises)
        must(stochsim_synthesise(c.circuit, c.options, &n_gates, &n_flip_flops, &error), &error);
    output *csv = output_claim(flag(args, "csv"));
    if (csv) {
        stochsim_table row = {0};
        describe_circuit(e, &row);
        if (count_clean_stages(e))
            set_text(&row, "clean", flag(args, "clean"));
        describe_cost(&cost, &row);
        describe_shared_cost(&shared, &row);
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
    print_cost(&cost, &shared, summary_stream(args));
    if (synthesises)
        fprintf(summary_stream(args),
                "synthesised by Yosys: %" PRIu64 " gates and %" PRIu64 " flip-flops in total\n",
                n_gates, n_flip_flops);
    choices_free(&c);
}
