#include "sim/options.h"

#include "sim/faults/rate.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double MAX_BURST_LENGTH = 1e9;

static const stochsim_param DEFAULTS[N_OPTIONS] = {
    [OPTION_SOURCE] = {"source", "random"},
    [OPTION_LENGTH] = {"length", "8192"},
    [OPTION_LFSR_STARTS] = {"lfsr-starts", "screened"},
    [OPTION_SEED] = {"seed", "1"},
    [OPTION_TRIAL] = {"trial", "0"},
    [OPTION_FAULT_MODEL] = {"fault-model", "flip"},
    [OPTION_FAULT_RATE] = {"fault-rate", "0"},
    [OPTION_FAULT_SITES] = {"fault-sites", "default"},
    [OPTION_EMPTY_CLASSES] = {"empty-classes", "refuse"},
    [OPTION_BURST_LENGTH] = {"burst-length", "8"},
    [OPTION_ENGINE] = {"engine", "auto"},
    [OPTION_THREADS] = {"threads", "auto"},
    [OPTION_DEVICE] = {"device", "auto"},
    [OPTION_LOCAL_RANK] = {"local-rank", "0"},
    [OPTION_VECTOR] = {"vector", "auto"},
    [OPTION_WITHOUT] = {"without", "nothing"},
};

static const char *const MODELS[] = {"flip", "set", "clear", "stuck0", "stuck1", "burst", NULL};
static const char *const START_RULES[] = {"screened", "legacy", NULL};
static const char *const ENGINES[] = {"auto", "reference", "single", "openmp", "opencl", NULL};
static const char *const VECTORS[] = {"auto", "baseline", "avx2", "avx512", NULL};
static const char *const OPTIMISATIONS[] = {"nothing",    "merging",  "hoisting", "carry-save",
                                            "wide-loads", "batching", NULL};

const char *engine_kind_name(engine_kind kind) {
    return ENGINES[kind];
}

/* One option's text on its way to a value. */
typedef struct {
    const char *name, *text;
    number_text number; /* The usual spelling, if it is a number. */
    uint64_t whole;
    stochsim_error *error;
} option_text;

static stochsim_status read_choice(option_text *o, const char *const *choices) {
    for (o->whole = 0; choices[o->whole]; o->whole++)
        if (strcmp(o->text, choices[o->whole]) == 0)
            return STOCHSIM_OK;
    describe_error(o->error, "%s must be one of", o->name);
    for (size_t i = 0; choices[i]; i++)
        extend_error(o->error, " %s,", choices[i]);
    extend_error(o->error, " not '%s'", o->text);
    return STOCHSIM_INVALID;
}

static stochsim_status read_whole(option_text *o, uint64_t min, uint64_t max) {
    if (!parse_unsigned(o->text, &o->whole) || o->whole < min || o->whole > max)
        return INVALID(o->error,
                       "%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
                       o->name, min, max, o->text);
    snprintf(o->number.text, sizeof o->number.text, "%" PRIu64, o->whole);
    return STOCHSIM_OK;
}

static stochsim_status read_number(option_text *o, double min, double max, double *value) {
    if (!parse_number(o->text, value) || *value < min || *value > max)
        return INVALID(o->error, "%s must be a number from %.0f to %.0f, not '%s'", o->name, min,
                       max, o->text);
    o->number = text_of_number(*value);
    return STOCHSIM_OK;
}

static stochsim_status parse_option(option_id id, option_text *o, parsed_options *parsed) {
    switch (id) {
    case OPTION_SOURCE:
        return source_parse(&parsed->source, o->text, o->error);
    case OPTION_LENGTH:
        TRY(read_whole(o, 1, STOCHSIM_MAX_LENGTH));
        parsed->length = (uint32_t)o->whole;
        break;
    case OPTION_LFSR_STARTS:
        TRY(read_choice(o, START_RULES));
        parsed->lfsr_starts = (start_rule)o->whole;
        break;
    case OPTION_SEED:
        TRY(read_whole(o, 0, UINT64_MAX));
        parsed->seed = o->whole;
        break;
    case OPTION_TRIAL:
        TRY(read_whole(o, 0, UINT32_MAX));
        parsed->trial = (uint32_t)o->whole;
        break;
    case OPTION_FAULT_MODEL:
        TRY(read_choice(o, MODELS));
        parsed->fault_model = (fault_model)o->whole;
        break;
    case OPTION_FAULT_RATE:
        TRY(read_number(o, 0, 1, &parsed->fault_rate));
        if (parsed->fault_rate > 0 && parsed->fault_rate < MIN_FAULT_RATE)
            return INVALID(o->error, "%s must be 0 or at least 1e-15, not '%s'", o->name, o->text);
        break;
    case OPTION_EMPTY_CLASSES:
        TRY(read_choice(o, (const char *const[]){"refuse", "allow", NULL}));
        parsed->allows_empty_classes = o->whole;
        break;
    case OPTION_BURST_LENGTH:
        return read_number(o, 1, MAX_BURST_LENGTH, &parsed->burst_length);
    case OPTION_ENGINE:
        TRY(read_choice(o, ENGINES));
        parsed->engine = (engine_kind)o->whole;
        break;
    case OPTION_THREADS:
        if (strcmp(o->text, "auto") != 0)
            TRY(read_whole(o, 1, MAX_THREADS));
        parsed->n_threads = (unsigned)o->whole;
        break;
    case OPTION_LOCAL_RANK:
        TRY(read_whole(o, 0, UINT32_MAX));
        parsed->local_rank = (uint32_t)o->whole;
        break;
    case OPTION_VECTOR:
        return read_choice(o, VECTORS);
    case OPTION_WITHOUT:
        TRY(read_choice(o, OPTIMISATIONS));
        parsed->without = (optimisation_off)o->whole;
        break;
    default: /* Sites and devices are checked against the circuit and the machine. */
        if (!o->text[0])
            return INVALID(o->error, "%s must not be empty", o->name);
    }
    return STOCHSIM_OK;
}

