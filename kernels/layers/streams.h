/* The kernels that make, move, rectify, pool and count streams. Each does one row of one vector of
 * columns. C11 and OpenCL C; include item.h first. */
#ifndef KERNELS_LAYERS_STREAMS_H
#define KERNELS_LAYERS_STREAMS_H

KERNEL void fill_state(work_item it, uint row) {
    *in_row(it, it.stage->state, row) = splat(it.stage->adder.start);
}

/* Where the code exceeds ideal numbers, which are drawn from their lowest bit up. */
KERNEL word exceeds_random(generator g, word code, uint bits) {
    word less = splat(0);
    for (uint bit = 0; bit < bits; bit++)
        less = less_step(less, draw(&g), bit_mask(code, bit));
    return less | bit_mask(code, bits);
}

KERNEL word exceeds_in_bits(work_item it, uint bits, uint place, bool is_by_column, word code) {
    word less = splat(0);
    UNROLL
    for (uint bit = 0; bit < bits; bit++, place += it.stage->n_slots)
        less = less_step(less, is_by_column ? *word_at(it, place) : splat(it.memory[place]),
                         bit_mask(code, bit));
    return less | bit_mask(code, bits);
}

/* The same for the numbers of the slot at `place`, or of one from there on for each column. */
KERNEL word exceeds_shared(work_item it, uint place, bool is_by_column, word code) {
    return it.stage->bits == 8 ? exceeds_in_bits(it, 8, place, is_by_column, code)
                               : exceeds_in_bits(it, it.stage->bits, place, is_by_column, code);
}

KERNEL void generate_inputs(work_item it, uint row) {
    const layer_stage *s = it.stage;
    word code = *in_row(it, s->codes, row), less = splat(0);
    word position = s->sharing == SHARED_BY_NONE ? *in_row(it, s->positions, 0) : splat(0);
    uint channel = s->sharing == SHARED_BY_LAYER ? 0 : row;
    if (s->is_random) {
        generator g = start_numbers(it, DRAW_INPUT_NUMBERS, position, channel, 0);
        *in_row(it, s->to, row) = exceeds_random(g, code, s->bits);
        return;
    }
    if (s->sharing != SHARED_BY_NONE) {
        *in_row(it, s->to, row) = exceeds_shared(it, s->numbers + channel, false, code);
        return;
    }
    for (uint bit = 0; bit < s->bits; bit++) {
        word places = position + (s->numbers + bit * s->n_slots + row * s->n_positions);
        less = less_step(less, load_each(it.memory, places), bit_mask(code, bit));
    }
    *in_row(it, s->to, row) = less | bit_mask(code, s->bits);
}

/* Here the columns are a neuron's weights. A bipolar stream is kept inverted, so that a product is
 * an XOR. */
KERNEL void generate_weights(work_item it, uint row) {
    const layer_stage *s = it.stage;
    word code = *in_row(it, s->codes, row);
    uint first = s->numbers + it.column + (s->sharing == SHARED_BY_NONE ? row * s->n_columns : 0);
    word stream = s->sharing == SHARED_BY_LAYER ? exceeds_shared(it, s->numbers, false, code)
                                                : exceeds_shared(it, first, true, code);
    *in_row(it, s->streams, row) = stream ^ (0U - s->is_bipolar);
}

KERNEL void spoil_inputs(work_item it, uint row) {
    generator g = start_faults(it, DRAW_INPUT_FAULTS, row, 0);
    GLOBAL word *bits = in_row(it, it.stage->to, row);
    *bits = spoil(it, *bits, draw_wire_hits(it, &g));
}

KERNEL word window_input(work_item it, uint channel, uint tap) {
    const layer_stage *s = it.stage;
    uint row = s->from + channel * s->from_columns;
    if (s->is_map_of_runs) {
        uint first = it.memory[s->map + tap * s->n_columns + it.column];
        return first == ~0U ? splat(it.memory[s->padding]) : *word_at(it, row + first);
    }
    word columns = *in_row(it, s->map, tap);
    return load_each(it.memory, choose(sign_mask(columns), splat(s->padding), columns + row));
}

