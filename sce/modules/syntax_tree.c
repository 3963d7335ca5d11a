#include "sce/modules/syntax_tree.h"

#include "sce/modules/escapes.h"

#include <stdlib.h>

/* cJSON refuses what is nested 1,000 deep, as a long chain of operators is. */
enum { MOST_TREE_DEPTH = 500 };

/* Leaves out the indentation, which is most of the text, and empties what is nested too deeply. */
static stochsim_status copy_compactly(FILE *from, FILE *to, stochsim_error *error) {
    size_t depth = 0, n_bytes = 0;
    bool is_in_string = false, is_escaped = false;
    for (int c = 0; (c = getc_unlocked(from)) != EOF;) {
        if (!is_in_string && (c == ' ' || c == '\n'))
            continue;
        depth -= !is_in_string && (c == '}' || c == ']');
        if (depth <= MOST_TREE_DEPTH && putc_unlocked(c, to) == EOF)
            return NO_MEMORY(error);
        depth += !is_in_string && (c == '{' || c == '[');
        is_in_string ^= c == '"' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        if (++n_bytes > (size_t)MOST_JSON_MEGABYTES << 20)
            return INVALID(error,
                           "Yosys's tree of the design is larger than the limit of %d MB; give the "
                           "design as Yosys's JSON",
                           MOST_JSON_MEGABYTES);
    }
    return STOCHSIM_OK;
}

stochsim_status read_syntax_tree(FILE *file, cJSON **tree, stochsim_error *error) {
    file_contents text = {0};
    FILE *compact = open_memstream(&text.bytes, &text.n_bytes);
    *tree = NULL;
    if (!compact)
        return NO_MEMORY(error);
    stochsim_status status = copy_compactly(file, compact, error);
    if (fclose(compact) != 0)
        status = NO_MEMORY(error);
    if (status == STOCHSIM_OK) {
        restore_names(&text);
        status = parse_json(text.bytes, text.n_bytes, tree, error);
    }
    free(text.bytes);
    return status;
}

stochsim_status find_top(const cJSON *tree, const char *name, const cJSON **top,
                         stochsim_error *error) {
    stochsim_error names = {""};
    size_t n_tops = 0;
    *top = NULL;
    for (const cJSON *each = first_member(tree); each; each = each->next) {
        if (!is_kind(each, "Instance"))
            continue;
        extend_error(&names, "%s%s", n_tops++ ? ", " : "", text_of(each, "name"));
        if (!name || same(text_of(each, "name"), name))
            *top = each;
    }
    if (!n_tops)
        return INVALID(error, "there is no top module in it");
    if (!*top)
        return INVALID(error, "there is no module '%s'; there are %s", name, names.message);
    if (!name && n_tops > 1)
        return INVALID(error, "name the top module with --top; there are %s", names.message);
    return STOCHSIM_OK;
}
