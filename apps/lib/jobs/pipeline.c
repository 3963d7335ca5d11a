#include "apps/lib/jobs/pipeline.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#define STAGE_PREFIX "clean"
#define NO_SITES "default@0"

size_t mask_output(const stochsim_circuit *circuit) {
    for (size_t o = 0; stochsim_output_at(circuit, o); o++)
        if (stochsim_output_at(circuit, o)->is_mask)
            return o;
    return 0;
}

/* One term of fault-sites, which is not ended by a null byte. */
typedef struct {
    const char *text;
    size_t n_bytes;
} site_term;

static site_term term_at(const char *text) {
    const char *end = text;
    for (; *end && *end != '+'; end++)
        end += end[0] == '\\' && end[1];
    return (site_term){text, (size_t)(end - text)};
}

static bool is_class(site_term term) {
    static const char *const CLASSES[] = {"default", "all",    "inputs", "wire", "state",
                                          "counter", "source", "value",  "gate"};
    size_t n_bytes = MIN(strcspn(term.text, "@"), term.n_bytes);
    for (size_t i = 0; i < COUNT_OF(CLASSES); i++)
        if (n_bytes == strlen(CLASSES[i]) && starts_with(term.text, CLASSES[i]))
            return true;
    return starts_with(term.text, "[[:");
}

/* What a term such as clean, clean2@0.1 or clean*.count_0 says. */
typedef struct {
    bool names_stages;
    size_t number;  /* It is 0 for every stage. */
    bool has_sites; /* Then `rest` is a term of its own; otherwise it is empty or a multiple. */
    site_term rest;
} stage_term;

/* A study of sensitivity escapes a name's first letter and its dots. */
static stage_term read_stage_term(site_term term, size_t n_stages) {
    const char *c = term.text + (*term.text == '\\'), *end = term.text + term.n_bytes;
    stage_term read = {0};
    if (!starts_with(c, STAGE_PREFIX))
        return read;
    c += strlen(STAGE_PREFIX);
    if (*c == '*')
        c++;
    else
        for (; isdigit((unsigned char)*c) && read.number <= n_stages; c++)
            read.number = 10 * read.number + (size_t)(*c - '0');
    c += c[0] == '\\' && c[1] == '.';
    read.has_sites = *c == '.';
    read.names_stages = read.number <= n_stages && (read.has_sites || c == end || *c == '@');
    c += read.has_sites;
    read.rest = (site_term){c, (size_t)(end - c)};
    return read;
}

/* Whether a term such as clean@0 is for this stage. It then counts in place of `default`. */
static bool has_own_default(const char *sites, size_t number, size_t n_stages) {
    for (site_term term = term_at(sites);; term = term_at(term.text + term.n_bytes + 1)) {
        stage_term named = read_stage_term(term, n_stages);
        if (named.names_stages && !named.has_sites && number &&
            (!named.number || named.number == number))
            return true;
        if (!term.text[term.n_bytes])
            return false;
    }
}

/* Returns the terms that are meant for one stage, which may be none. */
static const char *sites_of_stage(const char *sites, size_t number, size_t n_stages,
                                  arena *memory) {
    const char *own = "";
    bool replaces_default = has_own_default(sites, number, n_stages);
    for (site_term term = term_at(sites);; term = term_at(term.text + term.n_bytes + 1)) {
        stage_term named = read_stage_term(term, n_stages);
        site_term kept = named.names_stages ? named.rest : term;
        bool is_meant = named.names_stages
                            ? number && (!named.number || named.number == number)
                            : !number || (is_class(term) &&
                                          !(replaces_default && starts_with(term.text, "default")));
        if (is_meant)
            own = arena_printf(memory, "%s%s%s%.*s", own, *own ? "+" : "",
                               named.names_stages && !named.has_sites ? "default" : "",
                               (int)kept.n_bytes, kept.text);
        if (!term.text[term.n_bytes])
            return own;
    }
}

