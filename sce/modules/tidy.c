#include "sce/modules/tidy.h"

#include "sce/modules/tokens.h"

#include <stdlib.h>
#include <string.h>

static const char BLANKS[] = " \t\r\f\v";

static void put(file_contents *out, const char *bytes, size_t n_bytes) {
    memcpy(out->bytes + out->n_bytes, bytes, n_bytes);
    out->n_bytes += n_bytes;
}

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

file_contents tidy_aiger(const char *text) {
    file_contents out = {.bytes = calloc(strlen(text) + 2, 1)};
    for (size_t n_bytes = 0; out.bytes && *text; text += n_bytes + (text[n_bytes] != '\0')) {
        size_t n_kept = n_bytes = strcspn(text, "\n");
        while (n_kept && strchr(BLANKS, text[n_kept - 1]))
            n_kept--;
        put(&out, text, n_kept);
        put(&out, "\n", n_kept > 0);
    }
    return out;
}
