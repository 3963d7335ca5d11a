/* A mean over trials, and its 95% interval. */
#ifndef APPS_STATISTICS_H
#define APPS_STATISTICS_H

typedef struct {
    double n, mean, squares;
} running_mean;

/* Ignores NaN. */
void mean_add(running_mean *m, double value);
/* Half the width of Student's interval; NaN for fewer than two values. */
double mean_interval(const running_mean *m);

typedef struct {
    char text[48];
} mean_text;

/* "0.123 +- 0.004". Either number may be NaN. */
mean_text text_of_mean(double mean, double interval);

#endif