static option_id find_option(const char *name) {
    option_id id = 0;
    while (id < N_OPTIONS && strcmp(name, DEFAULTS[id].name) != 0)
        id++;
    return id;
}

/* Reports a failed allocation once, so that the options stay usable. */
static stochsim_status take_failure(stochsim_options *options, stochsim_error *error) {
    bool failed = options->memory.failed;
    options->memory.failed = false;
    return failed ? NO_MEMORY(error) : STOCHSIM_OK;
}

stochsim_status stochsim_options_set(stochsim_options *options, const char *name, const char *value,
                                     stochsim_error *error) {
    option_id id = find_option(name);
    if (id == N_OPTIONS) {
        name_search search = {.typed = name};
        for (size_t i = 0; i < N_OPTIONS; i++)
            offer_name(&search, DEFAULTS[i].name);
        describe_error(error, "unknown option '%s'", name);
        suggest_name(error, &search);
        return STOCHSIM_INVALID;
    }
    option_text o = {.name = name, .text = value, .error = error};
    parsed_options parsed = options->parsed;
    TRY(parse_option(id, &o, &parsed));
    char *text = strdup(o.number.text[0] ? o.number.text : value);
    if (!text)
        return NO_MEMORY(error);
    free(options->text[id]);
    options->text[id] = text;
    options->parsed = parsed;
    return STOCHSIM_OK;
}

const char *stochsim_options_get(const stochsim_options *options, const char *name) {
    option_id id = find_option(name);
    return id < N_OPTIONS ? options->text[id] : NULL;
}

stochsim_status stochsim_options_set_param(stochsim_options *options, const char *name,
                                           const char *value, stochsim_error *error) {
    stochsim_param param = {arena_printf(&options->memory, "%s", name),
                            arena_printf(&options->memory, "%s", value)};
    TRY(take_failure(options, error));
    APPEND(&options->memory, options->params, param);
    return take_failure(options, error);
}

stochsim_status stochsim_options_set_data(stochsim_options *options, const char *name,
                                          const double *values, size_t n_rows, size_t n_columns,
                                          stochsim_error *error) {
    if (!n_rows || !n_columns || n_rows > MAX_DATA_VALUES / n_columns)
        return INVALID(error, "data '%s' must hold 1 to %d numbers", name, MAX_DATA_VALUES);
    double *copy = ARENA_ARRAY(&options->memory, double, n_rows *n_columns);
    data_table table = {arena_printf(&options->memory, "%s", name), copy, n_rows, n_columns};
    TRY(take_failure(options, error));
    memcpy(copy, values, n_rows * n_columns * sizeof *copy);
    APPEND(&options->memory, options->data, table);
    return take_failure(options, error);
}

const char *options_param(const stochsim_options *options, const char *name) {
    for (size_t i = options->params.count; i-- > 0;)
        if (strcmp(name, options->params.items[i].name) == 0)
            return options->params.items[i].value;
    return NULL;
}

const data_table *options_data(const stochsim_options *options, const char *name) {
    for (size_t i = options->data.count; i-- > 0;)
        if (strcmp(name, options->data.items[i].name) == 0)
            return &options->data.items[i];
    return NULL;
}

/* Defaults, or a copy of `original`. */
static stochsim_status fill(stochsim_options *options, const stochsim_options *original) {
    for (size_t i = 0; i < N_OPTIONS; i++)
        TRY(stochsim_options_set(options, DEFAULTS[i].name,
                                 original ? original->text[i] : DEFAULTS[i].value, NULL));
    for (size_t i = 0; original && i < original->params.count; i++) {
        const stochsim_param *param = &original->params.items[i];
        TRY(stochsim_options_set_param(options, param->name, param->value, NULL));
    }
    for (size_t i = 0; original && i < original->data.count; i++) {
        const data_table *t = &original->data.items[i];
        TRY(stochsim_options_set_data(options, t->name, t->values, t->n_rows, t->n_columns, NULL));
    }
    return STOCHSIM_OK;
}

stochsim_options *stochsim_options_copy(const stochsim_options *options) {
    stochsim_options *copy = calloc(1, sizeof *copy);
    if (copy && fill(copy, options) != STOCHSIM_OK) {
        stochsim_options_free(copy);
        return NULL;
    }
    return copy;
}

stochsim_options *stochsim_options_new(void) {
    return stochsim_options_copy(NULL);
}

void stochsim_options_free(stochsim_options *options) {
    if (!options)
        return;
    for (size_t i = 0; i < N_OPTIONS; i++)
        free(options->text[i]);
    arena_free(&options->memory);
    free(options);
}
