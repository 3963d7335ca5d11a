#include "sim/faults/selection.h"

#include <fnmatch.h>
#include <string.h>

/* Where terms give a site different rates, the narrowest counts. */
enum { OF_NOTHING, OF_ALL, OF_DEFAULT, OF_CLASS, OF_GLOB, OF_BUS, OF_NAME };

typedef struct {
    uint8_t narrowness; /* Twice one of the above, and one more for a single copy. */
    bool is_contested;
    double multiple;
} claim;

typedef struct {
    site_map *sites;
    const stochsim_circuit *circuit;
    bool allows_empty_classes;
    arena scratch;
    LIST(claim) claims; /* By site. */
    /* The rest describes the term at hand. */
    double multiple;
    uint8_t only_copy;
    bool is_found;
    bool is_probing; /* Marking then only sets is_found. */
    uint8_t *named;  /* For each of the circuit's wires, how narrowly the term names it. */
} selector;

bool glob_matches(const char *pattern, const char *name) {
    locale_t hosts_locale = enter_c_locale();
    bool matches = fnmatch(pattern, name, 0) == 0;
    leave_c_locale(hosts_locale);
    return matches;
}

char *next_pattern(char **rest) {
    char *start = *rest, *end = start;
    for (; *end && *end != '+'; end++)
        end += end[0] == '\\' && end[1];
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return start;
}

static bool is_keyword(const char *term) {
    static const char *const KEYWORDS[] = {"default", "all",    "inputs", "wire", "state",
                                           "counter", "source", "value",  "gate"};
    for (size_t i = 0; i < COUNT_OF(KEYWORDS); i++)
        if (same(term, KEYWORDS[i]))
            return true;
    return false;
}

/* The keyword in [[:KEYWORD:]], or NULL. As a glob that matches nothing, so it is never a wire. */
static const char *keyword_in_brackets(selector *s, const char *term) {
    size_t n_bytes = strlen(term);
    if (n_bytes < 7 || !starts_with(term, "[[:") || !same(term + n_bytes - 3, ":]]"))
        return NULL;
    const char *name = arena_printf(&s->scratch, "%.*s", (int)n_bytes - 6, term + 3);
    return is_keyword(name) ? name : NULL;
}

static void mark(selector *s, size_t index, int narrowness) {
    if (!narrowness || (s->only_copy && s->sites->list.items[index].copy != s->only_copy))
        return;
    s->is_found = true;
    if (s->is_probing)
        return;
    claim *held = &s->claims.items[index],
          made = {(uint8_t)(2 * narrowness + (s->only_copy > 0)), false, s->multiple};
    if (made.narrowness > held->narrowness)
        *held = made;
    held->is_contested |= made.narrowness == held->narrowness && made.multiple != held->multiple;
}

static stochsim_status extend_claims(selector *s, stochsim_error *error) {
    while (s->claims.count < s->sites->list.count && !s->scratch.failed)
        APPEND(&s->scratch, s->claims, (claim){0});
    return arena_status(&s->scratch, error);
}

static stochsim_status add_gates(selector *s, stochsim_error *error) {
    TRY(sites_list_gates(s->sites, error));
    return extend_claims(s, error);
}

static stochsim_status mark_class(selector *s, const char *name, stochsim_error *error) {
    if (same(name, "gate"))
        TRY(add_gates(s, error));
    for (size_t i = 0; i < s->sites->list.count; i++)
        mark(s, i, same(name, s->sites->list.items[i].class_name) ? OF_CLASS : OF_NOTHING);
    s->is_found |= s->allows_empty_classes;
    return STOCHSIM_OK;
}

static int narrowness_of(const char *pattern) {
    for (const char *c = pattern; *c; c += c[0] == '\\' && c[1] ? 2 : 1)
        if (strchr("*?[", *c))
            return OF_GLOB;
    return OF_NAME;
}

/* Sites that are not wires, of the kinds from `first` to before `end`. A glob reaches them only
 * through a dot, so `x*` means the same wires whether or not x has a state. */
static void mark_dotted(selector *s, const char *pattern, site_kind first, site_kind end) {
    int narrowness = narrowness_of(pattern);
    for (size_t i = 0; i < s->sites->list.count; i++) {
        const fault_site *candidate = &s->sites->list.items[i];
        if (candidate->kind >= first && candidate->kind < end &&
            glob_matches(pattern, candidate->name))
            mark(s, i, narrowness);
    }
}

