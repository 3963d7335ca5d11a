/* A counter. */
#include "sim/sources/gates.h"

#include <inttypes.h>

enum { PERIOD, CENTRED }; /* A period that is left 0 is the length. */

static uint32_t cycles_in(const sequence *s) {
    return s->source->options[PERIOD] ? s->source->options[PERIOD] : s->length;
}

static bool depends_on_length(const number_source *source) {
    return !source->options[PERIOD];
}

/* A value that lies just on a centre gives a 1 there if the step is odd, so its count is rounded to
 * the nearest even one. */
static uint32_t next_step(sequence *s) {
    uint64_t period = cycles_in(s), step = s->cycle % period;
    if (!s->source->options[CENTRED])
        return as_fraction(step, period);
    return (uint32_t)((((2 * step + 1) << (SOURCE_BITS - 1)) - step % 2) / period);
}

static bool is_plain_counter(const number_source *source) {
    return (source->options[PERIOD] & (source->options[PERIOD] - 1)) == 0 &&
           !source->options[CENTRED];
}

static double period_of(const sequence *start, const char **why) {
    (void)why;
    return cycles_in(start);
}

static void write_centred_ramp(const sequence *start, const source_verilog *v) {
    uint32_t period = cycles_in(start);
    unsigned n_step_bits = bits_for(period), width = n_step_bits + v->n_bits + 1;
    const char *step = v->helper_name(v->context, v->name, "_step"),
               *quotient = v->helper_name(v->context, v->name, "_unused_above");
    fprintf(v->file, "    reg [%u:0] %s;\n", n_step_bits - 1, step);
    fprintf(v->file,
            "    always @(posedge clock) %s <= reset || %s == %u'd%u ? %u'd0 : %s + %u'd1;\n", step,
            step, n_step_bits, period - 1, n_step_bits, step, n_step_bits);
    fprintf(v->file,
            "    wire [%u:0] %s = ({%s, 1'b1, %u'd0} - {%u'd0, %s[0]}) / %u'd%" PRIu64 ";\n",
            width - 1, quotient, step, v->n_bits, width - 1, step, width, 2 * (uint64_t)period);
    fprintf(v->file, "    wire %s%s = %s[%u:0];\n", v->range, v->name, quotient, v->n_bits - 1);
}

/* Adds 2^n / period a cycle, carrying the remainder as a line-drawing algorithm does. */
static void write_ramp(const sequence *start, const source_verilog *v) {
    if (start->source->options[CENTRED]) {
        write_centred_ramp(start, v);
        return;
    }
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
    unsigned n_bits = start->source->n_bits_used;
    if (start->source->options[CENTRED]) {
        uint32_t half = (uint32_t)((UINT64_C(1) << (n_bits - 1)) / cycles_in(start));
        bus in_even_steps = bus_constant(half, n_bits),
            in_odd_steps = bus_constant(half - (half > 0), n_bits);
        g->number = bus_mux(g->net, index.bits[0], &in_odd_steps, &in_even_steps);
    }
    add_fraction(g, &index, cycles_in(start), n_bits);
}

const source_kind RAMP_SOURCE = {
    {"ramp", "a counter, (t mod period) / period: period, centred"},
    {[PERIOD] = {"period", 1, .max = STOCHSIM_MAX_LENGTH, .is_length_unless_set = true},
     [CENTRED] = {"centred", 0, .max = 1}},
    .depends_on_length = depends_on_length,
    .next = next_step,
    .period = period_of,
    .is_linear_in_cycle = is_plain_counter,
    .has_index = true,
    .write_verilog = write_ramp,
    .make_gates = make_gates};
