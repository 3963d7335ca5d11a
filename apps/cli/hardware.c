/* stochsim export and stochsim cost. */
#include "apps/cli/base/output.h"
#include "apps/cli/commands.h"
#include "apps/cli/given_points.h"
#include "apps/cli/io/listing.h"
#include "apps/cli/report.h"
#include "apps/lib/jobs/columns.h"

#include <inttypes.h>
#include <stdlib.h>

static output *open_in_folder(const char *folder, const char *name, const char *ending) {
    const char *path = KEPT_TEXT("%s/%s%s", folder, name, ending);
    claim_output(path);
    return output_open(path);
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
    output *module = open_in_folder(folder, name, ".v"),
           *bench = open_in_folder(folder, name, "_tb.v");
    must(stochsim_write_verilog(c.circuit, c.options, name, codes, module->file, bench->file,
                                &error),
         &error);
    output_flush(bench);
    output_finish(module);
    output_finish(bench);
    print_settings(&c, stdout);
    printf("wrote %s/%s.v and %s/%s_tb.v\n", folder, name, folder, name);
    free(codes);
    choices_free(&c);
}

static void print_cost(const stochsim_cost *cost, FILE *file) {
    fprintf(file,
            "Estimates for one lane, with its output counters; not the result of synthesis.\n"
            "%-12s %10s %10s %10s\n",
            "", "total", "sources", "the rest");
    fprintf(file, "%-12s %10" PRIu64 " %10" PRIu64 " %10" PRIu64 "\n", "gates", cost->gates,
            cost->source_gates, cost->gates - cost->source_gates);
    fprintf(file, "%-12s %10" PRIu64 " %10" PRIu64 " %10" PRIu64 "\n", "flip-flops",
            cost->flip_flops, cost->source_flip_flops, cost->flip_flops - cost->source_flip_flops);
    fprintf(file, "%-12s %10" PRIu64 "\n", "cycles", cost->cycles);
    fprintf(file, "switching outside the sources: %.4g toggles a cycle, %.4g a result\n",
            cost->toggles_per_cycle, cost->toggles_per_cycle * (double)cost->cycles);
    if (cost->ideal_sources)
        fprintf(file,
                "That table has no estimate for %" PRIu64
                " of the sources, which count as nothing.\n",
                cost->ideal_sources);
}

static void print_shared_cost(const stochsim_shared_cost *cost, FILE *file) {
    fprintf(file,
            "\nWith the sources built from gates, and shared by %" PRIu64
            " lane%s:\n%-16s %10s %10s\n",
            cost->lanes, cost->lanes == 1 ? "" : "s", "", "a lane", "sources");
    fprintf(file, "%-16s %10.6g %10" PRIu64 "\n", "gates", cost->gates_per_lane,
            cost->shared_gates);
    fprintf(file, "%-16s %10.6g %10" PRIu64 "\n", "flip-flops", cost->flip_flops_per_lane,
            cost->shared_flip_flops);
    fprintf(file, "%-16s %10.4g %10.4g\n", "toggles a cycle", cost->toggles_per_lane_cycle,
            cost->shared_toggles_per_cycle);
    if (cost->uncosted_sources)
        fprintf(file,
                "Ideal sources have no hardware. They count as nothing, and there are %" PRIu64
                "; try --source lfsr.\n",
                cost->uncosted_sources);
}

void command_cost(const arguments *args) {
    stochsim_error error;
    stochsim_cost cost;
    stochsim_shared_cost shared;
    run_choices c = choices_from(args, JOB_EVAL);
    warn_of_run(&c);
    must(stochsim_estimate_shared_cost(c.circuit, c.options, &cost, &shared, &error), &error);
    uint64_t n_gates = 0, n_flip_flops = 0;
    bool synthesises = flag(args, "synthesise");
    if (synthesises)
        must(stochsim_synthesise(c.circuit, c.options, &n_gates, &n_flip_flops, &error), &error);
    output *csv = output_claim(flag(args, "csv"));
    if (csv) {
        stochsim_table row = {0};
        stochsim_experiment *e = present(stochsim_experiment_new(c.circuit, c.options));
        describe_circuit(e, &row);
        describe_cost(&cost, &row);
        describe_shared_cost(NULL, &shared, &row);
        if (synthesises) {
            set_whole(&row, "synthesised_gates", n_gates);
            set_whole(&row, "synthesised_flip_flops", n_flip_flops);
        }
        output_open_row(csv, &row);
        table_free(&row);
        stochsim_experiment_free(e);
        output_finish(csv);
    }
    print_settings(&c, summary_stream(args));
    print_cost(&cost, summary_stream(args));
    if (synthesises)
        fprintf(summary_stream(args),
                "synthesised by Yosys: %" PRIu64 " gates and %" PRIu64 " flip-flops in total\n",
                n_gates, n_flip_flops);
    print_shared_cost(&shared, summary_stream(args));
    choices_free(&c);
}