static void name_wires(selector *s, const char *pattern) {
    const stochsim_circuit *circuit = s->circuit;
    for (size_t i = 0; i < circuit->named.count; i++)
        if (glob_matches(pattern, circuit->wire_names.names.items[i]))
            s->named[circuit->named.items[i].site] = (uint8_t)narrowness_of(pattern);
}

static void name_bus(selector *s, const char *pattern) {
    const char *name = pattern + (*pattern == '\\');
    for (unsigned bit = 0; bit < MAX_BUS_BITS; bit++) {
        size_t index = stochsim_find_bus_wire(s->circuit, name, bit);
        if (index != SIZE_MAX)
            s->named[index] = OF_BUS;
    }
}

/* A module's vector selects all its bits. */
static void name_vector(selector *s, const char *pattern) {
    const stochsim_circuit *circuit = s->circuit;
    const char *bits = arena_printf(&s->scratch, "%s\\[*]", pattern);
    for (size_t i = 0; i < circuit->named.count; i++)
        if (circuit->named.items[i].how == NAMED_IN_MODULE &&
            glob_matches(bits, circuit->wire_names.names.items[i]))
            s->named[circuit->named.items[i].site] = OF_BUS;
}

static bool names_a_wire(selector *s, const char *name) {
    memset(s->named, OF_NOTHING, s->circuit->sites.count);
    name_vector(s, name);
    name_bus(s, name);
    return memchr(s->named, OF_BUS, s->circuit->sites.count) ||
           stochsim_find_wire(s->circuit, name) != SIZE_MAX;
}

static void mark_named(selector *s, void (*name)(selector *s, const char *pattern),
                       const char *pattern) {
    memset(s->named, OF_NOTHING, s->circuit->sites.count);
    name(s, pattern);
    for (size_t i = 0; i < s->sites->list.count; i++)
        if (s->sites->list.items[i].kind == SITE_WIRE)
            mark(s, i, s->named[s->sites->list.items[i].number]);
}

static stochsim_status mark_keyword(selector *s, const char *keyword, stochsim_error *error) {
    bool is_all = same(keyword, "all");
    if (!is_all && !same(keyword, "default"))
        return mark_class(s, keyword, error);
    for (size_t i = 0; i < s->sites->list.count; i++) {
        site_kind kind = s->sites->list.items[i].kind;
        if (is_all ? kind < SITE_VALUE : kind == SITE_WIRE || kind == SITE_VOTER)
            mark(s, i, is_all ? OF_ALL : OF_DEFAULT);
    }
    s->is_found = true;
    return STOCHSIM_OK;
}

/* A glob chooses among the sites of `all`, if it matches any. Gates are the same hardware at a
 * finer grain, so taking them too would fault it twice. But @0 leaves out all that it matches. */
static stochsim_status mark_glob(selector *s, const char *pattern, stochsim_error *error) {
    bool has_dot = strchr(pattern, '.');
    if (has_dot)
        mark_dotted(s, pattern, SITE_STATE, SITE_VALUE);
    mark_named(s, name_wires, pattern);
    if (!s->is_found)
        mark_named(s, name_vector, pattern);
    if (!s->is_found)
        mark_named(s, name_bus, pattern);
    bool leaves_out = s->multiple == 0 && narrowness_of(pattern) == OF_GLOB;
    if (!has_dot || (s->is_found && !leaves_out))
        return STOCHSIM_OK;
    TRY(add_gates(s, error));
    mark_dotted(s, pattern, SITE_VALUE, N_SITE_KINDS);
    return STOCHSIM_OK;
}

static stochsim_status mark_pattern(selector *s, const char *pattern, stochsim_error *error) {
    if (!is_keyword(pattern)) {
        const char *keyword = keyword_in_brackets(s, pattern);
        return keyword ? mark_keyword(s, keyword, error) : mark_glob(s, pattern, error);
    }
    if (names_a_wire(s, pattern))
        return INVALID(error,
                       "fault-sites '%s' is both a class and a wire of %s; write [[:%s:]] for the "
                       "class, or \\%s for the wire",
                       pattern, s->circuit->name, pattern, pattern);
    return mark_keyword(s, pattern, error);
}

/* Where there are modules, the brackets of acc[3] are an index, and a glob's only if no net has
 * them. */
