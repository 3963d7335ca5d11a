/* What a module's reset does to its flip-flops. The module is evaluated on the levels 0, 1 and
 * unknown, to see what the reset decides whatever the other inputs are. */
#ifndef SCE_MODULE_RESET_EDGE_H
#define SCE_MODULE_RESET_EDGE_H

#include "sce/modules/module.h"

typedef struct {
    stochsim_module *m;
    module_net *nets;
    arena scratch;
    uint8_t *levels; /* By net: 0, 1 or LEVEL_UNKNOWN. */
    uint8_t *held;   /* The same, for what each flip-flop holds. */
    bool *is_needed;
    bool *is_in_bus; /* By net: whether it is a bit of a port that has several. */
    net_id *origins; /* By net, once it is known: twice where it comes from, and 1 if inverted. */
    stochsim_error *error;
} settler;

static inline const char *name_of(const settler *s, net_id id) {
    return s->nets[id].name ? s->nets[id].name : id <= NET_1 ? "a constant" : "an unnamed net";
}

/* Counts the flip-flops whose levels are known after so many edges with this level on the reset. */
size_t count_reset_by(settler *s, uint8_t level, unsigned n_edges);
/* If the reset loads a seed or the like from a bus, the buses have their values during the reset.
 * A stream has no bit until cycle 0. */
void settle_loading(settler *s);
/* What one clock edge leaves, with the reset active and the other inputs at 0. */
void settle_starts(settler *s);

#endif
