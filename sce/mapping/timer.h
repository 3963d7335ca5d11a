/* Has OpenSTA time a mapped part, and weigh its switching by the library's energies. */
#ifndef SCE_MAPPING_TIMER_H
#define SCE_MAPPING_TIMER_H

#include "sce/mapping/activity.h"

typedef struct {
    double delay_ns;        /* The shortest clock period. */
    double output_delay_ns; /* When its last output settles. */
    double cycle_pj;        /* The dynamic energy of a cycle. */
    double leakage_mw;      /* That is picojoules in a nanosecond. */
} part_timing;

/* The sources' numbers come `number_delay_ns` after the clock's edge, and the other ports at once.
 */
stochsim_status time_part(stochsim_cell_library *library, const mapped_part *mapped,
                          const part_activity *activity, double number_delay_ns,
                          part_timing *timing, stochsim_error *error);

#endif
