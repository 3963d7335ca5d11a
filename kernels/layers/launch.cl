/* One of the layers' kernels on a device. The host defines FUNCTION and ARGUMENTS from the kernel's
 * row in arguments.h. The first dimension takes vectors of columns, and the second takes rows, or
 * blocks of neurons. */
KERNEL GLOBAL uint *table_of(work_item it, const window_layout *w, const multiplier_layout *m,
                             uint group, uint input) {
    uint column = it.column - it.frame->first_column;
    uint block = (group * m->table_columns + column) / WINDOW_COLUMNS;
    return it.memory + m->tables_at + column % WINDOW_COLUMNS +
           (block * w->n_padded + input) * WINDOW_COLUMNS * TABLE_ENTRIES(m->bits);
}

KERNEL void fill_tables(work_item it, const table_arguments *a, uint row) {
    uint group = row / a->windows.n_padded, input = row % a->windows.n_padded;
    fill_table(it, &a->windows, &a->multipliers, group, input,
               table_of(it, &a->windows, &a->multipliers, group, input));
}

KERNEL void sum_block(work_item it, const sum_arguments *a, layer_kernel kernel_name, uint row) {
    neuron_block block = block_at(&a->windows, row, NEURONS);
    low_count low[NEURONS];
    upper_count upper[NEURONS];
    UNROLL
    for (uint n = 0; n < NEURONS; n++)
        start_count(a, &low[n], &upper[n]);
    if (kernel_name == SUM_STREAMED)
        count_streamed(it, a, block, low, upper);
    for (uint first = 0; kernel_name != SUM_STREAMED && first < a->windows.n_padded;
         first += BUNDLE_PRODUCTS) {
        word carry[NEURONS];
        UNROLL
        for (uint n = 0; n < NEURONS; n++) {
            bundle c = {block.group, block.first + (n < block.n_live ? n : 0), first,
                        table_of(it, &a->windows, &a->multipliers, block.group, first)};
            carry[n] = kernel_name == SUM_TABLED ? add_tabled(it, a, c, &low[n])
                                                 : add_any(it, a, c, &low[n]);
        }
        carry_up(upper, NEURONS, first / BUNDLE_PRODUCTS, carry);
    }
    ROLLED
    for (uint n = 0; n < block.n_live; n++) {
        step_counts counts;
        end_count(a, &low[0], &upper[n], &counts);
        if (kernel_name == SUM_ANY && a->counter.counting == COUNT_SPLIT_OR)
            end_split_or(it, a, block.first + n, &counts);
        use_counts(it, a, kernel_name == SUM_ANY, block.first + n, 1, &counts);
        low[0] = low[NEURONS - 1];
    }
}

KERNEL void sum_streamed(work_item it, const sum_arguments *a, uint row) {
    sum_block(it, a, SUM_STREAMED, row);
}

KERNEL void sum_tabled(work_item it, const sum_arguments *a, uint row) {
    sum_block(it, a, SUM_TABLED, row);
}

KERNEL void sum_any(work_item it, const sum_arguments *a, uint row) {
    sum_block(it, a, SUM_ANY, row);
}

__kernel void run_rows(GLOBAL uint *memory, GLOBAL const uint *weights, CONSTANT uint *rate,
                       launch_frame frame, ARGUMENTS arguments, uint n_rows) {
    work_item it = {&frame, memory, weights, rate,
                    frame.first_column + get_global_id(0) * VECTOR_UNITS};
    uint row = get_global_id(1) + get_global_id(2) * get_global_size(1);
    if (it.column < frame.end_column && row < n_rows)
        FUNCTION(it, &arguments, row);
}
