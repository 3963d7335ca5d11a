/* Makes a circuit from its parts. Lua is a translation into these calls, so the manual's page on
 * Lua gives their parameters and limits too.
 *
 * A builder keeps its first failure, after which calls do nothing and give nothing. So it is enough
 * to check stochsim_builder_finish. */
#ifndef STOCHSIM_BUILDER_H
#define STOCHSIM_BUILDER_H

#include "circuit.h"

STOCHSIM_BEGIN

typedef struct stochsim_builder stochsim_builder;

typedef enum {
    STOCHSIM_ITEM_NOTHING,
    /* The builder makes these four. */
    STOCHSIM_ITEM_STREAM,
    STOCHSIM_ITEM_BUS, /* n_items streams, least significant first. A list of streams serves too. */
    STOCHSIM_ITEM_INPUT,
    STOCHSIM_ITEM_SOURCE,
    STOCHSIM_ITEM_NUMBER, /* 0 and 1 serve as constant streams. */
    STOCHSIM_ITEM_FLAG,   /* as.number is 0 or 1. */
    STOCHSIM_ITEM_TEXT,
    STOCHSIM_ITEM_LIST,
    STOCHSIM_ITEM_NUMBERS,
    STOCHSIM_ITEM_CURVE,  /* as.numbers: a function at the midpoints of STOCHSIM_CURVE_POINTS parts
                             of [0, 1]. */
    STOCHSIM_ITEM_FOREIGN /* What a front end cannot translate. as.text says what it is, for
                             messages. */
} stochsim_item_kind;

#define STOCHSIM_CURVE_POINTS 8192

/* An argument or a result, passed by value. The builder keeps none of its pointers. */
typedef struct stochsim_item {
    stochsim_item_kind kind;
    uint32_t index;     /* Of the wire, the input or the source. */
    uint32_t n_counted; /* For a parallel counter's bus, the streams that it counts. */
    size_t n_items;
    const char *name; /* In a list of parameters. */
    union {
        const stochsim_builder *owner;
        double number;
        const char *text;
        const struct stochsim_item *items;
        const double *numbers;
    } as;
} stochsim_item;

stochsim_item stochsim_nothing(void);
stochsim_item stochsim_number(double number);
stochsim_item stochsim_text(const char *text);
stochsim_item stochsim_numbers(const double *numbers, size_t n_numbers);
stochsim_item stochsim_list(const stochsim_item *items, size_t n_items);
stochsim_item stochsim_named(const char *name, stochsim_item item);
/* A member of a list, a bus or some numbers; nothing past the end. */
stochsim_item stochsim_item_at(stochsim_item item, size_t index);

/* A list that lasts until the end of the block. For C; C++ has no such literals. */
#define STOCHSIM_LIST(...)                              \
    stochsim_list((const stochsim_item[]){__VA_ARGS__}, \
                  sizeof((const stochsim_item[]){__VA_ARGS__}) / sizeof(stochsim_item))

/* NULL when memory runs out, which the other calls accept. Free it with stochsim_builder_free,
 * finished or not. The options are copied, and may be NULL. */
stochsim_builder *stochsim_builder_new(const char *name, const stochsim_options *options);
void stochsim_builder_free(stochsim_builder *builder);
/* The first failure so far. A finished builder forgets a failure once it has been read. */
stochsim_status stochsim_builder_status(stochsim_builder *builder, stochsim_error *error);
/* The line of the user's text that later calls come from, for warnings; 0 for none. */
void stochsim_builder_set_line(stochsim_builder *builder, int line);
/* Sets *circuit, to NULL on failure; free it with stochsim_circuit_free. While that lives, the
 * builder still gives the inputs, parameters and data that it knows. */
stochsim_status stochsim_builder_finish(stochsim_builder *builder, stochsim_circuit **circuit,
                                        stochsim_error *error);

