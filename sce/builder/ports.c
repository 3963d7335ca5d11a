/* A circuit's edges: its inputs, outputs and length. */
#include "sce/builder/builder.h"

#include <math.h>
#include <stdlib.h>

enum { PIXEL_BITS = 8, MAX_OFFSET = 4096, MAX_AGE = 1024 };

/* One comparator, with the top bit that means exactly 1, so that exports and costs can tell it from
 * the circuit's own logic. */
static void generate_stream(stochsim_builder *b, uint32_t input) {
    stochsim_circuit *circuit = b->draft.circuit;
    circuit_begin_cell(circuit, "stream", b->line);
    number_view *source =
        draft_add_source(&b->draft, &(number_source){&RANDOM_SOURCE, .is_outside = true});
    circuit_value value = input_value(circuit, input);
    bus number = {.n_bits = value.fraction.n_bits};
    for (unsigned depth = 0; depth < number.n_bits; depth++)
        number.bits[number.n_bits - 1 - depth] = view_bit(&circuit->net, source, depth);
    value.fraction.bits[value.fraction.n_bits++] = value.is_one;
    circuit->inputs.items[input].wire = circuit->sites.count;
    site *made = circuit_site_of(
        circuit, circuit_add_site(circuit, netlist_less(&circuit->net, &number, &value.fraction),
                                  NULL, true));
    if (made)
        made->is_bipolar = circuit->inputs.items[input].bipolar;
}

static void add_mask_wire(stochsim_builder *b, uint32_t input) {
    stochsim_circuit *circuit = b->draft.circuit;
    circuit_begin_cell(circuit, "mask_pixel", b->line);
    circuit->inputs.items[input].wire = circuit->sites.count;
    circuit_add_site(circuit, input_value(circuit, input).fraction.bits[0], NULL, true);
}

static bool are_declared_alike(const stochsim_input *a, const stochsim_input *b) {
    return a->n_bits == b->n_bits && a->bipolar == b->bipolar && a->is_pixel == b->is_pixel &&
           a->is_stream == b->is_stream && a->is_position == b->is_position &&
           a->is_kept == b->is_kept && a->starts_from_pixel == b->starts_from_pixel &&
           a->first_code == b->first_code && a->low == b->low && a->high == b->high;
}

stochsim_status find_or_add_input(stochsim_builder *b, stochsim_input wanted,
                                  stochsim_item *result) {
    stochsim_circuit *circuit = b->draft.circuit;
    size_t index = stochsim_find_input(circuit, wanted.name);
    if (index == SIZE_MAX) {
        TRY(check_is_open(b));
        index = circuit->inputs.count;
        if (index >= MAX_INPUTS)
            return INVALID(FAILURE(b), "the circuit has more than %d inputs", MAX_INPUTS);
        wanted.name = name_set_add(&circuit->input_names, &circuit->memory, wanted.name);
        APPEND(&circuit->memory, circuit->inputs, wanted);
        if (wanted.is_stream && !circuit->memory.failed)
            generate_stream(b, (uint32_t)index);
        if (wanted.is_mask_pixel && !circuit->memory.failed)
            add_mask_wire(b, (uint32_t)index);
        TRY(draft_status(&b->draft, FAILURE(b)));
    }
    const stochsim_input *known = &circuit->inputs.items[index];
    if (!are_declared_alike(known, &wanted))
        return INVALID(FAILURE(b), "the input '%s' was declared before, differently", wanted.name);
    *result = known->is_stream || known->is_mask_pixel
                  ? made_item(b, STOCHSIM_ITEM_STREAM, circuit->sites.items[known->wire].node)
                  : made_item(b, STOCHSIM_ITEM_INPUT, (uint32_t)index);
    return STOCHSIM_OK;
}

static stochsim_input usual_input(const char *name) {
    stochsim_input input = {name, .age = same(name, "previous")};
    input.is_pixel = input.age || same(name, "current");
    input.n_bits = input.is_pixel ? PIXEL_BITS : MAX_VALUE_BITS;
    return input;
}

stochsim_status add_input_of_width(stochsim_builder *b, const char *name, unsigned n_bits,
                                   stochsim_item *result) {
    TRY(check_name(b, name, "input"));
    stochsim_input input = usual_input(name);
    input.is_pixel &= n_bits == PIXEL_BITS;
    input.age *= input.is_pixel;
    input.n_bits = n_bits;
    return find_or_add_input(b, input, result);
}

