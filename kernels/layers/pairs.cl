/* Pair counts on a device. A work item takes one word of four units, so neighbouring items read
 * neighbouring weights. The host defines FUNCTION from the kernel's row in arguments.h. */
typedef struct {
    GLOBAL uint *memory;
    GLOBAL const uint *weights;
    uint unit, index, group; /* The index is of a place in filling, and of a column in adding. */
} pair_item;

KERNEL word count_level(pair_item it, uint starts_at, uint level, word magnitudes, uint mask) {
    word count = splat(0);
    ROLLED
    for (uint at = it.weights[starts_at + level], end = it.weights[starts_at + level + 1]; at < end;
         at += LATTICE_WORDS) {
        uint4 lattice = *(GLOBAL const uint4 *)(it.weights + at);
        count += count_below(magnitudes, mask, lattice.x, lattice.y, lattice.z) * lattice.w;
    }
    return count;
}

KERNEL word codes_of(pair_item it, const pair_arguments *a, uint place) {
    return *(GLOBAL const word *)(it.weights + codes_start(&a->layout, it.group, place) + it.unit);
}

/* Level 0's row of the group's first place in this launch. */
KERNEL uint first_row(pair_item it, const pair_arguments *a) {
    uint n_before = (it.group - a->first_group) * (a->end_place - a->first_place);
    return a->rows_at + (n_before * a->n_rows + a->zero_row) * a->layout.n_words + it.unit;
}

KERNEL void fill_pair_rows(pair_item it, const pair_arguments *a) {
    const pair_layout *layout = &a->layout;
    uint place = a->first_place + it.index, mask = it.weights[layout->masks_at + place];
    word codes = codes_of(it, a, place), negatives = negatives_of(layout, codes), count = splat(0);
    GLOBAL uint *zero = it.memory + first_row(it, a) + it.index * a->n_rows * layout->n_words;
    for (uint level = 0; level <= layout->n_levels; level++) {
        count += count_level(it, layout->added_at, level, magnitudes_of(codes), mask);
        *(GLOBAL word *)(zero + level * layout->n_words) = with_signs(count, negatives);
        if (a->zero_row)
            *(GLOBAL word *)(zero - level * layout->n_words) = with_signs(count, ~negatives);
    }
}

KERNEL void store_counts(pair_item it, const pair_arguments *a, uint first_neuron, word totals) {
    GLOBAL uint *counts =
        it.memory + count_start(a, it.group, it.index) + first_neuron * a->n_positions;
    if (a->n_positions == 1 && a->layout.group_rows % VECTOR_UNITS == 0) {
        if (first_neuron < a->layout.group_rows)
            *(GLOBAL word *)counts = a->first_place ? *(GLOBAL word *)counts + totals : totals;
        return;
    }
    uint each[VECTOR_UNITS] = {totals.x, totals.y, totals.z, totals.w};
    UNROLL
    for (uint i = 0; i < VECTOR_UNITS; i++)
        if (first_neuron + i < a->layout.group_rows)
            counts[i * a->n_positions] =
                each[i] + (a->first_place ? counts[i * a->n_positions] : 0);
}

KERNEL word count_product(pair_item it, const pair_arguments *a, uint place, int level) {
    if (!level)
        return splat(0);
    word codes = codes_of(it, a, place);
    word count = count_level(it, a->layout.all_at, abs(level), magnitudes_of(codes),
                             it.weights[a->layout.masks_at + place]);
    return with_signs(count, negatives_of(&a->layout, codes) ^ (uint)(level >> 31));
}

KERNEL void add_products(pair_item it, const pair_arguments *a, bool has_rows) {
    enum { AT_ONCE = 8 };
    const pair_layout *layout = &a->layout;
    GLOBAL const short *levels =
        (GLOBAL const short *)(it.memory + a->levels_at) + window_start(a, it.group, it.index);
    uint row = first_row(it, a), place = a->first_place,
         stretch = layout->n_safe < AT_ONCE ? layout->n_safe : layout->n_safe / AT_ONCE * AT_ONCE;
    if (!layout->is_narrow)
        stretch = layout->n_safe;
    word lower = splat(0), upper = splat(0);
    while (place < a->end_place) {
        uint end = min(place + stretch, a->end_place);
        word sum = splat(0);
        if (has_rows) {
#pragma unroll 8
            for (; place < end; place++, row += a->n_rows * layout->n_words)
                sum +=
                    *(GLOBAL const word *)(it.memory +
                                           (row + levels[it.weights[layout->offsets_at + place]] *
                                                      layout->n_words));
        }
        for (; place < end; place++)
            sum += count_product(it, a, place, levels[it.weights[layout->offsets_at + place]]);
        lower += layout->is_narrow ? lower_half(sum) : sum;
        upper += upper_half(sum);
    }
    store_counts(it, a, it.unit, lower);
    if (layout->is_narrow)
        store_counts(it, a, layout->n_words + it.unit, upper);
}

KERNEL void add_pair_rows(pair_item it, const pair_arguments *a) {
    add_products(it, a, true);
}

KERNEL void add_pairs(pair_item it, const pair_arguments *a) {
    add_products(it, a, false);
}

__kernel void run_rows(GLOBAL uint *memory, GLOBAL const uint *weights, CONSTANT uint *rate,
                       launch_frame frame, pair_arguments arguments, uint n_rows) {
    uint n_across = arguments.layout.n_words / VECTOR_UNITS, row = get_global_id(0) / n_across;
    uint n_in_group = n_rows / (arguments.end_group - arguments.first_group);
    pair_item it = {memory, weights, get_global_id(0) % n_across * VECTOR_UNITS, row % n_in_group,
                    arguments.first_group + row / n_in_group};
    if (row < n_rows)
        FUNCTION(it, &arguments);
}
