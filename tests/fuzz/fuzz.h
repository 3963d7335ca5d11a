/* Each file here is one libFuzzer target. A broken expectation aborts, so that its input is kept.
 */
#ifndef TESTS_FUZZ_H
#define TESTS_FUZZ_H

#include "apps/cli/base/base.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t n_bytes);

#define EXPECT(condition) ((condition) ? (void)0 : abort())

/* Text to free. */
static inline char *as_text(const uint8_t *bytes, size_t n_bytes) {
    return memcpy(NEW(char, n_bytes + 1), bytes, n_bytes);
}

#endif
