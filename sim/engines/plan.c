#include "sim/engines/plan.h"

#include "sim/support/digest.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

/* The newest plan is always kept, and older ones while they are small enough together. */
enum { MOST_KEPT = 16, MOST_OLDER_NODES = 1 << 21 };

typedef struct {
    pthread_mutex_t lock;
    plan *plans[MOST_KEPT + 1]; /* The most recently used first; NULL after the last. */
} plan_shelf;

void plan_release(plan *held) {
    if (!held || --held->n_holders)
        return;
    arena_free(&held->memory);
    free(held);
}

static void drop_from(plan_shelf *shelf, size_t first) {
    for (size_t i = first; i <= MOST_KEPT; i++) {
        plan_release(shelf->plans[i]);
        shelf->plans[i] = NULL;
    }
}

static void free_shelf(void *state) {
    plan_shelf *shelf = state;
    drop_from(shelf, 0);
    pthread_mutex_destroy(&shelf->lock);
}

stochsim_status circuit_start_plans(stochsim_circuit *circuit, stochsim_error *error) {
    plan_shelf *shelf = ARENA_ARRAY(&circuit->memory, plan_shelf, 1);
    if (!shelf)
        return NO_MEMORY(error);
    pthread_mutex_init(&shelf->lock, NULL);
    circuit->plans = (attachment){shelf, free_shelf};
    return STOCHSIM_OK;
}

static uint64_t plan_key(fault_request request, optimisation_off without) {
    const settings *values = request.values;
    protection protect = values->protect;
    bool needs_length = protect.n_repeats || has_upsets(request) ||
                        (has_faults(request) && sites_may_need_length(values));
    const uint32_t shape[] = {without,
                              request.use,
                              protect.is_tmr,
                              protect.n_repeats,
                              needs_length ? request.length : 0,
                              values->is_one_chip,
                              has_faults(request) || values->is_one_chip ? values->fault_model : 0};
    uint64_t key = digest_bytes(0, shape, sizeof shape);
    if (has_faults(request))
        key = digest_text(key + values->allows_empty_classes, values->fault_sites);
    const stream_taps *taps = request.taps;
    if (taps && taps->fed.count)
        key = digest_bytes(digest_text(key, "fed"), taps->fed.items,
                           taps->fed.count * sizeof(uint32_t));
    if (taps && taps->watched.count)
        key = digest_bytes(digest_text(key, "watched"), taps->watched.items,
                           taps->watched.count * sizeof(uint32_t));
    return key;
}

static stochsim_status make_plan(const stochsim_circuit *circuit, fault_request request,
                                 optimisation_off without, plan **made, stochsim_error *error) {
    plan *p = calloc(1, sizeof *p);
    if (!p)
        return NO_MEMORY(error);
    p->key = plan_key(request, without);
    p->identity = digest_identity(p);
    p->n_holders = 1;
    stochsim_status status = faults_insert(circuit, request, &p->memory, &p->faulted, error);
    if (status == STOCHSIM_OK)
        status = schedule_make(p->faulted.circuit, &p->faulted.net, without, &p->memory,
                               &p->program, error);
    p->program.table_varies |= request.use == FOR_VARIANTS && p->program.columns.count;
    if (status == STOCHSIM_OK)
        *made = p;
    else
        plan_release(p);
    return status;
}

static void put_first(plan_shelf *shelf, size_t place) {
    plan *newest = shelf->plans[place];
    memmove(shelf->plans + 1, shelf->plans, place * sizeof(plan *));
    shelf->plans[0] = newest;
    size_t n_kept = 1, n_nodes = 0;
    for (; n_kept < MOST_KEPT && shelf->plans[n_kept]; n_kept++) {
        n_nodes += shelf->plans[n_kept]->faulted.net.nodes.count;
        if (n_nodes > MOST_OLDER_NODES)
            break;
    }
    drop_from(shelf, n_kept);
}

stochsim_status plan_for(const stochsim_circuit *circuit, fault_request request,
                         optimisation_off without, plan **found, double *seconds,
                         stochsim_error *error) {
    plan_shelf *shelf = circuit->plans.state;
    *found = NULL;
    /* Without faults the sites make no other plan, but a slip in them is still an error. */
    if (!has_faults(request))
        TRY(sites_check(circuit, request.values, request.length, error));
    uint64_t key = plan_key(request, without);
    stochsim_status status = STOCHSIM_OK;
    pthread_mutex_lock(&shelf->lock);
    size_t place = 0;
    while (shelf->plans[place] && shelf->plans[place]->key != key)
        place++;
    if (!shelf->plans[place]) {
        double start = seconds_now();
        status = make_plan(circuit, request, without, &shelf->plans[place], error);
        *seconds += seconds_now() - start;
    }
    if (status == STOCHSIM_OK) {
        *found = shelf->plans[place];
        (*found)->n_holders++;
        put_first(shelf, place);
    }
    pthread_mutex_unlock(&shelf->lock);
    return status;
}
