#include "sce/modules/pitfalls.h"

#include "sce/modules/tokens.h"

#include <string.h>

static bool same_words(span a, span b) {
    return a.n_bytes == b.n_bytes && memcmp(a.bytes, b.bytes, a.n_bytes) == 0;
}

/* The token after the bracket that closes this one. */
static span after_brackets(span token) {
    for (size_t depth = 0; token.n_bytes;) {
        depth += *token.bytes == '[';
        depth -= *token.bytes == ']';
        token = next_token(token);
        if (!depth)
            break;
    }
    return token;
}

/* For the start of `name[1][2] = ...` this gives 2, and for what is no assignment, 0. */
static size_t count_assigned_selects(span name) {
    size_t n_selects = 0;
    span token = next_token(name);
    for (; *token.bytes == '['; n_selects++)
        token = after_brackets(token);
    bool assigns = starts_with(token.bytes, "<=") || (*token.bytes == '=' && token.bytes[1] != '=');
    return assigns ? n_selects : 0;
}

static bool is_word(span token) {
    return length_of_word(token.bytes) || *token.bytes == '\\';
}

static span second_argument(span call) {
    size_t depth = 0;
    for (; call.n_bytes && (depth != 1 || *call.bytes != ',') && *call.bytes != ';';
         call = next_token(call)) {
        depth += strchr("({", *call.bytes) != NULL;
        depth -= strchr(")}", *call.bytes) != NULL;
    }
    return next_token(call);
}

stochsim_status refuse_lost_memory_file(verilog_text source, arena *scratch,
                                        stochsim_error *error) {
    LIST(span) filled = {0};
    LIST(size_t) n_filled_at_ifs = {0}; /* An else forgets what its if's branch has filled. */
    bool is_initial = false;
    EACH_TOKEN (token, source.text) {
        if (!is_word(token))
            continue;
        if (is_among(token, " initial always always_ff always_comb assign function task "))
            is_initial = *token.bytes == 'i';
        else if (is_among(token, " endmodule "))
            filled.count = n_filled_at_ifs.count = 0;
        else if (is_among(token, " if `ifdef `ifndef "))
            APPEND(scratch, n_filled_at_ifs, filled.count);
        else if (is_among(token, " else `else ") && n_filled_at_ifs.count)
            filled.count = n_filled_at_ifs.items[--n_filled_at_ifs.count];
        else if (is_initial && count_assigned_selects(token))
            APPEND(scratch, filled, token);
        if (!is_among(token, " $readmemh $readmemb "))
            continue;
        span memory = second_argument(token);
        EACH (name, filled)
            if (same_words(*name, memory))
                return INVALID(error,
                               "%sline %zu: Yosys would let this assignment to %.*s override the "
                               "%.*s that follows it; remove it, or assign only words that the "
                               "file leaves out, after reading the file",
                               source.place, line_of(source.text, name->bytes), (int)memory.n_bytes,
                               memory.bytes, (int)token.n_bytes, token.bytes);
    }
    return STOCHSIM_OK;
}

/* A port that is connected by name is right. */
void warn_of_ones_as_argument(verilog_text source) {
    const char *before[3] = {"", "", ""}; /* The last three tokens, the latest first. */
    size_t depth_in_parameters = 0;
    if (!strstr(source.text, "'1"))
        return;
    EACH_TOKEN (token, source.text) {
        depth_in_parameters += *token.bytes == '(' && (depth_in_parameters || *before[0] == '#');
        depth_in_parameters -= *token.bytes == ')' && depth_in_parameters;
        if (is_all_ones(token) && *before[0] && strchr("(,", *before[0]) &&
            strchr("),", *next_token(token).bytes) && (depth_in_parameters || *before[2] != '.')) {
            MODULE_WARN(source.m,
                        "%sline %zu: some versions of Yosys take '1 for 1 where it is given to a "
                        "parameter or a function; write it with its width, as {8{1'b1}}",
                        source.place, line_of(source.text, token.bytes));
            return;
        }
        memmove(before + 1, before, 2 * sizeof *before);
        before[0] = token.bytes;
    }
}

/* The name that `[0:N] name [` declares, or no bytes. */
static span ascending_memory_at(span bracket) {
    span first = next_token(bracket);
    if (!is_among(first, " 0 1 ") || *next_token(first).bytes != ':' ||
        is_among(next_token(next_token(first)), " 0 "))
        return (span){0};
    span name = after_brackets(bracket);
    return is_word(name) && *next_token(name).bytes == '[' ? name : (span){0};
}

void warn_of_mirrored_writes(verilog_text source, arena *scratch) {
    LIST(span) memories = {0};
    EACH_TOKEN (token, source.text) {
        span declared = *token.bytes == '[' ? ascending_memory_at(token) : (span){0};
        if (declared.n_bytes)
            APPEND(scratch, memories, declared);
        if (memories.count && is_among(token, " endmodule "))
            memories.count = 0;
        EACH (name, memories)
            if (same_words(*name, token) && count_assigned_selects(token) > 1) {
                MODULE_WARN(source.m,
                            "%sline %zu: Yosys may count the bits of %.*s's words from the wrong "
                            "end when it writes part of one; number them downwards, as [7:0]",
                            source.place, line_of(source.text, token.bytes), (int)token.n_bytes,
                            token.bytes);
                return;
            }
    }
}
