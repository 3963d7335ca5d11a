/* The builder's state, and how its files read their arguments. `what` names one in messages. */
#ifndef SCE_BUILDER_H
#define SCE_BUILDER_H

#include "sce/elements/element.h"

enum { MAX_INPUTS = 1 << 16, MAX_OUTPUTS = 1 << 16, MAX_CIRCUIT_PARAMS = 256 };

typedef struct {
    wire q, flip_flop;
    int line;
    bool is_set;
} open_register;

typedef struct {
    uint32_t input;
    int line;
    bus next; /* It has no bits until it is set. */
} kept_value;

struct stochsim_builder {
    draft draft;
    stochsim_options *options;
    bool is_finished; /* The circuit is then no longer the builder's. */
    int line;
    arena memory, scratch; /* The second lasts for one call. */
    LIST(open_register) registers;
    LIST(kept_value) kept;
    LIST(number_view *) sources;
    name_set element_names, instance_names;
    LIST(const element *) elements;
    uint32_t last_wholes[MAX_PARAMS]; /* The parameters of the last element, as it settled them. */
};

/* Makes a call that writes its error to FAILURE(b), unless the builder has failed before. */
#define ATTEMPT(b, call)            \
    do {                            \
        if (builder_begin(b))       \
            builder_end(b, (call)); \
    } while (0)
#define FAILURE(b) (&(b)->draft.failure)

bool builder_begin(stochsim_builder *b);
void builder_end(stochsim_builder *b, stochsim_status status);
/* `item`, or nothing if the builder has failed. */
stochsim_item builder_result(const stochsim_builder *b, stochsim_item item);
/* Fails once the circuit is finished. */
stochsim_status check_is_open(stochsim_builder *b);
stochsim_item made_item(const stochsim_builder *b, stochsim_item_kind kind, uint32_t index);
/* A unipolar input, which may be wider than an element takes. */
stochsim_status add_input_of_width(stochsim_builder *b, const char *name, unsigned n_bits,
                                   stochsim_item *result);
/* Gives the input of this name, and adds it if it is new. */
stochsim_status find_or_add_input(stochsim_builder *b, stochsim_input wanted,
                                  stochsim_item *result);
stochsim_status append_output(stochsim_builder *b, stochsim_output output, const bus *wires);
/* Adds an output for each kept value, after the author's own. */
stochsim_status finish_kept_values(stochsim_builder *b);
/* Checks the registers, and gives outputs' names to their wires. */
stochsim_status finish_wires(stochsim_builder *b);
/* The element `delay` on a source. */
stochsim_status delay_source(stochsim_builder *b, stochsim_item ports, stochsim_item params,
                             stochsim_item *result);

stochsim_error describe_item(stochsim_item item);
static inline bool is_array(stochsim_item item) {
    return item.kind == STOCHSIM_ITEM_LIST || item.kind == STOCHSIM_ITEM_BUS ||
           item.kind == STOCHSIM_ITEM_NUMBERS;
}
/* Whether this builder made the item, and it is of this kind. */
bool is_own(const stochsim_builder *b, stochsim_item item, stochsim_item_kind kind);

stochsim_status read_stream(stochsim_builder *b, stochsim_item item, const char *what,
                            wire *stream);
/* A stream, or an array of up to `most`. */
stochsim_status read_streams(stochsim_builder *b, stochsim_item item, const char *what, size_t most,
                             wire *streams, size_t *n_streams);
stochsim_status read_bus(stochsim_builder *b, stochsim_item item, const char *what, bus *wires);
stochsim_status read_real(stochsim_item item, const char *what, double min, double max,
                          double *value, stochsim_error *error);
stochsim_status read_integer(stochsim_item item, const char *what, double min, double max,
                             int64_t *value, stochsim_error *error);
/* Leaves *value as it is if the item is nothing. */
stochsim_status read_optional(stochsim_builder *b, stochsim_item item, const char *what,
                              uint32_t min, uint32_t max, uint32_t *value);
/* An array of numbers or of rows of numbers, or text such as 1+2+3. The result is in b->scratch. */
stochsim_status read_list(stochsim_builder *b, stochsim_item item, const char *what,
                          const double **numbers, size_t *n_numbers);
stochsim_status check_name(stochsim_builder *b, const char *name, const char *what);

/* `params` must be nothing, or a list whose names are all among `known`, which ends with NULL. */
stochsim_status check_params(stochsim_builder *b, stochsim_item params, const char *who,
                             const char *const *known);
/* Nothing if it is absent. */
stochsim_item param_of(stochsim_item params, const char *name);
stochsim_status read_coding(stochsim_builder *b, stochsim_item params, bool *is_bipolar);

#endif
