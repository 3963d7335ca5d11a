#include "apps/cli/io/cell_spelling.h"

#include <string.h>

static const char MINUS_SIGN[] = "\xe2\x88\x92";

bool read_spelt_number(const char *cell, double *value, char *mark) {
    char text[80];
    bool has_minus_sign = starts_with(cell, MINUS_SIGN);
    size_t n_bytes = (size_t)snprintf(text, sizeof text - 4, "%s%s", has_minus_sign ? "-" : "",
                                      cell + (has_minus_sign ? 3 : 0));
    if (n_bytes >= sizeof text - 4)
        return false;
    if (n_bytes && text[n_bytes - 1] == '%') {
        n_bytes -= n_bytes > 1 && text[n_bytes - 2] == ' ' ? 2 : 1;
        memcpy(text + n_bytes, "e-2", 4);
    }
    char *point = strpbrk(text, ".,");
    *mark = (char)(point ? *point : '\0');
    if (point)
        *point = '.';
    return read_number(text, value);
}

bool may_be_thousands(const char *cell) {
    cell += *cell == '-';
    size_t n_digits = strspn(cell, "0123456789");
    return n_digits >= 1 && n_digits <= 3 && *cell != '0' && strlen(cell) == n_digits + 4 &&
           strspn(cell + n_digits + 1, "0123456789") == 3;
}

char decimal_mark_of(const char *cell) {
    double value = 0;
    char mark = '\0';
    if (!strpbrk(cell, ".,") || !read_spelt_number(cell, &value, &mark))
        return '\0';
    return mark;
}

char certain_decimal_mark(const char *cell) {
    if (may_be_thousands(cell))
        return '\0';
    return decimal_mark_of(cell);
}

const char *plain_spelling(const char *cell) {
    static const char *const MISSING[] = {"NA",   "N/A",  "nan",  "-nan",     "null",
                                          "None", "<NA>", "#N/A", "#N/A N/A", "#NA"};
    cell += *cell == '\'';
    /* No program writes this for a missing value, and `protect` has it. */
    if (same(cell, "none"))
        return cell;
    for (size_t i = 0; i < COUNT_OF(MISSING); i++)
        if (strcasecmp(cell, MISSING[i]) == 0)
            return "";
    if (strcasecmp(cell, "true") == 0)
        return "true";
    return strcasecmp(cell, "false") == 0 ? "false" : cell;
}

bool is_missing(const char *cell) {
    return !*plain_spelling(cell);
}
