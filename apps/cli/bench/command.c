/* stochsim bench. A run's time is the whole call, packing and transfers included; start-up and
 * compilation come before it and are given apart. */
#include "apps/cli/bench/bench.h"

#include "apps/cli/commands.h"
#include "apps/cli/sweep/ranges.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_VALUES = 1000,
    GPU_LANES = 16000000,
    SAMPLED_LANES = 16384,
    CHECKED_LANES = 256,
    MOST_CHECKED_CYCLES = 8192
};

/* Defaults for the lists, where the flags give none. */
typedef struct {
    const char *cases, *sources, *lengths, *sizes;
    bool has_opencl_on_cpu; /* Which takes seconds to compile each circuit. */
} study;

static text_list list_flag(const arguments *args, const char *name, const char *otherwise,
                           value_kind kind) {
    stochsim_error error;
    value_list values;
    text_list texts = {0};
    if (!values_parse(flag_or(args, name, otherwise), kind, &values, &error))
        die("--%s: %s", name, error.message);
    if (values.n_values > MOST_VALUES)
        die("--%s: at most %d values", name, MOST_VALUES);
    for (size_t i = 0; (double)i < values.n_values; i++)
        PUSH(texts, keep(value_at(&values, i)));
    values_free(&values);
    keep(texts.items);
    return texts;
}

static void add_engine(bench *b, const char *name, const char *threads) {
    named_text options[] = {{"engine", name}, {"threads", threads}, {"launches", "one-by-one"}};
    contender c = {name, .engine = engine_from(b->args, (named_list){options, .count = 2})};
    if (stochsim_engine_describe(c.engine)->is_gpu)
        c.one_by_one = engine_from(b->args, (named_list){options, .count = 3});
    PUSH(b->engines, c);
}

static void open_engines(bench *b) {
    const char *usual = "reference,single";
    engine_list available = flag(b->args, "engine") ? (engine_list){0} : available_engines();
    for (size_t i = available.count; i-- > 0;)
        if (!strstr(usual, available.items[i].engine))
            usual = KEPT_TEXT("%s,%s", usual, available.items[i].engine);
    free(available.items);
    text_list names = list_flag(b->args, "engine", usual, VALUES_TEXT);
    text_list threads = list_flag(b->args, "threads", "auto", VALUES_LENGTHS);
    EACH (name, names) {
        if (!same(*name, "openmp"))
            add_engine(b, *name, "auto");
        else
            EACH (count, threads)
                add_engine(b, *name, *count);
    }
    named_text options[] = {{"engine", "reference"}, {"threads", "1"}};
    b->reference = engine_from(b->args, (named_list){options, .count = COUNT_OF(options)});
    options[0].value = "single";
    b->single = engine_from(b->args, (named_list){options, .count = COUNT_OF(options)});
}

typedef struct {
    double seconds; /* First, to be sorted by. */
    double transfer, kernel;
} timing;

static timing time_run(bench *b, stochsim_engine *engine, probe_size size) {
    stochsim_engine_report before = *stochsim_engine_describe(engine);
    probe(engine, &b->choices, size);
    const stochsim_engine_report *after = stochsim_engine_describe(engine);
    double transfer = after->transfer_seconds - before.transfer_seconds,
           kernel = after->kernel_seconds - before.kernel_seconds;
    return (timing){transfer + kernel, transfer, kernel};
}

static timing median_time(bench *b, stochsim_engine *engine, probe_size size) {
    timing runs[MOST_REPEATS];
    for (size_t i = 0; i < b->n_repeats; i++)
        runs[i] = time_run(b, engine, size);
    qsort(runs, b->n_repeats, sizeof *runs, by_value);
    return runs[b->n_repeats / 2];
}

static double lane_cycles(probe_size size) {
    return (double)size.n_lanes * (double)size.n_frames * size.length;
}

