/* The table of what all lanes share: a row for each cycle. But for the ladders' rungs, its words
 * are all zeros or all ones. */
#ifndef SIM_TABLE_H
#define SIM_TABLE_H

#include "sim/schedule/schedule.h"
#include "sim/sources/sequence.h"

/* Makes one table's rows in order. */
typedef struct {
    const schedule *program;
    sequence *sequences;
    uint32_t *numbers; /* 32 cycles of each source. */
    uint32_t *bits;    /* 32 cycles of each node. */
} table_maker;

size_t table_maker_bytes(const schedule *program);
/* Check memory->failed afterwards. */
table_maker table_maker_new(const schedule *program, arena *memory);
/* Goes to cycle 0, or on from the sequences `resumed` if that is not NULL. */
void table_restart(table_maker *maker, sequence_origin origin, const sequence *resumed);
void table_next_rows(table_maker *maker, uint32_t n_rows, uint32_t *rows);

#endif
