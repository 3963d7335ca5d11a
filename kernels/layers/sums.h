/* The product-sum: every product of a neuron, counted in each cycle by a carry-save tree.
 * C11 and OpenCL C; include adders.h and tables.h first. */
#ifndef KERNELS_LAYERS_SUMS_H
#define KERNELS_LAYERS_SUMS_H

enum { LOW_PLANES = 4, UPPER_PLANES = MOST_PLANES - LOW_PLANES };

/* A count on its way. Each bundle changes the low planes, and carries one word worth 16 out of
 * them. In the upper planes a carry waits until it has a partner. */
typedef struct {
    word planes[LOW_PLANES];
    /* By sign, how many more ones the open gates of COUNT_SPLIT_OR can count. */
    word room[2][OR_PLANES];
} low_count;

typedef struct {
    word planes[UPPER_PLANES], waiting[UPPER_PLANES];
} upper_count;

KERNEL void start_count(const sum_arguments *a, low_count *low, upper_count *upper) {
    UNROLL
    for (uint k = 0; k < LOW_PLANES; k++)
        low->planes[k] = splat(0);
    UNROLL
    for (uint k = 0; k < OR_PLANES; k++)
        low->room[0][k] = low->room[1][k] = splat(0);
    UNROLL
    for (uint k = 0; k < UPPER_PLANES; k++)
        if (k < a->counter.n_upper_planes)
            upper->planes[k] = splat(0);
}

/* Adds a bundle's carry to the upper planes of each of several counts. */
KERNEL void carry_up(upper_count *upper, uint n_counts, uint bundle, word *carry) {
    uint level = 0;
    ROLLED
    for (; bundle >> level & 1U; level++) {
        UNROLL
        for (uint n = 0; n < n_counts; n++)
            carry[n] = full_add(&upper[n].planes[level], upper[n].waiting[level], carry[n]);
    }
    UNROLL
    for (uint n = 0; n < n_counts; n++)
        upper[n].waiting[level] = carry[n];
}

KERNEL void end_count(const sum_arguments *a, const low_count *low, const upper_count *upper,
                      step_counts *c) {
    uint n_bundles = a->windows.n_padded / BUNDLE_PRODUCTS;
    word carry = splat(0);
    UNROLL
    for (uint k = 0; k < LOW_PLANES; k++)
        c->planes[k] = low->planes[k];
    UNROLL
    for (uint k = 0; k < UPPER_PLANES; k++) {
        word sum = splat(0);
        if (k < a->counter.n_upper_planes) {
            sum = upper->planes[k];
            carry = full_add(&sum, n_bundles >> k & 1U ? upper->waiting[k] : splat(0), carry);
        }
        c->planes[LOW_PLANES + k] = sum;
    }
}

/* Takes the carry of a bundle's pair of products, numbered from 0 to 7. After the last, it returns
 * the bundle's own carry. */
KERNEL word add_pair(low_count *low, word *held, uint pair, word carry) {
    UNROLL
    for (uint level = 0; level < LOW_PLANES - 1; level++) {
        if (!(pair >> level & 1U)) {
            held[level] = carry;
            break;
        }
        carry = full_add(&low->planes[level + 1], held[level], carry);
    }
    return carry;
}

KERNEL word add_bundle(low_count *low, const word *products) {
    word held[LOW_PLANES - 1] = {0}, carry = splat(0);
    UNROLL
    for (uint i = 0; i < BUNDLE_PRODUCTS; i += 2)
        carry = add_pair(low, held, i / 2, full_add(&low->planes[0], products[i], products[i + 1]));
    return carry;
}

/* full_add of a ^ b and c ^ d, in three operations. */
KERNEL word add_two_xors(word *sum, word a, word b, word c, word d) {
    word before = *sum, midway = LOGIC3(0x96, a, b, before, a ^ b ^ before);
    *sum = LOGIC3(0x96, c, d, midway, c ^ d ^ midway);
    return LOGIC3(0x2e, before, midway, *sum, (before | midway) ^ (midway & *sum));
}

