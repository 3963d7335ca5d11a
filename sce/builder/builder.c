/* A builder's life, from its first call to the finished circuit. */
#include "sce/builder/builder.h"

#include "sim/engines/plan.h"
#include "sim/review/review.h"
#include "sim/sources/list.h"
#include "sim/support/digest.h"

#include <stdlib.h>

stochsim_builder *stochsim_builder_new(const char *name, const stochsim_options *options) {
    stochsim_builder *b = calloc(1, sizeof *b);
    if (!b)
        return NULL;
    b->draft.options = b->options = stochsim_options_copy(options);
    b->draft.circuit = circuit_new(name);
    const element *e = NULL;
    for (size_t i = 0; (e = element_at(i)); i++) {
        name_set_add(&b->element_names, &b->memory, e->topic.name);
        APPEND(&b->memory, b->elements, e);
    }
    if (b->options && b->draft.circuit && !b->memory.failed)
        return b;
    stochsim_builder_free(b);
    return NULL;
}

void stochsim_builder_free(stochsim_builder *b) {
    if (!b)
        return;
    if (!b->is_finished)
        stochsim_circuit_free(b->draft.circuit);
    stochsim_options_free(b->options);
    arena_free(&b->memory);
    arena_free(&b->scratch);
    free(b);
}

bool builder_begin(stochsim_builder *b) {
    if (b)
        arena_free(&b->scratch);
    return b && b->draft.status == STOCHSIM_OK;
}

void builder_end(stochsim_builder *b, stochsim_status status) {
    if (b->memory.failed || b->scratch.failed)
        status = NO_MEMORY(FAILURE(b));
    b->draft.status = status == STOCHSIM_OK ? draft_status(&b->draft, FAILURE(b)) : status;
}

stochsim_item builder_result(const stochsim_builder *b, stochsim_item item) {
    return b && b->draft.status == STOCHSIM_OK ? item : stochsim_nothing();
}

stochsim_status check_is_open(stochsim_builder *b) {
    if (b->is_finished)
        return INVALID(FAILURE(b),
                       "the exact model works on numbers, and cannot add to the circuit");
    return STOCHSIM_OK;
}

stochsim_status stochsim_builder_status(stochsim_builder *b, stochsim_error *error) {
    if (!b)
        return NO_MEMORY(error);
    stochsim_status status = b->draft.status;
    if (b->is_finished)
        b->draft.status = STOCHSIM_OK;
    return status == STOCHSIM_OK ? status : FAIL(error, status, "%s", FAILURE(b)->message);
}

void stochsim_builder_set_line(stochsim_builder *b, int line) {
    if (b)
        b->line = line;
}

static stochsim_status keep_model(stochsim_builder *b, stochsim_model *model, attachment *context) {
    TRY(check_is_open(b));
    stochsim_circuit *circuit = b->draft.circuit;
    if (circuit->summary.has_exact)
        return INVALID(
            FAILURE(b),
            "there is already an exact model; one function returns a value for each output");
    circuit->summary.has_exact = true;
    circuit->compute_model = model;
    circuit->model = *context;
    context->free = NULL;
    return STOCHSIM_OK;
}

void stochsim_set_model(stochsim_builder *b, stochsim_model *model, void *context,
                        void (*free_context)(void *context)) {
    attachment given = {context, free_context};
    ATTEMPT(b, keep_model(b, model, &given));
    if (given.free)
        given.free(context);
}

/* On failure, b->line is where the cause is. */
static stochsim_status finish(stochsim_builder *b) {
    stochsim_circuit *circuit = b->draft.circuit;
    TRY(check_is_open(b));
    b->line = 0;
    TRY(finish_kept_values(b));
    TRY(finish_wires(b));
    TRY(source_list_check_count(stochsim_options_get(b->options, "source"), b->draft.n_run_sources,
                                FAILURE(b)));
    TRY(circuit_finish(circuit, FAILURE(b)));
    TRY(circuit_start_plans(circuit, FAILURE(b)));
    circuit->summary.model_digest = digest_identity(circuit);
    TRY(warn_of_dependent_products(&b->draft, FAILURE(b)));
    return circuit_review(circuit, b->options, FAILURE(b));
}

stochsim_status stochsim_builder_finish(stochsim_builder *b, stochsim_circuit **circuit,
                                        stochsim_error *error) {
    *circuit = NULL;
    if (!b)
        return NO_MEMORY(error);
    ATTEMPT(b, finish(b));
    if (b->draft.status != STOCHSIM_OK)
        return FAIL(error, b->draft.status, "%s: %s",
                    circuit_place(b->draft.circuit, b->line).message, FAILURE(b)->message);
    b->is_finished = true;
    *circuit = b->draft.circuit;
    return STOCHSIM_OK;
}
