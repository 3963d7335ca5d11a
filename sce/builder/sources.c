/* Sources, and the ways to rewire one: permute, invert and delay. */
#include "sce/builder/builder.h"
#include "sce/elements/stepped.h"

#include <inttypes.h>

static stochsim_status give_view(stochsim_builder *b, number_view *view, stochsim_item *result) {
    *result = made_item(b, STOCHSIM_ITEM_SOURCE, (uint32_t)b->sources.count);
    APPEND(&b->memory, b->sources, view);
    return STOCHSIM_OK;
}

/* As the option `source` would spell it. */
static stochsim_status spell_option(stochsim_item value, const char *name, stochsim_error *text,
                                    stochsim_error *error) {
    int64_t number = 0;
    text->message[0] = '\0';
    if (value.kind == STOCHSIM_ITEM_FLAG || value.kind == STOCHSIM_ITEM_TEXT) {
        extend_error(text, "%s",
                     value.kind == STOCHSIM_ITEM_TEXT ? value.as.text
                                                      : describe_item(value).message);
    } else if (!is_array(value)) {
        TRY(read_integer(value, name, 0, UINT32_MAX, &number, error));
        extend_error(text, "%" PRId64, number);
    }
    for (size_t i = 0; is_array(value) && i < MIN(value.n_items, SOURCE_BITS + 1); i++) {
        TRY(read_integer(stochsim_item_at(value, i), name, 1, SOURCE_BITS, &number, error));
        extend_error(text, "%s%" PRId64, i ? "+" : "", number);
    }
    return STOCHSIM_OK;
}

static bool is_stepped(stochsim_item params) {
    return param_of(params, "enable").kind != STOCHSIM_ITEM_NOTHING;
}

static stochsim_status read_options(stochsim_builder *b, stochsim_item params,
                                    number_source *source) {
    for (size_t i = 0; i < params.n_items; i++) {
        stochsim_item value = params.as.items[i];
        const char *name = value.name ? value.name : "(unnamed)";
        stochsim_error text;
        bool is_of_stepping = same(name, "enable") || (same(name, "wrap") && is_stepped(params));
        if (is_of_stepping || (source->kind->takes_numbers && same(name, "numbers")))
            continue;
        TRY(spell_option(value, name, &text, FAILURE(b)));
        TRY(source_set_option(source, name, text.message, FAILURE(b)));
    }
    return source_check(source, FAILURE(b));
}

static stochsim_status read_numbers(stochsim_builder *b, stochsim_item listed,
                                    number_source *source) {
    if (listed.kind == STOCHSIM_ITEM_NOTHING)
        return INVALID(
            FAILURE(b),
            "a table source needs its numbers: source(\"table\", {numbers = data(\"r\")})");
    const double *numbers = NULL;
    size_t n_numbers = 0;
    TRY(read_list(b, listed, "source: numbers", &numbers, &n_numbers));
    TRY(draft_charge(&b->draft, n_numbers * sizeof(uint32_t)));
    return source_set_table(source, &b->draft.circuit->memory, numbers, n_numbers, 1, FAILURE(b));
}

/* It is a cell, whose one site is its enable; its flip-flops take their name from that. */
static stochsim_status add_stepped(stochsim_builder *b, const number_source *source,
                                   stochsim_item params, stochsim_item *result) {
    wire enable = WIRE_0;
    uint32_t wrap = 0;
    number_view *view = NULL;
    TRY(read_stream(b, param_of(params, "enable"), "source: enable", &enable));
    TRY(read_optional(b, param_of(params, "wrap"), "source: wrap", 1, STOCHSIM_MAX_LENGTH, &wrap));
    circuit_begin_cell(b->draft.circuit, "stepped_source", b->line);
    TRY(draft_status(&b->draft, FAILURE(b)));
    enable = circuit_add_site(b->draft.circuit, enable, NULL, false);
    TRY(draft_add_stepped(&b->draft, *source, enable, wrap, &view, FAILURE(b)));
    return give_view(b, view, result);
}

