/* What follows a neuron's parallel counter: an adder, which makes a stream, or an accumulator.
 * Both step cycle by cycle, on a 32-bit number for each column.
 * C11 and OpenCL C; include streams.h first. */
#ifndef KERNELS_LAYERS_ADDERS_H
#define KERNELS_LAYERS_ADDERS_H

/* A step's counts, as bit planes from the lowest. */
typedef struct {
    word planes[MOST_PLANES];
} step_counts;

/* Transposes the first `width` planes, so that count_in_cycle can read them. */
KERNEL void turn_planes(step_counts *c, uint width) {
    UNROLL
    for (uint round = 0; round < 4; round++) {
        uint gap = 1U << round, lower = ~0U / ((1U << gap) + 1);
        UNROLL
        for (uint k = 0; k < MOST_PLANES; k++) {
            if (k & gap || k + gap >= width)
                continue;
            word a = c->planes[k], b = c->planes[k + gap];
            c->planes[k] = choose(splat(lower), a, b << gap);
            c->planes[k + gap] = choose(splat(lower), a >> gap, b);
        }
    }
}

KERNEL word count_in_cycle(const step_counts *c, uint width, uint cycle) {
    return c->planes[cycle % width] >> (cycle - cycle % width) & ((1U << width) - 1);
}

/* Gives all ones where the adder emits a 1. */
KERNEL word step_adder(adder_rule rule, word *state, word count) {
    word before = *state;
    *state = held_within(before + ((count << rule.shift) - rule.leak), rule.top);
    word emits = at_least(rule.reads_before ? before : *state, rule.threshold);
    *state -= emits & rule.payout;
    return emits;
}

/* step_adder for `n_live` neurons from `neuron` on; the other counts are ignored. The limits rise
 * by the leak in place of each state's falling, which the neurons can share. */
KERNEL void run_adders(work_item it, adder_rule rule, uint width, uint neuron, uint n_live,
                       step_counts *counts) {
    word state[ADDERS], y[ADDERS], bottom = splat(0);
    UNROLL
    for (uint n = 0; n < ADDERS; n++) {
        turn_planes(&counts[n], width);
        state[n] = *in_row(it, it.stage->state, neuron + (n < n_live ? n : 0));
        y[n] = splat(0);
    }
    UNROLL
    for (uint first = 0; first < STEP_CYCLES; first += width) {
        UNROLL_ON_DEVICE
        for (uint t = 0; t < width; t++) {
            word below = bottom + (rule.threshold - 1 + (rule.reads_before ? 0 : rule.leak));
            bottom += rule.leak;
            word top = bottom + rule.top;
            UNROLL
            for (uint n = 0; n < ADDERS; n++) {
                word count = counts[n].planes[t] >> first & ((1U << width) - 1), before = state[n];
                state[n] = smaller(larger(before + (count << rule.shift), bottom), top);
                word shortfall = below - (rule.reads_before ? before : state[n]);
                state[n] -= sign_mask(shortfall) & rule.payout;
                y[n] = choose(splat(1U << 31), shortfall, y[n] >> 1);
            }
        }
    }
    UNROLL
    for (uint n = 0; n < ADDERS; n++) {
        if (n < n_live) {
            *in_row(it, it.stage->state, neuron + n) = state[n] - bottom;
            *in_row(it, it.stage->to, neuron + n) = y[n];
        }
    }
}

KERNEL word leak_of(work_item it, uint neuron) {
    const layer_stage *s = it.stage;
    return s->counting == COUNT_SIGNED ? *in_row(it, s->negatives, neuron) : splat(s->adder.leak);
}

KERNEL word total_of(work_item it, const step_counts *c, word leak, uint n_cycles) {
    word total = splat(0) - leak * n_cycles;
    UNROLL
    for (uint k = 0; k < MOST_PLANES; k++)
        if (k < it.stage->n_planes)
            total += count_ones(c->planes[k] << (32 - n_cycles)) << k;
    return total;
}

