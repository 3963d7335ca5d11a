/* A counter. */
#include "sim/sources/gates.h"

#include <inttypes.h>

enum { PERIOD }; /* Left 0, the length. */

static uint32_t cycles_in(const sequence *s) {
    return s->source->options[PERIOD] ? s->source->options[PERIOD] : s->length;
}

static bool depends_on_length(const number_source *source) {
    return !source->options[PERIOD];
}

static uint32_t next_step(sequence *s) {
    return as_fraction(s->cycle % cycles_in(s), cycles_in(s));
}

static bool has_binary_period(const number_source *source) {
    return (source->options[PERIOD] & (source->options[PERIOD] - 1)) == 0;
}

static double period_of(const sequence *start, const char **why) {
    (void)why;
    return cycles_in(start);
}

/* Adds 2^n / period a cycle, carrying the remainder as a line-drawing algorithm does. */
static void write_ramp(const sequence *start, const source_verilog *v) {
    uint64_t period = cycles_in(start);
    uint64_t whole = UINT64_C(1) << v->n_bits, step = whole / period % whole,
             extra = whole % period;
    fprintf(v->file, "    reg %s%s;\n", v->range, v->name);
    if (!extra) {
        fprintf(v->file,
                "    always @(posedge clock) %s <= reset ? %u'd0 : %s + %u'd%" PRIu64 ";\n",
                v->name, v->n_bits, v->name, v->n_bits, step);
        return;
    }
    unsigned width = bits_for(period);
    const char *rest = v->helper_name(v->context, v->name, "_rest"),
               *carries = v->helper_name(v->context, v->name, "_carries");
    fprintf(v->file, "    reg [%u:0] %s;\n    wire %s = %s >= %u'd%" PRIu64 ";\n", width - 1, rest,
            carries, rest, width, period - extra);
    fprintf(v->file,
            "    always @(posedge clock) %s <= reset ? %u'd0 : %s ? %s - %u'd%" PRIu64
            " : %s + %u'd%" PRIu64 ";\n",
            rest, width, carries, rest, width, period - extra, rest, width, extra);
    fprintf(v->file,
            "    always @(posedge clock) %s <= reset ? %u'd0 : %s + (%s ? %u'd%" PRIu64
            " : %u'd%" PRIu64 ");\n",
            v->name, v->n_bits, v->name, carries, v->n_bits, (step + 1) % whole, v->n_bits, step);
}

static void make_gates(const sequence *start, source_gates *g) {
    bus index = count_digit(g->net, &(wire){WIRE_1}, cycles_in(start));
    add_fraction(g, &index, cycles_in(start), start->source->n_bits_used);
}

const source_kind RAMP_SOURCE = {
    {"ramp", "a counter, (t mod period) / period: period"},
    {[PERIOD] = {"period", 1, .max = STOCHSIM_MAX_LENGTH, .is_length_unless_set = true}},
    .depends_on_length = depends_on_length,
    .next = next_step,
    .period = period_of,
    .is_linear_in_cycle = has_binary_period,
    .has_index = true,
    .write_verilog = write_ramp,
    .make_gates = make_gates};
