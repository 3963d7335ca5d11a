/* Decides whether a run's lanes can be alike, and whether it pays to look for those that are. */
#ifndef SIM_ALIKE_CHOICE_H
#define SIM_ALIKE_CHOICE_H

#include "sim/engines/alike_table.h"
#include "sim/engines/plan.h"

enum { MOST_TABLE_BYTES = 24 << 20 };

typedef struct {
    bool pays; /* The other members are set only if it does. */
    /* Blocks have the same shared numbers unless they differ in one that is set here. */
    bool varies_by_trial, varies_by_frame;
    table_shape shape;
    double lane_operations; /* The word operations that simulating one lane takes. */
} alike_choice;

alike_choice choose_for_alike_lanes(const plan *p, const stochsim_work *work, bool has_pixels,
                                    bool has_gpu);
/* Whether the lanes seen so far have cost as much to search as all other keys would to simulate. A
 * complete table needs no search. */
bool is_worth_completing(const alike_choice *choice, const alike_table *table);

#endif