static stochsim_status choose_options(const stochsim_experiment *e, size_t number,
                                      stochsim_experiment *stage, stochsim_error *error) {
    const uint64_t golden_ratio = UINT64_C(0x9e3779b97f4a7c15);
    stochsim_options *options = stage->options;
    const char *sites = sites_of_stage(stochsim_options_get(e->options, "fault-sites"), number,
                                       count_clean_stages(e), &stage->memory);
    TRY(arena_status(&stage->memory, error));
    TRY(stochsim_options_set(options, "fault-sites", *sites ? sites : NO_SITES, error));
    if (!*sites)
        TRY(stochsim_options_set(options, "fault-rate", "0", error));
    if (!number)
        return STOCHSIM_OK;
    TRY(stochsim_options_set(options, "empty-classes", "allow", error));
    return stochsim_options_set_whole(
        options, "seed", stochsim_options_whole(options, "seed") + number * golden_ratio, error);
}

stochsim_status stage_open(const stochsim_experiment *e, size_t number, stochsim_experiment *stage,
                           stochsim_error *error) {
    *stage = *e;
    stage->memory = (arena){0};
    stage->clean = NULL;
    stage->options = stochsim_options_copy(e->options);
    if (!stage->options)
        return NO_MEMORY(error);
    if (number) {
        stage->circuit = e->clean->stages[number - 1].circuit;
        stage->summary = stochsim_circuit_summary(stage->circuit);
    }
    if (stage->summary->fixed_length) {
        stage->lengths = ARENA_ARRAY(&stage->memory, uint32_t, 1);
        stage->n_lengths = 1;
        if (!stage->lengths)
            return NO_MEMORY(error);
        stage->lengths[0] = stage->summary->fixed_length;
    }
    return count_clean_stages(e) ? choose_options(e, number, stage, error) : STOCHSIM_OK;
}

void stage_close(stochsim_experiment *stage) {
    stochsim_options_free(stage->options);
    arena_free(&stage->memory);
    *stage = (stochsim_experiment){0};
}

static stochsim_status check_stage(const stochsim_experiment *e, const clean_stage *stage,
                                   stochsim_error *error) {
    if (!stage->circuit)
        return INVALID(error, "clean names '%s', but no such circuit has been given", stage->name);
    const stochsim_summary *summary = stochsim_circuit_summary(stage->circuit);
    for (size_t i = 0; i < summary->n_inputs; i++) {
        const stochsim_input *input = stochsim_input_at(stage->circuit, i);
        if (!input->is_pixel || input->age)
            return INVALID(error,
                           "%s: a stage of clean sees one frame's mask, so it cannot read '%s'; it "
                           "reads mask_pixel(dx, dy) or pixel(dx, dy)",
                           summary->name, input->name);
    }
    if (e->summary->fixed_length && !summary->fixed_length && summary->uses_run_source)
        return INVALID(error,
                       "%s would run for as many cycles as %s, which has fixed them at %u; give it "
                       "cycles(n) of its own",
                       summary->name, e->summary->name, e->summary->fixed_length);
    return STOCHSIM_OK;
}

stochsim_status check_clean_stages(const stochsim_experiment *e, stochsim_error *error) {
    if (e->clean && e->clean->status != STOCHSIM_OK)
        return FAIL(error, e->clean->status, "%s", e->clean->failure.message);
    for (size_t i = 0; i < count_clean_stages(e); i++)
        TRY(check_stage(e, &e->clean->stages[i], error));
    return STOCHSIM_OK;
}

/* What is asked of each stage. */
typedef struct {
    size_t number;
    uint32_t length;
    stochsim_text_visitor *visit_text;
    stochsim_site_visitor *visit_site;
    void *context;
    stochsim_cost cost;
    stochsim_shared_cost *shared;
} stage_query;

typedef stochsim_status stage_task(stochsim_experiment *stage, stage_query *query,
                                   stochsim_error *error);

static stochsim_status for_each_stage(const stochsim_experiment *e, stage_task *task,
                                      stage_query *query, stochsim_error *error) {
    TRY(check_clean_stages(e, error));
    for (query->number = 0; query->number <= count_clean_stages(e); query->number++) {
        stochsim_experiment stage;
        stochsim_status status = stage_open(e, query->number, &stage, error);
        if (status == STOCHSIM_OK)
            status = task(&stage, query, error);
        stage_close(&stage);
        TRY(status);
    }
    return STOCHSIM_OK;
}

static stochsim_status check_one(stochsim_experiment *stage, stage_query *query,
                                 stochsim_error *error) {
    (void)query;
    return check_lengths(stage, error);
}

