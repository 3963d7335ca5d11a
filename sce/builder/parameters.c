/* What the options supply to a circuit: parameters and data. */
#include "sce/builder/builder.h"

#include <math.h>
#include <string.h>

static stochsim_status record(stochsim_builder *b, const char *name, const char *text) {
    stochsim_circuit *circuit = b->draft.circuit;
    EACH (param, circuit->params) {
        if (!same(name, param->name))
            continue;
        if (!same(text, param->value))
            return INVALID(FAILURE(b),
                           "the parameter '%s' was declared before with another default", name);
        return STOCHSIM_OK;
    }
    if (b->is_finished)
        return INVALID(FAILURE(b), "declare the parameter '%s' outside the exact model", name);
    if (circuit->params.count >= MAX_CIRCUIT_PARAMS)
        return INVALID(FAILURE(b), "the circuit has more than %d parameters", MAX_CIRCUIT_PARAMS);
    TRY(draft_charge(&b->draft, strlen(text)));
    stochsim_param added = {arena_text(&circuit->memory, name), arena_text(&circuit->memory, text)};
    APPEND(&circuit->memory, circuit->params, added);
    return STOCHSIM_OK;
}

static bool is_switched_on(stochsim_item params, const char *name) {
    stochsim_item given = param_of(params, name);
    return given.kind != STOCHSIM_ITEM_NOTHING &&
           !(given.kind == STOCHSIM_ITEM_FLAG && given.as.number == 0);
}

/* Each of these gives *value the parameter's type, and records it. */
static stochsim_status settle_list(stochsim_builder *b, const char *name, stochsim_item *value) {
    const double *numbers = NULL;
    size_t n_numbers = 0;
    TRY(read_list(b, *value, name, &numbers, &n_numbers));
    char *text = arena_alloc(&b->scratch, n_numbers, sizeof(number_text) + 1), *end = text;
    if (!text)
        return NO_MEMORY(FAILURE(b));
    for (size_t i = 0; i < n_numbers; i++)
        end = stpcpy(stpcpy(end, i ? "+" : ""), text_of_number(numbers[i]).text);
    *value = stochsim_numbers(numbers, n_numbers);
    return record(b, name, text);
}

static stochsim_status settle_number(stochsim_builder *b, const char *name, stochsim_item params,
                                     stochsim_item *value) {
    double number = 0, min = -INFINITY, max = INFINITY;
    if (value->kind == STOCHSIM_ITEM_TEXT && parse_number(value->as.text, &number))
        *value = stochsim_number(number);
    if (param_of(params, "min").kind != STOCHSIM_ITEM_NOTHING)
        TRY(read_real(param_of(params, "min"), "min", -INFINITY, INFINITY, &min, FAILURE(b)));
    if (param_of(params, "max").kind != STOCHSIM_ITEM_NOTHING)
        TRY(read_real(param_of(params, "max"), "max", -INFINITY, INFINITY, &max, FAILURE(b)));
    bool is_switch = is_switched_on(params, "integer") && min == 0 && max == 1;
    if (is_switch && value->kind == STOCHSIM_ITEM_TEXT &&
        (same(value->as.text, "true") || same(value->as.text, "false")))
        *value = stochsim_number(same(value->as.text, "true"));
    if (is_switched_on(params, "integer"))
        TRY(read_integer(*value, name, fmax(min, -0x1p53), fmin(max, 0x1p53), &(int64_t){0},
                         FAILURE(b)));
    TRY(read_real(*value, name, min, max, &number, FAILURE(b)));
    return record(b, name, text_of_number(number).text);
}

static stochsim_status settle_flag(stochsim_builder *b, const char *name, stochsim_item *value) {
    if (value->kind == STOCHSIM_ITEM_TEXT) {
        const char *text = value->as.text;
        *value =
            (stochsim_item){STOCHSIM_ITEM_FLAG, .as.number = same(text, "true") || same(text, "1")};
        if (value->as.number == 0 && !same(text, "false") && !same(text, "0"))
            return INVALID(FAILURE(b), "%s must be true or false, not '%s'", name, text);
    }
    return record(b, name, describe_item(*value).message);
}

static stochsim_status add_param(stochsim_builder *b, const char *name, stochsim_item usual,
                                 stochsim_item params, stochsim_item *value) {
    TRY(check_name(b, name, "param"));
    TRY(check_params(b, params, "param", (const char *[]){"min", "max", "integer", "list", NULL}));
    const char *supplied = stochsim_options_get_param(b->options, name);
    *value = supplied && *supplied ? stochsim_text(supplied) : usual;
    if (value->kind == STOCHSIM_ITEM_NOTHING)
        return record(b, name, "");
    if (is_array(usual) || is_switched_on(params, "list"))
        return settle_list(b, name, value);
    if (usual.kind == STOCHSIM_ITEM_TEXT)
        return record(b, name, value->as.text);
    return usual.kind == STOCHSIM_ITEM_FLAG ? settle_flag(b, name, value)
                                            : settle_number(b, name, params, value);
}

stochsim_item stochsim_add_param(stochsim_builder *b, const char *name, stochsim_item usual,
                                 stochsim_item params) {
    stochsim_item result = {0};
    ATTEMPT(b, add_param(b, name, usual, params, &result));
    return builder_result(b, result);
}

static stochsim_status read_data(stochsim_builder *b, const char *name, size_t *n_columns,
                                 stochsim_item *result) {
    TRY(check_name(b, name, "data"));
    const data_table *table = options_data(b->options, name);
    if (!table)
        return INVALID(FAILURE(b), "the data '%s' was not supplied; add --data %s=FILE.csv", name,
                       name);
    *n_columns = table->n_columns;
    *result = stochsim_numbers(table->values, table->n_rows * table->n_columns);
    return STOCHSIM_OK;
}

stochsim_item stochsim_read_data(stochsim_builder *b, const char *name, size_t *n_columns) {
    stochsim_item result = {0};
    *n_columns = 0;
    ATTEMPT(b, read_data(b, name, n_columns, &result));
    return builder_result(b, result);
}
