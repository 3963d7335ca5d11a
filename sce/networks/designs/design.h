/* A design says what hardware computes a network. Each is one file that defines a design_kind, and
 * one row of EACH_DESIGN. binary.h and streams.h have the parts that designs are made of. */
#ifndef SCE_NETWORKS_DESIGN_H
#define SCE_NETWORKS_DESIGN_H

#include "sce/networks/model/ranges.h"

#define EACH_DESIGN(ROW) \
    ROW(HYBRID_DESIGN)   \
    ROW(UGEMM_DESIGN)    \
    ROW(APC_DESIGN)      \
    ROW(MUX_DESIGN)      \
    ROW(SPLIT_OR_DESIGN) \
    ROW(SCMP_DESIGN)

/* The layer that is being given its stage. Layers are planned in order. */
typedef struct {
    stochsim_network *network;
    const stochsim_design *design;
    layer *l;
    value_range in, out; /* What calibration saw of its input and its result. */
    stochsim_error *error;

    /* These are set only where streams pass between layers. */
    const layer *before, *next; /* Either may be NULL. The next is the first past any flattening. */
    double scale, offset;       /* An input stream of value v stands for offset + scale * v. */
} layer_planner;

typedef struct design_kind {
    const char *name;
    /* Its options besides bits, sharing and clip. A row with no name ends them. */
    const struct setting_row *options;
    /* Whether each layer is counted, so that numbers pass to the next. Otherwise streams do. */
    bool is_binary;
    multiplier_kind multiplier;
    /* Whether its sums are right however the products are correlated. One even sequence then serves
     * a whole layer. */
    bool takes_correlated_products;
    /* Whether calibration clips outlying inputs, and centres inputs that are never negative. That
     * suits XNOR gates, whose noise grows with the scale. */
    bool fits_inputs;
    /* Whether plan_sum builds a tanh or sigmoid that follows into its own layer. */
    bool absorbs_tanh;

    /* It may be NULL. It checks the options against each other and fills in those that are left to
     * it, before a network is made. Scales can be fixed if there are samples, or if the user gives
     * them. */
    stochsim_status (*settle)(stochsim_design *design, bool can_fix_scales, stochsim_error *error);
    /* Unless this is NULL, it rounds a value to its code under a row scale. */
    int32_t (*code_in_row)(double value, double scale);
    /* Gives a layer with weights its stage, its scales and the codes of its weights. */
    stochsim_status (*plan_sum)(const layer_planner *p);
    /* Both may be NULL. They warn of a layer with weights that does not suit these inputs, or this
     * length. */
    void (*review_inputs)(const layer *l, value_range in, stochsim_text_visitor *visit,
                          void *context);
    void (*review_length)(const layer *l, uint32_t length, stochsim_text_visitor *visit,
                          void *context);
} design_kind;

#define DECLARE_DESIGN(kind) extern const design_kind kind;
EACH_DESIGN(DECLARE_DESIGN)
#undef DECLARE_DESIGN

/* A row of `options`. `member` is one of stochsim_design's, such as own[0]. The rest is a type from
 * sim/settings/row.h, such as WHOLE("N", "auto", 2, 64, "its help"). A default that is a word, as
 * there, leaves a whole number at 0. */
#define DESIGN_OPTION(option_name, member, ...)                                   \
    {                                                                             \
        .about.name = (option_name), .offset = offsetof(stochsim_design, member), \
        .size = sizeof((stochsim_design){0}.member), __VA_ARGS__                  \
    }

/* A visitor that adds to the warnings of the network that is its context. */
static inline void keep_warning(void *context, const char *text) {
    stochsim_network *network = context;
    APPEND(&network->memory, network->warnings, arena_text(&network->memory, text));
}

#endif
