#include "sim/faults/sites.h"

#include <assert.h>
#include <fnmatch.h>
#include <string.h>

unsigned counter_bits(const bus *output, uint32_t length) {
    return bits_for((uint64_t)length * low_bits(output->n_bits));
}

static void list_sites(const stochsim_circuit *circuit, uint32_t length, arena *memory,
                       fault_site_list *sites) {
    for (uint32_t i = 0; i < circuit->sites.count; i++) {
        const site *s = &circuit->sites.items[i];
        fault_site added = {SITE_WIRE, i, s->node, .name = s->name,
                            .class_name = s->is_generated ? "inputs" : "wire"};
        APPEND(memory, *sites, added);
    }
    uint32_t number = SITE_STATE << SITE_KIND_SHIFT, n_in_cell = 0;
    const cell *previous = NULL;
    for (wire w = 0; w < circuit->net.nodes.count; w++) {
        if (circuit->net.nodes.items[w].kind != NODE_STATE_BIT)
            continue;
        const cell *owner = circuit_cell_of(circuit, w);
        n_in_cell = owner == previous ? n_in_cell + 1 : 0;
        previous = owner;
        fault_site added = {SITE_STATE, number++, w, .class_name = "state"};
        added.name =
            arena_printf(memory, "%s.state%u", circuit_cell_name(circuit, owner), n_in_cell);
        APPEND(memory, *sites, added);
    }
    for (uint32_t o = 0; o < circuit->outputs.count; o++) {
        for (uint32_t bit = 0; bit < counter_bits(&circuit->net.outputs.items[o], length); bit++) {
            number = (SITE_COUNTER << SITE_KIND_SHIFT) + o * COUNTER_SITES_PER_OUTPUT + bit;
            fault_site added = {SITE_COUNTER, number, .output = o, .bit = bit,
                                .class_name = "counter"};
            added.name = arena_printf(memory, "%s.count%u", circuit->outputs.items[o].name, bit);
            APPEND(memory, *sites, added);
        }
    }
}

bool glob_matches(const char *pattern, const char *name) {
    locale_t hosts_locale = enter_c_locale();
    bool matches = fnmatch(pattern, name, 0) == 0;
    leave_c_locale(hosts_locale);
    return matches;
}

static bool names_a_class(const char *pattern) {
    return !strcmp(pattern, "inputs") || !strcmp(pattern, "wire") || !strcmp(pattern, "state") ||
           !strcmp(pattern, "counter");
}

/* A glob reaches flip-flops and counters only through a dot, so `x*` means the same wires whether
 * or not x has a state. */
static bool mark_matches(const stochsim_circuit *circuit, fault_site_list *sites,
                         const char *pattern) {
    bool found = false, all = strcmp(pattern, "all") == 0;
    bool wires = strcmp(pattern, "default") == 0, has_dot = strchr(pattern, '.');
    bool is_class = names_a_class(pattern);
    for (size_t i = 0; i < sites->count; i++) {
        fault_site *s = &sites->items[i];
        bool matches = all || (s->kind == SITE_WIRE && wires) ||
                       (is_class && strcmp(pattern, s->class_name) == 0) ||
                       (s->kind != SITE_WIRE && has_dot && glob_matches(pattern, s->name));
        s->selected |= matches;
        found |= matches;
    }
    for (size_t i = 0; i < circuit->named.count && !is_class; i++) {
        if (glob_matches(pattern, circuit->wire_names.names.items[i])) {
            assert(circuit->named.items[i].site < sites->count);
            sites->items[circuit->named.items[i].site].selected = true;
            found = true;
        }
    }
    bool tries_bus = !found;
    for (unsigned bit = 0; tries_bus && !is_class && bit < MAX_BUS_BITS; bit++) {
        size_t index = stochsim_find_bus_wire(circuit, pattern, bit);
        if (index < sites->count)
            found = sites->items[index].selected = true;
    }
    return found || wires;
}

static stochsim_status report_no_match(const stochsim_circuit *circuit, const char *pattern,
                                       stochsim_error *error) {
    enum { MOST_LISTED = 40 };
    describe_error(error,
                   "fault-sites '%s' matches nothing in %s; the classes are default, inputs, wire, "
                   "state, counter and all, + joins several, and the wires are",
                   pattern, circuit->name);
    for (size_t i = 0; i < MIN(circuit->sites.count, MOST_LISTED); i++)
        extend_error(error, "%s %s", i ? "," : "", circuit->sites.items[i].name);
    if (circuit->sites.count > MOST_LISTED)
        extend_error(error, " and %zu more", circuit->sites.count - MOST_LISTED);
    return STOCHSIM_INVALID;
}

const char *next_pattern(char **rest) {
    char *start = *rest, *end = start;
    for (; *end && *end != '+'; end++)
        end += end[0] == '\\' && end[1];
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    return start;
}

stochsim_status sites_select(const stochsim_circuit *circuit, const settings *values,
                             uint32_t length, arena *memory, fault_site_list *sites,
                             stochsim_error *error) {
    const char *patterns = values->fault_sites;
    char *rest = arena_alloc(memory, strlen(patterns) + 1, 1);
    list_sites(circuit, length, memory, sites);
    if (!rest || memory->failed)
        return NO_MEMORY(error);
    memcpy(rest, patterns, strlen(patterns) + 1);
    while (rest) {
        const char *pattern = next_pattern(&rest);
        if (names_a_class(pattern) && stochsim_find_wire(circuit, pattern) != SIZE_MAX)
            return INVALID(error,
                           "fault-sites '%s' is both a class and a wire of %s; rename the wire",
                           pattern, circuit->name);
        bool may_be_empty = names_a_class(pattern) && values->allows_empty_classes;
        if (!mark_matches(circuit, sites, pattern) && !may_be_empty)
            return report_no_match(circuit, pattern, error);
    }
    return STOCHSIM_OK;
}

stochsim_status sites_check(const stochsim_circuit *circuit, const settings *values,
                            uint32_t length, stochsim_error *error) {
    if (same(values->fault_sites, "default"))
        return STOCHSIM_OK;
    arena memory = {0};
    stochsim_status status =
        sites_select(circuit, values, length, &memory, &(fault_site_list){0}, error);
    arena_free(&memory);
    return status;
}

bool sites_may_be_counters(const settings *values) {
    const char *patterns = values->fault_sites;
    return strstr(patterns, "all") || strstr(patterns, "counter") || strchr(patterns, '.');
}

stochsim_status stochsim_each_site(const stochsim_circuit *circuit, const stochsim_options *options,
                                   stochsim_site_visitor *visit, void *context,
                                   stochsim_error *error) {
    arena memory = {0};
    fault_site_list sites = {0};
    stochsim_status status = sites_select(circuit, &options->values,
                                          circuit_length(circuit, options), &memory, &sites, error);
    for (size_t i = 0; status == STOCHSIM_OK && i < sites.count; i++)
        if (sites.items[i].selected)
            visit(context, sites.items[i].name, sites.items[i].class_name);
    arena_free(&memory);
    return status;
}
