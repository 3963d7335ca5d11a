/* The kernels that make, move, rectify, pool and count streams. Each does one row of one vector of
 * columns. C11 and OpenCL C; include item.h first. */
#ifndef KERNELS_LAYERS_STREAMS_H
#define KERNELS_LAYERS_STREAMS_H

KERNEL void fill_state(work_item it, const fill_arguments *a, uint row) {
    *in_row(it, a->state_at, row) = splat(a->value);
}

/* Where the code exceeds ideal numbers, which are drawn from their lowest bit up. */
KERNEL word exceeds_random(generator g, word code, uint bits) {
    word less = splat(0);
    for (uint bit = 0; bit < bits; bit++)
        less = less_step(less, draw(&g), bit_mask(code, bit));
    return less | bit_mask(code, bits);
}

KERNEL word exceeds_in_bits(work_item it, uint bits, uint place, uint n_slots, bool is_by_column,
                            word code) {
    word less = splat(0);
    UNROLL
    for (uint bit = 0; bit < bits; bit++, place += n_slots)
        less = less_step(less, is_by_column ? *word_at(it, place) : splat(it.memory[place]),
                         bit_mask(code, bit));
    return less | bit_mask(code, bits);
}

/* Where the code exceeds the numbers of the slot at `place`. If `is_by_column`, each further column
 * reads the next slot. */
KERNEL word exceeds_shared(work_item it, uint bits, uint place, uint n_slots, bool is_by_column,
                           word code) {
    return bits == 8 ? exceeds_in_bits(it, 8, place, n_slots, is_by_column, code)
                     : exceeds_in_bits(it, bits, place, n_slots, is_by_column, code);
}

KERNEL void generate_inputs(work_item it, const input_arguments *a, uint row) {
    word code = *in_row(it, a->codes_at, row), less = splat(0);
    word position = a->sharing == SHARED_BY_NONE ? position_of(it) : splat(0);
    uint channel = a->sharing == SHARED_BY_LAYER ? 0 : row;
    GLOBAL word *stream = in_row(it, a->streams_at, row);
    if (a->is_random) {
        generator g = start_numbers(it, DRAW_INPUT_NUMBERS, position, channel, 0);
        *stream = exceeds_random(g, code, a->bits);
        return;
    }
    if (a->sharing != SHARED_BY_NONE) {
        *stream = exceeds_shared(it, a->bits, a->numbers_at + channel, a->n_slots, false, code);
        return;
    }
    for (uint bit = 0; bit < a->bits; bit++) {
        word places = position + (a->numbers_at + bit * a->n_slots + row * a->n_positions);
        less = less_step(less, load_each(it.memory, places), bit_mask(code, bit));
    }
    *stream = less | bit_mask(code, a->bits);
}

/* Here the columns are a neuron's weights. A bipolar stream is kept inverted, so that a product is
 * an XOR. */
KERNEL void generate_weights(work_item it, const weight_arguments *a, uint row) {
    uint place = row * it.frame->n_columns + it.column;
    word code = *(GLOBAL const word *)(it.weights + place);
    uint first = a->numbers_at + (a->sharing == SHARED_BY_NONE ? place : it.column);
    word stream = a->sharing == SHARED_BY_LAYER
                      ? exceeds_shared(it, a->bits, a->numbers_at, a->n_slots, false, code)
                      : exceeds_shared(it, a->bits, first, a->n_slots, true, code);
    *in_row(it, a->streams_at, row) = stream ^ (0U - a->is_bipolar);
    if (a->signs_at)
        *in_row(it, a->signs_at, row) = sign_mask(code);
}

KERNEL void fault_inputs(work_item it, const input_fault_arguments *a, uint row) {
    generator g = start_faults(it, DRAW_INPUT_FAULTS, row, 0);
    GLOBAL word *bits = in_row(it, a->streams_at, row);
    *bits = apply_hits(it, *bits, draw_wire_hits(it, &g));
}

KERNEL word window_input(work_item it, const gather_arguments *a, uint channel, uint tap) {
    uint row = a->from_at + channel * a->from_columns;
    if (a->is_map_of_runs) {
        uint first = it.memory[a->map_at + tap * it.frame->n_columns + it.column];
        return first == ~0U ? splat(it.memory[a->padding_at]) : *word_at(it, row + first);
    }
    word columns = *in_row(it, a->map_at, tap);
    return load_each(it.memory, choose(sign_mask(columns), splat(a->padding_at), columns + row));
}

