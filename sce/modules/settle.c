#include "sce/modules/settle.h"

#include "sce/modules/order.h"
#include "sim/support/digest.h"
#include "sim/support/files.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    stochsim_module *m;
    module_net *nets;
    arena scratch;
    uint8_t *levels; /* By net: 0, 1 or LEVEL_UNKNOWN. */
    uint8_t *held;   /* The same, for what each flip-flop holds. */
    bool *is_needed;
    bool *is_in_bus; /* By net: whether it is a bit of a port that has several. */
    net_id *origins; /* By net, once it is known: twice where it comes from, and 1 if inverted. */
    stochsim_error *error;
} settler;

/* Follows buffers and inverters back. A ring of them ends anywhere. */
static net_id origin_of(settler *s, net_id id, bool *is_inverted) {
    net_id found = 2 * id;
    for (size_t n_steps = 0; !s->origins[found / 2] && n_steps < s->m->nets.count; n_steps++) {
        const module_net *n = &s->nets[found / 2];
        if (n->kind != BY_GATE || (n->table != IN_A && n->table != (~IN_A & TABLE_MASK)))
            break;
        found = 2 * n->in[0] + (found % 2 ^ (n->table != IN_A));
    }
    s->origins[id] = found = s->origins[found / 2] ? s->origins[found / 2] ^ found % 2 : found;
    *is_inverted ^= found % 2;
    return found / 2;
}

/* In a netlist, an initial value may stand on another name of a flip-flop. */
static void gather_starts(settler *s) {
    for (net_id id = 0; id < s->m->nets.count; id++) {
        bool is_inverted = false;
        if (s->nets[id].kind != BY_GATE || s->nets[id].start == LEVEL_UNKNOWN)
            continue;
        module_net *origin = &s->nets[origin_of(s, id, &is_inverted)];
        if (origin->kind == BY_FLIP_FLOP && origin->start == LEVEL_UNKNOWN && !is_inverted)
            origin->start = s->nets[id].start;
    }
}

static const char *name_of(const settler *s, net_id id) {
    return s->nets[id].name ? s->nets[id].name : id <= NET_1 ? "a constant" : "an unnamed net";
}

static bool is_one_input(const module_port *port) {
    return !port->about.is_output && port->about.n_bits == 1;
}

static module_port *input_on(const settler *s, net_id id) {
    EACH (port, s->m->ports)
        if (is_one_input(port) && *port->nets == id)
            return port;
    return NULL;
}

static stochsim_status input_named(const settler *s, const char *role, const char *name,
                                   module_port **found) {
    EACH (port, s->m->ports)
        if (is_one_input(*found = port) && same(port->about.name, name))
            return STOCHSIM_OK;
    describe_error(s->error, "the %s '%s' is not among the inputs of one bit:", role, name);
    EACH (port, s->m->ports)
        if (is_one_input(port))
            extend_error(s->error, " %s", port->about.name);
    return STOCHSIM_INVALID;
}

static void drop_port(stochsim_module *m, module_port *port) {
    memmove(port, port + 1, (size_t)(m->ports.items + --m->ports.count - port) * sizeof *port);
}

/* Whether the name, without a mark of direction and underscores, is among the words. */
static bool is_called(const char *name, const char *words) {
    char plain[32] = " ", *end = plain + 1;
    size_t n_bytes = strlen(name);
    if (n_bytes > 2 && strncasecmp(name + n_bytes - 2, "_i", 2) == 0)
        n_bytes -= 2;
    size_t start = strncasecmp(name, "i_", 2) == 0 ? 2 : strncasecmp(name, "sys_", 4) == 0 ? 4 : 0;
    for (size_t i = start; i < n_bytes && end < plain + sizeof plain - 2; i++)
        if (name[i] != '_')
            *end++ = (char)tolower((unsigned char)name[i]);
    *end = ' ';
    return strstr(words, plain);
}

static const char HIGH_RESETS[] = " rst reset arst areset srst sreset ";
static const char LOW_RESETS[] =
    " rstn resetn arstn aresetn srstn nrst nreset rstb resetb rstni resetni hresetn presetn ";

