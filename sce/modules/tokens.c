#include "sce/modules/tokens.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

bool is_among(span word, const char *words) {
    char spaced[40];
    return word.n_bytes < sizeof spaced - 2 &&
           snprintf(spaced, sizeof spaced, " %.*s ", (int)word.n_bytes, word.bytes) > 0 &&
           strstr(words, spaced);
}

static size_t length_of_word(const char *text) {
    size_t n_bytes = 0;
    while (isalnum((unsigned char)text[n_bytes]) || (text[n_bytes] && strchr("_$`", text[n_bytes])))
        n_bytes++;
    return n_bytes;
}

size_t length_of_comment(const char *text) {
    if (starts_with(text, "//"))
        return strcspn(text, "\n");
    if (!starts_with(text, "/*"))
        return 0;
    const char *end = strstr(text + 2, "*/");
    return end ? (size_t)(end + 2 - text) : strlen(text);
}

static span token_at(const char *text) {
    size_t n_bytes = length_of_word(text);
    if (*text == '\\')
        n_bytes = strcspn(text, " \t\r\n");
    if (*text == '"') {
        for (n_bytes = 1; text[n_bytes] && !strchr("\"\n", text[n_bytes]); n_bytes++)
            n_bytes += text[n_bytes] == '\\' && text[n_bytes + 1];
        n_bytes += text[n_bytes] == '"';
    }
    return (span){text, MAX(n_bytes, 1)};
}

span next_token(span previous) {
    const char *text = previous.bytes + previous.n_bytes;
    while (isspace((unsigned char)*text) || length_of_comment(text))
        text += MAX(length_of_comment(text), 1);
    return *text ? token_at(text) : (span){text, 0};
}

size_t line_of(const char *text, const char *place) {
    size_t line = 1;
    for (; text < place; text++)
        line += *text == '\n';
    return line;
}

bool declares(const char *text, const char *name) {
    if (name && !strstr(text, name))
        return false;
    bool follows_keyword = false;
    for (span token = next_token((span){text, 0}); token.n_bytes; token = next_token(token)) {
        size_t n_marks = *token.bytes == '\\';
        if (follows_keyword && (!name || (token.n_bytes - n_marks == strlen(name) &&
                                          starts_with(token.bytes + n_marks, name))))
            return true;
        follows_keyword = is_among(token, " module macromodule interface package primitive ") ||
                          (follows_keyword && is_among(token, " automatic static "));
    }
    return false;
}