stochsim_status check_pipeline_lengths(const stochsim_experiment *e, stochsim_error *error) {
    return for_each_stage(e, check_one, &(stage_query){0}, error);
}

static stochsim_status review_one(stochsim_experiment *stage, stage_query *query,
                                  stochsim_error *error) {
    return each_warning_of_lengths(stage, query->visit_text, query->context, error);
}

stochsim_status each_warning_of_pipeline(const stochsim_experiment *e, stochsim_text_visitor *visit,
                                         void *context, stochsim_error *error) {
    return for_each_stage(e, review_one, &(stage_query){.visit_text = visit, .context = context},
                          error);
}

static void visit_with_prefix(void *context, const char *name, const char *site_class) {
    const stage_query *query = context;
    char full[2048]; /* A site's name is at most a module's path of 1,024 bytes, and its part. */
    snprintf(full, sizeof full, STAGE_PREFIX "%zu.%s", query->number, name);
    query->visit_site(query->context, query->number ? full : name, site_class);
}

static stochsim_status list_sites_of_one(stochsim_experiment *stage, stage_query *query,
                                         stochsim_error *error) {
    TRY(stochsim_options_set_whole(stage->options, "length", query->length, error));
    return stochsim_each_site(stage->circuit, stage->options, visit_with_prefix, query, error);
}

stochsim_status each_site_of_pipeline(const stochsim_experiment *e, uint32_t length,
                                      stochsim_site_visitor *visit, void *context,
                                      stochsim_error *error) {
    stage_query query = {.length = length, .visit_site = visit, .context = context};
    return for_each_stage(e, list_sites_of_one, &query, error);
}

/* Switching is a mean over all the cycles, as the stages take turns on a pixel. */
static double mean_of_both(double before, const stochsim_cost *total, double added,
                           const stochsim_cost *stage) {
    if (!total->cycles)
        return added;
    return (before * (double)total->cycles + added * (double)stage->cycles) /
           (double)(total->cycles + stage->cycles);
}

static void add_shared_cost(stochsim_shared_cost *sum, const stochsim_cost *total,
                            const stochsim_shared_cost *added, const stochsim_cost *stage) {
    sum->lanes = added->lanes;
    sum->shared_gates += added->shared_gates;
    sum->shared_flip_flops += added->shared_flip_flops;
    sum->uncosted_sources += added->uncosted_sources;
    sum->gates_per_lane += added->gates_per_lane;
    sum->flip_flops_per_lane += added->flip_flops_per_lane;
    sum->shared_toggles_per_cycle =
        mean_of_both(sum->shared_toggles_per_cycle, total, added->shared_toggles_per_cycle, stage);
    sum->toggles_per_lane_cycle =
        mean_of_both(sum->toggles_per_lane_cycle, total, added->toggles_per_lane_cycle, stage);
}

static stochsim_status add_cost_of_one(stochsim_experiment *stage, stage_query *query,
                                       stochsim_error *error) {
    stochsim_cost own, *total = &query->cost;
    stochsim_shared_cost shared;
    TRY(stochsim_options_set_whole(stage->options, "length", query->length, error));
    TRY(stochsim_estimate_mask_cost(stage->circuit, stage->options, mask_output(stage->circuit),
                                    &own, query->shared ? &shared : NULL, error));
    if (query->shared)
        add_shared_cost(query->shared, total, &shared, &own);
    total->toggles_per_cycle =
        mean_of_both(total->toggles_per_cycle, total, own.toggles_per_cycle, &own);
    total->gates += own.gates;
    total->flip_flops += own.flip_flops;
    total->source_gates += own.source_gates;
    total->source_flip_flops += own.source_flip_flops;
    total->ideal_sources += own.ideal_sources;
    total->cycles += own.cycles;
    return STOCHSIM_OK;
}

stochsim_status stochsim_estimate_segment_cost(const stochsim_experiment *experiment,
                                               uint32_t length, stochsim_cost *cost,
                                               stochsim_shared_cost *shared,
                                               stochsim_error *error) {
    stage_query query = {.length = length, .shared = shared};
    if (shared)
        *shared = (stochsim_shared_cost){0};
    TRY(for_each_stage(experiment, add_cost_of_one, &query, error));
    *cost = query.cost;
    return STOCHSIM_OK;
}