/* Here a row is one chunk of one group's windows. */
KERNEL void gather_windows(work_item it, uint row) {
    const layer_stage *s = it.stage;
    uint n_chunks = s->n_padded / CHUNK_PRODUCTS, group = row / n_chunks;
    uint first = row % n_chunks * CHUNK_PRODUCTS, place = window_place(it, group, first);
    uint channel = (group * s->n_window_inputs + first) / s->n_taps, tap = first % s->n_taps;
    for (uint input = first; input < first + CHUNK_PRODUCTS; input++, place += WINDOW_COLUMNS) {
        if (s->weights == WEIGHTS_CONDITIONAL && s->cycle)
            *word_at(it, s->ones + place) += count_ones(*word_at(it, s->windows + place));
        else if (s->weights == WEIGHTS_CONDITIONAL)
            *word_at(it, s->ones + place) = splat(0);
        *word_at(it, s->windows + place) = input < s->n_window_inputs
                                               ? window_input(it, channel, tap)
                                               : splat(input < s->n_products ? ~0U : 0);
        if (++tap == s->n_taps) {
            tap = 0;
            channel++;
        }
    }
}

/* uGEMM's rectifier, as the element urelu. */
KERNEL void rectify(work_item it, uint row) {
    const layer_stage *s = it.stage;
    word x = *in_row(it, s->from, row), state = *in_row(it, s->state, row), y = splat(0);
    generator first = start_faults(it, DRAW_STATE_FAULTS, row, 0), g = first;
    for (uint t = 0; t < STEP_CYCLES; t++) {
        word is_one = bit_mask(x, t), is_high = at_least(state, s->adder.threshold), emits;
        if (s->is_temporal) {
            emits = (is_high & is_one) | (s->cycle + t < s->adder.threshold ? ~0U : 0);
            state = smaller(state - is_one, splat(s->adder.top));
        } else {
            emits = ~is_high | is_one;
            state = held_within(state - emits - emits - 1U, s->adder.top);
        }
        y |= emits & (1U << t);
        if (RARELY(is_faulty(it, DRAW_STATE_FAULTS))) {
            state = smaller(spoil_state(it, &g, state), splat(s->adder.top));
            if (s->is_stuck)
                g = first;
        }
    }
    *in_row(it, s->state, row) = state;
    *in_row(it, s->to, row) = y;
}

/* Each input has a lag, in `ones`: how many ones it is behind the output. One with none may emit.
 */
KERNEL void take_largest(work_item it, uint row) {
    const layer_stage *s = it.stage;
    uint start = window_place(it, row, 0), end = start + s->n_window_inputs * WINDOW_COLUMNS;
    generator first = start_faults(it, DRAW_STATE_FAULTS, row, 0), g = first;
    word y = splat(0);
    for (uint place = start; !s->cycle && place < end; place += WINDOW_COLUMNS)
        *word_at(it, s->ones + place) = splat(0);
    for (uint t = 0; t < STEP_CYCLES; t++) {
        word emits = splat(0);
        for (uint place = start; place < end; place += WINDOW_COLUMNS)
            emits |= bit_mask(*word_at(it, s->windows + place), t) &
                     ~at_least(*word_at(it, s->ones + place), 1);
        for (uint place = start; place < end; place += WINDOW_COLUMNS) {
            GLOBAL word *lag = word_at(it, s->ones + place);
            *lag = smaller(*lag - emits + bit_mask(*word_at(it, s->windows + place), t),
                           splat(s->adder.top));
            if (RARELY(is_faulty(it, DRAW_STATE_FAULTS)))
                *lag = spoil_state(it, &g, *lag);
        }
        if (s->is_stuck)
            g = first;
        y |= emits & (1U << t);
    }
    *in_row(it, s->to, row) = y;
}

/* How many of this step's cycles belong to a length that ends in it. */
KERNEL uint cycles_to_length(work_item it, uint index) {
    return it.memory[it.stage->lengths + index] - it.stage->cycle;
}

KERNEL GLOBAL word *count_at_length(work_item it, uint index, uint row) {
    return in_row(it, it.stage->counts, index * it.stage->n_rows + row);
}

KERNEL void tally(work_item it, uint row) {
    const layer_stage *s = it.stage;
    word bits = *in_row(it, s->from, row),
         before = s->cycle ? *in_row(it, s->state, row) : splat(0);
    for (uint i = s->first_length; i < s->first_length + s->n_lengths; i++)
        *count_at_length(it, i, row) = before + count_ones(bits << (32 - cycles_to_length(it, i)));
    *in_row(it, s->state, row) = before + count_ones(bits);
}

#endif
