/* The linear-feedback shift register as a source. */
#include "sim/sources/gates.h"
#include "sim/sources/kinds/lfsr/register.h"
#include "sim/sources/kinds/lfsr/starts.h"

#include <math.h>

enum { USUAL_WIDTH = 16 };

static stochsim_status check(const number_source *source, stochsim_error *error) {
    uint32_t width = source->options[LFSR_WIDTH] ? source->options[LFSR_WIDTH] : USUAL_WIDTH;
    uint32_t taps = source->options[LFSR_TAPS], seed = source->options[LFSR_SEED];
    if (taps && bits_for(taps) != width)
        return INVALID(error, "lfsr taps: the highest tap is %u, but must equal the width, %u",
                       bits_for(taps), width);
    if (seed > low_bits(width))
        return INVALID(error, "lfsr seed %u does not fit width %u; use 1 to %u", seed, width,
                       low_bits(width));
    return STOCHSIM_OK;
}

static bool is_unseeded(const number_source *source) {
    return !source->options[LFSR_SEED];
}

static stochsim_status settle(const source_kind *kind, number_source *sources, size_t n_sources,
                              stochsim_error *error) {
    size_t n_all[SOURCE_BITS + 1] = {0}, n_unseeded[SOURCE_BITS + 1] = {0};
    for (number_source *s = sources; s < sources + n_sources; s++) {
        if (s->kind != kind)
            continue;
        uint32_t width = s->options[LFSR_WIDTH];
        if (!s->options[LFSR_TAPS])
            s->options[LFSR_TAPS] = lfsr_default_taps(width);
        n_all[width]++;
        n_unseeded[width] += is_unseeded(s);
    }
    for (unsigned width = LFSR_MIN_WIDTH; width <= SOURCE_BITS; width++)
        if (n_unseeded[width] && n_all[width] > low_bits(width))
            return INVALID(error,
                           "the circuit has %zu lfsr sources, but width %u has only %u distinct "
                           "seeds; use a wider register",
                           n_all[width], width, low_bits(width));
    return STOCHSIM_OK;
}

static void start_register(sequence *s) {
    const uint32_t *options = s->source->options;
    s->state = options[LFSR_SEED];
    s->words[0] = lfsr_feedback_mask(options[LFSR_WIDTH], options[LFSR_TAPS]);
}

static uint32_t next_state(sequence *s) {
    lfsr r = lfsr_of(s);
    uint32_t number = s->state << (SOURCE_BITS - r.width);
    s->state = lfsr_advance(r, s->state);
    return number;
}

static double period_of(const sequence *start, const char **why) {
    enum { MOST_STEPPED = 1 << 16 };
    lfsr r = lfsr_of(start);
    if (lfsr_has_full_period(r))
        return (double)low_bits(r.width) + r.has_zero;
    *why = "its taps are not maximal, or its steps share a factor with the period";
    uint32_t state = start->state;
    for (uint32_t cycle = 1; cycle <= MOST_STEPPED; cycle++)
        if ((state = lfsr_advance(r, state)) == start->state)
            return cycle;
    return INFINITY;
}

static unsigned linear_width(const number_source *source) {
    return source->options[LFSR_ZERO] ? 0 : source->options[LFSR_WIDTH];
}

static uint32_t state_bits(const number_source *source) {
    return low_bits(source->options[LFSR_WIDTH]);
}

/* With several steps in a cycle, a wire for each step's feedback keeps this plain logic. */
static void write_lfsr(const sequence *start, const source_verilog *v) {
    lfsr r = lfsr_of(start);
    unsigned width = r.width;
    const char *state = v->helper_name(v->context, v->name, "_state"), *shifted = state;
    fprintf(v->file, "    reg [%u:0] %s;\n", width - 1, state);
    for (uint32_t step = 0; step < r.steps; step++) {
        const char *before = shifted;
        shifted = v->helper_name(v->context, v->name, "_next");
        fprintf(v->file, "    wire [%u:0] %s = {(^(%s & %u'h%x))", width - 1, shifted, before,
                width, r.feedback_mask);
        if (r.has_zero)
            fprintf(v->file, " ^ ~(|%s[%u:1])", before, width - 1);
        fprintf(v->file, ", %s[%u:1]};\n", before, width - 1);
    }
    fprintf(v->file, "    always @(posedge clock) %s <= reset ? %u'd%u : %s;\n", state, width,
            start->state, shifted);
    if (v->n_bits > width)
        fprintf(v->file, "    wire [%u:0] %s = {%s, %u'd0};\n", v->n_bits - 1, v->name, state,
                v->n_bits - width);
    else
        fprintf(v->file, "    wire %s%s = %s[%u:%u];\n", v->range, v->name, state, width - 1,
                width - v->n_bits);
}

static bus shift_once(netlist *net, lfsr r, const bus *state) {
    bus next = *state;
    wire feedback = WIRE_0, has_high_one = r.has_zero ? WIRE_0 : WIRE_1;
    for (unsigned i = 0; i < r.width; i++) {
        feedback = netlist_xor(net, feedback, r.feedback_mask >> i & 1U ? state->bits[i] : WIRE_0);
        has_high_one = netlist_or(net, has_high_one, i ? state->bits[i] : WIRE_0);
        next.bits[i] = state->bits[MIN(i + 1, r.width - 1)];
    }
    next.bits[r.width - 1] = netlist_gate(net, IN_A ^ ~IN_B, feedback, has_high_one, WIRE_0);
    return next;
}

static void make_gates(const sequence *start, source_gates *g) {
    lfsr r = lfsr_of(start);
    held_number state = hold_number(g->net, r.width, start->state);
    bus next = state.bits;
    for (uint32_t step = 0; step < r.steps; step++)
        next = shift_once(g->net, r, &next);
    load_if(g->net, &state, WIRE_1, &next);
    g->number.n_bits = start->source->n_bits_used;
    for (unsigned depth = 0; depth < MIN(g->number.n_bits, r.width); depth++)
        g->number.bits[g->number.n_bits - 1 - depth] = state.bits.bits[r.width - 1 - depth];
}

const source_kind LFSR_SOURCE = {
    {"lfsr", "Fibonacci shift register: width, taps, seed, steps, zero"},
    {[LFSR_WIDTH] = {"width", LFSR_MIN_WIDTH, SOURCE_BITS, .usual = USUAL_WIDTH},
     [LFSR_TAPS] = {"taps", 1, SOURCE_BITS, .is_set_of_bits = true},
     [LFSR_SEED] = {"seed", 1, UINT32_MAX, .is_for_first_only = true},
     /* A register that shifts once repeats all but one bit of its last number. A power of two
      * shares no factor with its period. */
     [LFSR_STEPS] = {"steps", 1, 64, .usual = 1, .usual_in_networks = 16},
     [LFSR_ZERO] = {"zero", 0, .max = 1}},
    .is_shift_register = true,
    .n_independent = 256,
    .check = check,
    .settle = settle,
    .varies_by_trial = is_unseeded,
    .start = start_register,
    .start_together = lfsr_choose_starts,
    .next = next_state,
    .is_only_stepped = true,
    .period = period_of,
    .find_dependent = lfsr_find_dependent,
    .linear_width = linear_width,
    .state_bits = state_bits,
    .write_verilog = write_lfsr,
    .make_gates = make_gates};
