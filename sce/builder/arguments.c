/* Reads the builder's arguments, or fails with a message that says what would do. */
#include "sce/builder/builder.h"

#include <math.h>
#include <string.h>

stochsim_status read_stream(stochsim_builder *b, stochsim_item item, const char *what,
                            wire *stream) {
    bool is_number = item.kind == STOCHSIM_ITEM_NUMBER;
    if (is_own(b, item, STOCHSIM_ITEM_STREAM) ||
        (is_number && (item.as.number == 0 || item.as.number == 1))) {
        *stream = !is_number ? item.index : item.as.number == 1 ? WIRE_1 : WIRE_0;
        return STOCHSIM_OK;
    }
    if (item.kind == STOCHSIM_ITEM_STREAM)
        return INVALID(FAILURE(b), "%s is a stream of another circuit", what);
    const char *hint =
        is_number || item.kind == STOCHSIM_ITEM_INPUT ? "; sng() makes a stream of it" : "";
    if (item.kind == STOCHSIM_ITEM_NOTHING)
        hint = "; a wire cannot be used before it is made, as that would be a loop with no delay: "
               "feedback needs register()";
    return INVALID(FAILURE(b), "%s must be a stream, not %s%s", what, describe_item(item).message,
                   hint);
}

stochsim_status read_streams(stochsim_builder *b, stochsim_item item, const char *what, size_t most,
                             wire *streams, size_t *n_streams) {
    *n_streams = is_array(item) ? item.n_items : 1;
    if (*n_streams < 1 || *n_streams > most)
        return INVALID(FAILURE(b), "%s must hold 1 to %zu wires, not %zu", what, most, *n_streams);
    for (size_t i = 0; i < *n_streams; i++)
        TRY(read_stream(b, is_array(item) ? stochsim_item_at(item, i) : item, what, &streams[i]));
    return STOCHSIM_OK;
}

stochsim_status read_bus(stochsim_builder *b, stochsim_item item, const char *what, bus *wires) {
    if (item.kind == STOCHSIM_ITEM_INPUT)
        return INVALID(
            FAILURE(b),
            "%s must be wires, not an input value; sng() makes a stream of it, and bits() a bus",
            what);
    size_t n_bits = 0;
    *wires = (bus){0};
    TRY(read_streams(b, item, what, MAX_BUS_BITS, wires->bits, &n_bits));
    wires->n_bits = (unsigned)n_bits;
    return STOCHSIM_OK;
}

stochsim_status read_real(stochsim_item item, const char *what, double min, double max,
                          double *value, stochsim_error *error) {
    *value = item.kind == STOCHSIM_ITEM_NUMBER ? item.as.number : NAN;
    if (isfinite(*value) && *value >= min && *value <= max)
        return STOCHSIM_OK;
    if (isinf(min) && isinf(max))
        return INVALID(error, "%s must be a number, not %s", what, describe_item(item).message);
    return INVALID(error, "%s must be a number from %s to %s, not %s", what,
                   text_of_number(min).text, text_of_number(max).text, describe_item(item).message);
}

stochsim_status read_integer(stochsim_item item, const char *what, double min, double max,
                             int64_t *value, stochsim_error *error) {
    double number = item.kind == STOCHSIM_ITEM_NUMBER ? item.as.number : NAN;
    if (!(number >= min && number <= max) || number != floor(number))
        return INVALID(error, "%s must be a whole number from %.0f to %.0f, not %s", what, min, max,
                       describe_item(item).message);
    *value = (int64_t)number;
    return STOCHSIM_OK;
}

stochsim_status read_optional(stochsim_builder *b, stochsim_item item, const char *what,
                              uint32_t min, uint32_t max, uint32_t *value) {
    int64_t read = *value;
    if (item.kind != STOCHSIM_ITEM_NOTHING)
        TRY(read_integer(item, what, min, max, &read, FAILURE(b)));
    *value = (uint32_t)read;
    return STOCHSIM_OK;
}

typedef LIST(double) number_list;

static stochsim_status read_list_text(stochsim_builder *b, const char *text, const char *what,
                                      number_list *list) {
    char *start = (char *)arena_text(&b->scratch, text);
    TRY(arena_status(&b->scratch, FAILURE(b)));
    for (char *end = start; list->count <= MAX_LIST; end++) {
        if (*end && (*end != '+' || end == start || end[-1] == 'e' || end[-1] == 'E'))
            continue;
        bool is_last = !*end;
        double value = 0;
        *end = '\0';
        if (!parse_number(start, &value))
            return INVALID(FAILURE(b), "%s must be numbers joined by +, not '%s'", what, text);
        APPEND(&b->scratch, *list, value);
        if (is_last)
            break;
        start = end + 1;
    }
    return STOCHSIM_OK;
}

