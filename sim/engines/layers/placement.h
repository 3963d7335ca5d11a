/* Where an engine runs layer plans. */
#ifndef SIM_LAYERS_PLACEMENT_H
#define SIM_LAYERS_PLACEMENT_H

#include "sim/engines/team.h"

#include <stdint.h>

typedef struct {
    bool is_reference, is_on_device, has_tensor_cores;
    bool launches_alone; /* One worker takes large batches, so that the kernels can be timed. */
    thread_team *team;
    unsigned most_workers;
    uint64_t most_words; /* The largest workspace that one worker can have. */
} layer_placement;

#endif
