/* Scmp is the chunked design of scmp_kernels. It has row scales, and multiplies magnitudes with
 * uMUL on two Sobol sequences, which each place of a chunk inverts by its own bits. */
#include "sce/networks/designs/binary.h"

#include <math.h>

enum { MAGNITUDE_BITS = N_OWN_DIRECTIONS - 1 };

static const setting_row OPTIONS[] = {CHUNK_OPTION, {.offset = 0}};

static stochsim_status settle(stochsim_design *design, bool can_fix_scales, stochsim_error *error) {
    (void)can_fix_scales;
    if (design->bits != MAGNITUDE_BITS + 1 || design->sharing)
        return INVALID(error, "Scmp has 8 bits, of which one is the sign, and its own sharing");
    design->bits = MAGNITUDE_BITS;
    design->scales = SCALES_BY_ROW;
    design->masks_by_place = true;
    return STOCHSIM_OK;
}

/* It rounds in single precision to a whole number of up to 127, and stretches that to 128. Taking
 * the exponent off first changes no rounding, and keeps any scale within that precision's range. */
static int32_t code_in_row(double value, double scale) {
    const float most = (1 << MAGNITUDE_BITS) - 1;
    int exponent = 0;
    float step = (float)frexp(scale, &exponent) / most;
    float whole = step > 0 ? rintf((float)ldexp(value, -exponent) * (1 / step)) : 0;
    return nearest_code(whole * (most + 1) / most);
}

static stochsim_status plan_sum(const layer_planner *p) {
    static const uint8_t DIRECTION_INTEGERS[N_OWN_DIRECTIONS] = {1, 1, 1, 1, 9, 1, 41, 255};
    for (unsigned i = 0; i < N_OWN_DIRECTIONS; i++)
        p->l->stage.directions[i] = (uint8_t)(DIRECTION_INTEGERS[i] << (N_OWN_DIRECTIONS - 1 - i));
    p->l->stage.counting = COUNT_SIGNED;
    return plan_accumulated_sum(p, "uMUL and up-down counter");
}

const design_kind SCMP_DESIGN = {.name = "Scmp",
                                 .options = OPTIONS,
                                 .is_binary = true,
                                 .multiplier = MULTIPLIER_CONDITIONAL,
                                 .settle = settle,
                                 .code_in_row = code_in_row,
                                 .plan_sum = plan_sum};
