#include "sce/modules/module.h"

#include <stdlib.h>
#include <string.h>

bool is_plain_identifier(const char *name, size_t most_bytes) {
    size_t n_bytes =
        strspn(name, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_0123456789");
    return n_bytes && n_bytes <= most_bytes && !name[n_bytes];
}

void module_add_constants(stochsim_module *m) {
    APPEND(&m->memory, m->nets, (module_net){.kind = BY_CONSTANT});
    APPEND(&m->memory, m->nets, (module_net){.kind = BY_CONSTANT});
    APPEND(&m->memory, m->nets,
           (module_net){BY_REFUSED, .problem = "can be z, as a tri-state is; use a multiplexer"});
}

net_id module_add_net(stochsim_module *m) {
    if (m->nets.count < MAX_NETS)
        APPEND(&m->memory, m->nets, (module_net){.start = LEVEL_UNKNOWN});
    return module_status(m, NULL) == STOCHSIM_OK ? (net_id)m->nets.count - 1 : NET_0;
}

net_id module_add_gate(stochsim_module *m, int table, net_id a, net_id b, net_id c) {
    net_id added = module_add_net(m);
    module_drive(m, added, (module_net){BY_GATE, (uint8_t)table, .in = {a, b, c}});
    return added;
}

void module_drive(stochsim_module *m, net_id id, module_net driver) {
    if (id <= NET_FLOATING)
        return;
    module_net *n = &m->nets.items[id];
    if (n->kind == BY_FLIP_FLOP || (n->kind != BY_NOTHING && driver.kind == BY_FLIP_FLOP))
        driver = (module_net){BY_REFUSED, .problem = "is a register that several blocks assign; "
                                                     "give it all its values in one always block"};
    else if (n->kind != BY_NOTHING)
        driver = (module_net){BY_REFUSED, .problem = "has several drivers; assign it in one place, "
                                                     "and for a bus use a multiplexer"};
    driver.name = n->name;
    driver.start = n->start;
    *n = driver;
}

stochsim_status module_status(const stochsim_module *m, stochsim_error *error) {
    if (m->nets.count >= MAX_NETS || m->names.count >= MAX_NETS)
        return INVALID(error, "the design has more than 2^23 nets or names");
    return arena_status(&m->memory, error);
}

void stochsim_module_free(stochsim_module *m) {
    if (m)
        arena_free(&m->memory);
    free(m);
}

const stochsim_module_summary *stochsim_module_describe(const stochsim_module *m) {
    return &m->summary;
}

const stochsim_port *stochsim_port_at(const stochsim_module *m, size_t index) {
    return index < m->ports.count ? &m->ports.items[index].about : NULL;
}

const char *stochsim_module_file_at(const stochsim_module *m, size_t index) {
    return index < m->files.count ? m->files.items[index].path : NULL;
}

const char *stochsim_module_param_at(const stochsim_module *m, size_t index) {
    return index < m->params.count ? m->params.items[index].name : NULL;
}
