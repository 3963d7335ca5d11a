/* The ways in which pandas, R and spreadsheets write numbers, truth values and missing cells. */
#ifndef APPS_CELL_SPELLING_H
#define APPS_CELL_SPELLING_H

#include "apps/cli/base/base.h"

/* Reads 0.25, 0,25, 25% and the like. Sets *mark to the cell's decimal mark, or to NUL. */
bool read_spelt_number(const char *cell, double *value, char *mark);
/* Returns the decimal mark of a number, or NUL for a whole number and for text. */
char decimal_mark_of(const char *cell);
/* Whether it is like 1,234 or 1.234, which is a whole number in some countries. */
bool may_be_thousands(const char *cell);
/* Returns the decimal mark of a number that can be read in only one way, and otherwise NUL. */
char certain_decimal_mark(const char *cell);

/* Returns the same text for all the spellings that programs give one word: "true" for TRUE, and ""
 * for NA. */
const char *plain_spelling(const char *cell);
/* Whether the cell is empty, or has another program's word for that. */
bool is_missing(const char *cell);

#endif
