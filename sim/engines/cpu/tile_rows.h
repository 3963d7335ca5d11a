/* The kernels' primitives for one instruction set, on rows: bit planes of all a tile's units. */
#ifndef SIM_TILE_ROWS_H
#define SIM_TILE_ROWS_H

#include "sim/support/support.h"

#ifndef VECTOR_UNITS
#define VECTOR_UNITS 4
#define PATH baseline
#endif
/* As many as the generators' state leaves registers for. */
#define WAYS (VECTOR_UNITS == 16 ? 4 : VECTOR_UNITS == 1 ? 1 : 3)

/* clang-format off */
#include "kernels/word_c.h"
#include "kernels/logic.h"
#include "kernels/ladder.h"
#include "kernels/random.h"
#include "kernels/chance.h"
/* clang-format on */

#define OPERATION static __attribute__((noinline)) void

typedef word row[WAYS];
enum { TILE_UNITS = WAYS * VECTOR_UNITS };

KERNEL void copy_row(word *to, const word *from) {
    EACH_WAY (w)
        to[w] = from[w];
}

KERNEL void fill_row(word *to, uint value) {
    EACH_WAY (w)
        to[w] = splat(value);
}

/* For a constant table. One that ignores `c` does not load it. */
#define GATE(table, a, b, c) \
    LOGIC3(table, a, b, (table) >> 4 == ((table)&15) ? (b) : (c), gate3(table, a, b, c))

/* Calls X(n_bits, top). The usual sizes of counter get code whose state fits in registers. */
#define COUNTER_CASE(n_bits, X)          \
    case (1U << (n_bits)) - 1:           \
        X(n_bits, (1U << (n_bits)) - 1); \
        break
#define WITH_COUNTER_SIZE(top, X)                        \
    switch (top) {                                       \
        COUNTER_CASE(2, X);                              \
        COUNTER_CASE(3, X);                              \
        COUNTER_CASE(4, X);                              \
        COUNTER_CASE(5, X);                              \
        COUNTER_CASE(6, X);                              \
        COUNTER_CASE(7, X);                              \
    default:                                             \
        X((int)MIN(bits_for(top), MAX_STATE_BITS), top); \
    }

/* clang-format off */
#define SIXTEEN(X, top) \
    X(top##0) X(top##1) X(top##2) X(top##3) X(top##4) X(top##5) X(top##6) X(top##7) \
    X(top##8) X(top##9) X(top##a) X(top##b) X(top##c) X(top##d) X(top##e) X(top##f)
#define EACH_TABLE(X) \
    SIXTEEN(X, 0x0) SIXTEEN(X, 0x1) SIXTEEN(X, 0x2) SIXTEEN(X, 0x3) \
    SIXTEEN(X, 0x4) SIXTEEN(X, 0x5) SIXTEEN(X, 0x6) SIXTEEN(X, 0x7) \
    SIXTEEN(X, 0x8) SIXTEEN(X, 0x9) SIXTEEN(X, 0xa) SIXTEEN(X, 0xb) \
    SIXTEEN(X, 0xc) SIXTEEN(X, 0xd) SIXTEEN(X, 0xe) SIXTEEN(X, 0xf)
/* clang-format on */

#endif
