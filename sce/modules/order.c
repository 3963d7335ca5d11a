/* A search in depth, with a stack of its own. A flip-flop's next value starts a later search. */
#include "sce/modules/order.h"

typedef struct {
    net_id net;
    unsigned next_operand;
} visit;

typedef struct {
    net_id net;
    const char *reader;
} root;

typedef struct {
    stochsim_module *m;
    arena scratch;
    enum { UNSEEN, OPEN, DONE } * progress;
    LIST(visit) path;
    LIST(root) roots;
} search;

/* That of the net at the end of the path, or of its nearest reader that has one. */
static const char *nearest_name(const search *s, const char *otherwise) {
    for (size_t i = s->path.count; i-- > 0;)
        if (s->m->nets.items[s->path.items[i].net].name)
            return s->m->nets.items[s->path.items[i].net].name;
    return otherwise;
}

static stochsim_status enter(search *s, net_id id, const char *reader, stochsim_error *error) {
    const module_net *n = &s->m->nets.items[id];
    if (s->progress[id] == DONE)
        return STOCHSIM_OK;
    APPEND(&s->scratch, s->path, (visit){id, 0});
    if (s->progress[id] == OPEN)
        return INVALID(error, "%s is in a combinational loop", nearest_name(s, reader));
    if (n->kind == BY_REFUSED || n->kind == BY_NOTHING)
        return INVALID(error, "%s %s", nearest_name(s, reader),
                       n->kind == BY_NOTHING ? "has no driver" : n->problem);
    if (n->kind == BY_FLIP_FLOP)
        APPEND(&s->scratch, s->roots, (root){n->in[NEXT], nearest_name(s, reader)});
    s->progress[id] = OPEN;
    return arena_status(&s->scratch, error);
}

static stochsim_status search_from(search *s, root start, stochsim_error *error) {
    TRY(enter(s, start.net, start.reader, error));
    while (s->path.count) {
        visit *v = &s->path.items[s->path.count - 1];
        const module_net *n = &s->m->nets.items[v->net];
        if (v->next_operand < count_direct_operands(n)) {
            TRY(enter(s, n->in[v->next_operand++], start.reader, error));
            continue;
        }
        s->progress[v->net] = DONE;
        APPEND(&s->m->memory, s->m->order, v->net);
        s->path.count--;
    }
    return STOCHSIM_OK;
}

static stochsim_status search_all(search *s, stochsim_error *error) {
    s->progress = arena_alloc(&s->scratch, s->m->nets.count, sizeof *s->progress);
    if (!s->progress)
        return NO_MEMORY(error);
    s->progress[NET_0] = s->progress[NET_1] = DONE;
    EACH (port, s->m->ports)
        for (size_t i = 0; port->about.is_output && i < port->about.n_bits; i++)
            APPEND(&s->scratch, s->roots, (root){port->nets[i], port->about.name});
    TRY(arena_status(&s->scratch, error));
    if (!s->roots.count)
        return INVALID(error,
                       "%s has no output; if it is a test bench, name another module with --top",
                       s->m->summary.name);
    for (size_t i = 0; i < s->roots.count; i++)
        TRY(search_from(s, s->roots.items[i], error));
    return module_status(s->m, error);
}

stochsim_status module_order(stochsim_module *m, stochsim_error *error) {
    search s = {.m = m};
    stochsim_status status = search_all(&s, error);
    arena_free(&s.scratch);
    return status;
}
