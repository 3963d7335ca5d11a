/* stochsim list, show and devices. */
#include "apps/cli/circuit_names.h"
#include "apps/cli/commands.h"
#include "apps/cli/report.h"
#include "apps/lib/jobs/catalog.h"

#include <stdlib.h>

static void list_topics(const char *title, const stochsim_topic *(*topic_at)(size_t)) {
    printf("%s:\n", title);
    for (size_t i = 0; topic_at(i); i++)
        printf("  %-20s %s\n", topic_at(i)->name, topic_at(i)->summary);
}

void command_list(const arguments *args) {
    const char *wanted = args->operands.count ? args->operands.items[0] : NULL;
    if (args->operands.count > 1 || (wanted && !same(wanted, "elements") &&
                                     !same(wanted, "sources") && !same(wanted, "circuits")))
        die("list takes one of elements, sources and circuits, or nothing");
    if (!wanted || same(wanted, "elements"))
        list_topics("Elements", stochsim_element_at);
    if (!wanted || same(wanted, "sources"))
        list_topics("Sources", stochsim_source_at);
    if (!wanted || same(wanted, "circuits"))
        list_topics("Circuits", stochsim_built_in_at);
}

static void print_site(void *unused, const char *name, const char *site_class) {
    (void)unused;
    printf("%-24s %s\n", name, site_class);
}

static void show_structure(const arguments *args) {
    stochsim_error error;
    run_choices c = choices_from(args, JOB_EVAL);
    if (flag(args, "sites") && flag(args, "dot"))
        die("give either --sites or --dot");
    warn_of_run(&c);
    if (flag(args, "dot")) {
        stochsim_write_dot(c.circuit, stdout);
    } else {
        set_option(c.options, "fault-sites", flag_or(args, "fault-sites", "all"));
        must(stochsim_each_site(c.circuit, c.options, print_site, NULL, &error), &error);
    }
    choices_free(&c);
}

void command_show(const arguments *args) {
    if (args->operands.count != 1)
        die("show takes one name; see stochsim list");
    const char *name = args->operands.items[0];
    if (flag(args, "sites") || flag(args, "dot")) {
        show_structure(args);
        return;
    }
    bool has_forms = built_in_named(name) && built_in_named(name)->filter;
    const char *built_in = built_in_meant(name, has_forms ? flag(args, "circuit") : NULL);
    if (built_in && stochsim_built_in_text(built_in)) {
        fputs(stochsim_built_in_text(built_in), stdout);
        return;
    }
    for (size_t i = 0; stochsim_source_at(i); i++) {
        if (same(name, stochsim_source_at(i)->name)) {
            printf("source %s: %s\n", name, stochsim_source_at(i)->summary);
            return;
        }
    }
    if (built_in && stochsim_write_element_help(name, stdout))
        return;
    file_contents file = read_circuit_file(name);
    fwrite(file.bytes, 1, file.n_bytes, stdout);
    free(file.bytes);
}

typedef struct {
    size_t n_paths, n_devices;
} device_count;

static void print_device(void *context, const char *kind, const char *name) {
    device_count *count = context;
    if (same(kind, "cpu"))
        printf("cpu         %s%s\n", name, count->n_paths++ ? "" : " (the vector path in use)");
    else
        printf("%-11s %zu: %s\n", kind, count->n_devices++, name);
}

void command_devices(const arguments *args) {
    (void)args;
    device_count count = {0};
    stochsim_each_device(print_device, &count);
    if (!count.n_devices)
        puts("no OpenCL device; `stochsim eval mul --engine opencl` says what is missing");
}
