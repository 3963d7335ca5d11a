/* Cuts Verilog into tokens, to find a file's strings and what it declares before Yosys reads it. */
#ifndef SCE_MODULES_TOKENS_H
#define SCE_MODULES_TOKENS_H

#include "sim/support/support.h"

typedef struct {
    const char *bytes;
    size_t n_bytes;
} span;

/* `words` has a space before and after each word. */
bool is_among(span word, const char *words);
/* Returns 0 if no comment starts here. */
size_t length_of_comment(const char *text);
/* A token is a string, an escaped name, a word or else one character. This skips spaces and
 * comments, and gives no bytes at the end. Start from {text}. */
span next_token(span previous);
size_t line_of(const char *text, const char *place);

/* Whether the text declares a module, an interface or a package of this name; with NULL, of any. */
bool declares(const char *text, const char *name);

#endif
