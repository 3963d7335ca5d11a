#include "apps/cli/base/output.h"
#include "apps/cli/cell_libraries.h"
#include "apps/cli/commands.h"

#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2 };

static const command *find_command(const char *name) {
    text_list names = {0};
    const command *c = COMMANDS;
    for (; c->name && !same(c->name, name); c++)
        PUSH(names, c->name);
    if (!c->name) {
        const char *hint = suggestion(name, names.items, names.count);
        note("unknown command '%s'%s", name, *hint ? hint : "; see stochsim --help");
    }
    free(names.items);
    return c->name ? c : NULL;
}

static unsigned flags_of_study(const command *c, job_kind kind) {
    bool is_sweep = c->flags & FOR_SWEEP;
    if (kind == JOB_EVAL)
        return c->flags | FOR_EVAL | (is_sweep ? FOR_EVAL_ROWS : 0);
    return c->flags | (kind == JOB_SEGMENT ? FOR_SEGMENT : FOR_FILTER) | FOR_PICTURE_STUDY |
           (is_sweep ? FOR_PICTURE_SWEEP : 0);
}

/* The file of --csv is checked at once, since a sweep would otherwise advise --overwrite for it. */
static void apply_output_flags(const command *c, const arguments *args) {
    if (flag(args, "overwrite"))
        allow_overwriting();
    if (c->flags & FOR_SWEEP)
        allow_sweep_file(flag_or(args, "csv", ""));
    protect_sweep_file(flag_or(args, "csv", ""));
}

static int run_command(const command *c, const char *const *words, size_t n_words) {
    size_t kind = 0;
    while (!c->run && n_words && JOB_NAMES[kind] && !same(words[0], JOB_NAMES[kind]))
        kind++;
    bool has_job = !c->run && n_words && JOB_NAMES[kind];
    unsigned flags = FOR_ANY | (has_job ? flags_of_study(c, (job_kind)kind) : c->flags);
    arguments args;
    stochsim_error error;
    bool is_valid =
        arguments_parse(words + has_job, n_words - has_job, all_flags(), flags, &args, &error);
    if (!c->run && !has_job && !(is_valid && flag(&args, "help")))
        is_valid = REFUSE(&error, "%s must be followed by a job: segment, filter or eval", c->name);
    if (is_valid && !*c->operands && args.operands.count)
        is_valid = REFUSE(&error, "unexpected '%s' after %s", args.operands.items[0], c->name);
    if (is_valid && !flag(&args, "help"))
        apply_output_flags(c, &args);
    if (!is_valid)
        note("%s", error.message);
    else if (flag(&args, "help"))
        print_command_help(c, flags);
    else if (c->run)
        c->run(&args);
    else
        c->study(&args, (job_kind)kind);
    arguments_free(&args);
    return is_valid ? EXIT_SUCCESS : EXIT_USAGE;
}

static int dispatch(const char *const *words, size_t n_words) {
    bool wants_help =
        !n_words || same(words[0], "help") || same(words[0], "--help") || same(words[0], "-h");
    if (wants_help && n_words <= 1) {
        print_overall_help();
        return n_words ? EXIT_SUCCESS : EXIT_USAGE;
    }
    if (same(words[0], "--version")) {
        printf("stochsim %s\n", stochsim_version());
        return EXIT_SUCCESS;
    }
    if (same(words[0], "--manual-page")) {
        print_manual_page();
        return EXIT_SUCCESS;
    }
    if (same(words[0], "--choices") && n_words == 2) {
        print_choices(words[1]);
        return EXIT_SUCCESS;
    }
    const command *c = find_command(words[wants_help]);
    if (!c)
        return EXIT_USAGE;
    return wants_help ? run_command(c, (const char *[]){"--help"}, 1)
                      : run_command(c, words + 1, n_words - 1);
}

int main(int argc, char **argv) {
    outputs_watch_signals();
    if (argc && strchr(*argv, '/'))
        stochsim_seek_programs_in(KEPT_TEXT("%.*s", (int)(base_name(*argv) - *argv), *argv));
    int status = dispatch((const char *const *)argv + 1, (size_t)MAX(argc, 1) - 1);
    free_cell_libraries();
    show_printed(stdout);
    return status;
}
