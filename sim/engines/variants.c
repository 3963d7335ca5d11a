/* A finished circuit on other sources. Wiring is part of a source's numbers, so the netlist stays
 * as it is, and one plan can run many variants at once. */
#include "sim/engines/engine.h"
#include "sim/engines/guard.h"
#include "sim/review/review.h"
#include "sim/sources/list.h"

#include <stdlib.h>
#include <string.h>

stochsim_status stochsim_circuit_with_sources(const stochsim_circuit *circuit,
                                              const stochsim_options *options, const char *source,
                                              stochsim_circuit **variant, stochsim_error *error) {
    *variant = NULL;
    TRY(source_list_check(source, &(number_source){0}, error));
    stochsim_circuit *made = malloc(sizeof *made);
    if (!made)
        return NO_MEMORY(error);
    *made = *circuit;
    made->is_variant = true;
    made->memory = (arena){0};
    made->net.memory = &made->memory;
    made->plans = made->reviews = (attachment){0};
    made->with_every_bit = NULL;
    made->warnings.count = made->n_own_warnings;
    made->net.sources.items = ARENA_ARRAY(&made->memory, number_source, made->net.sources.count);
    stochsim_status status = arena_status(&made->memory, error);
    if (status == STOCHSIM_OK)
        status = circuit_choose_sources(circuit, options, source, &made->memory,
                                        made->net.sources.items, error);
    if (status == STOCHSIM_OK) {
        circuit_sum_up_sources(made);
        status = circuit_start_plans(made, error);
    }
    if (status == STOCHSIM_OK)
        status = circuit_start_reviews(made, error);
    if (status == STOCHSIM_OK)
        *variant = made;
    else
        stochsim_circuit_free(made);
    return status;
}

static stochsim_status check_alike(const stochsim_circuit *circuit, source_set set,
                                   const char *text, stochsim_error *error) {
    bool is_alike =
        sources_vary_by_trial(set.items, set.count) == circuit->summary.numbers_per_trial;
    for (size_t i = 0; i < set.count; i++)
        is_alike &=
            set.items[i].kind->is_per_lane == circuit->net.sources.items[i].kind->is_per_lane;
    if (is_alike)
        return STOCHSIM_OK;
    return INVALID(
        error,
        "the sources '%.200s' cannot run beside those of %s; they differ in being random, "
        "or in changing with the trial",
        text, circuit->name);
}

static stochsim_status choose_sets(const stochsim_circuit *circuit, const stochsim_options *options,
                                   const char *const *texts, size_t n_sets, arena *memory,
                                   source_set **sets, stochsim_error *error) {
    size_t n_sources = circuit->net.sources.count;
    number_source *sources = ARENA_ARRAY(memory, number_source, n_sets * n_sources);
    *sets = ARENA_ARRAY(memory, source_set, n_sets);
    if (!sources || !*sets)
        return NO_MEMORY(error);
    for (size_t i = 0; i < n_sets; i++, sources += n_sources) {
        if (i && texts[i] == texts[i - 1]) {
            (*sets)[i] = (*sets)[i - 1];
            continue;
        }
        TRY(circuit_choose_sources(circuit, options, texts[i], memory, sources, error));
        (*sets)[i] = (source_set){sources, n_sources};
        TRY(check_alike(circuit, (*sets)[i], texts[i], error));
    }
    return STOCHSIM_OK;
}

stochsim_status stochsim_run_sources(stochsim_engine *engine, const stochsim_circuit *circuit,
                                     const stochsim_options *options, const stochsim_work *work,
                                     const char *const *sources, stochsim_error *error) {
    bool has_lanes = false;
    if (work->n_lengths != 1 || stochsim_may_share_faults(options))
        return INVALID(error, "blocks with sources of their own take one length, and no faults "
                              "that their lanes share");
    TRY(check_work(work, &has_lanes, error));
    if (!has_lanes)
        return STOCHSIM_OK;
    fault_request request = {&options->values, work->lengths[0], .use = FOR_VARIANTS};
    plan *p = NULL;
    run_numbers numbers;
    TRY(engine_plan(engine, circuit, request, &p, &numbers, error));
    arena memory = {0};
    source_set *sets = NULL;
    stochsim_status status =
        choose_sets(circuit, options, sources, work->n_blocks, &memory, &sets, error);
    numbers.own_sources = sets;
    numbers.trials_are_lanes = !circuit->summary.numbers_per_trial;
    if (status == STOCHSIM_OK)
        status = engine_run(engine, p, &numbers, work, NULL, NULL, error);
    arena_free(&memory);
    plan_release(p);
    return status;
}
