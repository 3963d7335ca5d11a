/* Counts products from their codes, for several neurons at once. sim/engines/layers/pair_table.h
 * explains levels and lattices. Each unit of a word has one neuron or, if it is narrow, one in each
 * half. Sums of narrow words are ordinary sums, in which a negative lower half borrows from the
 * upper. C11 and OpenCL C; include arguments.h and a lanes file first. */
#ifndef KERNELS_LAYERS_PAIRS_H
#define KERNELS_LAYERS_PAIRS_H

KERNEL word magnitudes_of(word codes) {
    return codes & 0x7fff7fffU;
}

/* All ones in the place of each negative weight. */
KERNEL word negatives_of(const pair_layout *layout, word codes) {
    word signs = codes >> 15 & 0x10001U;
    return (layout->is_narrow ? signs << 16 : splat(0)) - signs;
}

KERNEL word with_signs(word counts, word negatives) {
    return (counts ^ negatives) - negatives;
}

/* How many of a lattice's numbers lie below each magnitude, once the mask has inverted them. Its
 * words are its point inverted, the bits that the point fixes, the number of those, and its times.
 */
KERNEL word count_below(word magnitudes, uint mask, uint inverse, uint fixed, uint shift) {
    return ((magnitudes + ((inverse ^ mask) & fixed)) & ~fixed) >> shift;
}

KERNEL word lower_half(word narrow) {
    return ((narrow & 0xffffU) ^ 0x8000U) - 0x8000U;
}

KERNEL word upper_half(word narrow) {
    return lower_half((narrow + 0x8000U) >> 16);
}

/* Where a column's window starts among the levels, for one group. */
KERNEL uint window_start(const pair_arguments *a, uint group, uint column) {
    uint sample = column / a->n_positions, position = column % a->n_positions;
    return sample * a->sample_stride + group * a->group_stride +
           position / a->out_width * a->row_stride + position % a->out_width * a->column_stride;
}

/* Where the count of a group's first neuron goes. The next neuron's is n_positions further. */
KERNEL uint count_start(const pair_arguments *a, uint group, uint column) {
    uint sample = column / a->n_positions, position = column % a->n_positions;
    return a->counts_at +
           (sample * a->layout.n_groups + group) * a->layout.group_rows * a->n_positions + position;
}

KERNEL uint codes_start(const pair_layout *layout, uint group, uint place) {
    return layout->codes_at + (group * layout->n_places + place) * layout->n_words;
}

#endif
