#include "apps/cli/arguments.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const flag_spec *find_flag(const flag_spec *specs, unsigned commands, const char *name,
                                  size_t n_bytes) {
    for (; specs->name; specs++)
        if (specs->commands & commands && strlen(specs->name) == n_bytes &&
            memcmp(specs->name, name, n_bytes) == 0)
            return specs;
    return NULL;
}

static bool refuse_unknown(const flag_spec *specs, unsigned commands, const char *word,
                           stochsim_error *error) {
    char typed[64];
    const char *name = word + strspn(word, "-"), *nearest = NULL;
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(name, "="), name);
    size_t shortest = SIZE_MAX;
    for (const flag_spec *spec = specs; spec->name; spec++) {
        size_t distance = stochsim_name_distance(typed, spec->name);
        if (spec->commands & commands && distance < shortest) {
            shortest = distance;
            nearest = spec->name;
        }
    }
    int n_shown = (int)MIN(strcspn(word, "="), sizeof typed);
    if (shortest && find_flag(specs, ~0U, typed, strlen(typed)))
        return REFUSE(error, "%.*s belongs to another command; see --help", n_shown, word);
    if (nearest)
        return REFUSE(error, "unknown option %.*s; did you mean --%s?", n_shown, word, nearest);
    return REFUSE(error, "unknown option %.*s; see --help", n_shown, word);
}

bool arguments_parse(const char *const *words, size_t n_words, const flag_spec *specs,
                     unsigned commands, arguments *parsed, stochsim_error *error) {
    *parsed = (arguments){.commands = commands};
    bool flags_ended = false;
    for (size_t i = 0; i < n_words; i++) {
        const char *word = same(words[i], "-o")   ? "--output"
                           : same(words[i], "-h") ? "--help"
                                                  : words[i];
        if (flags_ended || word[0] != '-' || !word[1]) {
            PUSH(parsed->operands, words[i]);
            continue;
        }
        flags_ended = same(word, "--");
        if (flags_ended)
            continue;
        const char *value = strchr(word, '=');
        const flag_spec *spec =
            word[1] == '-' ? find_flag(specs, commands, word + 2, strcspn(word + 2, "=")) : NULL;
        if (!spec)
            return refuse_unknown(specs, commands, word, error);
        if (value && !spec->value_name)
            return REFUSE(error, "--%s takes no value", spec->name);
        if (value)
            value++;
        else if (spec->value_name && i + 1 < n_words && !starts_with(words[i + 1], "--"))
            value = words[++i];
        if (spec->value_name && (!value || !*value))
            return REFUSE(error, "--%s needs a value: %s", spec->name, spec->value_name);
        if (value && same(value, "/dev/stdout") && same(spec->value_name, "FILE"))
            value = "-";
        PUSH(parsed->flags, (named_text){spec->name, value ? value : "true"});
    }
    return true;
}

void arguments_free(arguments *args) {
    free(args->operands.items);
    free(args->flags.items);
}

const char *flag_or(const arguments *args, const char *name, const char *otherwise) {
    for (size_t i = args->flags.count; i-- > 0;)
        if (same(args->flags.items[i].name, name))
            return args->flags.items[i].value;
    return otherwise;
}

const char *flag(const arguments *args, const char *name) {
    return flag_or(args, name, NULL);
}

uint64_t whole_value(const char *name, const char *text, uint64_t min, uint64_t max) {
    uint64_t value = 0;
    if (!parse_unsigned(text, &value) || value < min || value > max)
        die("--%s must be a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", name, min, max,
            text);
    return value;
}

uint64_t whole_flag(const arguments *args, const char *name, uint64_t otherwise, uint64_t min,
                    uint64_t max) {
    const char *text = flag(args, name);
    return text ? whole_value(name, text, min, max) : otherwise;
}

static void add_pairs(named_list *pairs, const char *name, const char *text) {
    size_t n_earlier = pairs->count;
    for (char *rest = KEPT_TEXT("%s", text); rest;) {
        char *piece = strsep(&rest, ","), *equals = strchr(piece, '=');
        if (!equals && pairs->count > n_earlier) {
            piece[-1] = ',';
            continue;
        }
        piece += strspn(piece, " ");
        if (!equals || equals == piece || !equals[1])
            die("--%s needs NAME=VALUE, not '%s'", name, text);
        char *end = equals;
        while (end[-1] == ' ')
            end--;
        *end = '\0';
        for (size_t i = 0; i < pairs->count; i++)
            if (same(pairs->items[i].name, piece))
                die("--%s gives %s twice", name, piece);
        PUSH(*pairs, (named_text){piece, equals + 1 + strspn(equals + 1, " ")});
    }
}

named_list pairs_flag(const arguments *args, const char *name) {
    named_list pairs = {0};
    for (size_t i = 0; i < args->flags.count; i++)
        if (same(args->flags.items[i].name, name))
            add_pairs(&pairs, name, args->flags.items[i].value);
    if (pairs.items)
        keep(pairs.items);
    return pairs;
}
