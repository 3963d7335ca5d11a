/* Finds what synthesis would read otherwise than a simulator: it takes every list of levels for @*,
 * skips a wait inside a block, and has no z. */
#include "sce/modules/syntax_tree.h"

#include "sce/builder/builder.h"
#include "sce/modules/diagnostics.h"
#include "sce/modules/tokens.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    stochsim_module *m;
    const cJSON *diagnostics;
    bool has_reordered_memory;
    arena scratch;
    name_set warnings, parameters;
    stochsim_error *error;
} block_checker;

/* An always block that is sensitive to levels. A symbol is an address, a space and a name. */
typedef struct {
    arena memory;
    LIST(const cJSON *) listed; /* The expressions in its list. */
    name_set read, read_whole, assigned;
    name_set unlisted; /* Those that it reads other than as the list has them. */
    const char *stale; /* It is NULL, or a variable that is read whole before it is assigned. */
} level_block;

static const char *name_in(const char *symbol) {
    return strchr(symbol, ' ') ? strchr(symbol, ' ') + 1 : symbol;
}

/* The symbol of `a`, `a[3]` or `a.b`; "" for any other expression. */
static const char *symbol_under(const cJSON *expression) {
    while (cJSON_IsObject(member(expression, "value")))
        expression = member(expression, "value");
    return text_of(expression, "symbol");
}

static bool holds(const name_set *set, const char *symbol) {
    return name_set_find(set, symbol) != SIZE_MAX;
}

static void add_once(level_block *block, name_set *set, const char *symbol) {
    if (*symbol && !holds(set, symbol))
        name_set_add(set, &block->memory, symbol);
}

static bool is_listed(const level_block *block, const cJSON *expression) {
    EACH (listed, block->listed)
        if (cJSON_Compare(*listed, expression, true))
            return true;
    return false;
}

/* NOLINTBEGIN(misc-no-recursion): the tree's depth is limited. */
static void note_targets(level_block *block, const cJSON *target) {
    add_once(block, &block->assigned, symbol_under(target));
    for (const cJSON *part = first_item(member(target, "operands")); part; part = part->next)
        note_targets(block, part);
}

static void note_symbols(level_block *block, const cJSON *node) {
    if (is_kind(node, "Assignment")) {
        const cJSON *target = member(node, "left");
        const char *whole = text_of(target, "symbol");
        note_symbols(block, member(node, "right"));
        if (holds(&block->read_whole, whole) && !holds(&block->assigned, whole) &&
            !cJSON_IsTrue(member(node, "isNonBlocking")))
            block->stale = whole;
        note_targets(block, target);
        note_symbols(block, target);
        return;
    }
    if (is_kind(node, "VariableDeclaration"))
        add_once(block, &block->assigned, text_of(node, "symbol"));
    if (member(node, "constant"))
        return;
    if (is_kind(node, "NamedValue"))
        add_once(block, &block->read_whole, text_of(node, "symbol"));
    if (*symbol_under(node) && is_listed(block, node)) {
        add_once(block, &block->read, symbol_under(node));
        return;
    }
    if (is_kind(node, "NamedValue") || is_kind(node, "HierarchicalValue")) {
        add_once(block, &block->read, text_of(node, "symbol"));
        add_once(block, &block->unlisted, text_of(node, "symbol"));
    }
    for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
        note_symbols(block, child);
}

static void note_parameters(block_checker *c, name_set *parameters, const cJSON *scope) {
    for (const cJSON *each = first_member(scope); each; each = each->next) {
        if (is_kind(each, "Parameter") || is_kind(each, "EnumValue")) {
            const char *symbol =
                arena_printf(&c->scratch, "%.0f %s", cJSON_GetNumberValue(member(each, "addr")),
                             text_of(each, "name"));
            if (!holds(parameters, symbol))
                name_set_add(parameters, &c->scratch, symbol);
        }
        note_parameters(c, parameters, is_kind(each, "Instance") ? member(each, "body") : each);
    }
}

static bool waits_for_event(const cJSON *node) {
    const cJSON *timing = member(node, is_kind(node, "Timed") ? "timing" : "timingControl");
    if (is_kind(node, "Wait") || (timing && !starts_with(text_of(timing, "kind"), "Delay")))
        return true;
    for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
        if (waits_for_event(child))
            return true;
    return false;
}

