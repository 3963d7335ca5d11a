/* Makes items, takes them apart and puts them into words. */
#include "sce/builder/builder.h"

#include <math.h>

stochsim_item stochsim_nothing(void) {
    return (stochsim_item){.kind = STOCHSIM_ITEM_NOTHING};
}

stochsim_item stochsim_number(double number) {
    return (stochsim_item){STOCHSIM_ITEM_NUMBER, .as.number = number};
}

stochsim_item stochsim_text(const char *text) {
    return text ? (stochsim_item){STOCHSIM_ITEM_TEXT, .as.text = text} : stochsim_nothing();
}

stochsim_item stochsim_numbers(const double *numbers, size_t n_numbers) {
    return (stochsim_item){STOCHSIM_ITEM_NUMBERS, .n_items = n_numbers, .as.numbers = numbers};
}

stochsim_item stochsim_list(const stochsim_item *items, size_t n_items) {
    return (stochsim_item){STOCHSIM_ITEM_LIST, .n_items = n_items, .as.items = items};
}

stochsim_item stochsim_named(const char *name, stochsim_item item) {
    item.name = name;
    return item;
}

stochsim_item made_item(const stochsim_builder *b, stochsim_item_kind kind, uint32_t index) {
    return (stochsim_item){kind, index, .as.owner = b};
}

/* An element's results are sites, which are made one after another. */
stochsim_item stochsim_item_at(stochsim_item item, size_t index) {
    if (!is_array(item) || index >= item.n_items)
        return stochsim_nothing();
    if (item.kind == STOCHSIM_ITEM_BUS)
        return made_item(item.as.owner, STOCHSIM_ITEM_STREAM, item.index + (uint32_t)index);
    return item.kind == STOCHSIM_ITEM_LIST ? item.as.items[index]
                                           : stochsim_number(item.as.numbers[index]);
}

bool is_own(const stochsim_builder *b, stochsim_item item, stochsim_item_kind kind) {
    if (item.kind != kind || item.as.owner != b)
        return false;
    if (kind == STOCHSIM_ITEM_INPUT)
        return item.index < b->draft.circuit->inputs.count;
    return item.index <
           (kind == STOCHSIM_ITEM_SOURCE ? b->sources.count : b->draft.circuit->net.nodes.count);
}

stochsim_error describe_item(stochsim_item item) {
    static const char *const KINDS[] = {
        [STOCHSIM_ITEM_NOTHING] = "nil",     [STOCHSIM_ITEM_STREAM] = "a stream",
        [STOCHSIM_ITEM_BUS] = "a bus",       [STOCHSIM_ITEM_INPUT] = "an input value",
        [STOCHSIM_ITEM_SOURCE] = "a source", [STOCHSIM_ITEM_LIST] = "a table",
        [STOCHSIM_ITEM_NUMBERS] = "a table", [STOCHSIM_ITEM_CURVE] = "a function"};
    stochsim_error text;
    if (item.kind == STOCHSIM_ITEM_TEXT || item.kind == STOCHSIM_ITEM_FOREIGN)
        describe_error(&text, item.kind == STOCHSIM_ITEM_TEXT ? "'%s'" : "%s", item.as.text);
    else if (item.kind == STOCHSIM_ITEM_NUMBER)
        describe_error(&text, "%s",
                       isnan(item.as.number) ? "nan" : text_of_number(item.as.number).text);
    else if (item.kind == STOCHSIM_ITEM_FLAG)
        describe_error(&text, "%s", item.as.number != 0 ? "true" : "false");
    else
        describe_error(&text, "%s",
                       (size_t)item.kind < COUNT_OF(KINDS) ? KINDS[item.kind] : "an unknown item");
    return text;
}
