#include "apps/lib/upsets/vectors.h"

#include "sim/support/digest.h"

#include <math.h>

enum {
    FEWEST_VECTORS = 256,
    MOST_RANDOM_VECTORS = 4096,
    MOST_VECTORS = 1 << 16,
    SOURCE_UPSET_COST = 1000 /* An upset in a source takes as long as so many others. */
};
static const double MOST_LANE_CYCLES = 0x1p33;

void add_to_census(void *context, const char *name, const char *site_class) {
    (void)name;
    site_census *census = context;
    bool is_source = same(site_class, "source");
    census->n_sites++;
    census->n_in_sources += is_source;
    census->may_be_in_generators |=
        is_source || same(site_class, "gate") || same(site_class, "value");
}

/* An input's codes go from 0 to `largest` in equal steps. */
typedef struct {
    uint32_t largest, step;
} code_range;

static code_range range_of_input(const test_vectors *vectors, size_t index) {
    const stochsim_input *input = stochsim_input_at(vectors->circuit, index);
    unsigned port_bits = stochsim_port_bits(vectors->circuit, index);
    uint32_t one = 1U << input->n_bits;
    if (port_bits == 1 && vectors->has_bit_ports)
        return (code_range){.largest = one, .step = one};
    /* A pixel and a port's bus have no code for exactly 1. */
    bool lacks_one = input->is_pixel || port_bits == input->n_bits;
    return (code_range){.largest = one - lacks_one, .step = 1};
}

static uint32_t count_codes_in(code_range range) {
    return range.largest / range.step + 1;
}

test_vectors choose_test_vectors(const stochsim_circuit *circuit, site_census sites,
                                 uint32_t length) {
    /* A flip-flop's faults may show only while its inputs change, and a generator's only at
     * probabilities between 0 and 1. */
    bool needs_changes = length > 1 && stochsim_circuit_has_state(circuit);
    test_vectors vectors = {.circuit = circuit,
                            .has_bit_ports = !needs_changes && !sites.may_be_in_generators};
    double n_possible = 1;
    for (size_t i = 0; stochsim_input_at(circuit, i); i++)
        n_possible *= count_codes_in(range_of_input(&vectors, i));
    double cost = fmax((double)sites.n_sites + SOURCE_UPSET_COST * (double)sites.n_in_sources, 1);
    double affordable = fmin(MOST_VECTOR_EXPERIMENTS, MOST_LANE_CYCLES / length) / cost;
    double most = fmax(fmin(affordable, MOST_VECTORS), FEWEST_VECTORS);
    vectors.is_random = n_possible > most;
    vectors.n_vectors =
        (uint64_t)(vectors.is_random ? fmin(most, MOST_RANDOM_VECTORS) : n_possible);
    return vectors;
}

/* The two ends each get an eighth of the draws, since uniform ones would never set all the bits of
 * a wide input alike. */
static uint32_t draw_code(code_range range, uint64_t random) {
    const unsigned eighth = (unsigned)(random >> 61);
    if (eighth < 2)
        return eighth * range.largest;
    return (uint32_t)(random % count_codes_in(range)) * range.step;
}

void read_test_vector(const test_vectors *vectors, uint64_t index, uint64_t key, uint32_t *codes) {
    uint64_t rest = index;
    for (size_t i = 0; stochsim_input_at(vectors->circuit, i); i++) {
        code_range range = range_of_input(vectors, i);
        if (vectors->is_random) {
            const uint64_t place[] = {index, i};
            codes[i] = draw_code(range, digest_bytes(key, place, sizeof place));
        } else {
            codes[i] = (uint32_t)(rest % count_codes_in(range)) * range.step;
            rest /= count_codes_in(range);
        }
    }
}
