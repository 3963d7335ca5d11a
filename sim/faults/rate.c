/* Only + - * and / are used, which IEEE 754 rounds alike everywhere; log and exp differ between
 * maths libraries, and a threshold that differed by one would change a seed's results. */
#include "sim/faults/rate.h"

#include <string.h>

enum { N_TERMS = 64, PLACE_BITS = 5, MOST_HITS = 27 };

/* Above this a comparator is cheaper, on a GPU, than placing hits one by one. */
static const double DENSEST_SPARSE_RATE = 0.0625;
/* Below this mean the 27-bit thresholds would be coarse, so more hits are drawn and then thinned.
 */
static const double FEWEST_HITS = 1.0 / 4096;

/* -32 ln(1 - p) */
static double mean_hits(double p) {
    double sum = 0;
    for (int k = N_TERMS; k >= 1; k--)
        sum = p * (1.0 / k + sum);
    return 32 * sum;
}

static void encode_poisson_tails(double mean, uint32_t *tails) {
    double term[N_TERMS] = {1}, from[N_TERMS + 1] = {0};
    for (int k = 1; k < N_TERMS; k++)
        term[k] = term[k - 1] * mean / k;
    for (int k = N_TERMS - 1; k >= 0; k--)
        from[k] = from[k + 1] + term[k];
    for (int k = 0; k < MOST_HITS; k++) {
        double scaled = from[k + 1] / from[0] * (1 << (32 - PLACE_BITS)) + 0.5;
        tails[k] = (uint32_t)scaled << PLACE_BITS;
    }
}

void rate_encode(double probability, uint32_t words[RATE_WORDS]) {
    memset(words, 0, RATE_WORDS * sizeof *words);
    if (probability >= 1 - DENSEST_SPARSE_RATE) {
        words[RATE_INVERT] = UINT32_MAX;
        probability = 1 - probability;
    }
    if (probability > DENSEST_SPARSE_RATE) {
        double scaled = probability * (1 << DENSE_BITS) + 0.5;
        words[RATE_DENSE] = (uint32_t)scaled;
        return;
    }
    double mean = mean_hits(probability);
    while (mean > 0 && mean < FEWEST_HITS && words[RATE_THINNING] != UINT32_MAX) {
        mean *= 2;
        words[RATE_THINNING] = words[RATE_THINNING] << 1 | 1U;
    }
    encode_poisson_tails(mean, &words[RATE_TAIL]);
}

uint32_t draw_chance_word(unit_generator *g, const uint32_t *rate) {
    uint32_t mask = 0;
    if (rate[RATE_DENSE]) {
        for (unsigned i = 0; i < DENSE_BITS; i++)
            mask = rate[RATE_DENSE] >> i & 1U ? mask | unit_draw(g) : mask & unit_draw(g);
        return mask;
    }
    uint32_t first = unit_draw(g), places = first;
    for (unsigned n_hits = 0; first < rate[RATE_TAIL + n_hits]; n_hits++, places >>= PLACE_BITS) {
        if (n_hits % PLACES_IN_A_DRAW == 1)
            places = unit_draw(g);
        if (!rate[RATE_THINNING] || (unit_draw(g) & rate[RATE_THINNING]) == 0)
            mask |= 1U << places % 32;
    }
    return mask ^ rate[RATE_INVERT];
}
