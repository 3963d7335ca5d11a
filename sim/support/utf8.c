#include "sim/support/utf8.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>

size_t valid_utf8_bytes(const char *text) {
    size_t n_bytes = 0;
    while (text[n_bytes] && !(text[n_bytes] & 0x80))
        n_bytes++;
    if (!text[n_bytes])
        return n_bytes;
    /* Into UTF-32, since glibc lets numbers past the end of Unicode through from UTF-8 to UTF-8. */
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    if (converter == (iconv_t)-1) /* NOLINT(performance-no-int-to-ptr) */
        return n_bytes;
    char *from = (char *)text + n_bytes, wide[1024];
    size_t n_left = strlen(from);
    while (iconv(converter, &from, &n_left, &(char *){wide}, &(size_t){sizeof wide}) ==
               (size_t)-1 &&
           errno == E2BIG)
        continue;
    iconv_close(converter);
    return (size_t)(from - text);
}

char *as_utf8(const char *text) {
    char *result = calloc(4 * strlen(text) + 1, 1), *end = result;
    while (result && *text) {
        size_t n_valid = valid_utf8_bytes(text);
        end = (char *)memcpy(end, text, n_valid) + n_valid;
        text += n_valid;
        if (*text)
            end += sprintf(end, "\\x%02x", (unsigned char)*text++);
    }
    return result;
}