static stochsim_status read_rows(stochsim_builder *b, stochsim_item rows, const char *what,
                                 number_list *list) {
    for (size_t r = 0; r < rows.n_items; r++) {
        stochsim_item row = stochsim_item_at(rows, r);
        for (size_t i = 0; i < (is_array(row) ? row.n_items : 1) && list->count <= MAX_LIST; i++) {
            double value = 0;
            TRY(read_real(is_array(row) ? stochsim_item_at(row, i) : row, what, -INFINITY, INFINITY,
                          &value, FAILURE(b)));
            APPEND(&b->scratch, *list, value);
        }
    }
    return STOCHSIM_OK;
}

stochsim_status read_list(stochsim_builder *b, stochsim_item item, const char *what,
                          const double **numbers, size_t *n_numbers) {
    number_list list = {0};
    if (is_array(item))
        TRY(read_rows(b, item, what, &list));
    else if (item.kind == STOCHSIM_ITEM_TEXT)
        TRY(read_list_text(b, item.as.text, what, &list));
    else
        return INVALID(FAILURE(b), "%s must be an array of numbers, not %s", what,
                       describe_item(item).message);
    TRY(arena_status(&b->scratch, FAILURE(b)));
    if (list.count < 1 || list.count > MAX_LIST)
        return INVALID(FAILURE(b), "%s must hold 1 to %d numbers", what, MAX_LIST);
    *numbers = list.items;
    *n_numbers = list.count;
    return STOCHSIM_OK;
}

stochsim_status check_name(stochsim_builder *b, const char *name, const char *what) {
    size_t n_bytes = name ? strlen(name) : 0;
    bool is_valid = n_bytes > 0 && n_bytes <= MAX_NAME_BYTES;
    for (size_t i = 0; is_valid && i < n_bytes; i++)
        is_valid = (unsigned char)name[i] >= ' ' && name[i] != '\x7f';
    if (!is_valid)
        return INVALID(FAILURE(b),
                       "%s needs a name first: text of 1 to %d bytes, with no control characters",
                       what, MAX_NAME_BYTES);
    return STOCHSIM_OK;
}

static stochsim_status check_param(const char *name, const char *who, const char *const *known,
                                   stochsim_error *error) {
    for (size_t i = 0; known[i]; i++)
        if (same(known[i], name))
            return STOCHSIM_OK;
    name_search search = {.typed = name};
    for (size_t i = 0; known[i]; i++)
        offer_name(&search, known[i]);
    describe_error(error, "%s: unknown parameter '%s'%s", who, name,
                   known[0] ? "" : "; it has none");
    for (size_t i = 0; known[i] && !search.nearest; i++)
        extend_error(error, "%s%s", i ? ", " : "; it has ", known[i]);
    suggest_name(error, &search);
    return STOCHSIM_INVALID;
}

stochsim_status check_params(stochsim_builder *b, stochsim_item params, const char *who,
                             const char *const *known) {
    if (params.kind == STOCHSIM_ITEM_NOTHING)
        return STOCHSIM_OK;
    if (params.kind != STOCHSIM_ITEM_LIST)
        return INVALID(FAILURE(b), "%s takes its parameters in a table, not as %s", who,
                       describe_item(params).message);
    for (size_t i = 0; i < params.n_items; i++)
        TRY(check_param(params.as.items[i].name ? params.as.items[i].name : "(unnamed)", who, known,
                        FAILURE(b)));
    return STOCHSIM_OK;
}

stochsim_item param_of(stochsim_item params, const char *name) {
    for (size_t i = params.kind == STOCHSIM_ITEM_LIST ? params.n_items : 0; i-- > 0;)
        if (params.as.items[i].name && same(params.as.items[i].name, name))
            return params.as.items[i];
    return stochsim_nothing();
}

stochsim_status read_coding(stochsim_builder *b, stochsim_item params, bool *is_bipolar) {
    stochsim_item coding = param_of(params, "coding");
    const char *text = coding.kind == STOCHSIM_ITEM_TEXT ? coding.as.text : "";
    *is_bipolar = same(text, "bipolar");
    if (coding.kind != STOCHSIM_ITEM_NOTHING && !*is_bipolar && !same(text, "unipolar"))
        return INVALID(FAILURE(b), "coding must be unipolar or bipolar, not %s",
                       describe_item(coding).message);
    return STOCHSIM_OK;
}
