#include "sce/networks/model/survey.h"

#include <math.h>
#include <string.h>

enum { MIDDLE_BIN = SURVEY_BINS / 2 };

static void double_width(channel_survey *survey) {
    float merged[SURVEY_BINS] = {0};
    for (size_t bin = 0; bin < SURVEY_BINS; bin++)
        merged[(bin + MIDDLE_BIN) / 2] += survey->counts[bin];
    memcpy(survey->counts, merged, sizeof merged);
    survey->width *= 2;
}

void survey_values(channel_survey *survey, const double *values, size_t n_values) {
    const double largest = 1e150, narrowest = 1e-150;
    for (const double *value = values; value < values + n_values; value++) {
        if (!(fabs(*value) < largest))
            continue;
        if (survey->n_values++ == 0)
            survey->middle = survey->lowest = survey->highest = *value;
        survey->lowest = MIN(survey->lowest, *value);
        survey->highest = MAX(survey->highest, *value);
        double distance = *value - survey->middle;
        if (survey->width == 0 && distance != 0)
            survey->width = fabs(distance) / MIDDLE_BIN + narrowest;
        while (fabs(distance) > survey->width * (MIDDLE_BIN - 1))
            double_width(survey);
        survey->counts[distance == 0 ? MIDDLE_BIN
                                     : (size_t)(distance / survey->width + MIDDLE_BIN)]++;
    }
}

/* Within 0.06, by arithmetic that every machine rounds alike. */
static double rough_logarithm(double x) {
    int exponent = 0;
    double fraction = frexp(x, &exponent);
    return (exponent + 2 * fraction - 2) * M_LN2;
}

/* The bins are taken from the outside in, with each value at its bin's outer edge. Past the
 * outermost few values, the tail is taken to fall exponentially, as it does among those. */
double limit_of_channel(const channel_survey *survey, int side, double excess) {
    const double n_in_tail = MIN(16, survey->n_values / 2), allowed = excess * survey->n_values;
    double outermost = side > 0 ? survey->highest : -survey->lowest, n_outside = 0, sum_outside = 0;
    for (int step = 0; step < SURVEY_BINS; step++) {
        double count = survey->counts[side > 0 ? SURVEY_BINS - 1 - step : step];
        double edge = MIN(side * survey->middle + (MIDDLE_BIN - step) * survey->width, outermost);
        double beyond = sum_outside - n_outside * edge;
        if (count == 0)
            continue;
        if (beyond > allowed && n_outside >= n_in_tail)
            break;
        if (beyond > allowed && n_outside + count >= n_in_tail)
            return side * (edge + beyond / n_in_tail * rough_logarithm(beyond / allowed));
        n_outside += count;
        sum_outside += count * edge;
    }
    return side * (sum_outside - allowed) / n_outside;
}
