#include "sim/support/digest.h"

#define XXH_INLINE_ALL
#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

uint64_t digest_bytes(uint64_t digest, const void *bytes, size_t n_bytes) {
    return XXH3_64bits_withSeed(bytes, n_bytes, digest);
}

uint64_t digest_text(uint64_t digest, const char *text) {
    return digest_bytes(digest, text, strlen(text) + 1);
}

uint64_t digest_identity(const void *object) {
    double now = seconds_now();
    return digest_bytes((uintptr_t)object, &now, sizeof now);
}

number_text text_of_digest(uint64_t digest) {
    number_text result;
    snprintf(result.text, sizeof result.text, "x%016" PRIx64, digest);
    return result;
}