static long constant_of(const cJSON *expression) {
    const char *text = text_of(expression, member(expression, "constant") ? "constant" : "value");
    return strtol(text, NULL, 10);
}

static bool fills_memory_downwards(const cJSON *node) {
    const cJSON *arguments = member(node, "arguments");
    if (starts_with(text_of(node, "subroutine"), "$readmem") && cJSON_GetArraySize(arguments) == 4)
        return constant_of(cJSON_GetArrayItem(arguments, 2)) >
               constant_of(cJSON_GetArrayItem(arguments, 3));
    for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
        if (fills_memory_downwards(child))
            return true;
    return false;
}

static bool assigns(const cJSON *node) {
    for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
        if (assigns(child))
            return true;
    return is_kind(node, "Assignment");
}

/* Such a word is left only where a macro has parted it from its statement. */
static bool has_unique_or_priority(const cJSON *node) {
    for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
        if (has_unique_or_priority(child))
            return true;
    return member(node, "check") && !same(text_of(node, "check"), "None");
}

static bool may_be_z(const cJSON *value) {
    static const char *const PARTS[] = {"operand", "concat", "operands"};
    const char *digits = strchr(text_of(value, "constant"), '\'');
    bool is_choice = is_kind(value, "ConditionalOp");
    bool found = digits && strpbrk(digits, "zZ");
    for (const cJSON *child = value && !found ? value->child : NULL; child; child = child->next)
        if (cJSON_IsArray(value) || is_one_of(child->string, PARTS, COUNT_OF(PARTS)) ||
            (is_choice && (same(child->string, "left") || same(child->string, "right"))))
            found |= may_be_z(child);
    return found;
}

/* Slang turns a z into an x, which would be read as 0. Returns NULL if nothing can be z. */
static const char *find_tri_state(const cJSON *node) {
    if (is_kind(node, "Assignment") && may_be_z(member(node, "right")))
        return name_in(symbol_under(member(node, "left")));
    if (is_kind(node, "Net") && may_be_z(member(node, "initializer")))
        return text_of(node, "name");
    const char *found = NULL;
    for (const cJSON *child = node->child; child && !found; child = child->next)
        found = cJSON_IsTrue(member(child, "isUninstantiated")) ? NULL : find_tri_state(child);
    return found;
}

static bool waits(const cJSON *node) {
    for (const cJSON *child = node ? node->child : NULL; child; child = child->next)
        if (waits(child))
            return true;
    return is_kind(node, "Timed") || is_kind(node, "Wait") || member(node, "timingControl");
}
/* NOLINTEND(misc-no-recursion) */

/* The tree has no lines. Slang warns of the signals in a list of levels, so this gives the place of
 * the first warning that points at one of the block's. */
static const char *place_of_list(const block_checker *c, const level_block *block,
                                 const char *module) {
    for (const cJSON *each = first_item(c->diagnostics); each; each = each->next) {
        if (!starts_with(text_of(each, "message"), "non-edge sensitivity"))
            continue;
        span token = next_token((span){text_at_diagnostic(c->m, each), 0});
        EACH (listed, block->listed) {
            const char *name = name_in(symbol_under(*listed));
            if (token.n_bytes == strlen(name) && starts_with(token.bytes, name))
                return place_of_diagnostic(c->m, each);
        }
    }
    return arena_printf(&c->m->memory, "in %s, ", module);
}

static void warn_once(block_checker *c, const char *text) {
    if (holds(&c->warnings, text))
        return;
    name_set_add(&c->warnings, &c->scratch, text);
    MODULE_WARN(c->m, "%s", text);
}

/* Returns false if the control has an edge. */
static bool list_levels(level_block *block, const cJSON *timing) {
    bool is_list = is_kind(timing, "EventList");
    for (const cJSON *event = is_list ? first_item(member(timing, "events")) : timing; event;
         event = is_list ? event->next : NULL) {
        if (is_kind(event, "SignalEvent") && !same(text_of(event, "edge"), "None"))
            return false;
        if (is_kind(event, "SignalEvent"))
            APPEND(&block->memory, block->listed, member(event, "expr"));
    }
    return true;
}

