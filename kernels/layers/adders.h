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

/* step_adder for `n_live` neurons from `neuron` on; the other counts are ignored. The leak is not
 * taken off each state. The limits rise by it instead, since the neurons can share that work. */
KERNEL void run_adders(work_item it, const sum_arguments *a, adder_rule rule, uint width,
                       uint neuron, uint n_live, step_counts *counts) {
    word state[ADDERS], y[ADDERS], bottom = splat(0);
    UNROLL
    for (uint n = 0; n < ADDERS; n++) {
        turn_planes(&counts[n], width);
        state[n] = *in_row(it, a->state_at, neuron + (n < n_live ? n : 0));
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
            *in_row(it, a->state_at, neuron + n) = state[n] - bottom;
            *in_row(it, a->to_at, neuron + n) = y[n];
        }
    }
}

KERNEL word leak_of(work_item it, const sum_arguments *a, uint neuron) {
    return a->counter.counting == COUNT_SIGNED ? *in_row(it, a->counter.negatives_at, neuron)
                                               : splat(a->adder.leak);
}

KERNEL word total_of(const sum_arguments *a, const step_counts *c, word leak, uint n_cycles) {
    word total = splat(0) - leak * n_cycles;
    UNROLL
    for (uint k = 0; k < MOST_PLANES; k++)
        if (k < a->counter.n_planes)
            total += count_ones(c->planes[k] << (32 - n_cycles)) << k;
    return total;
}

KERNEL void accumulate(work_item it, const sum_arguments *a, uint neuron, const step_counts *c) {
    word before = *in_row(it, a->state_at, neuron), leak = leak_of(it, a, neuron);
    for (uint i = a->counts.first_length; i < a->counts.first_length + a->counts.n_lengths; i++)
        *count_at_length(it, &a->counts, i, neuron) =
            before + total_of(a, c, leak, cycles_to_length(it, &a->counts, i));
    *in_row(it, a->state_at, neuron) = before + total_of(a, c, leak, STEP_CYCLES);
}

/* An accumulator is in two's complement, and wraps. */
KERNEL void run_faulty_state(work_item it, const sum_arguments *a, uint neuron, step_counts *c) {
    word state = *in_row(it, a->state_at, neuron), y = splat(0), leak = leak_of(it, a, neuron);
    generator first = start_faults(it, DRAW_STATE_FAULTS, neuron, 0), g = first;
    uint next = a->counts.first_length, used = ~0U >> (32 - a->state_bits);
    turn_planes(c, MOST_PLANES);
    ROLLED
    for (uint t = 0; t < STEP_CYCLES; t++) {
        word count = count_in_cycle(c, MOST_PLANES, t);
        if (a->accumulates)
            state += count - leak;
        else
            y |= step_adder(a->adder, &state, count) & (1U << t);
        state = fault_register(it, &g, state, a->state_bits);
        state = a->accumulates ? choose(splat(used), state, bit_mask(state, a->state_bits - 1))
                               : smaller(state, splat(a->adder.top));
        if (it.frame->is_stuck)
            g = first;
        if (a->accumulates && next < a->counts.first_length + a->counts.n_lengths &&
            cycles_to_length(it, &a->counts, next) == t + 1)
            *count_at_length(it, &a->counts, next++, neuron) = state;
    }
    *in_row(it, a->state_at, neuron) = state;
    if (!a->accumulates)
        *in_row(it, a->to_at, neuron) = y;
}

KERNEL void fault_counts(work_item it, const sum_arguments *a, uint neuron, step_counts *c) {
    generator g = start_faults(it, DRAW_COUNTER_FAULTS, neuron, 0);
    UNROLL
    for (uint k = 0; k < MOST_PLANES; k++)
        if (k < a->counter.n_planes)
            c->planes[k] = apply_hits(it, c->planes[k], draw_wire_hits(it, &g));
}

/* Takes the counts of up to ADDERS neurons. Only SUM_ANY takes faults, and it says so with
 * `may_be_faulty`. */
KERNEL void use_counts(work_item it, const sum_arguments *a, bool may_be_faulty, uint neuron,
                       uint n_live, step_counts *counts) {
    bool has_faulty_state = may_be_faulty && is_faulty(it, DRAW_STATE_FAULTS);
    for (uint n = 0; n < (ADDERS == 1 ? 1 : n_live); n++) {
        if (may_be_faulty && is_faulty(it, DRAW_COUNTER_FAULTS))
            fault_counts(it, a, neuron + n, &counts[n]);
        if (has_faulty_state)
            run_faulty_state(it, a, neuron + n, &counts[n]);
        else if (a->accumulates)
            accumulate(it, a, neuron + n, &counts[n]);
    }
    if (has_faulty_state || a->accumulates)
        return;
    /* These members become constants, so that Btanh and the other adders each get a lean loop. */
    adder_rule btanh = a->adder, paying = a->adder;
    btanh.payout = paying.reads_before = 0;
    btanh.shift = btanh.reads_before = 1;
    if (a->adder.reads_before && a->counter.n_planes <= 8)
        run_adders(it, a, btanh, 8, neuron, n_live, counts);
    else if (a->adder.reads_before)
        run_adders(it, a, btanh, 16, neuron, n_live, counts);
    else if (a->counter.n_planes <= 8)
        run_adders(it, a, paying, 8, neuron, n_live, counts);
    else
        run_adders(it, a, paying, 16, neuron, n_live, counts);
}

#endif
