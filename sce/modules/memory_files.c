#include "sce/modules/memory_files.h"

#include "sce/modules/tokens.h"

#include <stdlib.h>
#include <string.h>

static const char SPACES[] = " \t\r\n", DIGITS[] = "0123456789abcdefABCDEFxXzZ?_";

/* Yosys takes out block comments first, so it finds one in a line of stars after two slashes. */
static bool hides_later_lines(const char *comment, size_t n_bytes) {
    bool is_open = false;
    for (size_t i = 0; comment[1] == '/' && i + 1 < n_bytes; i++)
        is_open = starts_with(comment + i, "/*") || (is_open && !starts_with(comment + i, "*/"));
    return is_open;
}

/* NULL if Yosys reads this word or comment as a simulator does. */
static const char *flaw_in(span item) {
    const char *end = item.bytes + item.n_bytes;
    if (length_of_comment(item.bytes))
        return hides_later_lines(item.bytes, item.n_bytes)
                   ? "Yosys would take the /* in this comment to hide the next lines; put a space "
                     "before the star"
                   : NULL;
    if (item.n_bytes && starts_with(end, "//"))
        return "Yosys would read this comment as part of the word; put a space before the //";
    if (!item.n_bytes || !(strchr(SPACES, *end) || starts_with(end, "/*")))
        return "a memory's file may hold only digits, spaces, comments and addresses such as @1f";
    return NULL;
}

stochsim_status check_memory_file(stochsim_module *m, const char *name, const char *text,
                                  stochsim_error *error) {
    static const char MARK[] = "\xef\xbb\xbf";
    uint64_t next_address = 0;
    bool goes_back = false;
    size_t n_marks = starts_with(text, MARK) ? strlen(MARK) : 0;
    if (n_marks && !strspn(text + n_marks, DIGITS))
        return INVALID(error,
                       "%s: Yosys would read the byte order mark as a word; save the file "
                       "without one",
                       name);
    for (span item = {text + n_marks, 0}; *(item.bytes += strspn(item.bytes, SPACES));
         item.bytes += item.n_bytes) {
        size_t n_signs = *item.bytes == '@', n_comment_bytes = length_of_comment(item.bytes);
        item.n_bytes =
            n_comment_bytes ? n_comment_bytes : n_signs + strspn(item.bytes + n_signs, DIGITS);
        const char *flaw = flaw_in(item);
        if (flaw)
            return INVALID(error, "%s, line %zu: %s", name, line_of(text, item.bytes), flaw);
        uint64_t address = n_signs ? strtoull(item.bytes + 1, NULL, 16) : next_address;
        goes_back |= address < next_address;
        next_address = address + (!n_signs && !n_comment_bytes);
    }
    if (goes_back)
        MODULE_WARN(m,
                    "%s goes back to a lower address, and Yosys reads no further once it has the "
                    "memory's last word; put the addresses in order",
                    name);
    return STOCHSIM_OK;
}