/* A negative product is counted inverted, as 1 - product. This counts those 1s, for the leak. */
KERNEL void count_negatives(work_item it, const negative_arguments *a, uint neuron) {
    const window_layout *w = &a->codes;
    uint place = w->streams_at + window_place(it, w, neuron / w->group_rows, 0);
    word count = splat(0);
    for (uint i = 0; i < w->n_products; i++, place += WINDOW_COLUMNS)
        count += (*word_at(it, place) ^ it.weights[neuron * w->n_padded + i]) >> 31;
    *in_row(it, a->negatives_at, neuron) = count;
}

/* Neurons of one group. */
typedef struct {
    uint group, first, n_live;
} neuron_block;

KERNEL neuron_block block_at(const window_layout *w, uint index, uint block_size) {
    uint n_in_group = (w->group_rows + block_size - 1) / block_size;
    uint offset = index % n_in_group * block_size, n_left = w->group_rows - offset;
    neuron_block block = {index / n_in_group, index / n_in_group * w->group_rows + offset,
                          n_left < block_size ? n_left : block_size};
    return block;
}

KERNEL word add_streamed_pair(bool is_bipolar, bool is_signed, word *sum, const word *x,
                              const word *x_signs, GLOBAL const uint *weights,
                              GLOBAL const uint *signs) {
    word first = splat(weights[0]), second = splat(weights[1]);
    if (is_bipolar)
        return add_two_xors(sum, first, x[0], second, x[1]);
    if (!is_signed)
        return full_add(sum, first & x[0], second & x[1]);
    first = LOGIC3(0x78, first, x[0], splat(signs[0]), (first & x[0]) ^ signs[0]);
    second = LOGIC3(0x78, second, x[1], splat(signs[1]), (second & x[1]) ^ signs[1]);
    return add_two_xors(sum, first, x_signs[0], second, x_signs[1]);
}

KERNEL void count_streamed_as(work_item it, const sum_arguments *a, bool is_bipolar, bool is_signed,
                              neuron_block block, low_count *low, upper_count *upper) {
    GLOBAL const uint *inputs =
        it.memory + a->windows.streams_at + window_place(it, &a->windows, block.group, 0);
    GLOBAL const uint *input_signs =
        it.memory + a->multipliers.input_codes_at + window_place(it, &a->windows, block.group, 0);
    GLOBAL const uint *weights[NEURONS], *signs[NEURONS];
    UNROLL
    for (uint n = 0; n < NEURONS; n++) {
        uint row = (block.first + (n < block.n_live ? n : 0)) * a->windows.n_padded;
        weights[n] = it.memory + a->multipliers.streams_at + row;
        signs[n] = it.memory + a->multipliers.weight_signs_at + row;
    }
    for (size_t first = 0; first < a->windows.n_padded; first += BUNDLE_PRODUCTS) {
        word held[NEURONS][LOW_PLANES - 1] = {0}, carry[NEURONS];
        UNROLL
        for (uint pair = 0; pair < BUNDLE_PRODUCTS / 2; pair++) {
            size_t i = first + 2 * (size_t)pair;
            word x[2], x_signs[2];
            UNROLL
            for (size_t k = 0; k < 2; k++) {
                x[k] = *(GLOBAL const word *)(inputs + (i + k) * WINDOW_COLUMNS);
                x_signs[k] =
                    is_signed
                        ? sign_mask(*(GLOBAL const word *)(input_signs + (i + k) * WINDOW_COLUMNS))
                        : splat(0);
            }
            UNROLL
            for (uint n = 0; n < NEURONS; n++)
                carry[n] = add_pair(&low[n], held[n], pair,
                                    add_streamed_pair(is_bipolar, is_signed, &low[n].planes[0], x,
                                                      x_signs, weights[n] + i, signs[n] + i));
        }
        carry_up(upper, NEURONS, (uint)(first / BUNDLE_PRODUCTS), carry);
    }
}

