/* The table of source kinds. */
#ifndef SIM_SOURCE_KINDS_H
#define SIM_SOURCE_KINDS_H

#include "sim/sources/kind.h"

/* In the order of stochsim_source_at; a new one goes last. */
#define EACH_SOURCE_KIND(ROW)  \
    ROW(RANDOM_SOURCE)         \
    ROW(SHARED_SOURCE)         \
    ROW(LFSR_SOURCE)           \
    ROW(SOBOL_SOURCE)          \
    ROW(HALTON_SOURCE)         \
    ROW(VDC_SOURCE)            \
    ROW(RAMP_SOURCE)           \
    ROW(CLOCK_DIVISION_SOURCE) \
    ROW(ROTATION_SOURCE)       \
    ROW(TABLE_SOURCE)

#define DECLARE_SOURCE_KIND(name) extern const source_kind name;
EACH_SOURCE_KIND(DECLARE_SOURCE_KIND)

/* Not for users: 1/2 in a sample's first cycle, or in the run's last, and otherwise 0. */
extern const source_kind FIRST_CYCLE_SOURCE, LAST_CYCLE_SOURCE;
/* Nor is this: the cycle's number, in the lowest bits. */
extern const source_kind CYCLE_SOURCE;
/* Only in a list of sources: it reads an earlier one's register through wiring of its own. */
extern const source_kind COPY_SOURCE;

/* NULL past the end. */
const source_kind *source_kind_at(size_t index);

#endif
