/* Declares every column that a sweep can have: where it stands, and whether it is part of the key
 * that identifies a row. A sweep has those of them that its jobs fill. */
#ifndef APPS_COLUMN_TABLE_H
#define APPS_COLUMN_TABLE_H

#include "sim/support/support.h"

#define PARAM_PREFIX "param_"

/* What the rows of a sweep hold. */
typedef enum {
    PICTURE_ROWS = 1, /* the scores of segment or filter */
    SUMMARY_ROWS = 2, /* eval's errors over all points */
    POINT_ROWS = 4,   /* eval's result at one point */
    UPSET_ROWS = 8    /* the totals of a study of upsets */
} row_contents;

/* The first three roles form the key, from its coarsest part to its finest. */
typedef enum {
    KEY_COMBINATION, /* It tells the combinations of settings apart. */
    KEY_TRIAL,       /* It tells the runs of one combination apart. */
    KEY_ROW,         /* It tells the rows of one run apart. */
    FIXED_SETTING,   /* It is a setting that has one value in a file. */
    RESULT
} column_role;

typedef struct {
    bool is_declared;
    column_role role;
    size_t order; /* Columns stand in this order. Those that share it stand as they were met. */
} declared_column;

/* Finds a column of the program's, which may be a setting's or a parameter's. */
declared_column find_declared_column(const char *name, row_contents contents);
/* These are for the columns whose names the user gives. */
declared_column declared_input_column(void);
declared_column declared_label_column(void);

/* Returns the name after PARAM_PREFIX, or NULL if the column is not a parameter's. */
const char *param_name(const char *column);
/* Returns NULL if the column is not a setting's. */
const stochsim_setting *setting_of_column(const char *column);

#endif
