#include "sce/modules/reset_edge.h"

#include "sim/support/files.h"

#include <string.h>

/* Known if all the rows that the operands allow agree. */
static uint8_t level_of(int table, uint8_t a, uint8_t b, uint8_t c) {
    const int rows[3][3] = {{~IN_A, IN_A, ~0}, {~IN_B, IN_B, ~0}, {~IN_C, IN_C, ~0}};
    int allowed = rows[0][a] & rows[1][b] & rows[2][c] & TABLE_MASK;
    return (table & allowed) == 0 ? 0 : (table & allowed) == allowed ? 1 : LEVEL_UNKNOWN;
}

/* A flip-flop with no start, or any if starts are not used, holds `otherwise`. */
static void power_up(settler *s, bool uses_starts, uint8_t otherwise) {
    EACH (id, s->m->order) {
        uint8_t start = s->nets[*id].start;
        s->held[*id] = uses_starts && start != LEVEL_UNKNOWN ? start : otherwise;
    }
}

/* One cycle, with these levels on the reset, the other inputs of one bit, and the wider inputs. */
static void evaluate(settler *s, uint8_t reset, uint8_t streams, uint8_t buses) {
    uint8_t *levels = s->levels;
    EACH (id, s->m->order) {
        const module_net *n = &s->nets[*id];
        if (n->kind == BY_PORT)
            levels[*id] = *id == s->m->reset ? reset : s->is_in_bus[*id] ? buses : streams;
        else if (n->kind == BY_GATE)
            levels[*id] = level_of(n->table, levels[n->in[0]], levels[n->in[1]], levels[n->in[2]]);
        else
            levels[*id] = level_of((IN_A & IN_B) | (~IN_A & IN_C), levels[n->in[FORCED]],
                                   levels[n->in[FORCED_TO]], s->held[*id]);
    }
}

size_t count_reset_by(settler *s, uint8_t level, unsigned n_edges) {
    size_t n_known = 0;
    power_up(s, false, LEVEL_UNKNOWN);
    while (n_edges--) {
        evaluate(s, level, LEVEL_UNKNOWN, LEVEL_UNKNOWN);
        n_known = 0;
        EACH (id, s->m->order)
            if (s->nets[*id].kind == BY_FLIP_FLOP)
                n_known += (s->held[*id] = s->levels[s->nets[*id].in[NEXT]]) != LEVEL_UNKNOWN;
    }
    return n_known;
}

/* What decides a net while the reset is active. */
typedef struct {
    bool reads_reset, follows_state;
    net_id input; /* One that it follows, or NET_0. */
} cause;

/* Whether a gate follows this operand, at the levels that are known. */
static bool follows(const settler *s, const module_net *gate, size_t operand) {
    bool differs = false;
    for (unsigned row = 0; row < 8; row++) {
        uint8_t in[3];
        for (size_t i = 0; i < COUNT_OF(in); i++)
            in[i] =
                s->levels[gate->in[i]] == LEVEL_UNKNOWN ? row >> i & 1U : s->levels[gate->in[i]];
        uint8_t level = level_of(gate->table, in[0], in[1], in[2]);
        in[operand] ^= 1U;
        differs |= level != level_of(gate->table, in[0], in[1], in[2]);
    }
    return differs;
}

static cause cause_of(const settler *s, const cause *causes, net_id id, bool of_buses) {
    const module_net *n = &s->nets[id];
    bool is_open = s->levels[id] == LEVEL_UNKNOWN;
    cause found = {id == s->m->reset, is_open && n->kind == BY_FLIP_FLOP,
                   is_open && n->kind == BY_PORT && s->is_in_bus[id] == of_buses ? id : NET_0};
    for (size_t i = 0; n->kind == BY_GATE && i < COUNT_OF(n->in); i++) {
        const cause *operand = &causes[n->in[i]];
        found.reads_reset |= operand->reads_reset;
        if (!is_open || !follows(s, n, i))
            continue;
        found.follows_state |= operand->follows_state;
        found.input = MAX(found.input, operand->input);
    }
    return found;
}

/* BLIF has no asynchronous reset, so synthesis puts a gate behind each such flip-flop, which shows
 * the reset's level at once. What reads that gate reads the flip-flop, and not the reset. These
 * gates are found as nets that keep their level in the cycle after the reset. */
