/* One vector of columns in a launch: its place in the arrays, its random words and its faults.
 * Random words are keyed by sample, position and row, so no batching changes them.
 * C11 and OpenCL C; include chance.h, arguments.h and a lanes file first. */
#ifndef KERNELS_LAYERS_ITEM_H
#define KERNELS_LAYERS_ITEM_H

typedef struct {
    const launch_frame *frame;
    GLOBAL uint *memory;
    GLOBAL const uint *weights; /* The codes, with n_padded for each neuron. */
    CONSTANT uint *rate;
    uint column; /* The first column of this vector. */
} work_item;

KERNEL GLOBAL word *word_at(work_item it, uint place) {
    return (GLOBAL word *)(it.memory + place);
}

/* This vector's word in one row of an array that is shaped like the result. */
KERNEL GLOBAL word *in_row(work_item it, uint array, uint row) {
    return word_at(it, array + row * it.frame->n_columns + it.column);
}

/* A neuron reads its inputs one after the other, so those of a few columns lie together. */
KERNEL uint window_place(work_item it, const window_layout *w, uint group, uint input) {
    uint block = group * (it.frame->n_columns / WINDOW_COLUMNS) + it.column / WINDOW_COLUMNS;
    return (block * w->n_padded + input) * WINDOW_COLUMNS + it.column % WINDOW_COLUMNS;
}

KERNEL word position_of(work_item it) {
    return *in_row(it, it.frame->positions_at, 0);
}

KERNEL word bit_mask(word value, uint bit) {
    return sign_mask(value << (31 - bit));
}

/* All ones where the value is at least `least`. Both must be below 2^31. */
KERNEL word at_least(word value, uint least) {
    return sign_mask(splat(least - 1) - value);
}

/* Clamps a signed value to the range from 0 to `top`. */
KERNEL word held_within(word value, uint top) {
    return smaller(larger(value, splat(0)), splat(top));
}

KERNEL word choose(word mask, word if_1, word if_0) {
    return LOGIC3(0xca, if_0, if_1, mask, if_0 ^ ((if_0 ^ if_1) & mask));
}

APART generator start_keyed(uint key0, uint key1, word sample, word position, uint row, uint part) {
    return start_generator(key0, key1, sample, position, splat(row), part);
}

KERNEL generator start_numbers(work_item it, uint purpose, word position, uint row, uint part) {
    return start_keyed(it.frame->keys[purpose][0], it.frame->keys[purpose][1],
                       *in_row(it, it.frame->samples_at, 0), position, row, part);
}

KERNEL bool is_faulty(work_item it, uint fault_class) {
    return it.frame->faulty >> fault_class & 1U;
}

KERNEL generator start_faults(work_item it, uint fault_class, uint row, uint part) {
    generator unused = {splat(0), splat(0), splat(0)};
    if (!is_faulty(it, fault_class))
        return unused;
    return start_numbers(it, fault_class, position_of(it), row, part);
}

APART word draw_hits(generator *g, CONSTANT uint *rate) {
    word hits;
    if (rate[RATE_DENSE])
        draw_dense(g, rate, &hits);
    else
        draw_sparse(g, rate, rate[RATE_THINNING], 1, &hits);
    return hits ^ rate[RATE_INVERT];
}

KERNEL word apply_hits(work_item it, word bits, word hits) {
    return (bits & ~(hits & it.frame->fault_clears)) ^ (hits & it.frame->fault_toggles);
}

/* The cycles in which a wire is hit. A stuck one has the same key in every step. */
KERNEL word draw_wire_hits(work_item it, generator *g) {
    word hits = draw_hits(g, it.rate);
    return it.frame->is_stuck ? bit_mask(hits, 0) : hits;
}

/* One cycle's faults in a register. For stuck bits, each cycle starts from the same generator. */
KERNEL word fault_register(work_item it, generator *g, word state, uint n_bits) {
    return apply_hits(it, state, draw_hits(g, it.rate) & (~0U >> (32 - n_bits)));
}

#endif
