/* What one launch of a network's kernel needs to know. C11 and OpenCL C.
 *
 * In a network a 32-bit word is one step of one stream: 32 cycles, the first in the lowest bit. A
 * tensor has a row for each channel, and a column for each position of each sample. Vectors run
 * along the columns. All arrays lie in one block of words, and a member marked @ is a place in it.
 */
#ifndef KERNELS_LAYERS_STAGE_H
#define KERNELS_LAYERS_STAGE_H

enum {
    STEP_CYCLES = 32,
    CHUNK_PRODUCTS = 16, /* A neuron's products are made and counted this many at a time. */
    COLUMN_MULTIPLE = 32,
    MOST_PLANES = 16 /* Of a count, and of a number. */
};

/* Each kernel's name and function. */
#define EACH_ROW_KERNEL(ROW)                \
    ROW(FILL_STATE, fill_state)             \
    ROW(GENERATE_INPUTS, generate_inputs)   \
    ROW(GENERATE_WEIGHTS, generate_weights) \
    ROW(SPOIL_INPUTS, spoil_inputs)         \
    ROW(GATHER_WINDOWS, gather_windows)     \
    ROW(COUNT_NEGATIVES, count_negatives)   \
    ROW(RECTIFY, rectify)                   \
    ROW(TAKE_LARGEST, take_largest)         \
    ROW(TALLY, tally)

typedef enum {
#define NAME_KERNEL(name, function) name,
    EACH_ROW_KERNEL(NAME_KERNEL)
#undef NAME_KERNEL
    /* Only a device fills its tables beforehand. */
    FILL_TABLES,
    /* These take several neurons at a time. The last can do the others' work, and all else. */
    SUM_STREAMED,
    SUM_TABLED,
    SUM_ANY,
    N_LAYER_KERNELS
} layer_kernel;

/* What one source serves. */
enum { SHARED_BY_LAYER, SHARED_BY_POSITION, SHARED_BY_NONE };

/* How a multiplier gets its weight's stream. */
enum {
    WEIGHTS_STREAMED,    /* The numbers are alike in all columns, so each stream is made once. */
    WEIGHTS_CONDITIONAL, /* uGEMM's: the input steps the numbers. From a table for each input. */
    WEIGHTS_RANDOM,      /* Each sample has its own numbers. From a table too. */
    WEIGHTS_DRAWN        /* Each multiplier has its own as well. */
};

enum { COUNT_EXACT, COUNT_SIGNED, COUNT_APPROXIMATE, COUNT_SELECTED, COUNT_SPLIT_OR };

/* What random words are for. The first five are classes of faults. */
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
 * if it is then at least the threshold, and a 1 takes the payout off. */
typedef struct {
    uint start, top, shift, leak, threshold, payout;
    uint reads_before; /* The output follows the state from before the cycle. */
} adder_rule;

typedef struct {
    uint n_rows, n_columns, n_live_columns; /* Of the result. */
    uint samples, positions;                /* @ For each column. */
    uint from, from_columns, to;            /* @ Tensors, and the first one's columns. */
    uint state, state_bits;                 /* @ Shaped like the result; the bits take faults. */
    uint cycle;                             /* The step's first. */

    /* The windows have n_padded words for each column of each group: the inputs, an input of ones
     * for a bias, and zeros. See window_place. */
    uint windows, signs, ones; /* @ Streams; their codes; their ones before this step. */
    uint n_window_inputs, n_products, n_counted, n_padded, group_rows;
    uint map, n_taps;    /* @ By tap and column: the column to read, or ~0 for the padding. */
    uint padding;        /* @ One word. */
    uint is_map_of_runs; /* The columns of a vector read consecutive ones, or all padding. */

    uint codes, bits;      /* @ A code goes up to 2^bits, and its top bit is its sign. */
    uint numbers, n_slots; /* @ This step's shared numbers: by bit, from the lowest, then slot. */
    uint sharing, n_positions, is_random;

    uint weights, is_bipolar, counting, sobol_start, or_group;
    uint streams, weight_signs, tables, selects; /* @ */
    uint n_planes, n_upper_planes;
    uint accumulates; /* It adds up count - leak, where others have an adder. */
    uint negatives;   /* @ With COUNT_SIGNED, each neuron's leak. */
    adder_rule adder;
    uint is_temporal;

    /* Counts are kept at the lengths that end in this step. */
    uint lengths, first_length, n_lengths, counts; /* @, and @ by length, row and column. */

    uint faulty; /* A bit for each class. */
    uint fault_clears, fault_toggles, is_stuck;
    uint keys[N_DRAW_PURPOSES][2];
} layer_stage;

/* The words of one input's table; see fill_table. */
#define TABLE_ENTRIES(bits) ((1U << ((bits) - (bits) / 2)) + 2 + (1U << (bits) / 2))

#endif