static stochsim_status mark_indexed(selector *s, const char *pattern, stochsim_error *error) {
    if (s->circuit->summary.modules_digest && strchr(pattern, '[')) {
        char *escaped = ARENA_ARRAY(&s->scratch, char, 2 * strlen(pattern) + 1), *end = escaped;
        if (!escaped)
            return NO_MEMORY(error);
        for (const char *c = pattern; *c; *end++ = *c++)
            if (*c == '[' && (c == pattern || c[-1] != '\\'))
                *end++ = '\\';
        TRY(mark_pattern(s, escaped, error));
    }
    return s->is_found ? STOCHSIM_OK : mark_pattern(s, pattern, error);
}

typedef stochsim_status term_marker(selector *s, const char *term, stochsim_error *error);

static stochsim_status probe(selector *s, term_marker *marker, const char *term, bool *is_found,
                             stochsim_error *error) {
    bool was_probing = s->is_probing;
    s->is_probing = true;
    s->is_found = false;
    TRY(marker(s, term, error));
    *is_found = s->is_found;
    s->is_probing = was_probing;
    s->is_found = false;
    return STOCHSIM_OK;
}

/* The last of these signs, unless a backslash protects it. */
static const char *find_sign(const char *term, char sign) {
    const char *found = strrchr(term, sign);
    return found && found > term && found[-1] != '\\' ? found : NULL;
}

/* A name may itself contain @ or #. This sets *sites to the whole term if that names a site, and
 * otherwise to the part before the sign. It refuses a term that can be read in both ways. */
static stochsim_status split_at(selector *s, term_marker *marker, const char *term,
                                const char *sign, const char **sites, stochsim_error *error) {
    const char *before = arena_printf(&s->scratch, "%.*s", (int)(sign - term), term);
    bool is_name = false, has_suffix = false;
    TRY(probe(s, marker, term, &is_name, error));
    if (is_name)
        TRY(probe(s, marker, before, &has_suffix, error));
    if (has_suffix) {
        const char *meaning = *sign == '@' ? "multiple" : "copy";
        return INVALID(error,
                       "fault-sites '%s' is both a wire of %s and a %s of '%s'; write %s\\%s for "
                       "the wire, or %s%c0%s for the %s",
                       term, s->circuit->name, meaning, before, before, sign, before, *sign,
                       sign + 1, meaning);
    }
    *sites = is_name ? term : before;
    return STOCHSIM_OK;
}

/* PATTERN, or PATTERN#COPY. */
static stochsim_status mark_copies(selector *s, const char *term, stochsim_error *error) {
    const char *sign = s->sites->protect.is_tmr ? find_sign(term, '#') : NULL, *pattern = term;
    uint64_t copy = 0;
    s->only_copy = 0;
    if (sign && parse_unsigned(sign + 1, &copy) && copy >= 1 && copy <= TMR_COPIES)
        TRY(split_at(s, mark_indexed, term, sign, &pattern, error));
    s->only_copy = pattern == term ? 0 : (uint8_t)copy;
    return mark_indexed(s, pattern, error);
}

static stochsim_status report_no_match(const stochsim_circuit *circuit, const char *pattern,
                                       stochsim_error *error) {
    enum { MOST_LISTED = 40 };
    describe_error(error, "fault-sites '%s' matches nothing in %s; ", pattern, circuit->name);
    if (same(pattern, "source")) {
        extend_error(error, circuit->summary.uses_run_source
                                ? "random, shared and table sources have no registers, so try "
                                  "--source lfsr:steps=16"
                                : "it has no source with registers");
        return STOCHSIM_INVALID;
    }
    extend_error(error, "the classes are default, inputs, wire, state, counter, all, source, value "
                        "and gate, + joins several, and the wires are");
    for (size_t i = 0; i < MIN(circuit->sites.count, MOST_LISTED); i++)
        extend_error(error, "%s %s", i ? "," : "", circuit->sites.items[i].name);
    if (circuit->sites.count > MOST_LISTED)
        extend_error(error, " and %zu more", circuit->sites.count - MOST_LISTED);
    return STOCHSIM_INVALID;
}

/* SITES, or SITES@MULTIPLE. */
static stochsim_status mark_term(selector *s, const char *term, stochsim_error *error) {
    const char *sign = find_sign(term, '@'), *sites = term;
    double multiple = 1;
    bool has_multiple = sign && parse_number(sign + 1, &multiple) && multiple >= 0;
    s->is_found = false;
    s->multiple = 1;
    if (has_multiple)
        TRY(split_at(s, mark_copies, term, sign, &sites, error));
    s->multiple = sites == term ? 1 : multiple;
    TRY(mark_copies(s, sites, error));
    if (s->is_found || (s->allows_empty_classes && s->multiple == 0))
        return STOCHSIM_OK;
    if (sign && !has_multiple)
        return INVALID(
            error, "fault-sites '%s': after @ comes a multiple of the rate, such as 0.01", term);
    return report_no_match(s->circuit, sites, error);
}

