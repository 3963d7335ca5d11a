/* What a launch of each of the layers' kernels needs to know. C11 and OpenCL C.
 *
 * In these kernels a 32-bit word is one step of one stream: 32 cycles, the first in the lowest bit.
 * A tensor has a row for each channel, and a column for each position of each sample. Vectors run
 * along the columns. The weights' codes have a buffer of their own. All other arrays lie in one
 * workspace, and a member whose name ends in _at is an offset in it, in words. */
#ifndef KERNELS_LAYERS_ARGUMENTS_H
#define KERNELS_LAYERS_ARGUMENTS_H

enum {
    STEP_CYCLES = 32,
    BUNDLE_PRODUCTS = 16, /* A neuron's products are made and counted this many at a time. */
    COLUMN_MULTIPLE = 32,
    MOST_PLANES = 16, /* The most bits that a count or a number may have. */
    N_OWN_DIRECTIONS = 8,
    MATRIX_ROWS = 16,
    MATRIX_INPUTS = 256,
    LATTICE_WORDS = 4,
    PAIR_ITEM_WORDS = 4, /* A device's work item takes so many words of weights. */
    MOST_OR_LIMIT = 7,   /* It takes OR_PLANES bits. */
    OR_PLANES = 3
};

/* The kernels whose function does one row of one vector of columns. Each has a name, a function
 * and a struct of arguments. */
#define EACH_ROW_KERNEL(KERNEL_ROW)                                  \
    KERNEL_ROW(FILL_STATE, fill_state, fill_arguments)               \
    KERNEL_ROW(GENERATE_INPUTS, generate_inputs, input_arguments)    \
    KERNEL_ROW(GENERATE_WEIGHTS, generate_weights, weight_arguments) \
    KERNEL_ROW(FAULT_INPUTS, fault_inputs, input_fault_arguments)    \
    KERNEL_ROW(GATHER_WINDOWS, gather_windows, gather_arguments)     \
    KERNEL_ROW(COUNT_NEGATIVES, count_negatives, negative_arguments) \
    KERNEL_ROW(RECTIFY, rectify, rectifier_arguments)                \
    KERNEL_ROW(TAKE_LARGEST, take_largest, largest_arguments)        \
    KERNEL_ROW(TALLY, tally, tally_arguments)

/* The kernels that a CPU and a device arrange in different ways. Their functions are in
 * sim/engines/layers/items.c and in launch.cl. The three sums take several neurons at a time:
 * the first with streamed weights, the second from tables, and the third in every other case. */
#define EACH_BLOCK_KERNEL(KERNEL_ROW)                     \
    KERNEL_ROW(FILL_TABLES, fill_tables, table_arguments) \
    KERNEL_ROW(SUM_STREAMED, sum_streamed, sum_arguments) \
    KERNEL_ROW(SUM_TABLED, sum_tabled, sum_arguments)     \
    KERNEL_ROW(SUM_ANY, sum_any, sum_arguments)

/* The kernels of pair counts, in pairs.cl and in sim/engines/layers/pair_tiles.h. A CPU fills its
 * rows as it adds them. */
#define EACH_PAIR_KERNEL(KERNEL_ROW)                           \
    KERNEL_ROW(FILL_PAIR_ROWS, fill_pair_rows, pair_arguments) \
    KERNEL_ROW(ADD_PAIR_ROWS, add_pair_rows, pair_arguments)   \
    KERNEL_ROW(ADD_PAIRS, add_pairs, pair_arguments)

/* The kernels of a device's tensor cores, in matrix.cl. A row of their launches is a warp. */
#define EACH_MATRIX_KERNEL(KERNEL_ROW)                         \
    KERNEL_ROW(PACK_MATRICES, pack_matrices, matrix_arguments) \
    KERNEL_ROW(SUM_AS_MATRICES, sum_as_matrices, matrix_arguments)

#define EACH_LAYER_KERNEL(KERNEL_ROW) \
    EACH_ROW_KERNEL(KERNEL_ROW)       \
    EACH_BLOCK_KERNEL(KERNEL_ROW) EACH_PAIR_KERNEL(KERNEL_ROW) EACH_MATRIX_KERNEL(KERNEL_ROW)