static stochsim_status add_source(stochsim_builder *b, const char *kind, stochsim_item params,
                                  stochsim_item *result) {
    TRY(check_is_open(b));
    bool has_params = params.kind != STOCHSIM_ITEM_NOTHING;
    if (!kind && !has_params)
        return give_view(b, draft_run_source(&b->draft), result);
    if (!kind || (has_params && params.kind != STOCHSIM_ITEM_LIST))
        return INVALID(FAILURE(b),
                       "write source(), or a kind and its options: source(\"lfsr\", {width = 8})");
    number_source source;
    TRY(source_parse(&source, kind, FAILURE(b)));
    if (has_params)
        TRY(read_options(b, params, &source));
    if (source.kind->takes_numbers)
        TRY(read_numbers(b, param_of(params, "numbers"), &source));
    if (is_stepped(params))
        return add_stepped(b, &source, params, result);
    return give_view(b, draft_add_source(&b->draft, &source), result);
}

stochsim_item stochsim_add_source(stochsim_builder *b, const char *kind, stochsim_item params) {
    stochsim_item result = {0};
    ATTEMPT(b, add_source(b, kind, params, &result));
    return builder_result(b, result);
}

static stochsim_status rewire(stochsim_builder *b, stochsim_item source, const char *who,
                              number_view **view) {
    TRY(check_is_open(b));
    if (!is_own(b, source, STOCHSIM_ITEM_SOURCE))
        return INVALID(FAILURE(b), "%s needs a source, not %s", who, describe_item(source).message);
    TRY(draft_charge(&b->draft, 2 * sizeof(number_view)));
    *view = draft_rewire(&b->draft, b->sources.items[source.index]);
    TRY(draft_status(&b->draft, FAILURE(b)));
    return *view ? STOCHSIM_OK : NO_MEMORY(FAILURE(b));
}

/* Bit i of the result, from the top, is bit order[i] of the source. */
static stochsim_status permute(stochsim_builder *b, stochsim_item source, stochsim_item listed,
                               stochsim_item *result) {
    number_view *view = NULL;
    const double *order = NULL;
    size_t n_bits = 0;
    TRY(rewire(b, source, "permute", &view));
    TRY(read_list(b, listed, "permute: the order", &order, &n_bits));
    uint64_t seen = 0;
    for (size_t i = 0; i < MIN(n_bits, SOURCE_BITS); i++) {
        bool is_bit = order[i] >= 1 && order[i] <= SOURCE_BITS && order[i] == (int)order[i];
        view->takes_from[i] = is_bit ? (uint8_t)(order[i] - 1) : SOURCE_BITS;
        seen |= UINT64_C(1) << view->takes_from[i];
    }
    if (n_bits > SOURCE_BITS || seen != low_bits((unsigned)n_bits))
        return INVALID(
            FAILURE(b),
            "permute: the order must hold each of 1 to n once, for n up to 32; 1 is the top bit");
    view->n_permuted = (uint8_t)n_bits;
    return give_view(b, view, result);
}

stochsim_item stochsim_permute_source(stochsim_builder *b, stochsim_item source,
                                      stochsim_item order) {
    stochsim_item result = {0};
    ATTEMPT(b, permute(b, source, order, &result));
    return builder_result(b, result);
}

static stochsim_status invert(stochsim_builder *b, stochsim_item source, stochsim_item *result) {
    number_view *view = NULL;
    TRY(rewire(b, source, "invert", &view));
    view->inverts = true;
    return give_view(b, view, result);
}

stochsim_item stochsim_invert_source(stochsim_builder *b, stochsim_item source) {
    stochsim_item result = {0};
    ATTEMPT(b, invert(b, source, &result));
    return builder_result(b, result);
}

stochsim_status delay_source(stochsim_builder *b, stochsim_item ports, stochsim_item params,
                             stochsim_item *result) {
    number_view *view = NULL;
    TRY(rewire(b, stochsim_item_at(ports, 0), "delay", &view));
    TRY(check_params(b, params, "delay", (const char *[]){"cycles", NULL}));
    view->delay = 1;
    stochsim_item cycles =
        ports.n_items > 1 ? stochsim_item_at(ports, 1) : param_of(params, "cycles");
    TRY(read_optional(b, cycles, "delay: cycles", 0, MAX_SOURCE_DELAY, &view->delay));
    return give_view(b, view, result);
}
