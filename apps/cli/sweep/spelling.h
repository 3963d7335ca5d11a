/* Recognises a sweep's settings in cells that pandas, R or a spreadsheet may have saved again. */
#ifndef APPS_SPELLING_H
#define APPS_SPELLING_H

#include "apps/cli/base/base.h"

/* The values that a sweep will write in one column. */
typedef struct {
    LIST(struct planned_value) values;
    size_t n_texts; /* Once sorted, those that are not numbers come first. */
} vocabulary;

void vocabulary_add(vocabulary *v, const char *cell);
void vocabulary_sort(vocabulary *v);
void vocabulary_free(vocabulary *v);
bool vocabulary_is_blank(const vocabulary *v);

typedef struct {
    enum {
        SPELLING_PLANNED,   /* `text` is the planned value that the cell stands for */
        SPELLING_UNPLANNED, /* the cell is a value of its own */
        SPELLING_DOUBTFUL   /* it may be `text`, rounded or changed, or something else */
    } verdict;
    const char *text;
} spelling;

/* `is_resaved` says that the file is no longer as a sweep wrote it. */
spelling vocabulary_find(vocabulary *v, const char *cell, bool is_resaved);
/* A planned fraction that vocabulary_find has never returned, or NULL. */
const char *vocabulary_unseen_fraction(const vocabulary *v);
/* Whether a sweep would have written this cell in another way. */
bool is_respelt(const char *cell);

#endif
