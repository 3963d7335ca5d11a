/* Number sources as hardware. Each starts where this run's sequence does, and gives only the bits
 * that the circuit reads. */
#include "sim/hardware/verilog.h"
#include "sim/sources/kinds/lfsr.h"

#include <inttypes.h>

bool source_has_hardware(source_kind kind) {
    return kind == SOURCE_LFSR || kind == SOURCE_SOBOL || kind == SOURCE_VDC ||
           kind == SOURCE_HALTON || kind == SOURCE_RAMP;
}

bool source_reads_cycle(const number_source *source) {
    return source->n_bits_used && (source->kind == SOURCE_SOBOL || source->kind == SOURCE_VDC ||
                                   source->kind == SOURCE_HALTON);
}

typedef struct {
    verilog_export *d;
    FILE *file;
    const sequence *start;
    const char *name;
    unsigned n_bits, cycle_bits;
} generator;

static const char *helper_name(const generator *g, const char *suffix) {
    return claim_name(&g->d->names, g->name, suffix);
}

/* With several steps in a cycle, a wire for each step's feedback keeps this plain logic. */
static void write_lfsr(const generator *g) {
    const number_source *lfsr = g->start->source;
    unsigned width = lfsr->width;
    const char *state = helper_name(g, "_state"), *shifted = state;
    fprintf(g->file, "    reg [%u:0] %s;\n", width - 1, state);
    for (uint32_t step = 0; step < lfsr->steps; step++) {
        const char *before = shifted;
        shifted = helper_name(g, "_next");
        fprintf(g->file, "    wire [%u:0] %s = {(^(%s & %u'h%x))", width - 1, shifted, before,
                width, lfsr_feedback_mask(lfsr));
        if (lfsr->zero)
            fprintf(g->file, " ^ ~(|%s[%u:1])", before, width - 1);
        fprintf(g->file, ", %s[%u:1]};\n", before, width - 1);
    }
    fprintf(g->file, "    always @(posedge clock) %s <= reset ? %u'd%u : %s;\n", state, width,
            g->start->state, shifted);
    if (g->n_bits > width)
        fprintf(g->file, "    wire [%u:0] %s = {%s, %u'd0};\n", g->n_bits - 1, g->name, state,
                g->n_bits - width);
    else
        fprintf(g->file, "    wire %s%s = %s[%u:%u];\n", range_of(g->n_bits).text, g->name, state,
                width - 1, width - g->n_bits);
}

/* The lowest 0 of the cycle's number picks the direction to add. */
static void write_sobol(const generator *g) {
    unsigned shift = SOURCE_BITS - g->n_bits;
    fprintf(g->file,
            "    reg %s%s;\n    always @(posedge clock)\n        if (reset) %s <= %u'h%x;\n",
            range_of(g->n_bits).text, g->name, g->name, g->n_bits, g->start->state >> shift);
    for (unsigned i = 0; i < g->cycle_bits; i++)
        fprintf(g->file, "        else if (!%s[%u]) %s <= %s ^ %u'h%x;\n", g->d->cycle, i, g->name,
                g->name, g->n_bits, g->start->directions[i] >> shift);
}

static void write_bit_reversal(const generator *g) {
    fprintf(g->file, "    wire %s%s = {", range_of(g->n_bits).text, g->name);
    for (unsigned i = 0; i < MIN(g->n_bits, g->cycle_bits); i++)
        fprintf(g->file, "%s%s[%u]", i ? ", " : "", g->d->cycle, i);
    if (g->n_bits > g->cycle_bits)
        fprintf(g->file, ", %u'd0", g->n_bits - g->cycle_bits);
    fputs("};\n", g->file);
}

