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
/* A comment, a string, an escaped name, a word, '1 or else one character. */
span token_at(const char *text);
bool is_all_ones(span token);
/* Skips spaces and comments, and gives no bytes at the end. */
span next_token(span previous);
size_t line_of(const char *text, const char *place);
#define EACH_TOKEN(token, text) /* NOLINTNEXTLINE(*-parentheses) */ \
    for (span token = next_token((span){text, 0}); (token).n_bytes; (token) = next_token(token))

#endif
