/* The cycle's digits, mirrored about the point: van der Corput's and Halton's sequences. */
#include "sim/sources/gates.h"

#include <assert.h>
#include <inttypes.h>

enum { BASE };
enum { MAX_BASE = 1 << 20 };

static bool is_prime(uint32_t n) {
    for (uint32_t divisor = 2; divisor * divisor <= n; divisor++)
        if (n % divisor == 0)
            return false;
    return n >= 2;
}

static stochsim_status hand_out_primes(const source_kind *kind, number_source *sources,
                                       size_t n_sources, stochsim_error *error) {
    return hand_out_distinct(kind, BASE, is_prime, sources, n_sources, error);
}

static uint32_t next_mirrored(sequence *s) {
    uint32_t base = s->source->options[BASE];
    uint64_t reversed = 0, scale = 1;
    for (uint32_t index = s->cycle; index; index /= base) {
        reversed = reversed * base + index % base;
        scale *= base;
    }
    return as_fraction(reversed, scale);
}

static bool is_binary(const number_source *source) {
    return source->options[BASE] == 2;
}

static void write_bit_reversal(const source_verilog *v) {
    fprintf(v->file, "    wire %s%s = {", v->range, v->name);
    for (unsigned i = 0; i < MIN(v->n_bits, v->cycle_bits); i++)
        fprintf(v->file, "%s%s[%u]", i ? ", " : "", v->cycle, i);
    if (v->n_bits > v->cycle_bits)
        fprintf(v->file, ", %u'd0", v->n_bits - v->cycle_bits);
    fputs("};\n", v->file);
}

/* In another base, the reversed digits are divided by a constant to make a binary fraction. */
static void write_digit_reversal(const sequence *start, const source_verilog *v) {
    uint32_t base = start->source->options[BASE];
    assert(base > 2);
    uint64_t scale = base;
    while (scale < start->length)
        scale *= base;
    unsigned width = MAX(bits_for(scale), v->cycle_bits) + v->n_bits;
    const char *index = v->helper_name(v->context, v->name, "_index"),
               *quotient = v->helper_name(v->context, v->name, "_unused_above");
    fprintf(v->file, "    wire [%u:0] %s = {%u'd0, %s};\n    wire [%u:0] %s = ((", width - 1, index,
            width - v->cycle_bits, v->cycle, width - 1, quotient);
    for (uint64_t place = 1, weight = scale / base; weight; place *= base, weight /= base)
        fprintf(v->file, "%s%s / %u'd%" PRIu64 " %% %u'd%u * %u'd%" PRIu64,
                place > 1 ? "\n        + " : "", index, width, place, width, base, width, weight);
    fprintf(v->file, ") << %u) / %u'd%" PRIu64 ";\n    wire %s%s = %s[%u:0];\n", v->n_bits, width,
            scale, v->range, v->name, quotient, v->n_bits - 1);
}

static void write_reversal(const sequence *start, const source_verilog *v) {
    if (is_binary(start->source))
        write_bit_reversal(v);
    else
        write_digit_reversal(start, v);
}

/* A counter for each digit, and adders that weigh them. */
static void make_gates(const sequence *start, source_gates *g) {
    uint32_t base = start->source->options[BASE];
    wire enable = WIRE_1;
    for (uint64_t place = 1, i = 0; place < MAX(start->length, 2); place *= base, i++) {
        bus digit = base == 2 ? bus_of_wire(g->cycle.bits[i]) : count_digit(g->net, &enable, base);
        add_fraction(g, &digit, (double)place * base, start->source->n_bits_used);
    }
}

#define MIRRORED                                                                             \
    .next = next_mirrored, .is_linear_in_cycle = is_binary, .write_verilog = write_reversal, \
    .reads_cycle = true, .has_index = true, .make_gates = make_gates

const source_kind HALTON_SOURCE = {
    {"halton", "Halton sequence, on a new prime for each source: base"},
    {[BASE] = {"base", 2, MAX_BASE, .is_for_first_only = true}},
    .n_independent = 4,
    .settle = hand_out_primes,
    MIRRORED};

const source_kind VDC_SOURCE = {{"vdc", "van der Corput sequence, a bit-reversed counter: base"},
                                {[BASE] = {"base", 2, MAX_BASE, .usual = 2}},
                                MIRRORED};
