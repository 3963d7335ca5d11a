/* Yosys's cells of one bit, as a module's gates and flip-flops. */
#ifndef SCE_MODULE_CELLS_H
#define SCE_MODULE_CELLS_H

#include "sce/modules/module.h"

enum { MOST_TABLE_INPUTS = 12 };

typedef struct {
    const char *type;
    /* A bit of one of its ports. For what is missing, it notes the failure and gives NET_0. */
    net_id (*pin)(void *context, const char *port, size_t bit);
    void *context;
    /* Of a $lut: its rows, the last first. */
    const char *rows;
    size_t n_inputs;
} yosys_cell;

/* False if it is none of those. */
bool add_cell(stochsim_module *m, const yosys_cell *cell);
/* For such a one: what is wrong with a net that it drives. */
const char *problem_of_cell(const char *type, arena *memory);

#endif