/* Here a row is one bundle of one group's windows. */
KERNEL void gather_windows(work_item it, const gather_arguments *a, uint row) {
    uint n_bundles = a->windows.n_padded / BUNDLE_PRODUCTS, group = row / n_bundles;
    uint first = row % n_bundles * BUNDLE_PRODUCTS;
    uint place = window_place(it, &a->windows, group, first);
    uint channel = (group * a->n_inputs + first) / a->n_taps, tap = first % a->n_taps;
    for (uint input = first; input < first + BUNDLE_PRODUCTS; input++, place += WINDOW_COLUMNS) {
        GLOBAL word *stream = word_at(it, a->windows.streams_at + place);
        if (a->ones_at && it.frame->cycle)
            *word_at(it, a->ones_at + place) += count_ones(*stream);
        else if (a->ones_at)
            *word_at(it, a->ones_at + place) = splat(0);
        *stream = input < a->n_inputs ? window_input(it, a, channel, tap)
                                      : splat(input < a->windows.n_products ? ~0U : 0);
        if (++tap == a->n_taps) {
            tap = 0;
            channel++;
        }
    }
}

/* uGEMM's rectifier, which is the element urelu. */
KERNEL void rectify(work_item it, const rectifier_arguments *a, uint row) {
    word x = *in_row(it, a->from_at, row), state = *in_row(it, a->state_at, row), y = splat(0);
    generator first = start_faults(it, DRAW_STATE_FAULTS, row, 0), g = first;
    for (uint t = 0; t < STEP_CYCLES; t++) {
        word is_one = bit_mask(x, t), is_high = at_least(state, a->threshold), emits;
        if (a->is_temporal) {
            emits = (is_high & is_one) | (it.frame->cycle + t < a->threshold ? ~0U : 0);
            state = smaller(state - is_one, splat(a->top));
        } else {
            emits = ~is_high | is_one;
            state = held_within(state - emits - emits - 1U, a->top);
        }
        y |= emits & (1U << t);
        if (RARELY(is_faulty(it, DRAW_STATE_FAULTS))) {
            state = smaller(fault_register(it, &g, state, a->state_bits), splat(a->top));
            if (it.frame->is_stuck)
                g = first;
        }
    }
    *in_row(it, a->state_at, row) = state;
    *in_row(it, a->to_at, row) = y;
}

/* Each input has a lag, which is how many ones it is behind the output. An input with no lag may
 * emit. */
KERNEL void take_largest(work_item it, const largest_arguments *a, uint row) {
    uint start = window_place(it, &a->windows, row, 0), inputs_at = a->windows.streams_at;
    uint end = start + a->windows.n_products * WINDOW_COLUMNS;
    generator first = start_faults(it, DRAW_STATE_FAULTS, row, 0), g = first;
    word y = splat(0);
    for (uint place = start; !it.frame->cycle && place < end; place += WINDOW_COLUMNS)
        *word_at(it, a->lags_at + place) = splat(0);
    for (uint t = 0; t < STEP_CYCLES; t++) {
        word emits = splat(0);
        for (uint place = start; place < end; place += WINDOW_COLUMNS)
            emits |= bit_mask(*word_at(it, inputs_at + place), t) &
                     ~at_least(*word_at(it, a->lags_at + place), 1);
        for (uint place = start; place < end; place += WINDOW_COLUMNS) {
            GLOBAL word *lag = word_at(it, a->lags_at + place);
            *lag =
                smaller(*lag - emits + bit_mask(*word_at(it, inputs_at + place), t), splat(a->top));
            if (RARELY(is_faulty(it, DRAW_STATE_FAULTS)))
                *lag = fault_register(it, &g, *lag, a->state_bits);
        }
        if (it.frame->is_stuck)
            g = first;
        y |= emits & (1U << t);
    }
    *in_row(it, a->to_at, row) = y;
}

/* How many of this step's cycles belong to a length that ends in it. */
KERNEL uint cycles_to_length(work_item it, const count_layout *c, uint index) {
    return it.memory[c->lengths_at + index] - it.frame->cycle;
}

KERNEL GLOBAL word *count_at_length(work_item it, const count_layout *c, uint index, uint row) {
    return in_row(it, c->counts_at, index * c->n_rows + row);
}

KERNEL void tally(work_item it, const tally_arguments *a, uint row) {
    const count_layout *c = &a->counts;
    word bits = *in_row(it, a->from_at, row);
    word before = it.frame->cycle ? *in_row(it, a->totals_at, row) : splat(0);
    for (uint i = c->first_length; i < c->first_length + c->n_lengths; i++)
        *count_at_length(it, c, i, row) =
            before + count_ones(bits << (32 - cycles_to_length(it, c, i)));
    *in_row(it, a->totals_at, row) = before + count_ones(bits);
}

#endif
