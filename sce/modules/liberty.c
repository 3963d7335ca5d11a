#include "sce/modules/liberty.h"

#include <errno.h>
#include <isa-l/igzip_lib.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_LIBERTY_MEGABYTES = 512, GZIP_SIZE_BYTES = 4 };

static const char OSU018[] = "osu018";

const char *stochsim_liberty_path(const char *name) {
    return same(name, OSU018) && !is_regular_file(name)
               ? "/usr/share/qflow/tech/osu018/osu018_stdcells.lib"
               : name;
}

/* A gzip file ends with the size of what it holds. */
static stochsim_status unpack(file_contents packed, file_contents *contents,
                              stochsim_error *error) {
    size_t size = 0;
    for (size_t i = 1; i <= MIN(GZIP_SIZE_BYTES, packed.n_bytes); i++)
        size = size << 8U | (uint8_t)packed.bytes[packed.n_bytes - i];
    if (size > (size_t)MOST_LIBERTY_MEGABYTES << 20)
        return INVALID(error, "it is cut short, or unpacks to more than the limit of %d MB",
                       MOST_LIBERTY_MEGABYTES);
    struct inflate_state *state = malloc(sizeof *state);
    *contents = (file_contents){.bytes = calloc(size + 1, 1), .n_bytes = size};
    if (!state || !contents->bytes) {
        free(state);
        return NO_MEMORY(error);
    }
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
    state->next_in = (uint8_t *)packed.bytes;
    state->avail_in = (uint32_t)packed.n_bytes;
    state->next_out = (uint8_t *)contents->bytes;
    state->avail_out = (uint32_t)size;
    bool is_whole = isal_inflate(state) == ISAL_DECOMP_OK &&
                    state->block_state == ISAL_BLOCK_FINISH && !state->avail_out;
    free(state);
    return is_whole ? STOCHSIM_OK : INVALID(error, "it is damaged, and cannot be unpacked");
}

/* Returns the last byte of the comment that starts here, or NULL if it never ends. */
static char *end_of_comment(char *text) {
    if (starts_with(text, "//"))
        return text + strcspn(text, "\n") - 1;
    char *closing = strstr(text + 2, "*/");
    return closing ? closing + 1 : NULL;
}

/* Turns a library's comments into spaces, and returns whether it closes every group. Yosys 0.23
 * never ends on a library that stops inside one. */
static bool blank_comments(char *text) {
    long depth = 0;
    for (; *(text += strcspn(text, "{}\"/")); text++) {
        depth += (*text == '{') - (*text == '}');
        if (*text == '"') {
            text = strchr(text + 1, '"');
        } else if (starts_with(text, "/*") || starts_with(text, "//")) {
            char *last = end_of_comment(text);
            for (; last && text <= last; text++)
                *text = *text == '\n' ? '\n' : ' ';
            text = last;
        }
        if (!text)
            return false;
    }
    return depth <= 0;
}

static stochsim_status read_text(const char *name, file_contents *contents, stochsim_error *error) {
    FILE *file = fopen(stochsim_liberty_path(name), "rbe");
    if (!file && same(name, OSU018))
        return FAIL(error, STOCHSIM_UNAVAILABLE,
                    "this library is not installed; Debian's package is qflow-tech-osu018");
    if (!file)
        return INVALID(error, "%s", strerror(errno));
    stochsim_status status = read_rest(file, MOST_LIBERTY_MEGABYTES, contents, error);
    fclose(file);
    TRY(status);
    if (starts_with(contents->bytes, "\x1f\x8b")) {
        file_contents packed = *contents;
        *contents = (file_contents){0};
        status = unpack(packed, contents, error);
        free(packed.bytes);
        TRY(status);
    }
    if (strlen(contents->bytes) != contents->n_bytes || !strstr(contents->bytes, "library"))
        return INVALID(error, "this is not a cell library in Liberty's text format");
    mend_line_ends(contents->bytes);
    if (!blank_comments(contents->bytes))
        return INVALID(error, "this library is cut short; it ends inside a group");
    if (starts_with(contents->bytes, BYTE_ORDER_MARK))
        memset(contents->bytes, ' ', strlen(BYTE_ORDER_MARK));
    return STOCHSIM_OK;
}

stochsim_status read_liberty(const char *name, file_contents *contents, stochsim_error *error) {
    stochsim_error cause;
    *contents = (file_contents){0};
    stochsim_status status = read_text(name, contents, &cause);
    if (status == STOCHSIM_OK)
        return status;
    free(contents->bytes);
    *contents = (file_contents){0};
    return FAIL(error, status, "%s: %s", name, cause.message);
}

bool liberty_mentions(const char *text, const char *name) {
    for (const char *found = text; *name && (found = strstr(found, name)); found++) {
        const char *before = found, *after = found + strlen(name);
        while (before > text && strchr(" \t\"(", before[-1]))
            before--;
        if (before < found && before - text >= 4 && starts_with(before - 4, "cell") &&
            after[strspn(after, " \t\"")] == ')')
            return true;
    }
    return false;
}