/* All the products of up to NEURONS neurons, with streamed weights and no faults. */
KERNEL void count_streamed(work_item it, const sum_arguments *a, neuron_block block, low_count *low,
                           upper_count *upper) {
    if (a->multipliers.is_bipolar)
        count_streamed_as(it, a, true, false, block, low, upper);
    else if (a->counter.counting == COUNT_SIGNED)
        count_streamed_as(it, a, false, true, block, low, upper);
    else
        count_streamed_as(it, a, false, false, block, low, upper);
}

/* One bundle of one neuron. `tables` are those of the bundle's inputs. */
typedef struct {
    uint group, neuron, first;
    GLOBAL const uint *tables;
} bundle;

KERNEL GLOBAL const uint *codes_of(work_item it, const sum_arguments *a, bundle c) {
    return it.weights + (size_t)c.neuron * a->windows.n_padded;
}

KERNEL word sign_of_product(work_item it, const sum_arguments *a, bundle c, uint input, uint code) {
    return sign_mask(*word_at(it, a->multipliers.input_codes_at +
                                      window_place(it, &a->windows, c.group, input)) ^
                     code);
}

KERNEL word add_tabled_as(work_item it, const sum_arguments *a, uint bits, bool is_signed, bundle c,
                          low_count *low) {
    GLOBAL const uint *codes = codes_of(it, a, c) + c.first;
    word products[BUNDLE_PRODUCTS];
    UNROLL
    for (uint i = 0; i < BUNDLE_PRODUCTS; i++) {
        products[i] =
            look_up(c.tables + (size_t)i * TABLE_ENTRIES(bits) * WINDOW_COLUMNS, bits, codes[i]);
        if (is_signed)
            products[i] ^= sign_of_product(it, a, c, c.first + i, codes[i]);
    }
    return add_bundle(low, products);
}

/* Counts a bundle that takes no faults. Like add_any, it returns the bundle's carry. */
KERNEL word add_tabled(work_item it, const sum_arguments *a, bundle c, low_count *low) {
    bool is_signed = a->counter.counting == COUNT_SIGNED;
    return a->multipliers.bits == 8 && !is_signed
               ? add_tabled_as(it, a, 8, false, c, low)
               : add_tabled_as(it, a, a->multipliers.bits, is_signed, c, low);
}

KERNEL word product_of(work_item it, const sum_arguments *a, bundle c, uint input, word x,
                       uint code) {
    if (a->multipliers.weights == WEIGHTS_STREAMED) {
        uint stream = it.memory[a->multipliers.streams_at + c.neuron * a->windows.n_padded + input];
        return a->multipliers.is_bipolar ? x ^ stream : x & stream;
    }
    if (a->multipliers.weights != WEIGHTS_DRAWN)
        return look_up(c.tables + (size_t)(input - c.first) * TABLE_ENTRIES(a->multipliers.bits) *
                                      WINDOW_COLUMNS,
                       a->multipliers.bits, code);
    generator g = start_numbers(it, DRAW_WEIGHT_NUMBERS, splat(0), c.neuron, input);
    return multiply(&a->multipliers, x, exceeds_random(g, splat(code), a->multipliers.bits));
}

KERNEL void make_products(work_item it, const sum_arguments *a, bundle c, word *products) {
    generator of_weights = start_faults(it, DRAW_WEIGHT_FAULTS, c.neuron, c.first);
    generator of_products = start_faults(it, DRAW_PRODUCT_FAULTS, c.neuron, c.first);
    bool is_last_chunk = a->windows.n_chunks && (c.group + 1) % a->windows.n_chunks == 0;
    uint n_products = is_last_chunk ? a->windows.n_last_products : a->windows.n_products;
    ROLLED
    for (uint input = c.first; input < c.first + BUNDLE_PRODUCTS; input++) {
        word product = splat(0);
        if (input < n_products) {
            word x =
                *word_at(it, a->windows.streams_at + window_place(it, &a->windows, c.group, input));
            product = product_of(it, a, c, input, x, codes_of(it, a, c)[input]);
            /* Wherever the weight's bit matters, the product shows it. */
            if (is_faulty(it, DRAW_WEIGHT_FAULTS))
                product = multiply(&a->multipliers, x,
                                   apply_hits(it, product ^ ~x, draw_wire_hits(it, &of_weights)));
            if (is_faulty(it, DRAW_PRODUCT_FAULTS))
                product = apply_hits(it, product, draw_wire_hits(it, &of_products));
        }
        products[input - c.first] = product;
    }
}