static stochsim_status read_range(stochsim_builder *b, stochsim_item item, stochsim_input *input) {
    const double *ends = NULL;
    size_t n_ends = 0;
    if (item.kind == STOCHSIM_ITEM_NOTHING)
        return STOCHSIM_OK;
    TRY(read_list(b, item, "input: range", &ends, &n_ends));
    if (n_ends != 2 || !(ends[0] < ends[1]) || !isfinite(ends[1] - ends[0]))
        return INVALID(FAILURE(b), "input: range must be two numbers, the lower first");
    if (input->bipolar || input->is_pixel)
        return INVALID(FAILURE(b), "input: a range is not for a pixel, or a bipolar input");
    input->has_range = true;
    input->low = ends[0];
    input->high = ends[1];
    return STOCHSIM_OK;
}

static stochsim_status add_input(stochsim_builder *b, const char *name, stochsim_item params,
                                 stochsim_item *result) {
    TRY(check_name(b, name, "input"));
    TRY(check_params(b, params, "input", (const char *[]){"bits", "coding", "range", NULL}));
    stochsim_input input = usual_input(name);
    TRY(read_coding(b, params, &input.bipolar));
    TRY(read_range(b, param_of(params, "range"), &input));
    TRY(read_optional(b, param_of(params, "bits"), "input: bits", 1, MAX_VALUE_BITS,
                      &input.n_bits));
    if (input.is_pixel && input.n_bits != PIXEL_BITS)
        return INVALID(FAILURE(b),
                       "the input '%s' is a pixel, which has 8 bits; sng(x, {bits = %u}) makes a "
                       "narrower generator",
                       name, input.n_bits);
    return find_or_add_input(b, input, result);
}

stochsim_item stochsim_add_input(stochsim_builder *b, const char *name, stochsim_item params) {
    stochsim_item result = {0};
    ATTEMPT(b, add_input(b, name, params, &result));
    return builder_result(b, result);
}

static stochsim_status add_stream(stochsim_builder *b, const char *name, stochsim_item params,
                                  stochsim_item *result) {
    stochsim_input input = {name, MAX_VALUE_BITS, .is_stream = true, .takes_bits = true};
    TRY(check_name(b, name, "stream"));
    TRY(check_params(b, params, "stream", (const char *[]){"coding", NULL}));
    TRY(read_coding(b, params, &input.bipolar));
    return find_or_add_input(b, input, result);
}

stochsim_item stochsim_add_stream(stochsim_builder *b, const char *name, stochsim_item params) {
    stochsim_item result = {0};
    ATTEMPT(b, add_stream(b, name, params, &result));
    return builder_result(b, result);
}

static stochsim_status read_offset(stochsim_builder *b, stochsim_item item, const char *what,
                                   int *offset) {
    int64_t value = 0;
    if (item.kind != STOCHSIM_ITEM_NOTHING)
        TRY(read_integer(item, what, -MAX_OFFSET, MAX_OFFSET, &value, FAILURE(b)));
    *offset = (int)value;
    return STOCHSIM_OK;
}

/* Returns the length of the name. */
static int name_neighbour(char name[MAX_NAME_BYTES], const char *kind, const stochsim_input *at) {
    return snprintf(name, MAX_NAME_BYTES, "%s_%s%d_%s%d", kind, at->dx < 0 ? "m" : "", abs(at->dx),
                    at->dy < 0 ? "m" : "", abs(at->dy));
}

static stochsim_status add_pixel(stochsim_builder *b, stochsim_item dx, stochsim_item dy,
                                 stochsim_item age, stochsim_item *result) {
    char name[MAX_NAME_BYTES];
    stochsim_input input = {name, PIXEL_BITS, .is_pixel = true};
    TRY(read_offset(b, dx, "pixel: dx", &input.dx));
    TRY(read_offset(b, dy, "pixel: dy", &input.dy));
    TRY(read_optional(b, age, "pixel: age", 0, MAX_AGE, &input.age));
    int n_bytes = name_neighbour(name, "pixel", &input);
    if (input.age)
        snprintf(name + n_bytes, sizeof name - (size_t)n_bytes, "_%u", input.age);
    if (!input.dx && !input.dy && input.age <= 1)
        input.name = input.age ? "previous" : "current";
    return find_or_add_input(b, input, result);
}