KERNEL void accumulate(work_item it, uint neuron, const step_counts *c) {
    const layer_stage *s = it.stage;
    word before = *in_row(it, s->state, neuron), leak = leak_of(it, neuron);
    for (uint i = s->first_length; i < s->first_length + s->n_lengths; i++)
        *count_at_length(it, i, neuron) = before + total_of(it, c, leak, cycles_to_length(it, i));
    *in_row(it, s->state, neuron) = before + total_of(it, c, leak, STEP_CYCLES);
}

/* An accumulator is in two's complement, and wraps. */
KERNEL void run_faulty_state(work_item it, uint neuron, step_counts *c) {
    const layer_stage *s = it.stage;
    word state = *in_row(it, s->state, neuron), y = splat(0), leak = leak_of(it, neuron);
    generator first = start_faults(it, DRAW_STATE_FAULTS, neuron, 0), g = first;
    uint next = s->first_length, used = ~0U >> (32 - s->state_bits);
    turn_planes(c, MOST_PLANES);
    ROLLED
    for (uint t = 0; t < STEP_CYCLES; t++) {
        word count = count_in_cycle(c, MOST_PLANES, t);
        if (s->accumulates)
            state += count - leak;
        else
            y |= step_adder(s->adder, &state, count) & (1U << t);
        state = spoil_state(it, &g, state);
        state = s->accumulates ? choose(splat(used), state, bit_mask(state, s->state_bits - 1))
                               : smaller(state, splat(s->adder.top));
        if (s->is_stuck)
            g = first;
        if (s->accumulates && next < s->first_length + s->n_lengths &&
            cycles_to_length(it, next) == t + 1)
            *count_at_length(it, next++, neuron) = state;
    }
    *in_row(it, s->state, neuron) = state;
    if (!s->accumulates)
        *in_row(it, s->to, neuron) = y;
}

KERNEL void spoil_counts(work_item it, uint neuron, step_counts *c) {
    generator g = start_faults(it, DRAW_COUNTER_FAULTS, neuron, 0);
    UNROLL
    for (uint k = 0; k < MOST_PLANES; k++)
        if (k < it.stage->n_planes)
            c->planes[k] = spoil(it, c->planes[k], draw_wire_hits(it, &g));
}

/* For up to ADDERS neurons. Only SUM_ANY takes faults, and says so by `may_be_faulty`. */
KERNEL void use_counts(work_item it, bool may_be_faulty, uint neuron, uint n_live,
                       step_counts *counts) {
    const layer_stage *s = it.stage;
    bool has_faulty_state = may_be_faulty && is_faulty(it, DRAW_STATE_FAULTS);
    for (uint n = 0; n < (ADDERS == 1 ? 1 : n_live); n++) {
        if (may_be_faulty && is_faulty(it, DRAW_COUNTER_FAULTS))
            spoil_counts(it, neuron + n, &counts[n]);
        if (has_faulty_state)
            run_faulty_state(it, neuron + n, &counts[n]);
        else if (s->accumulates)
            accumulate(it, neuron + n, &counts[n]);
    }
    if (has_faulty_state || s->accumulates)
        return;
    /* Constants for Btanh and for the others, so that each has a loop of its own. */
    adder_rule btanh = s->adder, paying = s->adder;
    btanh.payout = paying.reads_before = 0;
    btanh.shift = btanh.reads_before = 1;
    if (s->adder.reads_before && s->n_planes <= 8)
        run_adders(it, btanh, 8, neuron, n_live, counts);
    else if (s->adder.reads_before)
        run_adders(it, btanh, 16, neuron, n_live, counts);
    else if (s->n_planes <= 8)
        run_adders(it, paying, 8, neuron, n_live, counts);
    else
        run_adders(it, paying, 16, neuron, n_live, counts);
}

#endif