/* In another base, the reversed digits are divided by a constant to make a binary fraction. */
static void write_digit_reversal(const generator *g, uint32_t base) {
    uint64_t scale = base;
    while (scale < g->d->faulted->length)
        scale *= base;
    unsigned width = MAX(bits_for(scale), g->cycle_bits) + g->n_bits;
    const char *index = helper_name(g, "_index"), *quotient = helper_name(g, "_unused_above");
    fprintf(g->file, "    wire [%u:0] %s = {%u'd0, %s};\n    wire [%u:0] %s = ((", width - 1, index,
            width - g->cycle_bits, g->d->cycle, width - 1, quotient);
    for (uint64_t place = 1, weight = scale / base; weight; place *= base, weight /= base)
        fprintf(g->file, "%s%s / %u'd%" PRIu64 " %% %u'd%u * %u'd%" PRIu64,
                place > 1 ? "\n        + " : "", index, width, place, width, base, width, weight);
    fprintf(g->file, ") << %u) / %u'd%" PRIu64 ";\n    wire %s%s = %s[%u:0];\n", g->n_bits, width,
            scale, range_of(g->n_bits).text, g->name, quotient, g->n_bits - 1);
}

/* Adds 2^n / period a cycle, carrying the remainder as a line-drawing algorithm does. */
static void write_ramp(const generator *g) {
    uint64_t period = g->start->source->period ? g->start->source->period : g->start->length;
    uint64_t whole = UINT64_C(1) << g->n_bits, step = whole / period % whole,
             extra = whole % period;
    fprintf(g->file, "    reg %s%s;\n", range_of(g->n_bits).text, g->name);
    if (!extra) {
        fprintf(g->file,
                "    always @(posedge clock) %s <= reset ? %u'd0 : %s + %u'd%" PRIu64 ";\n",
                g->name, g->n_bits, g->name, g->n_bits, step);
        return;
    }
    unsigned width = bits_for(period);
    const char *rest = helper_name(g, "_rest"), *carries = helper_name(g, "_carries");
    fprintf(g->file, "    reg [%u:0] %s;\n    wire %s = %s >= %u'd%" PRIu64 ";\n", width - 1, rest,
            carries, rest, width, period - extra);
    fprintf(g->file,
            "    always @(posedge clock) %s <= reset ? %u'd0 : %s ? %s - %u'd%" PRIu64
            " : %s + %u'd%" PRIu64 ";\n",
            rest, width, carries, rest, width, period - extra, rest, width, extra);
    fprintf(g->file,
            "    always @(posedge clock) %s <= reset ? %u'd0 : %s + (%s ? %u'd%" PRIu64
            " : %u'd%" PRIu64 ");\n",
            g->name, g->n_bits, g->name, carries, g->n_bits, (step + 1) % whole, g->n_bits, step);
}

void write_generators(verilog_export *d, FILE *file) {
    unsigned cycle_bits = MAX(bits_for(d->faulted->length - 1), 1);
    bool has_cycle = false;
    for (size_t i = 0; i < d->net->sources.count; i++) {
        const number_source *source = &d->net->sources.items[i];
        if (!source->n_bits_used || !source_has_hardware(source->kind))
            continue;
        if (source_reads_cycle(source) && !has_cycle)
            fprintf(file,
                    "\n    reg [%u:0] %s;\n    always @(posedge clock) %s <= reset ? %u'd0 : %s + "
                    "%u'd1;\n",
                    cycle_bits - 1, d->cycle, d->cycle, cycle_bits, d->cycle, cycle_bits);
        has_cycle |= source_reads_cycle(source);
        generator g = {
            d, file, &d->unit->sequences[i], d->source_names[i], source->n_bits_used, cycle_bits};
        fprintf(file, "\n    // source %zu: %s\n", i + 1, source_kind_name(source->kind));
        if (source->kind == SOURCE_LFSR)
            write_lfsr(&g);
        else if (source->kind == SOURCE_SOBOL)
            write_sobol(&g);
        else if (source->kind == SOURCE_RAMP)
            write_ramp(&g);
        else if (source->base == 2)
            write_bit_reversal(&g);
        else
            write_digit_reversal(&g, source->base);
    }
    fputc('\n', file);
}
