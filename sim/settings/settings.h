/* The settings, checked and typed. table.inc lists them. */
#ifndef SIM_SETTINGS_H
#define SIM_SETTINGS_H

#include "sim/sources/source.h"

typedef enum {
    FAULT_FLIP,
    FAULT_SET,
    FAULT_CLEAR,
    FAULT_STUCK0,
    FAULT_STUCK1,
    FAULT_BURST
} fault_model;

static inline bool is_stuck(fault_model model) {
    return model == FAULT_STUCK0 || model == FAULT_STUCK1;
}

/* A hit first clears its bit and then toggles it, or does just one of these. */
static inline uint32_t bits_cleared_by(fault_model model) {
    return model == FAULT_FLIP || model == FAULT_BURST ? 0 : UINT32_MAX;
}

static inline uint32_t bits_toggled_by(fault_model model) {
    return model == FAULT_CLEAR || model == FAULT_STUCK0 ? 0 : UINT32_MAX;
}

/* Start from {0}, for none. */
typedef struct {
    bool is_tmr;
    uint32_t n_repeats;
} protection;

enum { MAX_REPEATS = 65535 };

/* An optimisation that is switched off, to measure what it is worth. */
typedef enum {
    WITHOUT_NOTHING,
    WITHOUT_MERGING,
    WITHOUT_HOISTING,
    WITHOUT_CARRY_SAVE,
    WITHOUT_WIDE_LOADS,
    WITHOUT_BATCHING,
    WITHOUT_LADDERS,
    WITHOUT_TENSOR_CORES
} optimisation_off;

enum { MAX_THREADS = 1024 };

typedef struct settings {
#define SETTING(type, member, ...) type member;
#include "sim/settings/table.inc"
#undef SETTING
} settings;

/* A count of the rows. */
enum {
#define SETTING(type, member, ...) PLACE_OF_##member,
#include "sim/settings/table.inc"
#undef SETTING
    N_SETTINGS
};

/* Checks a text and stores its value in the setting's member, which then may point into the text.
 * `spelt` receives a number's usual spelling, and is otherwise left empty. */
stochsim_status setting_parse(size_t index, const char *text, settings *values, number_text *spelt,
                              stochsim_error *error);
/* N_SETTINGS if there is none. */
size_t setting_index(const char *name);
/* For a whole number or a choice. */
uint64_t setting_whole(size_t index, const settings *values);
double setting_number(size_t index, const settings *values);
bool setting_applies(size_t index, const stochsim_summary *circuit, const settings *values);

#endif