static void report(bench *b, const contender *c, const char *size_text, probe_size size, timing t,
                   double compile_seconds) {
    const stochsim_engine_report *r = stochsim_engine_describe(c->engine);
    const char *source = stochsim_options_get(b->choices.options, "source"),
               *faults = stochsim_options_get(b->choices.options, "fault-rate");
    double rate = lane_cycles(size) / t.seconds, kernel_rate = lane_cycles(size) / t.kernel;
    double to_scalar = same(b->choices.summary->name, "fsm") ? rate / b->scalar_rate : NAN;
    fprintf(b->table,
            "%-13s %-7s %-6s %-10s %6u %-9s %3u %9.3g %9.3g %9.3g %9s %8.3f %8.3f %8.4f %8.4f\n",
            b->choices.summary->name, source, faults, size_text, size.length, r->name, r->n_threads,
            rate, kernel_rate, rate / b->single_rate,
            isnan(to_scalar) ? "" : KEPT_TEXT(to_scalar < 10 ? "%.2g" : "%.0f", to_scalar),
            r->startup_seconds, compile_seconds, t.transfer, t.kernel);
    show_printed(b->table);
    stochsim_table *w = &b->writer;
    const named_text texts[] = {{"case", b->choices.summary->name},
                                {"source", source},
                                {"fault_rate", faults},
                                {"size", size_text},
                                {"engine", r->name},
                                {"device", r->device},
                                {"without", flag_or(b->args, "without", "")}};
    const struct {
        const char *name;
        double value;
    } numbers[] = {{"threads", r->n_threads},
                   {"length", size.length},
                   {"frames", (double)size.n_frames},
                   {"lanes", (double)(size.n_lanes * size.n_frames)},
                   {"rate", rate},
                   {"kernel_rate", kernel_rate},
                   {"speed_up", rate / b->reference_rate},
                   {"startup_seconds", r->startup_seconds},
                   {"compile_seconds", compile_seconds},
                   {"transfer_seconds", t.transfer},
                   {"kernel_seconds", t.kernel},
                   {"operations", r->operations},
                   {"draws", (double)r->draws},
                   {"spilled_bytes", (double)r->spilled_bytes},
                   {"to_single", rate / b->single_rate},
                   {"to_scalar_loop", to_scalar}};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        set_text(w, texts[i].name, texts[i].value);
    for (size_t i = 0; i < COUNT_OF(numbers); i++)
        set_number(w, numbers[i].name, numbers[i].value);
    output_open_row(b->csv, w);
}

static size_t pixels_in(const char *size) {
    char *width = KEPT_TEXT("%s", size), *height = strchr(width, 'x');
    if (!height)
        die("--size must be WIDTHxHEIGHT, not '%s'", size);
    *height++ = '\0';
    return whole_value("size", width, 1, 1 << 14) * whole_value("size", height, 1, 1 << 14);
}

/* Also gives the time of its compilation. */
static double check_engine(bench *b, const contender *c) {
    double start = seconds_now();
    if (probe(c->engine, &b->choices, b->checked) != b->reference_digest)
        die("%s and reference disagree on %s; run stochsim selftest", c->name,
            b->choices.summary->name);
    double first_run = seconds_now() - start;
    /* Some drivers finish compiling in the first launch. */
    return fmax(first_run - time_run(b, c->engine, b->checked).seconds, 0);
}

static probe_size size_for(const bench *b, const char *size_text, bool is_gpu) {
    probe_size size = {pixels_in(size_text), 1, chosen_length(&b->choices), 0};
    size.n_frames = whole_flag(b->args, "frames",
                               is_gpu ? MIN(GPU_LANES / size.n_lanes + 1, 4096) : 1, 1, 1 << 16);
    return size;
}

typedef struct {
    timing time;
    double rate;
} baseline;

/* `single` is timed at each size if it has a row, and otherwise on a sample. */
static baseline time_single(bench *b, const char *size_text) {
    probe_size size = size_for(b, size_text, false);
    bool has_row = false;
    EACH (c, b->engines)
        has_row |= same(c->name, "single");
    if (!has_row)
        size = (probe_size){MIN(size.n_lanes, SAMPLED_LANES), 1, b->checked.length, 0};
    time_run(b, b->single, b->checked);
    timing t = median_time(b, b->single, size);
    return (baseline){t, lane_cycles(size) / t.seconds};
}

static void time_engine(bench *b, const contender *c, text_list sizes, const baseline *singles) {
    double compile_seconds = check_engine(b, c);
    for (size_t i = 0; i < sizes.count; i++) {
        probe_size size = size_for(b, sizes.items[i], stochsim_engine_describe(c->engine)->is_gpu);
        timing t = same(c->name, "single") ? singles[i].time : median_time(b, c->engine, size);
        if (c->one_by_one) {
            t.kernel = median_time(b, c->one_by_one, size).kernel;
            t.transfer = fmax(t.seconds - t.kernel, 0);
        }
        b->single_rate = singles[i].rate;
        report(b, c, sizes.items[i], size, t, compile_seconds);
    }
}