static stochsim_status trace_clock(settler *s, net_id *clock) {
    const module_net *first = NULL;
    bool is_first_inverted = false;
    EACH (id, s->m->order) {
        const module_net *n = &s->nets[*id];
        bool is_inverted = n->is_on_falling_edge;
        if (n->kind != BY_FLIP_FLOP || !n->has_clock)
            continue;
        net_id own = origin_of(s, n->clock, &is_inverted);
        if (first && own != *clock)
            return INVALID(s->error, "there are several clocks, %s and %s; use one, with enables",
                           name_of(s, s->nets[*clock].name ? *clock : first->clock),
                           name_of(s, s->nets[own].name ? own : n->clock));
        if (!first && !input_on(s, own))
            return INVALID(s->error,
                           "the clock of %s is %s, not an input of one bit; for a gated or divided "
                           "clock, use an enable",
                           name_of(s, *id), name_of(s, n->clock));
        if (first && is_inverted != is_first_inverted)
            return INVALID(
                s->error,
                "both edges of %s are used, which makes several clocks; %s has the other edge",
                name_of(s, own), name_of(s, *id));
        first = n;
        *clock = own;
        is_first_inverted = is_inverted;
    }
    return STOCHSIM_OK;
}

static stochsim_status settle_clock(settler *s, const char *name) {
    net_id traced = NET_0;
    TRY(trace_clock(s, &traced));
    module_port *clock = traced == NET_0 ? NULL : input_on(s, traced);
    if (name)
        TRY(input_named(s, "clock", name, &clock));
    if (traced != NET_0 && *clock->nets != traced)
        return INVALID(s->error, "the flip-flops are clocked by %s, not by %s", name_of(s, traced),
                       name);
    EACH (port, s->m->ports)
        if (!clock && is_one_input(port) && !s->is_needed[*port->nets] &&
            is_called(port->about.name, " clk clock aclk "))
            clock = port;
    if (!clock)
        return STOCHSIM_OK;
    if (s->is_needed[*clock->nets])
        return INVALID(s->error, "the clock %s is also read as data", clock->about.name);
    s->m->summary.clock = clock->about.name;
    drop_port(s->m, clock);
    return STOCHSIM_OK;
}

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