stochsim_item stochsim_add_pixel(stochsim_builder *b, stochsim_item dx, stochsim_item dy,
                                 stochsim_item age) {
    stochsim_item result = {0};
    ATTEMPT(b, add_pixel(b, dx, dy, age, &result));
    return builder_result(b, result);
}

static stochsim_status add_mask_pixel(stochsim_builder *b, stochsim_item dx, stochsim_item dy,
                                      stochsim_item *result) {
    char name[MAX_NAME_BYTES];
    stochsim_input input = {.name = name, .n_bits = 1, .is_pixel = true, .is_mask_pixel = true};
    TRY(read_offset(b, dx, "mask_pixel: dx", &input.dx));
    TRY(read_offset(b, dy, "mask_pixel: dy", &input.dy));
    name_neighbour(name, "mask", &input);
    return find_or_add_input(b, input, result);
}

stochsim_item stochsim_add_mask_pixel(stochsim_builder *b, stochsim_item dx, stochsim_item dy) {
    stochsim_item result = {0};
    ATTEMPT(b, add_mask_pixel(b, dx, dy, &result));
    return builder_result(b, result);
}

static stochsim_status read_scale(stochsim_builder *b, stochsim_item params,
                                  stochsim_output *output) {
    const char *const names[] = {"scale", "offset", "above"};
    double *const members[] = {&output->scale, &output->offset, &output->above};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (param_of(params, names[i]).kind != STOCHSIM_ITEM_NOTHING)
            TRY(read_real(param_of(params, names[i]), names[i], -INFINITY, INFINITY, members[i],
                          FAILURE(b)));
    output->is_mask = !isnan(output->above);
    return read_coding(b, params, &output->bipolar);
}

stochsim_status append_output(stochsim_builder *b, stochsim_output output, const bus *wires) {
    stochsim_circuit *circuit = b->draft.circuit;
    if (stochsim_find_output(circuit, output.name) != SIZE_MAX)
        return INVALID(FAILURE(b), "there is already an output '%s'", output.name);
    if (circuit->outputs.count >= MAX_OUTPUTS)
        return INVALID(FAILURE(b), "the circuit has more than %d outputs", MAX_OUTPUTS);
    output.name = name_set_add(&circuit->output_names, &circuit->memory, output.name);
    APPEND(&circuit->memory, circuit->outputs, output);
    APPEND(&circuit->memory, circuit->net.outputs, *wires);
    return STOCHSIM_OK;
}

static stochsim_status add_output(stochsim_builder *b, const char *name, stochsim_item item,
                                  stochsim_item params) {
    stochsim_circuit *circuit = b->draft.circuit;
    bus wires;
    TRY(check_is_open(b));
    TRY(check_name(b, name, "output"));
    TRY(read_bus(b, item, "output: the second argument", &wires));
    TRY(check_params(b, params, "output",
                     (const char *[]){"coding", "scale", "offset", "above", NULL}));
    stochsim_output output = {.name = name, .n_bits = wires.n_bits, .scale = 1, .above = NAN};
    TRY(read_scale(b, params, &output));
    if (output.bipolar && wires.n_bits > 1) {
        if (!item.n_counted || item.n_counted > MAX_STREAMS)
            return INVALID(FAILURE(b), "only a parallel counter's bus can be a bipolar output; "
                                       "give another a scale and an offset");
        /* Each stream of a bipolar sum brings its own -1. */
        output.offset -= output.scale * (item.n_counted - 1);
    }
    if (params.kind == STOCHSIM_ITEM_NOTHING && is_bipolar_wire(circuit, wires.bits[0]))
        warn_of_coding(circuit, b->line, "this output");
    return append_output(b, output, &wires);
}

void stochsim_add_output(stochsim_builder *b, const char *name, stochsim_item wires,
                         stochsim_item params) {
    ATTEMPT(b, add_output(b, name, wires, params));
}

static stochsim_status fix_length(stochsim_builder *b, stochsim_item n_cycles) {
    int64_t length = 0;
    TRY(check_is_open(b));
    TRY(read_integer(n_cycles, "cycles", 1, STOCHSIM_MAX_LENGTH, &length, FAILURE(b)));
    b->draft.circuit->summary.fixed_length = (uint32_t)length;
    return STOCHSIM_OK;
}

void stochsim_fix_length(stochsim_builder *b, stochsim_item n_cycles) {
    ATTEMPT(b, fix_length(b, n_cycles));
}
