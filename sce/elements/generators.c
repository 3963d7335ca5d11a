/* Elements that turn a value into wires. */
#include "sce/elements/bernstein.h"
#include "sce/elements/element.h"

#include <math.h>

enum { MAX_RESC_DEGREE = 255 };

static stochsim_status build_sng(call *c) {
    circuit_value value;
    TRY(value_on(c, 0, whole(c, "bits"), &value));
    unsigned number_bits = setting_of(c, "bits")->is_given ? whole(c, "bits") : SOURCE_BITS;
    return give(c, comparator_stream(c->net, &value, source_on(c, 1), number_bits));
}

/* The number's highest 1 picks the value's bit of the same weight. */
static stochsim_status build_wbg(call *c) {
    circuit_value value;
    TRY(value_on(c, 0, whole(c, "bits"), &value));
    number_view *source = source_on(c, 1);
    wire stream = WIRE_0;
    for (unsigned i = 0; i < value.fraction.n_bits; i++) {
        unsigned depth = value.fraction.n_bits - 1 - i;
        if (depth < whole(c, "bits"))
            stream = netlist_mux(c->net, view_bit(c->net, source, depth), value.fraction.bits[i],
                                 stream);
    }
    return give(c, netlist_or(c->net, stream, value.is_one));
}

static stochsim_status build_bits(call *c) {
    circuit_value value = c->in[0].value;
    uint32_t width = whole(c, "width");
    if (value.kind == VALUE_NUMBER) {
        if (!(value.number >= 0 && value.number <= low_bits(width)) ||
            value.number != floor(value.number))
            return INVALID(c->error,
                           "a constant of width %u must be a whole number from 0 to %u, not %s",
                           width, low_bits(width), text_of_number(value.number).text);
        return give_bus(c, bus_constant((uint32_t)value.number, width));
    }
    TRY(value_on(c, 0, 0, &value));
    for (unsigned i = 0; i < value.fraction.n_bits; i++)
        value.fraction.bits[i] = netlist_or(c->net, value.fraction.bits[i], value.is_one);
    return give_bus(c, value.fraction);
}

static stochsim_status build_resc(call *c) {
    const setting *listed = setting_of(c, "coefficients"), *curve = setting_of(c, "fit");
    double fitted[MAX_FIT_DEGREE + 1];
    const double *coefficients = curve->is_given ? fitted : listed->list;
    size_t degree = curve->is_given ? whole(c, "degree") : listed->n_items - 1;
    if (listed->is_given && (curve->is_given || setting_of(c, "degree")->is_given))
        return INVALID(c->error, "give either coefficients, or fit and degree");
    if (degree > MAX_RESC_DEGREE)
        return INVALID(c->error, "at most %d coefficients", MAX_RESC_DEGREE + 1);
    if (curve->is_given) {
        TRY(stochsim_fit_bernstein(curve->list, (unsigned)degree, fitted, c->error));
        warn_of_poor_fit(c->draft, c->line, curve->list, (unsigned)degree, fitted);
    }

    circuit_value x;
    TRY(value_on(c, 0, MAX_VALUE_BITS, &x));
    wire copies[MAX_RESC_DEGREE], choices[MAX_RESC_DEGREE + 1];
    for (size_t i = 0; i < degree; i++)
        copies[i] = inner_stream(c, &x, draft_run_source(c->draft), "copy");
    number_view *source = draft_run_source(c->draft);
    for (size_t i = 0; i <= degree; i++) {
        circuit_value coefficient = constant_value(coefficients[i], MAX_VALUE_BITS);
        choices[i] = inner_stream(c, &coefficient, source, "coefficient");
    }
    bus sum = bus_count_ones(c->net, copies, degree);
    return give(c, bus_select(c->net, &sum, choices, degree + 1));
}

#define GENERATOR                                                                          \
    .ports = {PORT("x", VALUE, BY_PARAM), PORT("source", SOURCE, UNIPOLAR)},               \
    .results = {STREAM("y")}, .formula = "x", .bipolar_formula = "x", .traits = GENERATES, \
    .params = {WHOLE("bits", "16", 1, MAX_VALUE_BITS,                                      \
                     "a constant rounds to this, and no more of the number is read")}

const element GENERATOR_ELEMENTS[] = {
    {{"sng", "comparator stream generator: 1 where the source's number is below x"},
     build_sng,
     GENERATOR,
     .notes = "x is an input, a pixel, a constant or a bus. `coding` says how to read a constant."},
    {{"wbg", "weighted binary stream generator"},
     build_wbg,
     GENERATOR,
     .notes = "The number's highest 1 selects the bit of x that has the same weight. After Gupta "
              "and Kumaresan; recalled."},
    {{"bits", "a value's bits, as a bus"},
     build_bits,
     .ports = {PORT("x", VALUE, UNIPOLAR)},
     .results = {PORT("y", BUS, UNIPOLAR)},
     .formula = "x",
     .traits = GENERATES | BINARY,
     .params = {WHOLE("width", "8", 1, MAX_BUS_BITS,
                      "the wires for a constant, which is a whole number here")},
     .notes = "The least significant bit comes first. An input of exactly 1 gives all ones."},
    {{"resc", "ReSC: a Bernstein polynomial, given or fitted to a function"},
     build_resc,
     .ports = {PORT("x", VALUE, UNIPOLAR)},
     .results = {STREAM("y")},
     .formula = "polynomial(coefficients, x)",
     .params = {PARAM("coefficients", LIST, "0.25+0.625+0.375+0.75", 0, 1,
                      "one more than the degree"),
                PARAM("fit", FUNCTION, NULL, 0, 0,
                      "a function from [0, 1] to [0, 1], to fit in place of coefficients"),
                WHOLE("degree", "6", 1, MAX_FIT_DEGREE, "of the fit")},
     .notes = "The sum of independent copies of x selects a coefficient's stream. Only one "
              "coefficient is read in a "
              "cycle, so they share a source. The fit is least squares with coefficients held to "
              "[0, 1]. A warning states its error if that is above 0.02 RMS, or 0.1 anywhere. Qian "
              "and others; restated."},
    {.build = NULL}};
