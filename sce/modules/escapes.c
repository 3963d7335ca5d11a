#include "sce/modules/escapes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The name's bytes follow in hexadecimal, and then a dollar sign. */
static const char MARK[] = "escaped$$", DIGITS[] = "0123456789abcdef";

bool needs_respelling(span name) {
    bool is_plain = !name.n_bytes || !isdigit((unsigned char)*name.bytes);
    for (size_t i = 0; i < name.n_bytes; i++)
        is_plain &= isalnum((unsigned char)name.bytes[i]) || name.bytes[i] == '_';
    return !is_plain && !starts_with(name.bytes, "$_");
}

void write_plain_name(span name, FILE *file) {
    fputs(MARK, file);
    for (size_t i = 0; i < name.n_bytes; i++)
        fprintf(file, "%02x", (unsigned char)name.bytes[i]);
    fputc('$', file);
}

void restore_names(file_contents *json) {
    char *to = strstr(json->bytes, MARK);
    if (!to)
        return;
    for (const char *from = to; *from;) {
        size_t n_digits = starts_with(from, MARK) ? strspn(from + strlen(MARK), DIGITS) : 0;
        if (!n_digits || n_digits % 2 || from[strlen(MARK) + n_digits] != '$') {
            *to++ = *from++;
            continue;
        }
        for (from += strlen(MARK); *from != '$'; from += 2) {
            char byte = (char)strtoul((char[]){from[0], from[1], '\0'}, NULL, 16);
            if (byte == '"' || byte == '\\')
                *to++ = '\\';
            *to++ = byte;
        }
        from++;
    }
    *to = '\0';
    json->n_bytes = (size_t)(to - json->bytes);
}
