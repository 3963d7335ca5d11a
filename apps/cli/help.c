#include "apps/cli/commands.h"

#include <string.h>

static const char PURPOSE[] = "simulate stochastic-computing circuits, every bit of them";

void print_overall_help(void) {
    printf("stochsim %s: %s\n\nUsage: stochsim COMMAND [OPTION]...\n\n", stochsim_version(),
           PURPOSE);
    for (const command *c = COMMANDS; c->name; c++)
        printf("  %-12s %s\n", c->name, c->summary);
    printf("\nExample:\n  %s\n\nstochsim COMMAND --help lists a command's options.\n",
           COMMANDS->example);
}

void print_command_help(const command *c, unsigned flags) {
    printf("Usage: stochsim %s %s%s[OPTION]...\n%c%s.\n\n", c->name, c->operands,
           *c->operands ? " " : "", *c->summary - 'a' + 'A', c->summary + 1);
    for (const flag_spec *f = all_flags(); f->name; f++)
        if (f->commands & flags)
            printf("  --%-18s %s\n",
                   KEPT_TEXT("%s %s", f->name, f->value_name ? f->value_name : ""), f->help);
    if (!c->run && !(flags & (FOR_SEGMENT | FOR_FILTER | FOR_EVAL)))
        printf("\nIt also takes its job's options: stochsim %s segment --help lists them all.\n",
               c->name);
    printf("\nExample:\n  %s\n", c->example);
}

static void print_roff(const char *before, const char *text) {
    fputs(before, stdout);
    for (; *text; text++)
        printf(*text == '-' ? "\\%c" : "%c", *text);
    putchar('\n');
}

void print_manual_page(void) {
    printf(".TH STOCHSIM 1 \"\" \"stochsim %s\"\n.SH NAME\n", stochsim_version());
    print_roff("stochsim \\- ", PURPOSE);
    puts(".SH SYNOPSIS\n.B stochsim\n.I COMMAND\n.RI [ OPTION ]...\n.SH DESCRIPTION\n"
         "Circuit, inputs, settings and seed fix every result, on any engine. "
         "The exit status is 0 on success, 2 for a command line that cannot be read, and 1 for any "
         "other failure. Each command explains itself with \\-\\-help.");
    for (const command *c = COMMANDS; c->name; c++) {
        print_roff(".SS ", KEPT_TEXT("stochsim %s %s", c->name, c->operands));
        print_roff("", KEPT_TEXT("%c%s.%s", *c->summary - 'a' + 'A', c->summary + 1,
                                 c->run ? "" : " It also takes its job's options."));
        unsigned flags = c->flags | (c->run ? 0 : FOR_PICTURE_STUDY) |
                         (c->flags & FOR_SWEEP ? FOR_PICTURE_SWEEP : 0);
        for (const flag_spec *f = all_flags(); f->name; f++) {
            if (f->commands & flags) {
                print_roff(".TP\n.B ",
                           KEPT_TEXT("--%s %s", f->name, f->value_name ? f->value_name : ""));
                print_roff("", f->help);
            }
        }
        print_roff(".PP\nExample:\n.B ", c->example);
    }
    puts(".SH SEE ALSO\nThe manual, in share/doc/stochsim under the prefix of the installation.");
}

void print_choices(const char *flag_name) {
    const stochsim_setting *setting = stochsim_find_setting(flag_name + strspn(flag_name, "-"));
    for (const char *const *choice = setting && setting->value_name ? setting->choices : NULL;
         choice && *choice; choice++)
        puts(*choice);
}
