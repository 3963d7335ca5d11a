/* Turns words that hold numbers into words that hold one bit of each, and back. */
#ifndef SIM_TRANSPOSE_H
#define SIM_TRANSPOSE_H

#include <stdint.h>

/* Transposes every n x n square of bits in n rows, by swapping ever smaller blocks. n is a constant
 * power of two. For n = 32, bit j of row i trades places with bit i of row j. It is a macro so that
 * a row may be a uint32_t or a vector of them. */
#define TRANSPOSE_BITS(rows, n)                                                           \
    do {                                                                                  \
        _Pragma("GCC unroll 5") for (unsigned half_ = (n) / 2; half_; half_ /= 2) {       \
            uint32_t mask_ = UINT32_MAX / ((1U << half_) + 1);                            \
            _Pragma("GCC unroll 16") for (unsigned pair_ = 0; pair_ < (n) / 2; pair_++) { \
                unsigned row_ = pair_ / half_ * 2 * half_ + pair_ % half_;                \
                __typeof__(*(rows)) swapped_ =                                            \
                    ((rows)[row_] >> half_ ^ (rows)[row_ + half_]) & mask_;               \
                (rows)[row_] ^= swapped_ << half_;                                        \
                (rows)[row_ + half_] ^= swapped_;                                         \
            }                                                                             \
        }                                                                                 \
    } while (0)

#endif
