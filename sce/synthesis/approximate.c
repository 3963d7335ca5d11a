/* Fits circuits by each method, builds those that meet the bound, and keeps the cheapest. */
#include "sce/synthesis/core.h"
#include "sce/synthesis/gate_trees.h"
#include "sce/synthesis/script.h"
#include "sce/synthesis/selections.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *const METHODS[] = {"gates", "resc", "fsm", "auto"};
enum {
    MOST_SINGLE_STEPS = 8
}; /* Past so many states, each size that is tried is twice the last. */
static const double USUAL_BOUND = 0.02;

typedef struct {
    fitted_circuit fitted;
    char *lua;
    stochsim_circuit *circuit;
    core_size core;
    uint64_t n_input_streams;
    double cost; /* What the objective counts. */
} built_circuit;

typedef struct {
    const stochsim_synthesis_request *request;
    const stochsim_options *options;
    synthesis_method method; /* N_METHODS stands for any. */
    double bound;
    bool counts_whole;
    unsigned n_bits;
    target_function target;
    found_trees trees;
    fitted_circuit closest;
    built_circuit best, trial;
} synthesis;

static stochsim_status read_method(synthesis *s, stochsim_error *error) {
    const stochsim_synthesis_request *r = s->request;
    const char *name = r->method ? r->method : "auto";
    while (s->method < N_METHODS && !same(name, METHODS[s->method]))
        s->method++;
    if (!same(name, METHODS[s->method]))
        return INVALID(error, "method must be auto, gates, resc or fsm, not '%s'", name);
    if (s->method == N_METHODS && (r->degree || r->n_states))
        s->method = r->degree ? METHOD_RESC : METHOD_FSM;
    if ((r->degree && s->method != METHOD_RESC) || (r->n_states && s->method != METHOD_FSM))
        return INVALID(error, "degree is for the method resc, and states for fsm");
    return STOCHSIM_OK;
}

static stochsim_status read_request(synthesis *s, stochsim_error *error) {
    const stochsim_synthesis_request *r = s->request;
    TRY(read_method(s, error));
    s->counts_whole = r->objective && same(r->objective, "whole");
    if (r->objective && !s->counts_whole && !same(r->objective, "core"))
        return INVALID(error, "objective must be core or whole, not '%s'", r->objective);
    if (s->options->values.source.is_listed)
        return INVALID(
            error, "source must be one kind here, since the number of sources is yet to be found");
    if (!(r->error >= 0 && r->error <= 1))
        return INVALID(error, "error is a share of the function's norm, from 0 to 1; 2%% is 0.02");
    s->bound = r->error > 0 ? r->error : r->degree || r->n_states ? INFINITY : USUAL_BOUND;
    /* Rounding to 10 bits adds about 0.001. */
    s->n_bits = s->bound < 0.005 ? 16 : 10;
    s->closest.error = INFINITY;
    return STOCHSIM_OK;
}

static uint64_t count_input_streams(const fitted_circuit *fitted, size_t n_variables) {
    uint64_t n_streams = fitted->method == METHOD_GATES
                             ? 0
                             : n_variables * (fitted->method == METHOD_RESC ? fitted->size : 1);
    for (unsigned n = 0; n < fitted->n_nodes; n++)
        n_streams += !fitted->nodes[n].cell && fitted->nodes[n].variable < n_variables;
    return n_streams;
}

static void forget_built(built_circuit *built) {
    stochsim_circuit_free(built->circuit);
    free(built->lua);
    built->circuit = NULL;
    built->lua = NULL;
}

/* A tree's area is that of its cells, which are larger than the lowered gates. */
static stochsim_status build_trial(synthesis *s, stochsim_error *error) {
    built_circuit *trial = &s->trial;
    stochsim_cost lane;
    stochsim_shared_cost shared = {0};
    TRY(write_fitted_circuit(&s->target, &trial->fitted, &trial->lua, error));
    assert(trial->lua);
    TRY(stochsim_circuit_from_lua("approximation", trial->lua, strlen(trial->lua), s->options,
                                  &trial->circuit, error));
    TRY(measure_core(trial->circuit, &trial->core, error));
    if (trial->fitted.method == METHOD_GATES)
        trial->core.area = trial->fitted.size;
    trial->n_input_streams =
        MIN(count_input_streams(&trial->fitted, s->target.head.n_variables), trial->core.n_streams);
    if (s->counts_whole)
        TRY(stochsim_estimate_shared_cost(trial->circuit, s->options, &lane, &shared, error));
    trial->cost = s->counts_whole ? shared.gates_per_lane + shared.flip_flops_per_lane
                                  : (double)trial->core.area;
    return STOCHSIM_OK;
}

/* Of two that cost the same, the better has fewer streams of the variables, which need the largest
 * generators, and then fewer streams. */
static bool is_no_worse(const built_circuit *a, const built_circuit *b) {
    if (a->cost != b->cost)
        return a->cost < b->cost;
    if (a->n_input_streams != b->n_input_streams)
        return a->n_input_streams < b->n_input_streams;
    return a->core.n_streams <= b->core.n_streams;
}

static stochsim_status offer(synthesis *s, const fitted_circuit *fitted, stochsim_error *error) {
    if (fitted->error < s->closest.error)
        s->closest = *fitted;
    if (!(fitted->error <= s->bound))
        return STOCHSIM_OK;
    s->trial.fitted = *fitted;
    s->trial.fitted.n_bits = s->n_bits;
    TRY(build_trial(s, error));
    if (!s->best.circuit || is_no_worse(&s->trial, &s->best)) {
        forget_built(&s->best);
        s->best = s->trial;
        s->trial.circuit = NULL;
        s->trial.lua = NULL;
    }
    forget_built(&s->trial);
    return STOCHSIM_OK;
}