/* `params` is nothing, or a list of named items. Asking again for an input gives the same one. */
stochsim_item stochsim_add_input(stochsim_builder *builder, const char *name, stochsim_item params);
stochsim_item stochsim_add_pixel(stochsim_builder *builder, stochsim_item dx, stochsim_item dy,
                                 stochsim_item age);
/* A wire that is 1 where a neighbouring pixel of a mask is set, or a grey one is from 128 up. */
stochsim_item stochsim_add_mask_pixel(stochsim_builder *builder, stochsim_item dx,
                                      stochsim_item dy);
stochsim_item stochsim_add_frame_position(stochsim_builder *builder, stochsim_item params);
/* An input that each pixel keeps from frame to frame. What the bus of stochsim_set_kept has in a
 * run's last cycle is its value in the next frame, and is also the output NAME_next. */
stochsim_item stochsim_add_kept(stochsim_builder *builder, const char *name, stochsim_item params);
void stochsim_set_kept(stochsim_builder *builder, stochsim_item kept, stochsim_item wires);
/* An input that is a bit stream. Unless a simulation feeds it, its bits are ideal random ones. */
stochsim_item stochsim_add_stream(stochsim_builder *builder, const char *name,
                                  stochsim_item params);
void stochsim_add_output(stochsim_builder *builder, const char *name, stochsim_item wires,
                         stochsim_item params);
void stochsim_name_wire(stochsim_builder *builder, const char *name, stochsim_item wires);
void stochsim_fix_length(stochsim_builder *builder, stochsim_item n_cycles);

/* With NULL for `kind`, the next source of the option `source`. */
stochsim_item stochsim_add_source(stochsim_builder *builder, const char *kind,
                                  stochsim_item params);
stochsim_item stochsim_permute_source(stochsim_builder *builder, stochsim_item source,
                                      stochsim_item order);
stochsim_item stochsim_invert_source(stochsim_builder *builder, stochsim_item source);

/* `ports` is a list, or nothing. An element with two results gives a list of them, which lasts as
 * long as the builder. */
stochsim_item stochsim_add_element(stochsim_builder *builder, const char *name, stochsim_item ports,
                                   stochsim_item params);
/* The element `gate`: its output is bit a + 2b + 4c of the table. */
stochsim_item stochsim_add_gate(stochsim_builder *builder, unsigned table, stochsim_item a,
                                stochsim_item b, stochsim_item c);
/* A flip-flop's output, which may be used before stochsim_set_register gives its input. */
stochsim_item stochsim_add_register(stochsim_builder *builder, stochsim_item first_value);
void stochsim_set_register(stochsim_builder *builder, stochsim_item q, stochsim_item d);

/* Writes the degree + 1 coefficients that `resc` would fit to a curve's STOCHSIM_CURVE_POINTS. It
 * refuses a curve that leaves 0 to 1. */
stochsim_status stochsim_fit_bernstein(const double *curve, unsigned degree, double *coefficients,
                                       stochsim_error *error);
/* Whether `resc` would warn of such a fit. If so, the warning states the fit's error. */
bool stochsim_is_poor_fit(const double *curve, unsigned degree, const double *coefficients,
                          stochsim_error *warning);

/* What the options supply for this name, or else `usual`, whose type it has. Text and numbers in
 * the result last until the next call. */
stochsim_item stochsim_add_param(stochsim_builder *builder, const char *name, stochsim_item usual,
                                 stochsim_item params);
/* The numbers of stochsim_options_set_data, row by row. */
stochsim_item stochsim_read_data(stochsim_builder *builder, const char *name, size_t *n_columns);

/* An exact model is called only when its values are wanted, and by one thread at a time. The
 * circuit takes over `context`, even on failure; `free_context` may be NULL. */
typedef stochsim_status stochsim_model(void *context, stochsim_model_batch *batch,
                                       stochsim_error *error);
void stochsim_set_model(stochsim_builder *builder, stochsim_model *model, void *context,
                        void (*free_context)(void *context));

STOCHSIM_END
#endif
