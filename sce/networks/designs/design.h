/* The designs of networks, and their options. */
#ifndef SCE_NETWORKS_DESIGN_H
#define SCE_NETWORKS_DESIGN_H

#include "sim/sources/source.h"

typedef enum { DESIGN_HYBRID, DESIGN_UGEMM, DESIGN_APC, DESIGN_MUX, DESIGN_SPLIT_OR } design_kind;

/* A choice is the index of its word. */
struct stochsim_design {
    design_kind kind;
    const char *name;
    uint32_t bits;
    uint32_t sharing; /* 0 leaves it to the run; otherwise 1 more than a SHARED_BY_ value. */
    double clip;      /* In root mean squares of a layer's weights; 0 leaves it to the design. */
    uint32_t is_unipolar, is_scaled, has_fsu_adder, depth, relu_bits, has_temporal_relu,
        sobol_start;
    number_source input_source; /* Its kind is NULL if the run chooses. */
    uint32_t is_approximate, n_states, reads_after, or_group;
};

static inline bool is_binary(const stochsim_design *design) {
    return design->kind == DESIGN_HYBRID || design->kind == DESIGN_SPLIT_OR;
}

static inline bool is_bipolar(const stochsim_design *design) {
    return !is_binary(design) && !design->is_unipolar;
}

#endif
