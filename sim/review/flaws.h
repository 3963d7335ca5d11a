/* Finds what is wrong with the numbers of one run, if anything. */
#ifndef SIM_REVIEW_FLAWS_H
#define SIM_REVIEW_FLAWS_H

#include "sim/review/effect.h"
#include "sim/review/reach.h"

typedef struct {
    enum {
        FLAW_NONE,
        FLAW_IDENTICAL,     /* `source` and `other` */
        FLAW_UNEVEN,        /* `source` is far from uniform */
        FLAW_REPEATS,       /* `source` repeats too soon for the state machine that it feeds */
        FLAW_MISFED,        /* `source` follows itself at `lag`, and feeds a state machine */
        FLAW_CORRELATED,    /* `source`, and `other` `lag` cycles later; they may be one */
        FLAW_DEPENDENT,     /* `source` is an XOR of other registers' bits */
        FLAW_JOINTLY_UNEVEN /* several sources' top bits, among them `source`'s */
    } kind;
    size_t source, other;
    uint32_t lag;
    double period;         /* Of `source`; infinite if it is not known to repeat. */
    const char *why_short; /* NULL, or why that is shorter than it could be. */
} source_flaw;

/* Check memory->failed afterwards. */
source_flaw find_flaw(const reviewed_run *run, uint32_t trial, const source_reach *reach,
                      arena *memory);

#endif
