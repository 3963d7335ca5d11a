/* Digests that tell whether inputs, circuits or results are the same: XXH3, 64 bits. */
#ifndef SIM_DIGEST_H
#define SIM_DIGEST_H

#include "sim/support/support.h"

/* Each extends `digest`, which starts at 0. */
uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t n_bytes);
uint64_t digest_text(uint64_t digest, const char *text);
/* One that no other object of this process has had. */
uint64_t digest_identity(const void *object);
/* It starts with a letter, so that no spreadsheet takes it for a number. */
number_text text_of_digest(uint64_t digest);

#endif
