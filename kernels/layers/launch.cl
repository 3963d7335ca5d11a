/* A network's kernel on a device. The host defines WHICH as a layer_kernel. The first dimension
 * takes vectors of columns, and the second rows, or blocks of neurons. */
KERNEL GLOBAL uint *table_of(work_item it, uint group, uint input) {
    uint within = it.column % WINDOW_COLUMNS;
    return it.memory + it.stage->tables + within +
           (window_place(it, group, input) - within) * TABLE_ENTRIES(it.stage->bits);
}

KERNEL void sum_block(work_item it, neuron_block block) {
    low_count low[NEURONS];
    upper_count upper[NEURONS];
    UNROLL
    for (uint n = 0; n < NEURONS; n++)
        start_count(it, &low[n], &upper[n]);
    if (WHICH == SUM_STREAMED)
        count_streamed(it, block, low, upper);
    for (uint first = 0; WHICH != SUM_STREAMED && first < it.stage->n_padded;
         first += CHUNK_PRODUCTS) {
        word carry[NEURONS];
        UNROLL
        for (uint n = 0; n < NEURONS; n++) {
            chunk c = {block.group, block.first + (n < block.n_live ? n : 0), first,
                       table_of(it, block.group, first)};
            carry[n] = WHICH == SUM_TABLED ? add_tabled(it, c, &low[n]) : add_any(it, c, &low[n]);
        }
        carry_up(upper, NEURONS, first / CHUNK_PRODUCTS, carry);
    }
    ROLLED
    for (uint n = 0; n < block.n_live; n++) {
        step_counts counts;
        end_count(it, &low[0], &upper[n], &counts);
        use_counts(it, WHICH == SUM_ANY, block.first + n, 1, &counts);
        low[0] = low[NEURONS - 1];
    }
}

__kernel void run_stage(GLOBAL uint *memory, CONSTANT uint *rate, layer_stage stage, uint n_rows) {
    work_item it = {&stage, memory, rate, get_global_id(0) * VECTOR_UNITS};
    uint row = get_global_id(1) + get_global_id(2) * get_global_size(1);
    if (it.column >= stage.n_live_columns || row >= n_rows)
        return;
#define RUN_IF_CHOSEN(name, function) \
    if (WHICH == name)                \
        function(it, row);
    EACH_ROW_KERNEL(RUN_IF_CHOSEN)
    if (WHICH == FILL_TABLES)
        fill_table(it, row / stage.n_padded, row % stage.n_padded,
                   table_of(it, row / stage.n_padded, row % stage.n_padded));
    if (WHICH > FILL_TABLES)
        sum_block(it, block_at(&stage, row, NEURONS));
}
