/* What a circuit knows of a sequence of frames: the values that it keeps, and its position. A kept
 * value is an input and an output. The job carries it from one to the other, so engines know
 * nothing of it. */
#include "sce/builder/builder.h"

#include <math.h>
#include <string.h>

enum { MAX_KEPT_VALUES = 256, USUAL_KEPT_BITS = 8 };
#define NEXT_SUFFIX "_next"

static stochsim_status add_frame_position(stochsim_builder *b, stochsim_item params,
                                          stochsim_item *result) {
    stochsim_input input = {
        .name = "frame_position", .n_bits = MAX_VALUE_BITS, .is_position = true};
    TRY(check_params(b, params, "frame_position", (const char *[]){"bits", NULL}));
    TRY(read_optional(b, param_of(params, "bits"), "frame_position: bits", 1, MAX_VALUE_BITS,
                      &input.n_bits));
    return find_or_add_input(b, input, result);
}

stochsim_item stochsim_add_frame_position(stochsim_builder *b, stochsim_item params) {
    stochsim_item result = {0};
    ATTEMPT(b, add_frame_position(b, params, &result));
    return builder_result(b, result);
}

static stochsim_status read_first(stochsim_builder *b, stochsim_item first, stochsim_input *input) {
    input->starts_from_pixel = first.kind == STOCHSIM_ITEM_TEXT && same(first.as.text, "current");
    if (input->starts_from_pixel)
        return STOCHSIM_OK;
    return read_optional(b, first, "kept: first, unless it is \"current\",", 0,
                         low_bits(input->n_bits), &input->first_code);
}

static stochsim_status add_kept(stochsim_builder *b, const char *name, stochsim_item params,
                                stochsim_item *result) {
    const size_t most_bytes = MAX_NAME_BYTES - strlen(NEXT_SUFFIX);
    stochsim_input input = {.name = name, .n_bits = USUAL_KEPT_BITS, .is_kept = true};
    TRY(check_name(b, name, "kept"));
    if (strlen(name) > most_bytes)
        return INVALID(FAILURE(b), "the name of a kept value may have %zu bytes", most_bytes);
    if (same(name, "current") || same(name, "previous"))
        return INVALID(FAILURE(b), "'%s' is a pixel, so a kept value needs another name", name);
    TRY(check_params(b, params, "kept", (const char *[]){"bits", "first", NULL}));
    TRY(read_optional(b, param_of(params, "bits"), "kept: bits", 1, MAX_VALUE_BITS, &input.n_bits));
    TRY(read_first(b, param_of(params, "first"), &input));
    bool is_new = stochsim_find_input(b->draft.circuit, name) == SIZE_MAX;
    if (is_new && b->kept.count == MAX_KEPT_VALUES)
        return INVALID(FAILURE(b), "the circuit keeps more than %d values", MAX_KEPT_VALUES);
    TRY(find_or_add_input(b, input, result));
    if (is_new)
        APPEND(&b->memory, b->kept, (kept_value){.input = result->index, .line = b->line});
    return STOCHSIM_OK;
}

stochsim_item stochsim_add_kept(stochsim_builder *b, const char *name, stochsim_item params) {
    stochsim_item result = {0};
    ATTEMPT(b, add_kept(b, name, params, &result));
    return builder_result(b, result);
}

static kept_value *find_kept(const stochsim_builder *b, stochsim_item item) {
    EACH (kept, b->kept)
        if (is_own(b, item, STOCHSIM_ITEM_INPUT) && kept->input == item.index)
            return kept;
    return NULL;
}

static stochsim_status set_kept(stochsim_builder *b, stochsim_item item, stochsim_item wires) {
    TRY(check_is_open(b));
    kept_value *kept = find_kept(b, item);
    if (!kept)
        return INVALID(FAILURE(b), "only a value from kept() can be set, and no other input");
    const stochsim_input *input = &b->draft.circuit->inputs.items[kept->input];
    if (kept->next.n_bits)
        return INVALID(FAILURE(b), "the kept value '%s' is already set", input->name);
    bus next;
    TRY(read_bus(b, wires, "set: the argument", &next));
    if (next.n_bits > input->n_bits)
        return INVALID(FAILURE(b),
                       "the kept value '%s' has %u bits, but this bus has %u; give only the wires "
                       "that are to be kept",
                       input->name, input->n_bits, next.n_bits);
    kept->next = bus_resize(&next, input->n_bits);
    return STOCHSIM_OK;
}

void stochsim_set_kept(stochsim_builder *b, stochsim_item kept, stochsim_item wires) {
    ATTEMPT(b, set_kept(b, kept, wires));
}

stochsim_status finish_kept_values(stochsim_builder *b) {
    stochsim_circuit *circuit = b->draft.circuit;
    if (!circuit->outputs.count)
        return STOCHSIM_OK; /* Such a circuit is refused when it is finished. */
    EACH (kept, b->kept) {
        stochsim_input *input = &circuit->inputs.items[kept->input];
        b->line = kept->line;
        if (!kept->next.n_bits)
            return INVALID(FAILURE(b), "the kept value '%s' is never set; give set() its next bits",
                           input->name);
        stochsim_output next = {.name = arena_printf(&b->memory, "%s" NEXT_SUFFIX, input->name),
                                .n_bits = input->n_bits,
                                .scale = 1,
                                .above = NAN,
                                .is_kept = true};
        input->next_output = circuit->outputs.count;
        TRY(append_output(b, next, &kept->next));
    }
    b->line = 0;
    circuit->summary.n_kept = b->kept.count;
    return STOCHSIM_OK;
}
