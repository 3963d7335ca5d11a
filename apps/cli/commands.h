/* The commands. Each dies on failure. */
#ifndef APPS_COMMANDS_H
#define APPS_COMMANDS_H

#include "apps/cli/arguments.h"
#include "apps/lib/jobs/prepared.h"

/* Which commands take a flag. A study also takes those of its job. */
enum {
    FOR_SEGMENT = 1 << 0,
    FOR_FILTER = 1 << 1,
    FOR_EVAL = 1 << 2,
    FOR_TRACE = 1 << 3,
    FOR_SHOW = 1 << 4,
    FOR_EXPORT = 1 << 5,
    FOR_COST = 1 << 6,
    FOR_BENCH = 1 << 7,
    FOR_SELFTEST = 1 << 8,
    FOR_SWEEP = 1 << 9,
    FOR_SENSITIVITY = 1 << 10,
    FOR_PICTURE_SWEEP = 1 << 11,
    FOR_PLAIN_PICTURES = 1 << 12,
    FOR_EVAL_ROWS = 1 << 13,
    FOR_PICTURE_STUDY = 1 << 14,
    FOR_PLAIN_MASKS = 1 << 15,
    FOR_UPSETS = 1 << 16,
    FOR_SEARCH = 1 << 17,
    FOR_APPROXIMATE = 1 << 18,
    FOR_ANY = 1 << 19
};

/* Ends with an empty one. */
const flag_spec *all_flags(void);

typedef struct {
    const char *name, *operands, *summary, *example;
    unsigned flags;
    void (*run)(const arguments *args); /* NULL for a study, which a job's name follows. */
    void (*study)(const arguments *args, job_kind kind);
} command;

/* Ends with an empty one. */
extern const command COMMANDS[];

void print_overall_help(void);
void print_command_help(const command *c, unsigned flags);
void print_manual_page(void);
/* For the shell's completion. */
void print_choices(const char *flag_name);

void command_segment(const arguments *args);
void command_filter(const arguments *args);
void command_eval(const arguments *args);
void command_sweep(const arguments *args, job_kind kind);
void command_sensitivity(const arguments *args, job_kind kind);
void command_upsets(const arguments *args, job_kind kind);
void command_search(const arguments *args, job_kind kind);
void command_approximate(const arguments *args);
void command_trace(const arguments *args);
void command_list(const arguments *args);
void command_show(const arguments *args);
void command_devices(const arguments *args);
void command_export(const arguments *args);
void command_cost(const arguments *args);
void command_bench(const arguments *args);
void command_selftest(const arguments *args);

#endif
