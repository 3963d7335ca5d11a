#include "sce/modules/settle.h"

#include "sce/modules/order.h"
#include "sce/modules/reset_edge.h"
#include "sim/support/digest.h"

#include <ctype.h>
#include <string.h>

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
