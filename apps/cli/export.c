/* stochsim export. */
#include "apps/cli/base/output.h"
#include "apps/cli/commands.h"
#include "apps/cli/design_cost.h"
#include "apps/cli/given_points.h"
#include "apps/cli/report.h"
#include "apps/lib/footage/listing.h"

#include <stdlib.h>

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