static stochsim_status settle_claims(const selector *s, stochsim_error *error) {
    site_map *sites = s->sites;
    rate_multiples *multiples = &sites->multiples;
    for (size_t i = 0; i < s->claims.count; i++) {
        const claim *held = &s->claims.items[i];
        fault_site *claimed = &sites->list.items[i];
        if (held->is_contested)
            return INVALID(error,
                           "fault-sites gives %s two different rates; name it on its own, with one",
                           claimed->name);
        if (held->multiple == 0)
            continue;
        while (claimed->multiple < multiples->count &&
               multiples->values[claimed->multiple] != held->multiple)
            claimed->multiple++;
        if (claimed->multiple == MOST_MULTIPLES)
            return INVALID(error, "fault-sites takes at most %d different multiples of the rate",
                           MOST_MULTIPLES);
        if (claimed->multiple == multiples->count)
            multiples->values[multiples->count++] = held->multiple;
        claimed->selected = true;
        claimed->ordinal = sites->n_selected++;
    }
    return STOCHSIM_OK;
}

static stochsim_status mark_terms(selector *s, const char *terms, stochsim_error *error) {
    TRY(sites_list(s->sites, error));
    TRY(extend_claims(s, error));
    char *rest = arena_alloc(&s->scratch, strlen(terms) + 1, 1);
    s->named = ARENA_ARRAY(&s->scratch, uint8_t, s->circuit->sites.count);
    if (!rest || !s->named)
        return NO_MEMORY(error);
    memcpy(rest, terms, strlen(terms) + 1);
    while (rest)
        TRY(mark_term(s, next_pattern(&rest), error));
    return settle_claims(s, error);
}

stochsim_status sites_select(const stochsim_circuit *circuit, const settings *values,
                             uint32_t length, arena *memory, site_map *sites,
                             stochsim_error *error) {
    *sites = (site_map){circuit, values->protect, length, .memory = memory};
    selector s = {sites, circuit, .allows_empty_classes = values->allows_empty_classes};
    /* The option's own default suits every circuit, whatever its wires are called. */
    const char *terms =
        same(values->fault_sites, "default") ? "[[:default:]]" : values->fault_sites;
    stochsim_status status = mark_terms(&s, terms, error);
    /* A pattern that could not be copied matches nothing. */
    if (s.scratch.failed)
        status = NO_MEMORY(error);
    arena_free(&s.scratch);
    return status;
}

stochsim_status sites_check(const stochsim_circuit *circuit, const settings *values,
                            uint32_t length, stochsim_error *error) {
    if (same(values->fault_sites, "default"))
        return STOCHSIM_OK;
    arena memory = {0};
    stochsim_status status = sites_select(circuit, values, length, &memory, &(site_map){0}, error);
    arena_free(&memory);
    return status;
}

bool sites_may_need_length(const settings *values) {
    static const char *const SIGNS[] = {"all", "counter", "source", "value", "gate", "."};
    for (size_t i = 0; i < COUNT_OF(SIGNS); i++)
        if (strstr(values->fault_sites, SIGNS[i]))
            return true;
    return false;
}

bool stochsim_may_share_faults(const stochsim_options *options) {
    const settings *values = &options->values;
    return values->fault_rate > 0 &&
           (values->is_one_chip || strstr(values->fault_sites, "source") ||
            strchr(values->fault_sites, '.'));
}

stochsim_status stochsim_each_site(const stochsim_circuit *circuit, const stochsim_options *options,
                                   stochsim_site_visitor *visit, void *context,
                                   stochsim_error *error) {
    arena memory = {0};
    site_map sites;
    stochsim_status status = sites_select(circuit, &options->values,
                                          circuit_length(circuit, options), &memory, &sites, error);
    EACH (s, sites.list)
        if (s->selected && status == STOCHSIM_OK)
            visit(context, site_full_name(s, &memory), s->class_name);
    status = status == STOCHSIM_OK ? arena_status(&memory, error) : status;
    arena_free(&memory);
    return status;
}