static stochsim_status judge_levels(block_checker *c, const level_block *block,
                                    const char *module) {
    const char *missing = NULL;
    bool reads_listed = false;
    if (block->stale)
        warn_once(c,
                  arena_printf(&c->scratch,
                               "in %s, a block of logic reads %s before it assigns it. Here it has "
                               "its new value, as after synthesis, and in a simulator its old one",
                               module, name_in(block->stale)));
    if (!block->listed.count)
        return STOCHSIM_OK;
    EACH (symbol, block->unlisted.names)
        if (!missing && !holds(&block->assigned, *symbol) && !holds(&c->parameters, *symbol))
            missing = name_in(*symbol);
    EACH (listed, block->listed)
        reads_listed |= holds(&block->read, symbol_under(*listed));
    if (!missing)
        return STOCHSIM_OK;
    const char *first = name_in(symbol_under(block->listed.items[0]));
    const char *place = place_of_list(c, block, module);
    if (!reads_listed)
        return INVALID(c->error,
                       "%sthis block takes %s whenever %s changes, which no flip-flop does; write "
                       "@(posedge %s) for a register, or @* for logic",
                       place, missing, first, first);
    warn_once(c, arena_printf(&c->scratch,
                              "%sthe sensitivity list lacks %s. The block is read as @*, as in "
                              "synthesis, so a simulator may give other bits",
                              place, missing));
    return STOCHSIM_OK;
}

static stochsim_status check_block(block_checker *c, const cJSON *whole, const char *module) {
    const cJSON *body = member(whole, "body");
    if (has_unique_or_priority(body))
        return INVALID(c->error,
                       "in %s, a macro makes a statement unique or priority, which "
                       "synthesis reads otherwise than a simulator; leave that word out",
                       module);
    if (same(text_of(whole, "procedureKind"), "Initial")) {
        if (c->has_reordered_memory && fills_memory_downwards(body))
            return INVALID(c->error,
                           "in %s, a memory is filled downwards, and a memory's file has "
                           "addresses that go back; fill it upwards",
                           module);
        if (waits(body) && assigns(body))
            return INVALID(c->error,
                           "in %s, an initial block waits, as a test bench does; it may only "
                           "give first values",
                           module);
        return STOCHSIM_OK;
    }
    const cJSON *statement = is_kind(body, "Timed") ? member(body, "stmt") : body;
    if (waits_for_event(statement))
        return INVALID(c->error,
                       "in %s, a block waits for an event inside itself; give it one "
                       "sensitivity list, at its start",
                       module);
    level_block block = {0};
    stochsim_status status = STOCHSIM_OK;
    if (list_levels(&block, member(body, "timing"))) {
        note_symbols(&block, statement);
        status = block.memory.failed ? NO_MEMORY(c->error) : judge_levels(c, &block, module);
    }
    arena_free(&block.memory);
    return status;
}

/* NOLINTNEXTLINE(misc-no-recursion): the tree's depth is limited. */
static stochsim_status check_scope(block_checker *c, const cJSON *scope, const char *module) {
    for (const cJSON *each = first_member(scope); each; each = each->next) {
        const cJSON *body = member(each, "body");
        if (cJSON_IsTrue(member(each, "isUninstantiated")))
            continue;
        if (is_kind(each, "ProceduralBlock"))
            TRY(check_block(c, each, module));
        else if (is_kind(each, "Instance"))
            TRY(check_scope(c, body, text_of(body, "name")));
        else
            TRY(check_scope(c, each, module));
    }
    return STOCHSIM_OK;
}

stochsim_status check_blocks(stochsim_module *m, const cJSON *top, const cJSON *diagnostics,
                             bool has_reordered_memory, stochsim_error *error) {
    block_checker c = {.m = m,
                       .diagnostics = diagnostics,
                       .has_reordered_memory = has_reordered_memory,
                       .error = error};
    const cJSON *body = member(top, "body");
    const char *tri_state = find_tri_state(top);
    if (tri_state)
        return INVALID(error, "%s can be z, as a tri-state is; use a multiplexer",
                       *tri_state ? tri_state : "a net");
    note_parameters(&c, &c.parameters, body);
    stochsim_status status = check_scope(&c, body, text_of(body, "name"));
    status = status == STOCHSIM_OK ? arena_status(&c.scratch, error) : status;
    arena_free(&c.scratch);
    return status;
}
