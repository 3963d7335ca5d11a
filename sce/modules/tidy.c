#include "sce/modules/tidy.h"

#include "sce/modules/tokens.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\f\v";

static void put(file_contents *out, const char *bytes, size_t n_bytes) {
    memcpy(out->bytes + out->n_bytes, bytes, n_bytes);
    out->n_bytes += n_bytes;
}

/* BLIF: Yosys knows no comment after a word, no indentation, no delays and no external don't
 * cares, and it needs every .end. */

static const char DELAYS[] =
    " .area .delay .wire_load_slope .wire .input_arrival .default_input_arrival .output_required "
    ".default_output_required .input_drive .default_input_drive .output_load .default_output_load "
    ".max_input_load .default_max_input_load .and_gate_delay ";

static span trimmed(const char *line, size_t n_bytes) {
    span kept = {line + strspn(line, BLANKS), 0};
    bool has_texts = starts_with(kept.bytes, ".attr") || starts_with(kept.bytes, ".param");
    kept.n_bytes = has_texts ? (size_t)(line + n_bytes - kept.bytes) : strcspn(kept.bytes, "#\n");
    while (kept.n_bytes && strchr(BLANKS, kept.bytes[kept.n_bytes - 1]))
        kept.n_bytes--;
    return kept;
}

/* A latch on the clock NIL is one that names none. */
static void put_latch(file_contents *out, span line) {
    static const char UNCLOCKED[] = "re NIL";
    char *copy = out->bytes + out->n_bytes;
    put(out, line.bytes, line.n_bytes);
    for (char *c = copy + 1; c + strlen(UNCLOCKED) <= copy + line.n_bytes; c++)
        if (strchr(BLANKS, c[-1]) && starts_with(c, UNCLOCKED) &&
            strchr(BLANKS, c[strlen(UNCLOCKED)]))
            memset(c, ' ', strlen(UNCLOCKED));
}

file_contents tidy_blif(const char *text) {
    static const char END[] = "\n.end\n";
    file_contents out = {calloc(strlen(text) + sizeof END + 1, 1), 0};
    bool is_open = false, is_dont_care = false, is_dropped = false, is_continued = false;
    for (size_t n_bytes = 0; out.bytes && *text; text += n_bytes + (text[n_bytes] == '\n')) {
        span line = trimmed(text, n_bytes = strcspn(text, "\n"));
        span word = {line.bytes, MIN(strcspn(line.bytes, " \t\n"), line.n_bytes)};
        if (!is_continued) {
            is_open = is_among(word, " .model ") || (is_open && !is_among(word, " .end "));
            is_dont_care = is_open && (is_dont_care || is_among(word, " .exdc "));
            is_dropped = is_dont_care || is_among(word, DELAYS);
        }
        if (!is_dropped && is_continued && line.bytes != text)
            put(&out, " ", 1);
        if (!is_dropped && is_among(word, " .latch "))
            put_latch(&out, line);
        else if (!is_dropped)
            put(&out, line.bytes, line.n_bytes);
        put(&out, "\n", 1);
        is_continued = line.n_bytes && line.bytes[line.n_bytes - 1] == '\\';
    }
    if (is_open)
        put(&out, END, strlen(END));
    return out;
}

/* Verilog: Yosys takes a case's directives as leave to give x or a mixture where a simulator keeps
 * the old value or takes the first match. Version 0.23 also loses a default that has no colon, if
 * the case is on a constant, and takes '1 for 1 in a constant's declaration. */

static const char DIRECTIVES[] = " full_case parallel_case ";

static const char ALL_ONES[] = "(~1'b0)";

static bool comes_to_colon(const char *text) {
    while (isspace((unsigned char)*text) || *text == '\\' || length_of_comment(text))
        text += MAX(length_of_comment(text), 1);
    return *text == ':';
}

/* With another first letter, a directive is an unknown word. */
static void put_without_directives(file_contents *out, span text) {
    char *copy = out->bytes + out->n_bytes;
    put(out, text.bytes, text.n_bytes);
    for (span word = {copy, 0}; *word.bytes; word.bytes += MAX(word.n_bytes, 1)) {
        word.n_bytes = length_of_word(word.bytes);
        if (word.n_bytes && is_among(word, DIRECTIVES))
            copy[word.bytes - copy] = '_';
    }
}

static size_t most_tidy_bytes(const char *text) {
    size_t n_bytes = strlen(text) + strlen(text) / strlen("default");
    for (; (text = strstr(text, "'1")); text++)
        n_bytes += strlen(ALL_ONES);
    return n_bytes;
}

file_contents tidy_verilog(const char *text, bool is_system_verilog) {
    file_contents out = {calloc(most_tidy_bytes(text) + 1, 1), 0};
    bool is_in_attribute = false, is_in_constant = false;
    for (span token = {0}; out.bytes && *text; text += token.n_bytes) {
        token = token_at(text);
        is_in_constant = (strchr("ple", *text) && is_among(token, " parameter localparam enum ")) ||
                         (is_in_constant && *text != ';');
        is_in_attribute = starts_with(text, "(*") || (is_in_attribute && *text != ')');
        if (is_in_attribute || *text == '/')
            put_without_directives(&out, token);
        else if (is_in_constant && is_all_ones(token))
            put(&out, ALL_ONES, strlen(ALL_ONES));
        else if (!is_system_verilog || !strchr("up", *text) ||
                 !is_among(token, " unique unique0 priority "))
            put(&out, text, token.n_bytes);
        if (*text == 'd' && is_among(token, " default ") && !comes_to_colon(text + token.n_bytes))
            put(&out, ":", 1);
    }
    return out;
}