/* A counter whose states are a power of two may be smaller than one with fewer, so the sizes go on
 * to the next such. */
static stochsim_status try_selections(synthesis *s, synthesis_method method,
                                      stochsim_error *error) {
    unsigned asked = s->request->degree + s->request->n_states,
             n_choices_more = method == METHOD_RESC;
    unsigned least = least_size(method),
             greatest = greatest_size(method, s->target.head.n_variables);
    if (s->method == method && !s->target.head.n_variables)
        return INVALID(error, "a constant has no variable for %s to read; use the method gates",
                       METHODS[method]);
    if (asked && (asked < least || asked > greatest))
        return INVALID(error, "with %zu variable%s, %s must be from %u to %u, not %u",
                       s->target.head.n_variables, s->target.head.n_variables == 1 ? "" : "s",
                       method == METHOD_RESC ? "degree" : "states", least, greatest, asked);
    for (unsigned size = asked ? asked : least; size <= (asked ? asked : greatest);
         size += method == METHOD_FSM && size >= MOST_SINGLE_STEPS ? size : 1) {
        fitted_circuit fitted = {.method = method, .size = size, .n_bits = s->n_bits};
        TRY(fit_selection(&s->target, &fitted, s->bound, error));
        TRY(offer(s, &fitted, error));
        unsigned n_choices = size + n_choices_more;
        if (fitted.error <= s->bound &&
            (s->method == METHOD_RESC || !(n_choices & (n_choices - 1))))
            break;
    }
    return STOCHSIM_OK;
}

static stochsim_status try_trees(synthesis *s, stochsim_error *error) {
    tree_request request = {.bound = s->bound,
                            .most_area = MOST_TREE_AREA,
                            .wants_few_streams = s->counts_whole && s->target.head.n_variables};
    if (s->best.circuit && !s->counts_whole)
        request.most_area = (unsigned)MIN(s->best.core.area, MOST_TREE_AREA);
    TRY(find_gate_trees(&s->target, request, &s->trees, error));
    for (size_t i = 0; i < COUNT_OF(s->trees.meeting); i++)
        if (s->trees.meeting[i].n_nodes)
            TRY(offer(s, &s->trees.meeting[i], error));
    return s->best.circuit ? STOCHSIM_OK : offer(s, &s->trees.closest, error);
}

static stochsim_status refuse_bound(const synthesis *s, stochsim_error *error) {
    static const char *const SIZES[] = {"area", "degree", "states"};
    return INVALID(error,
                   "no circuit has a relative error of %g or less; the closest, by the method %s "
                   "with %s %u, has %.3g",
                   s->bound, METHODS[s->closest.method], SIZES[s->closest.method], s->closest.size,
                   s->closest.error);
}

static stochsim_status simulate_best(const synthesis *s, stochsim_engine *engine,
                                     stochsim_approximation *found, stochsim_error *error) {
    const target_function *t = &s->target;
    const double *inputs[] = {t->inputs[0], t->inputs[1], t->inputs[2]};
    uint64_t counts[MOST_POINTS];
    double shares[MOST_POINTS];
    TRY(stochsim_run(engine, s->best.circuit, s->options, t->n_points, inputs,
                     (uint64_t *[]){counts}, error));
    for (size_t point = 0; point < t->n_points; point++)
        shares[point] = (double)counts[point] / circuit_length(s->best.circuit, s->options);
    found->stream_error = relative_distance(t, shares, s->best.fitted.probabilities);
    found->total_error = relative_distance(t, shares, t->wanted);
    return STOCHSIM_OK;
}

static stochsim_status approximate(synthesis *s, stochsim_engine *engine,
                                   stochsim_approximation *found, stochsim_error *error) {
    TRY(read_request(s, error));
    TRY(sample_target(s->request, &s->target, error));
    for (synthesis_method method = METHOD_RESC; method < N_METHODS; method++)
        if (s->method == method || s->method == N_METHODS)
            TRY(try_selections(s, method, error));
    if (s->method == METHOD_GATES || s->method == N_METHODS)
        TRY(try_trees(s, error));
    if (!s->best.circuit)
        return refuse_bound(s, error);
    const fitted_circuit *fitted = &s->best.fitted;
    *found = (stochsim_approximation){.lua = s->best.lua,
                                      .method = METHODS[fitted->method],
                                      .degree = fitted->method == METHOD_RESC ? fitted->size : 0,
                                      .n_states = fitted->method == METHOD_FSM ? fitted->size : 0,
                                      .core_area = s->best.core.area,
                                      .n_streams = s->best.core.n_streams,
                                      .n_input_streams = s->best.n_input_streams,
                                      .relative_error = fitted->error,
                                      .scale = s->target.scale,
                                      .offset = s->target.offset};
    s->best.lua = NULL;
    return simulate_best(s, engine, found, error);
}

stochsim_status stochsim_approximate(stochsim_engine *engine,
                                     const stochsim_synthesis_request *request,
                                     const stochsim_options *options,
                                     stochsim_approximation **found, stochsim_error *error) {
    synthesis *s = calloc(1, sizeof *s);
    *found = calloc(1, sizeof **found);
    stochsim_status status = s && *found ? STOCHSIM_OK : NO_MEMORY(error);
    if (status == STOCHSIM_OK) {
        s->request = request;
        s->options = options;
        status = approximate(s, engine, *found, error);
        forget_built(&s->best);
        forget_built(&s->trial);
    }
    free(s);
    if (status != STOCHSIM_OK) {
        stochsim_approximation_free(*found);
        *found = NULL;
    }
    return status;
}

void stochsim_approximation_free(stochsim_approximation *found) {
    if (found)
        free((char *)found->lua);
    free(found);
}
