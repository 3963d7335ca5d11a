/* Products where each column has numbers of its own. All neurons compare their weights with the
 * same numbers, so each input gets a small table: its product for every upper half of a code, and
 * for every lower half. A product is then the majority of three entries. C11 and OpenCL C; include
 * item.h first. */
#ifndef KERNELS_LAYERS_TABLES_H
#define KERNELS_LAYERS_TABLES_H

/* In each cycle, the XOR of the cycles before it. */
KERNEL word parity_before(word bits) {
    UNROLL
    for (uint round = 0; round < 5; round++)
        bits ^= bits << (1U << round);
    return bits << 1;
}

KERNEL word scalar_bit(uint value, uint bit) {
    return splat(0U - (value >> bit & 1U));
}

/* uMUL reads Sobol's first dimension at the input's ones so far if the input is 1, and otherwise at
 * its zeros. In Gray order, a bit of the number is the XOR of two neighbours in the index. */
KERNEL void conditional_numbers(const multiplier_layout *m, uint first_cycle, uint bits, word x,
                                word ones, word *number) {
    word toggles = x, borrow = splat(0), carry = splat(0), lower = splat(0);
    UNROLL
    for (uint bit = 0; bit < MOST_PLANES; bit++) {
        if (bit >= bits)
            break;
        word cycle =
            bit < 5 ? splat(~(~0U / ((1U << (1U << bit % 5)) + 1))) : scalar_bit(first_cycle, bit);
        word of_ones = bit_mask(ones, bit) ^ parity_before(toggles);
        word steps = choose(x, of_ones, cycle ^ of_ones ^ borrow), index = steps;
        toggles &= of_ones;
        borrow = less_step(borrow, cycle, of_ones);
        carry = full_add(&index, scalar_bit(m->sobol_start, bit), carry);
        if (bit)
            number[bits - bit] = lower ^ index;
        lower = index;
    }
    number[0] = lower ^ carry ^ scalar_bit(m->sobol_start, bits);
}

/* With Sobol's first directions, a number is its index's Gray code, mirrored. So any other
 * directions are XORs of its bits. The lowest bit is dropped. */
KERNEL void redirect_numbers(const multiplier_layout *m, uint input, word *number) {
    word gray[N_OWN_DIRECTIONS];
    UNROLL
    for (uint i = 0; i < N_OWN_DIRECTIONS; i++)
        gray[i] = number[N_OWN_DIRECTIONS - 1 - i];
    UNROLL
    for (uint bit = 1; bit < N_OWN_DIRECTIONS; bit++) {
        number[bit - 1] = scalar_bit(input, N_OWN_DIRECTIONS - 1 - bit);
        UNROLL
        for (uint i = 0; i < N_OWN_DIRECTIONS; i++)
            number[bit - 1] ^= gray[i] & scalar_bit(m->directions[i], bit);
    }
}

KERNEL word multiply(const multiplier_layout *m, word x, word weight) {
    return choose(weight, x, ~x & (0U - m->is_bipolar));
}

KERNEL void fill_half(const multiplier_layout *m, word x, const word *number, uint bits,
                      GLOBAL uint *entries) {
    UNROLL
    for (uint value = 0; value < 1U << bits; value++) {
        word less = splat(0);
        UNROLL
        for (uint bit = 0; bit < bits; bit++)
            less = value >> bit & 1U ? less | ~number[bit] : less & ~number[bit];
        *(GLOBAL word *)(entries + (size_t)value * WINDOW_COLUMNS) = multiply(m, x, less);
    }
}

KERNEL void fill_table_of(work_item it, const window_layout *w, const multiplier_layout *m,
                          uint bits, uint group, uint input, GLOBAL uint *table) {
    uint place = window_place(it, w, group, input), lower_bits = bits / 2;
    word x = *word_at(it, w->streams_at + place), number[MOST_PLANES] = {0};
    if (bits + 1 == N_OWN_DIRECTIONS && m->directions[0]) {
        conditional_numbers(m, it.frame->cycle, N_OWN_DIRECTIONS, x,
                            *word_at(it, m->ones_at + place), number);
        redirect_numbers(m, input, number);
    } else if (m->weights == WEIGHTS_CONDITIONAL) {
        conditional_numbers(m, it.frame->cycle, bits, x, *word_at(it, m->ones_at + place), number);
    } else {
        generator g = start_numbers(it, DRAW_WEIGHT_NUMBERS, splat(0), 0,
                                    m->sharing == SHARED_BY_LAYER ? 0 : input);
        for (uint bit = 0; bit < bits; bit++)
            number[bit] = draw(&g);
    }
    fill_half(m, x, number, lower_bits, table);
    fill_half(m, x, number + lower_bits, bits - lower_bits, table + (WINDOW_COLUMNS << lower_bits));
    for (size_t entry = TABLE_ENTRIES(bits) - 2; entry < TABLE_ENTRIES(bits); entry++)
        *(GLOBAL word *)(table + entry * WINDOW_COLUMNS) = x;
}

/* The entries lie WINDOW_COLUMNS apart: those for lower halves, and then those for upper ones. */
KERNEL void fill_table(work_item it, const window_layout *w, const multiplier_layout *m, uint group,
                       uint input, GLOBAL uint *table) {
    if (m->bits == 8)
        fill_table_of(it, w, m, 8, group, input, table);
    else
        fill_table_of(it, w, m, m->bits, group, input, table);
}

/* A code exceeds a number if its upper half does, or is equal while its lower half does. */
KERNEL word look_up(GLOBAL const uint *table, uint bits, uint code) {
    uint lower_bits = bits / 2, n_lower = 1U << lower_bits;
    GLOBAL const uint *lower = table + (size_t)(code & (n_lower - 1)) * WINDOW_COLUMNS;
    GLOBAL const uint *upper =
        table + (size_t)(n_lower + ((code & 0x1ffffU) >> lower_bits)) * WINDOW_COLUMNS;
    return majority(*(GLOBAL const word *)lower, *(GLOBAL const word *)upper,
                    *(GLOBAL const word *)(upper + WINDOW_COLUMNS));
}

#endif