static size_t count_reset_by(settler *s, uint8_t level, unsigned n_edges) {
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

/* The active level is the one that decides more flip-flops, whatever the name suggests. Behind a
 * synchroniser, that shows only after some edges. */
static bool is_active_low(settler *s, const char *name) {
    enum { MOST_EDGES = 8 };
    for (unsigned n_edges = 1; n_edges <= MOST_EDGES; n_edges *= MOST_EDGES) {
        size_t n_by_0 = count_reset_by(s, 0, n_edges), n_by_1 = count_reset_by(s, 1, n_edges);
        if (n_by_0 != n_by_1)
            return n_by_0 > n_by_1;
    }
    return is_called(name, LOW_RESETS);
}

static stochsim_status offer_reset(const settler *s, module_port *offered, module_port **reset) {
    if (offered && *reset && *reset != offered)
        return INVALID(
            s->error,
            "%s and %s both look like a reset; name one with --reset, or give --reset none",
            (*reset)->about.name, offered->about.name);
    *reset = offered ? offered : *reset;
    return STOCHSIM_OK;
}

static bool has_word_for_reset(const char *name) {
    char word[16];
    for (; *name; name += *name == '_') {
        size_t n_bytes = strcspn(name, "_");
        snprintf(word, sizeof word, "%.*s", (int)n_bytes, name);
        if (is_called(word, HIGH_RESETS) || is_called(word, LOW_RESETS))
            return true;
        name += n_bytes;
    }
    return false;
}

static bool decides_flip_flops(settler *s, const module_port *port) {
    s->m->reset = *port->nets;
    bool decides = count_reset_by(s, 0, 1) != count_reset_by(s, 1, 1);
    s->m->reset = NET_0;
    return decides;
}

/* By its name; or else as the input that resets flip-flops at once; or else by a word in its name,
 * if it acts as one. */
static stochsim_status recognise_reset(settler *s, module_port **reset) {
    EACH (port, s->m->ports)
        if (is_one_input(port) &&
            (is_called(port->about.name, HIGH_RESETS) || is_called(port->about.name, LOW_RESETS)))
            TRY(offer_reset(s, port, reset));
    if (*reset)
        return STOCHSIM_OK;
    EACH (id, s->m->order) {
        net_id origin = s->nets[*id].kind == BY_FLIP_FLOP
                            ? origin_of(s, s->nets[*id].in[FORCED], &(bool){false})
                            : NET_0;
        if (s->nets[origin].kind == BY_PORT)
            TRY(offer_reset(s, input_on(s, origin), reset));
    }
    if (*reset)
        return STOCHSIM_OK;
    EACH (port, s->m->ports)
        if (is_one_input(port) && s->is_needed[*port->nets] &&
            has_word_for_reset(port->about.name) && decides_flip_flops(s, port))
            TRY(offer_reset(s, port, reset));
    return STOCHSIM_OK;
}

static stochsim_status settle_reset(settler *s, const char *given) {
    stochsim_module *m = s->m;
    module_port *reset = NULL;
    const char *sign = given ? strrchr(given, '=') : NULL;
    sign = sign && (same(sign, "=0") || same(sign, "=1")) ? sign : NULL;
    if (!given)
        TRY(recognise_reset(s, &reset));
    else if (!same(given, "none"))
        TRY(input_named(
            s, "reset",
            sign ? arena_printf(&s->scratch, "%.*s", (int)(sign - given), given) : given, &reset));
    if (!reset)
        return STOCHSIM_OK;
    m->reset = *reset->nets;
    m->summary.reset = reset->about.name;
    m->summary.is_reset_low = sign ? sign[1] == '0' : is_active_low(s, reset->about.name);
    drop_port(m, reset);
    return STOCHSIM_OK;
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

/* If the reset loads a seed or the like from a bus, the buses have their values during the reset.
 * A stream has no bit until cycle 0. */
static void settle_loading(settler *s) {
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

/* What one clock edge leaves, with the reset active and the other inputs at 0. */
static void settle_starts(settler *s) {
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

static void summarise(const settler *s) {
    stochsim_module *m = s->m;
    uint64_t digest = digest_text(m->summary.is_reset_low, m->summary.name);
    EACH (id, m->order) {
        const module_net *n = &s->nets[*id];
        const uint32_t traits[] = {*id, n->kind, n->table, n->start, n->in[0], n->in[1], n->in[2]};
        digest = digest_bytes(digest, traits, sizeof traits);
        digest = n->is_loaded ? digest_text(digest, "loaded") : digest;
        m->summary.n_gates += n->kind == BY_GATE && n->table != IN_A;
        m->summary.n_flip_flops += n->kind == BY_FLIP_FLOP;
    }
    EACH (named, m->names)
        digest = digest_text(digest + named->net, named->name);
    EACH (port, m->ports)
        digest = digest_bytes(digest_text(digest + port->about.is_signed, port->about.name),
                              port->nets, port->about.n_bits * sizeof(net_id));
    m->summary.digest = digest;
}

static stochsim_status settle(settler *s, const char *clock, const char *reset) {
    if (!s->levels || !s->held || !s->is_needed || !s->is_in_bus || !s->origins)
        return NO_MEMORY(s->error);
    TRY(module_order(s->m, s->error));
    s->levels[NET_1] = 1;
    EACH (id, s->m->order)
        s->is_needed[*id] = true;
    EACH (port, s->m->ports)
        for (size_t i = 0; i < port->about.n_bits; i++)
            s->is_in_bus[port->nets[i]] |= !port->about.is_output && port->about.n_bits > 1;
    gather_starts(s);
    TRY(settle_clock(s, clock));
    TRY(settle_reset(s, reset));
    settle_loading(s);
    settle_starts(s);
    summarise(s);
    TRY(arena_status(&s->scratch, s->error));
    return module_status(s->m, s->error);
}

stochsim_status module_settle(stochsim_module *m, const char *clock, const char *reset,
                              stochsim_error *error) {
    settler s = {m, m->nets.items, .error = error};
    s.levels = ARENA_ARRAY(&s.scratch, uint8_t, m->nets.count);
    s.held = ARENA_ARRAY(&s.scratch, uint8_t, m->nets.count);
    s.is_needed = ARENA_ARRAY(&s.scratch, bool, m->nets.count);
    s.is_in_bus = ARENA_ARRAY(&s.scratch, bool, m->nets.count);
    s.origins = ARENA_ARRAY(&s.scratch, net_id, m->nets.count);
    stochsim_status status = settle(&s, clock, reset);
    arena_free(&s.scratch);
    return status;
}
