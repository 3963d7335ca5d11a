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

static uint64_t key_of(plan_request request) {
    const settings *values = request.values;
    uint64_t key = request.without;
    if (values->fault_rate > 0) {
        const uint32_t faults[] = {values->fault_model, values->allows_empty_classes,
                                   sites_may_be_counters(values) ? request.length : 0};
        key = digest_text(digest_bytes(key, faults, sizeof faults), values->fault_sites);
    }
    const stream_taps *taps = request.taps;
    if (taps && taps->fed.count)
        key = digest_bytes(digest_text(key, "fed"), taps->fed.items,
                           taps->fed.count * sizeof(uint32_t));
    if (taps && taps->watched.count)
        key = digest_bytes(digest_text(key, "watched"), taps->watched.items,
                           taps->watched.count * sizeof(uint32_t));
    return key;
}

static stochsim_status make_plan(const stochsim_circuit *circuit, plan_request request, plan **made,
                                 stochsim_error *error) {
    plan *p = calloc(1, sizeof *p);
    if (!p)
        return NO_MEMORY(error);
    p->key = key_of(request);
    p->identity = digest_identity(p);
    p->n_holders = 1;
    stochsim_status status = faults_insert(circuit, request.values, request.length, request.taps,
                                           &p->memory, &p->faulted, error);
    if (status == STOCHSIM_OK)
        status = schedule_make(circuit, &p->faulted.net, request.without, &p->memory, &p->program,
                               error);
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

stochsim_status plan_for(const stochsim_circuit *circuit, plan_request request, plan **found,
                         double *seconds, stochsim_error *error) {
    plan_shelf *shelf = circuit->plans.state;
    *found = NULL;
    /* Without faults the sites make no other plan, but a slip in them is still an error. */
    if (request.values->fault_rate == 0)
        TRY(sites_check(circuit, request.values, request.length, error));
    uint64_t key = key_of(request);
    stochsim_status status = STOCHSIM_OK;
    pthread_mutex_lock(&shelf->lock);
    size_t place = 0;
    while (shelf->plans[place] && shelf->plans[place]->key != key)
        place++;
    if (!shelf->plans[place]) {
        double start = seconds_now();
        status = make_plan(circuit, request, &shelf->plans[place], error);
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