typedef enum {
#define NAME_KERNEL(name, function, arguments) name,
    EACH_LAYER_KERNEL(NAME_KERNEL)
#undef NAME_KERNEL
        N_LAYER_KERNELS
} layer_kernel;

/* What one source serves. */
enum { SHARED_BY_LAYER, SHARED_BY_POSITION, SHARED_BY_NONE };

/* How a multiplier gets its weight's stream. */
enum {
    WEIGHTS_STREAMED,    /* The numbers are alike in all columns, so each stream is made once. */
    WEIGHTS_CONDITIONAL, /* The input's bits step the numbers. Each input gets a table. */
    WEIGHTS_RANDOM,      /* Each sample has numbers of its own. Each input gets a table. */
    WEIGHTS_DRAWN        /* Each multiplier of each sample has numbers of its own. */
};

/* How a neuron counts its products in one cycle. */
enum {
    COUNT_EXACT,       /* It counts the ones. */
    COUNT_SIGNED,      /* It counts up or down, by the signs of the input and the weight. */
    COUNT_APPROXIMATE, /* Pairs go through OR and AND in turn, and each gate counts twice. */
    COUNT_SELECTED,    /* A MUX passes one product. */
    COUNT_SPLIT_OR     /* Each group has an OR gate for each sign of the weights. */
};

/* What random words are drawn for. The first five are classes of faults. */
enum {
    DRAW_INPUT_FAULTS,
    DRAW_WEIGHT_FAULTS,
    DRAW_PRODUCT_FAULTS,
    DRAW_COUNTER_FAULTS,
    DRAW_STATE_FAULTS,
    DRAW_INPUT_NUMBERS,
    DRAW_WEIGHT_NUMBERS,
    N_DRAW_PURPOSES
};

/* In each cycle the state gains (count << shift) - leak, and is held from 0 to top. The output is 1
 * if the state is then at least the threshold, and a 1 takes the payout off. */
typedef struct {
    uint start, top, shift, leak, threshold, payout;
    uint reads_before; /* The output follows the state from before the cycle. */
} adder_rule;

/* What every kernel is told, besides its own arguments. */
typedef struct {
    uint n_columns;                /* The words in a row of the result. */
    uint first_column, end_column; /* The columns that this launch computes. */
    uint samples_at, positions_at; /* Each column's sample and position, which key its draws. */
    uint cycle;                    /* The first cycle of this step. */
    uint faulty;                   /* A bit for each class of faults that strikes this stage. */
    uint fault_clears, fault_toggles, is_stuck;
    uint keys[N_DRAW_PURPOSES][2];
} launch_frame;

/* The gathered inputs of a stage. Each column of each group has n_padded words: its inputs, an
 * input of ones for each bias, and zeros. window_place says where they lie. */
typedef struct {
    uint streams_at;
    uint n_products, n_padded;
    uint group_rows;                /* The neurons that read one window. */
    uint n_chunks, n_last_products; /* As in layer_stage. */
} window_layout;

/* Where counts are kept for the lengths that end in this step. */
typedef struct {
    uint lengths_at; /* All the run's lengths. */
    uint first_length, n_lengths;
    uint counts_at; /* The counts, by length, row and column. */
    uint n_rows;
} count_layout;

typedef struct {
    uint state_at, value;
} fill_arguments;

typedef struct {
    uint codes_at, streams_at;
    uint bits;       /* A code goes up to 2^bits, and its top bit is its sign. */
    uint numbers_at; /* This step's shared numbers, by bit from the lowest, and then by slot. */
    uint n_slots, n_positions, sharing;
    uint is_random; /* The kernel draws the numbers itself. */
} input_arguments;

typedef struct {
    uint streams_at;
    uint signs_at; /* Unless this is 0, it receives a word of ones for each negative weight. */
    uint bits, numbers_at, n_slots, sharing; /* As in input_arguments. */
    uint is_bipolar;
} weight_arguments;

typedef struct {
    uint streams_at;
} input_fault_arguments;

