#include "sim/support/support.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

const char *stochsim_version(void) {
    return STOCHSIM_VERSION;
}

void describe_error(stochsim_error *error, const char *format, ...) {
    if (!error)
        return;
    stochsim_error written;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(written.message, sizeof written.message, format, arguments);
    va_end(arguments);
    memcpy(error->message, written.message, strlen(written.message) + 1);
}

void extend_error(stochsim_error *error, const char *format, ...) {
    if (!error)
        return;
    size_t used = strlen(error->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - used, format, arguments);
    va_end(arguments);
}

/* Edit distance, with a swap of neighbours as one edit. */
size_t stochsim_name_distance(const char *typed, const char *known) {
    enum { LONGEST = 40 };
    size_t n = strlen(typed), m = strlen(known);
    if (n > LONGEST || m > LONGEST)
        return SIZE_MAX;
    size_t edits[LONGEST + 1][LONGEST + 1] = {{0}};
    for (size_t i = 0; i <= n; i++) {
        for (size_t j = 0; j <= m; j++) {
            size_t best = i + j;
            if (i && j) {
                bool is_capital = typed[i - 1] >= 'A' && typed[i - 1] <= 'Z';
                bool differ = typed[i - 1] + (is_capital ? 'a' - 'A' : 0) != known[j - 1];
                best = MIN(edits[i - 1][j], edits[i][j - 1]) + 1;
                best = MIN(best, edits[i - 1][j - 1] + differ);
            }
            if (i > 1 && j > 1 && typed[i - 1] == known[j - 2] && typed[i - 2] == known[j - 1])
                best = MIN(best, edits[i - 2][j - 2] + 1);
            edits[i][j] = best;
        }
    }
    bool one_holds_the_other = MIN(n, m) >= 3 && (strstr(typed, known) || strstr(known, typed));
    return one_holds_the_other || edits[n][m] <= (MAX(n, m) + 2) / 3 ? edits[n][m] : SIZE_MAX;
}

void offer_name(name_search *search, const char *known) {
    size_t distance = stochsim_name_distance(search->typed, known);
    if (distance != SIZE_MAX && (!search->nearest || distance < search->distance)) {
        search->nearest = known;
        search->distance = distance;
    }
}

void suggest_name(stochsim_error *error, const name_search *search) {
    if (search->nearest)
        extend_error(error, "; did you mean '%s'?", search->nearest);
}

bool same(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

bool is_one_of(const char *name, const char *const *known, size_t n_known) {
    for (size_t i = 0; i < n_known; i++)
        if (same(name, known[i]))
            return true;
    return false;
}

bool contains_any(const char *text, const char *const *parts, size_t n_parts) {
    for (size_t i = 0; i < n_parts; i++)
        if (strstr(text, parts[i]))
            return true;
    return false;
}

bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

bool parse_unsigned(const char *text, uint64_t *value) {
    char *end = NULL;
    errno = 0;
    *value = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && *end == '\0' && errno == 0;
}

locale_t enter_c_locale(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void leave_c_locale(locale_t previous) {
    locale_t c_locale = uselocale(previous);
    if (c_locale != previous)
        freelocale(c_locale);
}

bool parse_number(const char *text, double *value) {
    char *end = NULL;
    locale_t previous = enter_c_locale();
    errno = 0;
    *value = strtod(text, &end);
    bool in_range = errno == 0;
    leave_c_locale(previous);
    return end != text && *end == '\0' && in_range && isfinite(*value);
}

bool read_number(const char *text, double *value) {
    char *end = NULL;
    locale_t previous = enter_c_locale();
    *value = strtod(text, &end);
    leave_c_locale(previous);
    return end != text && !*end && isfinite(*value) && !strpbrk(text, "xX");
}

number_text text_of_number(double value) {
    number_text result = {""};
    locale_t previous = enter_c_locale();
    for (int digits = 15; digits <= 17 && !isnan(value); digits++) {
        snprintf(result.text, sizeof result.text, "%.*g", digits, value + 0.0); /* -0 + 0 is 0. */
        if (strtod(result.text, NULL) == value)
            break;
    }
    leave_c_locale(previous);
    return result;
}

number_text text_of_whole(uint64_t value) {
    number_text result;
    snprintf(result.text, sizeof result.text, "%" PRIu64, value);
    return result;
}

double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
