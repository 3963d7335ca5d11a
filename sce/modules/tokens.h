/* Cuts Verilog into tokens. */
#ifndef SCE_MODULE_TOKENS_H
#define SCE_MODULE_TOKENS_H

#include "sim/support/support.h"

typedef struct {
    const char *bytes;
    size_t n_bytes;
} span;

/* `words` has a space round each. */
bool is_among(span word, const char *words);
/* Both give 0 if none starts here. */
size_t length_of_word(const char *text);
size_t length_of_comment(const char *text);
/* A comment, a string, an escaped name, a word or else one character. */
span token_at(const char *text);

#endif