typedef struct {
    window_layout windows;
    uint from_at, from_columns; /* The tensor that is read, and the words in one of its rows. */
    uint n_inputs, n_taps;
    uint map_at;         /* By tap and column, the column to read, or ~0 for the padding. */
    uint is_map_of_runs; /* The columns of a vector read consecutive ones, or all read padding. */
    uint padding_at;     /* The padding's stream, which is one word. */
    uint ones_at;        /* Unless this is 0, each input's count of ones before this step. */
} gather_arguments;

typedef struct {
    window_layout codes; /* The inputs' codes, gathered like their streams. */
    uint negatives_at;
} negative_arguments;

typedef struct {
    uint from_at, to_at, state_at;
    uint state_bits; /* Those that can take faults. */
    uint top, threshold, is_temporal;
} rectifier_arguments;

typedef struct {
    window_layout windows;
    uint lags_at; /* Laid out like the windows. */
    uint to_at, state_bits, top;
} largest_arguments;

typedef struct {
    uint from_at, totals_at;
    count_layout counts;
} tally_arguments;

typedef struct {
    uint weights; /* A WEIGHTS_ value. */
    uint bits, is_bipolar, sharing, sobol_start;
    uint directions[N_OWN_DIRECTIONS]; /* As in layer_stage. */
    uint streams_at, weight_signs_at;  /* What generate_weights has made. */
    uint input_codes_at;               /* For the inputs' signs, laid out like the windows. */
    uint ones_at;                      /* As in gather_arguments. */
    uint tables_at, table_columns;     /* A device's tables, and the columns that they cover. */
} multiplier_layout;

typedef struct {
    window_layout windows;
    multiplier_layout multipliers;
} table_arguments;

typedef struct {
    uint counting;  /* A COUNT_ value. */
    uint n_counted; /* The largest count of a cycle. */
    uint n_planes, n_upper_planes;
    uint or_group, or_limit;
    uint selects_at;   /* For each product, the cycles in which the MUX passes it. */
    uint negatives_at; /* With COUNT_SIGNED, each neuron's leak. */
} counter_layout;

typedef struct {
    window_layout windows;
    multiplier_layout multipliers;
    counter_layout counter;
    adder_rule adder;
    uint accumulates; /* It adds up count - leak into `counts`, where others make a stream. */
    uint state_at, state_bits, to_at;
    count_layout counts;
} sum_arguments;

typedef struct {
    sum_arguments sum;
    uint packed_at;
    uint n_groups, n_blocks;
    uint n_packed_neurons; /* Those of a group, filled up to a multiple of 32. */
} matrix_arguments;

/* What the kernels of pair counts find in the weights' buffer. Here offsets are in that buffer. */
typedef struct {
    uint added_at, all_at;     /* By level, the offset of the first lattice of each of its lists. */
    uint masks_at, offsets_at; /* By place. An offset leads from a window's start to the level. */
    /* By group, place and word. A code has 16 bits, of which the highest is its sign. Word i has
     * neuron i and, if words are narrow, neuron n_words + i in its upper half. */
    uint codes_at;
    uint n_levels, n_places, n_groups, group_rows, n_words;
    uint is_narrow;
    uint n_safe; /* The places that a word can add up before a count could overflow. */
} pair_layout;

typedef struct {
    pair_layout layout;
    /* The inputs' levels, of 16 bits each, by sample and value, with the padding's zeros. The
     * strides lead to the next sample, group, and row and column of the result. */
    uint levels_at, sample_stride, group_stride, row_stride, column_stride;
    uint out_width, n_positions; /* Here a column is sample * n_positions + position. */
    uint counts_at;              /* By sample and value. */
    uint rows_at;                /* A device's rows, by group, place, level and word. */
    uint zero_row, n_rows;       /* Those of one place. Negative levels come before the first. */
    uint first_group, end_group, first_place, end_place; /* What this launch does. */
} pair_arguments;

/* The words of one input's table; see fill_table. */
#define TABLE_ENTRIES(bits) ((1U << ((bits) - (bits) / 2)) + 2 + (1U << (bits) / 2))

#endif
