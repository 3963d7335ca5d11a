/* A network's fault sites. Each is a class of one layer, and is called LAYER.CLASS. */
#ifndef SCE_NETWORKS_FAULTS_H
#define SCE_NETWORKS_FAULTS_H

#include "sce/networks/network.h"
#include "sim/faults/rate.h"
#include "sim/settings/settings.h"

/* The classes before these are the kernels' own. */
enum { CLASS_MEMORY = DRAW_STATE_FAULTS + 1, CLASS_CIRCUIT, N_FAULT_CLASSES };

typedef struct {
    uint32_t rate[RATE_WORDS];
    uint32_t clears,
        toggles; /* A hit bit is first cleared, and then toggled, where these are set. */
    bool is_stuck;
    unsigned *classes;      /* By layer, a bit for each that takes faults. */
    const uint32_t **codes; /* By layer, the weights as this trial's chip holds them. */
} fault_plan;

stochsim_status plan_faults(const stochsim_network *network, const settings *values, arena *memory,
                            fault_plan *plan, stochsim_error *error);

/* The key of the words that a layer draws for one purpose in one step. */
uint64_t key_of_draws(const settings *values, const fault_plan *plan, size_t index,
                      unsigned purpose, uint32_t step);

stochsim_status check_is_unprotected(const settings *values, stochsim_error *error);

#endif
