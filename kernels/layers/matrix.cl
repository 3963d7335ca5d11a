/* A sum of XNOR products as a product of bit matrices in each cycle, on NVIDIA's tensor cores. The
 * host defines FUNCTION from the kernel's row in arguments.h.
 *
 * Both operands are packed in tiles of MATRIX_ROWS columns or neurons. A tile goes by cycle, and
 * then by block of MATRIX_INPUTS inputs. A block has four words for each of a warp's items, in the
 * order in which the instruction takes them: item i has words i % 4 and 4 + i % 4 of rows i / 4 and
 * 8 + i / 4. */
enum { WARP_ITEMS = 32, BLOCK_WORDS = 4 * WARP_ITEMS };

KERNEL void transpose_words(uint *words) {
    UNROLL
    for (uint gap = 16; gap; gap /= 2) {
        uint lower = ~0U / ((1U << gap) + 1);
        UNROLL
        for (uint i = 0; i < 32; i++) {
            if (i & gap)
                continue;
            uint a = words[i], b = words[i + gap];
            words[i] = bitselect(b << gap, a, lower);
            words[i + gap] = bitselect(b, a >> gap, lower);
        }
    }
}

/* An item packs one word of a block, for every cycle. The windows' tiles come first, and then the
 * weights'. */
KERNEL void pack_matrices(GLOBAL uint *memory, const launch_frame *frame, const matrix_arguments *a,
                          uint index) {
    const window_layout *w = &a->sum.windows;
    uint place = index % BLOCK_WORDS, block = index / BLOCK_WORDS % a->n_blocks,
         tile = index / BLOCK_WORDS / a->n_blocks;
    uint first = block * MATRIX_INPUTS + (place / 4 % 4 + place / 2 % 2 * 4) * 32;
    uint row = tile * MATRIX_ROWS + place / 16 + place % 2 * 8,
         n_window_rows = a->n_groups * frame->n_columns;
    uint from = w->streams_at + (row / WINDOW_COLUMNS * w->n_padded + first) * WINDOW_COLUMNS +
                row % WINDOW_COLUMNS;
    uint stride = WINDOW_COLUMNS, n_live = w->n_padded - min(first, w->n_padded), words[32];
    if (row >= n_window_rows) {
        uint group = (row - n_window_rows) / a->n_packed_neurons,
             neuron = (row - n_window_rows) % a->n_packed_neurons;
        from =
            a->sum.multipliers.streams_at + (group * w->group_rows + neuron) * w->n_padded + first;
        stride = 1;
        n_live = neuron < w->group_rows ? n_live : 0;
    }
    UNROLL
    for (uint i = 0; i < 32; i++)
        words[i] = i < n_live ? memory[from + i * stride] : 0;
    transpose_words(words);
    UNROLL
    for (uint t = 0; t < STEP_CYCLES; t++)
        memory[a->packed_at + ((tile * STEP_CYCLES + t) * a->n_blocks + block) * BLOCK_WORDS +
               place] = words[t];
}

/* Adds the ones that each of 16 rows has in common with each of 8. */
KERNEL void count_common(int *counts, uint4 rows, uint lower, uint upper) {
    asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32.and.popc {%0,%1,%2,%3}, {%4,%5,%6,%7}, "
        "{%8,%9}, {%0,%1,%2,%3};"
        : "+r"(counts[0]), "+r"(counts[1]), "+r"(counts[2]), "+r"(counts[3])
        : "r"(rows.x), "r"(rows.y), "r"(rows.z), "r"(rows.w), "r"(lower), "r"(upper));
}

/* Where an item's result goes. It has four for each of 2 tiles of columns and 4 halves of tiles of
 * neurons. */
KERNEL uint2 column_and_neuron(uint2 first, uint lane, uint result) {
    return first + (uint2)(result / 16 * 16 + result / 2 % 2 * 8 + lane / 4,
                           result / 4 % 4 * 8 + lane % 4 * 2 + result % 2);
}

/* The weights' streams are inverted, so a count is the ones of both operands, less twice those that
 * they have in common. Products with an operand of all ones count the first two. */