/* The reference is slow, and its rate does not depend on the size, so it runs a sample. */
static void time_engines(bench *b, text_list sizes, bool has_opencl_on_cpu) {
    b->checked =
        (probe_size){CHECKED_LANES / 2, 2, MIN(chosen_length(&b->choices), MOST_CHECKED_CYCLES), 0};
    b->reference_digest = probe(b->reference, &b->choices, b->checked);
    timing reference = median_time(b, b->reference, b->checked);
    b->reference_rate = lane_cycles(b->checked) / reference.seconds;
    if (same(b->choices.summary->name, "fsm") && b->scalar_rate == 0) {
        b->scalar_rate = time_scalar_loop(b);
        fprintf(b->table, "(a scalar loop written for fsm alone does %.3g)\n", b->scalar_rate);
    }
    baseline *singles = NEW(baseline, sizes.count);
    for (size_t i = 0; i < sizes.count; i++)
        singles[i] = time_single(b, sizes.items[i]);
    EACH (c, b->engines) {
        b->single_rate = singles[0].rate;
        if (same(c->name, "reference"))
            report(b, &(contender){c->name, .engine = b->reference}, "sample", b->checked,
                   reference, 0);
        else if (has_opencl_on_cpu || !same(c->name, "opencl") ||
                 stochsim_engine_describe(c->engine)->is_gpu)
            time_engine(b, c, sizes, singles);
    }
    free(singles);
}

static void run_study(bench *b, study usual) {
    const text_list lists[] = {list_flag(b->args, "case", usual.cases, VALUES_TEXT),
                               list_flag(b->args, "source", usual.sources, VALUES_NUMBERS),
                               list_flag(b->args, "fault-rate", "0", VALUES_NUMBERS),
                               list_flag(b->args, "length", usual.lengths, VALUES_LENGTHS)};
    named_text settings[] = {
        {OPERAND_SETTING, NULL}, {"source", NULL}, {"fault-rate", NULL}, {"length", NULL}};
    text_list sizes = list_flag(b->args, "size", usual.sizes, VALUES_TEXT);
    for (size_t index = 0;
         index < lists[0].count * lists[1].count * lists[2].count * lists[3].count; index++) {
        for (size_t k = COUNT_OF(lists), rest = index; k-- > 0; rest /= lists[k].count)
            settings[k].value = lists[k].items[rest % lists[k].count];
        choices_apply(&b->choices, (named_list){settings, .count = COUNT_OF(settings)});
        time_engines(b, sizes, usual.has_opencl_on_cpu);
    }
}

static void time_circuits(bench *b) {
    const arguments *args = b->args;
    fprintf(b->table, "%-13s %-7s %-6s %-10s %6s %-9s %3s %9s %9s %9s %9s %8s %8s %8s %8s\n",
            "case", "source", "faults", "size", "length", "engine", "thr", "rate", "in kernel",
            "to single", "to scalar", "start-up", "compile", "transfer", "kernel");
    if (!flag(args, "case"))
        run_study(b,
                  (study){"sng,mul,add,sub,abs,stanh,compare,xor,edges,contrast,gamma,median,kde",
                          "random", "1024", "320x240", flag(args, "engine")});
    run_study(b, flag(args, "case")
                     ? (study){"", "random", "1024", "1920x1080", true}
                     : (study){"fsm", "random,shared", "256,1024", "320x240,1920x1080", true});
}

void command_bench(const arguments *args) {
    bench b = {args, .choices = choices_new(args, JOB_EVAL),
               .table = same(flag_or(args, "csv", ""), "-") ? stderr : stdout,
               .n_repeats = whole_flag(args, "repeats", 3, 1, MOST_REPEATS)};
    open_engines(&b);
    b.csv = output_claim(flag(args, "csv"));
    fprintf(b.table,
            "Rates are %s a second, and times are seconds. Each engine is first "
            "checked against reference.\n",
            flag(args, "layer") ? "products" : "lane-cycles");
    for (size_t i = 0; i < b.engines.count; i++)
        fprintf(b.table, "%s: %s%s", b.engines.items[i].name,
                stochsim_engine_describe(b.engines.items[i].engine)->device,
                i + 1 < b.engines.count ? "; " : "\n\n");
    if (flag(args, "layer"))
        time_layers(&b, list_flag(args, "layer", "", VALUES_TEXT));
    else
        time_circuits(&b);
    if (b.csv)
        output_finish(b.csv);
    EACH (c, b.engines) {
        stochsim_engine_free(c->engine);
        stochsim_engine_free(c->one_by_one);
    }
    stochsim_engine_free(b.reference);
    stochsim_engine_free(b.single);
    free(b.engines.items);
    table_free(&b.writer);
    choices_free(&b.choices);
}
