#include "apps/cli/sweep/spelling.h"

#include "apps/cli/io/cell_spelling.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* pandas' reader loses the last digit or two of a number. */
static const double SLACK = 1e-12;

typedef struct planned_value {
    char *text;
    const char *meaning;
    double number; /* NaN for text. */
    bool is_seen;
} planned_value;

static planned_value value_of(char *cell) {
    planned_value value = {cell, plain_spelling(cell), NAN, false};
    if (!read_number(value.meaning, &value.number))
        value.number = NAN;
    return value;
}

bool is_respelt(const char *cell) {
    planned_value value = value_of((char *)cell);
    uint64_t whole = 0;
    if (isnan(value.number))
        return *cell != '\'' && !same(cell, value.meaning);
    return !(parse_unsigned(cell, &whole) && *cell != '0') &&
           !same(cell, text_of_number(value.number).text);
}

void vocabulary_add(vocabulary *v, const char *cell) {
    if (!v->values.count || !same(v->values.items[v->values.count - 1].text, cell))
        PUSH(v->values, value_of(format_text("%s", cell)));
}

static int compare_meanings(const planned_value *a, const planned_value *b) {
    if (isnan(a->number) || isnan(b->number))
        return isnan(a->number) && isnan(b->number) ? strcmp(a->meaning, b->meaning)
               : isnan(a->number)                   ? -1
                                                    : 1;
    return (a->number > b->number) - (a->number < b->number);
}

static int by_meaning_then_text(const void *left, const void *right) {
    const planned_value *a = left, *b = right;
    int order = compare_meanings(a, b);
    return order ? order : strcmp(a->text, b->text);
}

void vocabulary_sort(vocabulary *v) {
    planned_value *values = v->values.items;
    if (!values)
        return;
    qsort(values, v->values.count, sizeof *values, by_meaning_then_text);
    size_t n_distinct = 0;
    for (size_t i = 0; i < v->values.count; i++) {
        if (n_distinct && same(values[n_distinct - 1].text, values[i].text)) {
            free(values[i].text);
            continue;
        }
        v->n_texts += isnan(values[i].number) != 0;
        values[n_distinct++] = values[i];
    }
    v->values.count = n_distinct;
}

void vocabulary_free(vocabulary *v) {
    EACH (value, v->values)
        free(value->text);
    free(v->values.items);
}

bool vocabulary_is_blank(const vocabulary *v) {
    return !v->values.count || (v->values.count == 1 && !*v->values.items[0].text);
}

static size_t count_below(const vocabulary *v, const planned_value *wanted) {
    size_t low = 0, high = v->values.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (compare_meanings(&v->values.items[middle], wanted) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* The values from *first on that have the cell's meaning, or lie within `reach` of its number. */
static size_t find_near(const vocabulary *v, planned_value cell, double reach, size_t *first) {
    planned_value low = cell, high = cell;
    low.number -= reach;
    high.number += reach;
    size_t end = *first = count_below(v, &low);
    while (end < v->values.count && compare_meanings(&v->values.items[end], &high) <= 0)
        end++;
    return end - *first;
}

static size_t count_digits(const char *number) {
    size_t n_digits = 0;
    for (; *number && tolower((unsigned char)*number) != 'e'; number++)
        n_digits += isdigit((unsigned char)*number) && (n_digits || *number != '0');
    return n_digits;
}

/* Half a unit of the last digit that is written. */
static double rounding_of(const char *number) {
    const char *point = strchr(number, '.'), *exponent = strpbrk(number, "eE");
    double place = exponent ? strtod(exponent + 1, NULL) : 0;
    return pow(10, place - (point ? (double)strspn(point + 1, "0123456789") : 0)) / 2;
}

/* A file that no other program has saved may well hold 0 or 0.01 from an earlier command, beside a
 * planned 0.012. */
static spelling find_rounded(const vocabulary *v, planned_value cell, bool is_resaved) {
    size_t first = 0, n_near = find_near(v, cell, rounding_of(cell.meaning) * (1 + SLACK), &first);
    for (size_t i = first; i < first + n_near; i++) {
        const char *planned = v->values.items[i].text;
        if (is_resaved || (count_digits(cell.meaning) >= 2 && count_digits(planned) >= 4))
            return (spelling){SPELLING_DOUBTFUL, planned};
    }
    return (spelling){SPELLING_UNPLANNED, NULL};
}

spelling vocabulary_find(vocabulary *v, const char *cell, bool is_resaved) {
    planned_value wanted = value_of((char *)cell), *exact = NULL;
    bool is_digits = !cell[strspn(cell, "0123456789")];
    double reach = is_digits ? 0 : fabs(wanted.number) * SLACK;
    size_t first = 0, n_matches = find_near(v, wanted, reach, &first);
    for (size_t i = first; i < first + n_matches; i++)
        exact = same(v->values.items[i].text, cell) ? &v->values.items[i] : exact;
    /* Past 2^53, as seeds may be, equal doubles are not equal numbers. */
    bool is_huge = fabs(wanted.number) >= 0x1p53;
    if (is_huge && !exact && n_matches)
        return (spelling){is_digits && !is_resaved ? SPELLING_UNPLANNED : SPELLING_DOUBTFUL,
                          v->values.items[first].text};
    if (!n_matches)
        return isnan(wanted.number) ? (spelling){SPELLING_UNPLANNED, NULL}
                                    : find_rounded(v, wanted, is_resaved);
    planned_value *found = exact ? exact : &v->values.items[first];
    if (n_matches > 1 && !is_huge && (is_resaved || !exact))
        return (spelling){SPELLING_DOUBTFUL,
                          v->values.items[first + (found == &v->values.items[first])].text};
    found->is_seen = true;
    return (spelling){SPELLING_PLANNED, found->text};
}

const char *vocabulary_unseen_fraction(const vocabulary *v) {
    for (size_t i = v->n_texts; i < v->values.count; i++)
        if (!v->values.items[i].is_seen &&
            v->values.items[i].number != floor(v->values.items[i].number))
            return v->values.items[i].text;
    return NULL;
}