/* Pairs go through OR and AND in turn, and each gate counts twice. The counter's spare inputs are
 * bipolar zeros, of periods 2 and 4. */
KERNEL void approximate(const sum_arguments *a, bundle c, word *products) {
    for (uint i = 0; i < BUNDLE_PRODUCTS; i++)
        if (c.first + i >= a->windows.n_products && c.first + i < a->counter.n_counted)
            products[i] = splat(i % 2 ? 0xccccccccU : 0xaaaaaaaaU);
    for (uint i = 0; i < BUNDLE_PRODUCTS; i += 2)
        products[i] = products[i + 1] =
            i % 4 ? products[i] & products[i + 1] : products[i] | products[i + 1];
}

/* Gives the ones of the product that find room in a gate. */
KERNEL word pass_gate(word *room, uint limit, word product) {
    word has_room = room[0];
    UNROLL
    for (uint k = 1; k < OR_PLANES; k++)
        if (limit >> k)
            has_room |= room[k];
    word borrow = product & has_room;
    UNROLL
    for (uint k = 0; k < OR_PLANES; k++) {
        if (limit >> k) {
            room[k] ^= borrow;
            borrow &= room[k];
        }
    }
    return product & has_room;
}

/* A gate's count is the number of its products that found room. A negative one is counted inverted;
 * end_split_or makes up for that. */
KERNEL void split_or(work_item it, const sum_arguments *a, bundle c, low_count *low,
                     word *products) {
    uint limit = a->counter.or_limit, place_in_group = c.first % a->counter.or_group;
    for (uint i = 0; i < BUNDLE_PRODUCTS; i++) {
        UNROLL
        for (uint k = 0; k < OR_PLANES; k++)
            if (!place_in_group)
                low->room[0][k] = low->room[1][k] = scalar_bit(limit, k);
        if (codes_of(it, a, c)[c.first + i] >> 31)
            products[i] = ~pass_gate(low->room[1], limit, products[i]);
        else
            products[i] = pass_gate(low->room[0], limit, products[i]);
        if (++place_in_group == a->counter.or_group)
            place_in_group = 0;
    }
}

/* The parallel counter takes each negative gate's room, so its count is the sum plus the leak. What
 * split_or has counted is the sum plus the number of negative weights. */
KERNEL void end_split_or(work_item it, const sum_arguments *a, uint neuron, step_counts *c) {
    uint difference = a->adder.leak;
    for (uint input = 0; input < a->windows.n_padded; input++)
        difference -= it.weights[(size_t)neuron * a->windows.n_padded + input] >> 31;
    word carry = splat(0);
    UNROLL
    for (uint k = 0; k < MOST_PLANES; k++)
        carry = full_add(&c->planes[k], scalar_bit(difference, k), carry);
}

KERNEL word add_any(work_item it, const sum_arguments *a, bundle c, low_count *low) {
    GLOBAL const uint *selects = it.memory + a->counter.selects_at + c.first;
    word products[BUNDLE_PRODUCTS];
    uint is_wanted = a->counter.counting != COUNT_SELECTED;
    for (uint i = 0; !is_wanted && i < BUNDLE_PRODUCTS; i++)
        is_wanted = selects[i];
    if (!is_wanted)
        return splat(0);
    make_products(it, a, c, products);
    for (uint i = 0; a->counter.counting == COUNT_SELECTED && i < BUNDLE_PRODUCTS; i++)
        products[i] &= selects[i];
    for (uint i = 0; a->counter.counting == COUNT_SIGNED && i < BUNDLE_PRODUCTS; i++)
        products[i] ^= sign_of_product(it, a, c, c.first + i, codes_of(it, a, c)[c.first + i]);
    if (a->counter.counting == COUNT_APPROXIMATE)
        approximate(a, c, products);
    if (a->counter.counting == COUNT_SPLIT_OR)
        split_or(it, a, c, low, products);
    return add_bundle(low, products);
}

#endif