static void find_levels_after_reset(settler *s, uint8_t *levels) {
    count_reset_by(s, !s->m->summary.is_reset_low, 1);
    evaluate(s, s->m->summary.is_reset_low, LEVEL_UNKNOWN, LEVEL_UNKNOWN);
    memcpy(levels, s->levels, s->m->nets.count);
}

/* Finds which bits of the buses, or else which streams, each net follows during the reset. */
static void trace_causes(settler *s, cause *causes, bool of_buses) {
    uint8_t *after = has_extension(s->m->path, ".blif")
                         ? ARENA_ARRAY(&s->scratch, uint8_t, s->m->nets.count)
                         : NULL;
    if (after)
        find_levels_after_reset(s, after);
    power_up(s, false, LEVEL_UNKNOWN);
    evaluate(s, !s->m->summary.is_reset_low, of_buses ? 0 : LEVEL_UNKNOWN, LEVEL_UNKNOWN);
    EACH (id, s->m->order) {
        causes[*id] = cause_of(s, causes, *id, of_buses);
        if (after && after[*id] != LEVEL_UNKNOWN && after[*id] == s->levels[*id])
            causes[*id].reads_reset = false;
    }
}

/* The input that the reset loads this net from, or NET_0. */
static net_id loading_input(const settler *s, const cause *causes, net_id id) {
    const module_net *n = &s->nets[id];
    const cause *next = &causes[n->in[NEXT]];
    bool is_by_reset = next->reads_reset || s->levels[n->in[FORCED]] == 1;
    return n->kind == BY_FLIP_FLOP && is_by_reset && !next->follows_state ? next->input : NET_0;
}

static void mark_loaded_flip_flops(settler *s) {
    power_up(s, true, 0);
    evaluate(s, !s->m->summary.is_reset_low, 0, LEVEL_UNKNOWN);
    EACH (id, s->m->order) {
        module_net *n = &s->nets[*id];
        n->level_in_reset = s->levels[*id];
        n->powers_up_high = s->held[*id] == 1;
        n->is_loaded = n->kind == BY_FLIP_FLOP && s->levels[n->in[NEXT]] == LEVEL_UNKNOWN;
    }
}

void settle_loading(settler *s) {
    cause *causes = ARENA_ARRAY(&s->scratch, cause, s->m->nets.count);
    if (!causes || !s->m->summary.reset)
        return;
    bool loads_bus = false;
    trace_causes(s, causes, true);
    EACH (id, s->m->order)
        loads_bus |= loading_input(s, causes, *id) != NET_0;
    if (loads_bus)
        mark_loaded_flip_flops(s);
    trace_causes(s, causes, false);
    EACH (id, s->m->order) {
        net_id input = loading_input(s, causes, *id);
        if (input == NET_0)
            continue;
        MODULE_WARN(s->m,
                    "the reset loads %s from the input %s, which is 0 then, as a stream starts "
                    "only in cycle 0; for a constant, tie it in a module around this one",
                    name_of(s, *id), name_of(s, input));
        return;
    }
}

void settle_starts(settler *s) {
    stochsim_module *m = s->m;
    bool has_reset = m->summary.reset;
    size_t n_unknown = 0;
    net_id example = NET_0;
    power_up(s, true, LEVEL_UNKNOWN);
    evaluate(s, !m->summary.is_reset_low, 0, 0);
    EACH (id, m->order) {
        const module_net *n = &s->nets[*id];
        if (n->kind == BY_FLIP_FLOP &&
            (has_reset ? s->levels[n->in[NEXT]] : n->start) == LEVEL_UNKNOWN && !n_unknown++)
            example = *id;
    }
    if (n_unknown)
        MODULE_WARN(m,
                    "no reset or initial value decides %zu flip-flop%s, such as %s; here "
                    "they power up at 0",
                    n_unknown, n_unknown == 1 ? "" : "s", name_of(s, example));
    power_up(s, true, 0);
    evaluate(s, !m->summary.is_reset_low, 0, 0);
    EACH (id, m->order) {
        module_net *n = &s->nets[*id];
        n->start = n->kind == BY_FLIP_FLOP && (has_reset ? s->levels[n->in[NEXT]] : n->start) == 1;
    }
}
