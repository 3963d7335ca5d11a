/* The faults that strike a layer plan. */
#ifndef SIM_LAYERS_FAULTS_H
#define SIM_LAYERS_FAULTS_H

#include "sim/engines/layers/stage.h"
#include "sim/faults/rate.h"
#include "sim/settings/settings.h"

/* The classes before these are the kernels' own, and are named DRAW_..._FAULTS. */
enum { CLASS_MEMORY = DRAW_STATE_FAULTS + 1, CLASS_CIRCUIT, N_FAULT_CLASSES };

/* The classes that strike between a sum's inputs and its output. */
enum { FAULTS_IN_A_SUM = (1U << (DRAW_STATE_FAULTS + 1)) - (1U << DRAW_WEIGHT_FAULTS) };

typedef struct {
    uint32_t rate[RATE_WORDS];
    uint32_t clears;  /* All ones if a hit first clears its bit. */
    uint32_t toggles; /* All ones if a hit then toggles its bit. */
    bool is_stuck;
} layer_faults;

layer_faults layer_faults_from(const settings *values);

/* The key of the words that the stage of this number draws for one purpose in one step. */
uint64_t key_of_draws(const settings *values, size_t number, unsigned purpose, uint32_t step);

/* Writes the stage's weights as this trial's chip holds them. */
void fault_stored_weights(const layer_stage *stage, size_t number, const settings *values,
                          weight_codes *held);

#endif
