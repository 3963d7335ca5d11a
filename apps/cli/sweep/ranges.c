#include "apps/cli/sweep/ranges.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Lets 0..0.3:0.1 reach its end, though 0.3 / 0.1 is just below 3. */
static const double SLACK = 1e-9;
static const double LARGEST_EXACT = 0x1p53;

/* Reads the number that runs to the next colon, and moves there. */
static bool take_number(char **text, double *value) {
    char *end = *text + strcspn(*text, ":"), ending = *end;
    *end = '\0';
    bool is_number = read_number(*text, value);
    *end = ending;
    *text = end;
    return is_number;
}

static bool take_step(char **rest, range *r) {
    const char *word = *rest + 1;
    bool is_log = starts_with(word, "log");
    r->kind = is_log ? LOGARITHMIC : *word == 'x' ? MULTIPLIED : STEPPED;
    *rest += is_log ? 4 : *word == 'x' ? 2 : 1;
    return take_number(rest, &r->step);
}

static bool count_values(range *r, const char *item, stochsim_error *error) {
    if (r->last < r->first)
        return REFUSE(error, "the range '%s' runs backwards", item);
    if (fabs(r->first) >= LARGEST_EXACT || fabs(r->last) >= LARGEST_EXACT)
        return REFUSE(error, "the range '%s' must stay below 2^53", item);
    if (r->kind != STEPPED && r->first <= 0)
        return REFUSE(error, "the range '%s' multiplies, so it must start above 0", item);
    if (r->kind == STEPPED ? r->step <= 0
                           : r->step <= 1 || (r->kind == LOGARITHMIC && r->step != floor(r->step)))
        return REFUSE(
            error,
            "the range '%s' needs a step above 0, a factor above 1, or a whole count above 1",
            item);
    if (r->kind == STEPPED)
        r->n_values = floor((r->last - r->first) / r->step + SLACK) + 1;
    else
        r->n_values = r->kind == LOGARITHMIC
                          ? r->step
                          : floor((log(r->last) - log(r->first)) / log(r->step) + SLACK) + 1;
    return true;
}

static bool parse_range(char *text, char *dots, value_kind kind, range *r, const char *item,
                        stochsim_error *error) {
    char *start = dots, *rest = dots + 2;
    while (start > text && start[-1] != '=')
        start--;
    *dots = '\0';
    bool is_valid = *rest != '.' && read_number(start, &r->first) && take_number(&rest, &r->last);
    *start = '\0';
    /* After a range in a source's option, a colon may also start the next option. */
    bool has_step = *rest == ':' && (start == text || !isalpha((unsigned char)rest[1]) ||
                                     rest[1] == 'x' || starts_with(rest, ":log"));
    r->kind = kind == VALUES_LENGTHS ? MULTIPLIED : STEPPED;
    r->step = kind == VALUES_LENGTHS ? 2 : 1;
    if (!is_valid || (has_step && !take_step(&rest, r)) || (start == text && *rest))
        return REFUSE(error,
                      "'%s' is not a range; write A..B, A..B:STEP, A..B:xFACTOR or A..B:logCOUNT",
                      item);
    if (!has_step && (r->first != floor(r->first) || r->last != floor(r->last)))
        return REFUSE(error, "the range '%s' needs a step, as in 0..0.1:0.02 or 1e-4..0.1:x10",
                      item);
    r->after = rest;
    return count_values(r, item, error);
}

bool values_parse(const char *text, value_kind kind, value_list *list, stochsim_error *error) {
    *list = (value_list){.text = format_text("%s", text), .kind = kind};
    for (char *rest = list->text; rest;) {
        char *item = strsep(&rest, ","), shown[128];
        item += strspn(item, " ");
        for (size_t n_bytes = strlen(item); n_bytes && item[n_bytes - 1] == ' ';)
            item[--n_bytes] = '\0';
        if (!*item)
            return REFUSE(error, "the list '%s' has an empty item", text);
        snprintf(shown, sizeof shown, "%s", item);
        range r = {item, "", SINGLE, .n_values = 1};
        char *dots = kind == VALUES_TEXT ? NULL : strstr(item, "..");
        if (dots && !parse_range(item, dots, kind, &r, shown, error))
            return false;
        PUSH(list->ranges, r);
        list->n_values += r.n_values;
    }
    return true;
}

char *value_at(const value_list *list, size_t index) {
    const range *r = list->ranges.items;
    for (; (double)index >= r->n_values; r++)
        index -= (size_t)r->n_values;
    if (r->kind == SINGLE)
        return format_text("%s", r->before);
    double steps = (double)index, value = r->first + steps * r->step;
    if (r->kind != STEPPED)
        value = r->first * (r->kind == MULTIPLIED ? pow(r->step, steps)
                                                  : pow(r->last / r->first, steps / (r->step - 1)));
    else if (fabs(value) < r->step * SLACK)
        value = 0;
    /* Few digits hide rounding, in which maths libraries differ. */
    bool is_whole =
        list->kind == VALUES_LENGTHS || (value == floor(value) && r->kind != LOGARITHMIC);
    if (is_whole)
        return format_text("%s%.0f%s", r->before, value, r->after);
    number_text rounded;
    snprintf(rounded.text, sizeof rounded.text, "%.*g", r->kind == LOGARITHMIC ? 6 : 12, value);
    return format_text("%s%.15g%s", r->before, strtod(rounded.text, NULL), r->after);
}

void values_free(value_list *list) {
    free(list->text);
    free(list->ranges.items);
}