KERNEL void step_cycle(GLOBAL const uint4 *columns, GLOBAL const uint4 *neurons, uint n_blocks,
                       adder_rule rule, int *states, uint *bits) {
    uint tile_stride = STEP_CYCLES * n_blocks * WARP_ITEMS;
    int common[2][4][4] = {0}, of_columns[2][4] = {0}, of_neurons[4][4] = {0};
#pragma unroll 2
    for (uint block = 0; block < n_blocks; block++, columns += WARP_ITEMS, neurons += WARP_ITEMS) {
        uint4 x[2] = {columns[0], columns[tile_stride]}, w[2] = {neurons[0], neurons[tile_stride]};
        UNROLL
        for (uint j = 0; j < 4; j++) {
            uint lower = j % 2 ? w[j / 2].y : w[j / 2].x, upper = j % 2 ? w[j / 2].w : w[j / 2].z;
            count_common(common[0][j], x[0], lower, upper);
            count_common(common[1][j], x[1], lower, upper);
            count_common(of_neurons[j], (uint4)(~0U), lower, upper);
        }
        count_common(of_columns[0], x[0], ~0U, ~0U);
        count_common(of_columns[1], x[1], ~0U, ~0U);
    }
    UNROLL
    for (uint r = 0; r < 32; r++) {
        uint i = r / 16, j = r / 4 % 4, k = r % 4;
        int of_column = (of_columns[i][k / 2 * 2] << rule.shift) - rule.leak, before = states[r];
        int moved = before + of_column + (of_neurons[j][k % 2] << rule.shift) -
                    common[i][j][k] * (2 << rule.shift);
        states[r] = clamp(moved, 0, (int)rule.top);
        int shortfall = (int)rule.threshold - 1 - (rule.reads_before ? before : states[r]);
        states[r] -= shortfall >> 31 & rule.payout;
        bits[r] = bits[r] << 1 | (uint)shortfall >> 31;
    }
}

/* A warp takes 32 columns and 32 neurons. Neighbouring warps share their columns. */
KERNEL void sum_as_matrices(GLOBAL uint *memory, const launch_frame *frame,
                            const matrix_arguments *a, uint index) {
    uint lane = index % WARP_ITEMS, warp = index / WARP_ITEMS, n_across = a->n_packed_neurons / 32,
         n_down = frame->n_columns / 32;
    uint group = warp / n_across / n_down, n_rows = a->sum.windows.group_rows,
         words_a_row = STEP_CYCLES * a->n_blocks * BLOCK_WORDS / MATRIX_ROWS;
    uint2 first = (uint2)(warp / n_across % n_down, warp % n_across) * 32;
    GLOBAL const uint4 *columns =
        (GLOBAL const uint4 *)(memory + a->packed_at +
                               (group * frame->n_columns + first.x) * words_a_row) +
        lane;
    GLOBAL const uint4 *neurons = (GLOBAL const uint4 *)(memory + a->packed_at +
                                                         (a->n_groups * frame->n_columns +
                                                          group * a->n_packed_neurons + first.y) *
                                                             words_a_row) +
                                  lane;
    memory += group * n_rows * frame->n_columns;
    int states[32];
    uint bits[32] = {0};
    UNROLL
    for (uint r = 0; r < 32; r++) {
        uint2 at = column_and_neuron(first, lane, r);
        states[r] = at.y < n_rows ? memory[a->sum.state_at + at.y * frame->n_columns + at.x] : 0;
    }
    /* These members become constants, so that Btanh and the other adders each get a lean loop. */
    adder_rule btanh = a->sum.adder, paying = a->sum.adder;
    btanh.payout = paying.reads_before = 0;
    btanh.shift = btanh.reads_before = 1;
    ROLLED
    for (uint t = 0; t < STEP_CYCLES;
         t++, columns += a->n_blocks * WARP_ITEMS, neurons += a->n_blocks * WARP_ITEMS) {
        if (a->sum.adder.reads_before)
            step_cycle(columns, neurons, a->n_blocks, btanh, states, bits);
        else
            step_cycle(columns, neurons, a->n_blocks, paying, states, bits);
    }
    UNROLL
    for (uint r = 0; r < 32; r++) {
        uint2 at = column_and_neuron(first, lane, r);
        uint stream;
        asm("brev.b32 %0, %1;" : "=r"(stream) : "r"(bits[r]));
        if (at.y < n_rows) {
            memory[a->sum.state_at + at.y * frame->n_columns + at.x] = states[r];
            memory[a->sum.to_at + at.y * frame->n_columns + at.x] = stream;
        }
    }
}

__kernel void run_rows(GLOBAL uint *memory, GLOBAL const uint *weights, CONSTANT uint *rate,
                       launch_frame frame, matrix_arguments arguments, uint n_rows) {
    if (get_global_id(0) < n_rows * WARP_ITEMS)
        FUNCTION(memory, &frame, &arguments, get_global_id(0));
}
