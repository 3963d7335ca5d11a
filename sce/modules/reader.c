/* Each module numbers its own bits. An instance maps those to nets, and its ports to its parent's.
 */
#include "sce/modules/reader.h"

#include "sce/builder/builder.h"
#include "sce/modules/cells.h"
#include "sim/circuit.h"
#include "sim/support/files.h"
#include "sim/support/name_set.h"

#include <string.h>

enum {
    MOST_DEPTH = 64,
    MOST_STEPS = 1 << 25,
    MOST_MEGABYTES_OF_NAMES = 256,
    STEPS_OF_AN_INSTANCE = 16
};

typedef struct {
    stochsim_module *m;
    arena scratch;
    name_set module_names;
    LIST(const cJSON *) modules;
    LIST(net_id) read_words; /* The nets in memories' trees of multiplexers. */
    size_t n_steps;          /* A hierarchy can multiply a small file's work without end. */
    size_t n_bytes_of_names;
    bool is_malformed;
    stochsim_error *error;
} reader;

typedef struct {
    reader *reader;
    const cJSON *module;
    const char *prefix;
    unsigned depth;
    LIST(net_id) nets;        /* By bit; NET_0 until it is used, and 1 + the net from then on. */
    const cJSON *connections; /* Of the cell at hand. */
} instance;

static const char *name_of(const cJSON *entry) {
    return without_backslash(entry->string);
}

/* A constant is written as its bits, the highest first, or as a number. */
static const char *bits_of(reader *r, const cJSON *constant) {
    if (!cJSON_IsNumber(constant))
        return cJSON_IsString(constant) ? constant->valuestring : "";
    char bits[33] = "";
    for (size_t i = 0; i < 32; i++)
        bits[i] =
            (uint64_t)(int64_t)MAX(MIN(constant->valuedouble, 0x1p32), -0x1p32) >> (31 - i) & 1U
                ? '1'
                : '0';
    return arena_text(&r->scratch, bits);
}

/* NULL for a constant. */
static net_id *place_of(instance *in, const cJSON *bit) {
    reader *r = in->reader;
    r->n_steps++;
    if (!cJSON_IsNumber(bit) || bit->valueint < 0 || bit->valueint >= MAX_NETS) {
        r->is_malformed |= !bit || !cJSON_IsString(bit);
        return NULL;
    }
    for (; in->nets.count <= (size_t)bit->valueint && !r->scratch.failed; r->n_steps++)
        APPEND(&r->scratch, in->nets, NET_0);
    return r->scratch.failed ? NULL : &in->nets.items[bit->valueint];
}

/* An x is taken as 0. */
static net_id net_of(instance *in, const cJSON *bit) {
    net_id *place = place_of(in, bit);
    if (!place) {
        const char *level = bit && cJSON_IsString(bit) ? bit->valuestring : "";
        return same(level, "1") ? NET_1 : same(level, "z") ? NET_FLOATING : NET_0;
    }
    if (!*place)
        *place = 1 + module_add_net(in->reader->m);
    return *place - 1;
}

static net_id pin_of(void *context, const char *port, size_t index) {
    instance *in = context;
    const cJSON *bit = first_item(member(in->connections, port));
    for (; bit && index; index--)
        bit = bit->next;
    return net_of(in, bit);
}

static stochsim_status reader_status(const reader *r) {
    TRY(arena_status(&r->scratch, r->error));
    if (r->is_malformed)
        return INVALID(
            r->error, "a cell lacks one of its ports, or a bit is not a number from 0 to 2^23 - 1");
    if (r->n_steps > MOST_STEPS)
        return INVALID(r->error, "the flattened design has more than 2^25 connections");
    if (r->n_bytes_of_names > (size_t)MOST_MEGABYTES_OF_NAMES << 20)
        return INVALID(r->error, "the flattened design's names take more than %d MB",
                       MOST_MEGABYTES_OF_NAMES);
    return module_status(r->m, r->error);
}

static stochsim_status check_text(const reader *r, const char *prefix, const char *name) {
    bool is_plain = *name && strlen(prefix) + strlen(name) <= MAX_PATH_NAME_BYTES;
    for (const char *c = name; is_plain && *c; c++)
        is_plain = (unsigned char)*c >= ' ' && *c != '\x7f';
    if (!is_plain)
        return INVALID(r->error,
                       "a name must have 1 to %d bytes with its path, and no control characters",
                       MAX_PATH_NAME_BYTES);
    return STOCHSIM_OK;
}

static stochsim_status read_net_name(instance *in, const cJSON *entry) {
    stochsim_module *m = in->reader->m;
    const char *start = bits_of(in->reader, member(member(entry, "attributes"), "init"));
    bool is_shown = !whole_of(entry, "hide_name") && entry->string[0] != '$' &&
                    !strstr(entry->string, "$func$");
    bool is_read_word = !is_shown && strstr(entry->string, "$rdmux[");
    if (is_shown)
        TRY(check_text(in->reader, in->prefix, entry->string));
    size_t n_bits = (size_t)cJSON_GetArraySize(member(entry, "bits")), n_starts = strlen(start),
           i = 0;
    long offset = whole_of(entry, "offset");
    bool counts_up = whole_of(entry, "upto");
    for (const cJSON *bit = first_item(member(entry, "bits"));
         bit && (is_shown || n_starts || is_read_word); bit = bit->next, i++) {
        net_id id = net_of(in, bit);
        TRY(reader_status(in->reader));
        if (is_read_word)
            APPEND(&in->reader->scratch, in->reader->read_words, id);
        module_net *n = &m->nets.items[id];
        if (id > NET_FLOATING && i < n_starts && strchr("01", start[n_starts - 1 - i]))
            n->start = start[n_starts - 1 - i] == '1';
        if (id <= NET_FLOATING || !is_shown)
            continue;
        const char *name =
            arena_printf(&m->memory, n_bits > 1 || offset ? "%s%s[%ld]" : "%s%s", in->prefix,
                         name_of(entry), offset + (long)(counts_up ? n_bits - 1 - i : i));
        in->reader->n_bytes_of_names += strlen(name);
        n->name = n->name ? n->name : name;
        APPEND(&m->memory, m->names, (net_name){id, name});
    }
    return STOCHSIM_OK;
}

static bool is_output(const cJSON *port) {
    return same(text_of(port, "direction"), "output");
}

/* A bit of the child becomes its parent's net, unless it is already another. Inputs go first, so
 * that can happen only to an output, which then drives the parent's net. */
static void connect_port(instance *parent, instance *child, const cJSON *port) {
    const cJSON *outer = first_item(member(parent->connections, port->string));
    for (const cJSON *inner = first_item(member(port, "bits")); inner && outer;
         inner = inner->next, outer = outer->next) {
        net_id given = net_of(parent, outer), *place = place_of(child, inner);
        if (place && !*place && !(is_output(port) && given <= NET_FLOATING))
            *place = 1 + given;
        else if (is_output(port))
            module_drive(parent->reader->m, given,
                         (module_net){BY_GATE, IN_A, .in = {net_of(child, inner)}});
    }
}

static const cJSON *find_module(const reader *r, const char *name) {
    size_t index = name_set_find(&r->module_names, name);
    return index < r->modules.count ? r->modules.items[index] : NULL;
}

static bool is_black_box(const cJSON *module) {
    return member(member(module, "attributes"), "blackbox");
}

/* It is refused once an output is found to need it. */
static stochsim_status refuse_cell(instance *in, const cJSON *cell) {
    stochsim_module *m = in->reader->m;
    const char *problem = problem_of_cell(text_of(cell, "type"), &m->memory);
    if (!member(cell, "port_directions") && members(cell, "connections"))
        return INVALID(in->reader->error, "%s%s %s", in->prefix, cell->string, problem);
    for (const cJSON *port = members(cell, "port_directions"); port; port = port->next)
        if (!cJSON_IsString(port) || !same(port->valuestring, "input"))
            for (const cJSON *bit = first_item(member(in->connections, port->string)); bit;
                 bit = bit->next)
                module_drive(m, net_of(in, bit), (module_net){BY_REFUSED, .problem = problem});
    return STOCHSIM_OK;
}

/* Slang puts one of these, of any width, where a net is assigned. */
static void read_buffer(instance *in) {
    const cJSON *from = first_item(member(in->connections, "A")),
                *to = first_item(member(in->connections, "Y"));
    for (; from && to; from = from->next, to = to->next) {
        net_id source = net_of(in, from);
        module_drive(in->reader->m, net_of(in, to), (module_net){BY_GATE, IN_A, .in = {source}});
    }
}

static stochsim_status read_simple_cell(instance *in, const cJSON *cell) {
    if (same(text_of(cell, "type"), "$buf")) {
        read_buffer(in);
        return STOCHSIM_OK;
    }
    yosys_cell simple = {text_of(cell, "type"), pin_of, .context = in};
    simple.n_inputs = same(simple.type, "$lut")
                          ? (size_t)cJSON_GetArraySize(member(in->connections, "A"))
                          : SIZE_MAX;
    if (simple.n_inputs <= MOST_TABLE_INPUTS) {
        simple.rows = bits_of(in->reader, member(member(cell, "parameters"), "LUT"));
        in->reader->n_steps += (size_t)1 << simple.n_inputs;
    }
    return add_cell(in->reader->m, &simple) ? STOCHSIM_OK : refuse_cell(in, cell);
}

/* NOLINTBEGIN(misc-no-recursion): the depth is limited. */
static stochsim_status read_body(instance *in);

static stochsim_status read_instance(instance *parent, const cJSON *cell, const cJSON *module) {
    reader *r = parent->reader;
    if (parent->depth == MOST_DEPTH)
        return INVALID(r->error, "modules are nested more than %d deep at %.200s", MOST_DEPTH,
                       module->string);
    TRY(check_text(r, parent->prefix, cell->string));
    if (members(cell, "parameters"))
        return INVALID(r->error,
                       "the parameters of %s%s have not been applied; in Yosys, run synth, or "
                       "hierarchy before techmap",
                       parent->prefix, cell->string);
    char prefix[2 * MAX_PATH_NAME_BYTES + 4];
    snprintf(prefix, sizeof prefix, "%.1024s%.1024s.", parent->prefix, name_of(cell));
    r->n_steps += STEPS_OF_AN_INSTANCE;
    instance child = {r, module, prefix, .depth = parent->depth + 1};
    for (int are_outputs = 0; are_outputs < 2; are_outputs++)
        for (const cJSON *port = members(module, "ports"); port; port = port->next, r->n_steps++)
            if (is_output(port) == are_outputs)
                connect_port(parent, &child, port);
    return read_body(&child);
}

static stochsim_status read_body(instance *in) {
    reader *r = in->reader;
    for (const cJSON *entry = members(in->module, "netnames"); entry;
         entry = entry->next, r->n_steps++)
        TRY(read_net_name(in, entry));
    for (const cJSON *cell = members(in->module, "cells"); cell; cell = cell->next, r->n_steps++) {
        const cJSON *module = find_module(r, text_of(cell, "type"));
        in->connections = member(cell, "connections");
        TRY(module && !is_black_box(module) ? read_instance(in, cell, module)
                                            : read_simple_cell(in, cell));
        TRY(reader_status(r));
    }
    arena_release(&r->scratch, in->nets.items);
    return STOCHSIM_OK;
}
/* NOLINTEND(misc-no-recursion) */

static stochsim_status add_top_port(instance *top, const cJSON *given, bool as_output) {
    stochsim_module *m = top->reader->m;
    if (strlen(name_of(given)) > MAX_NAME_BYTES)
        return INVALID(top->reader->error, "the port %.100s has a name of more than %d bytes",
                       name_of(given), MAX_NAME_BYTES);
    module_port port = {
        {arena_text(&m->memory, name_of(given)), .is_output = as_output},
        ARENA_ARRAY(&m->memory, net_id, (size_t)cJSON_GetArraySize(member(given, "bits")))};
    for (const cJSON *bit = first_item(member(given, "bits")); bit && port.nets; bit = bit->next) {
        net_id id = net_of(top, bit);
        bool is_constant_output = as_output && id <= NET_FLOATING;
        port.nets[port.about.n_bits++] =
            is_constant_output ? module_add_gate(m, IN_A, id, NET_0, NET_0) : id;
        if (!port.about.is_output)
            module_drive(m, id, (module_net){.kind = BY_PORT});
    }
    port.about.is_signed = whole_of(given, "signed") && port.about.n_bits > 1;
    if (port.about.n_bits)
        APPEND(&m->memory, m->ports, port);
    return reader_status(top->reader);
}

/* In BLIF, an inout is an input that is listed as an output too. */
static stochsim_status read_top_port(instance *top, const cJSON *given) {
    TRY(check_text(top->reader, "", given->string));
    if (is_output(given) || same(text_of(given, "direction"), "input"))
        return add_top_port(top, given, is_output(given));
    if (!has_extension(top->reader->m->path, ".blif"))
        return INVALID(top->reader->error,
                       "the port %s is an inout, which is a tri-state; split it in two",
                       given->string);
    TRY(add_top_port(top, given, false));
    return add_top_port(top, given, true);
}

/* Yosys names a module's form for some parameters $paramod...\NAME, or that and \PARAMETERS. */
static void note_use(reader *r, const char *type, bool *is_used) {
    char plain[MAX_PATH_NAME_BYTES + 1];
    const char *start = starts_with(type, "$paramod") ? strchr(type, '\\') : NULL;
    if (start)
        snprintf(plain, sizeof plain, "%.*s", (int)strcspn(start + 1, "\\"), start + 1);
    size_t index = name_set_find(&r->module_names, start ? plain : type);
    if (index < r->modules.count)
        is_used[index] = true;
}

/* The one that is named, or that Yosys has marked, or that no other uses. */
static stochsim_status choose_top(reader *r, const char *name, const cJSON **top) {
    bool *is_used = ARENA_ARRAY(&r->scratch, bool, r->modules.count);
    if (!is_used)
        return NO_MEMORY(r->error);
    *top = name ? find_module(r, name) : NULL;
    if (name && !*top)
        *top = find_module(r, arena_printf(&r->scratch, "\\%s", name));
    for (size_t i = 0; i < r->modules.count && !name; i++) {
        for (const cJSON *cell = members(r->modules.items[i], "cells"); cell; cell = cell->next)
            note_use(r, text_of(cell, "type"), is_used);
        *top =
            member(member(r->modules.items[i], "attributes"), "top") ? r->modules.items[i] : *top;
    }
    if (*top)
        return STOCHSIM_OK;
    size_t n_found = 0;
    stochsim_error found = {""};
    for (size_t i = 0; i < r->modules.count; i++) {
        if (is_used[i] || is_black_box(r->modules.items[i]) ||
            starts_with(r->module_names.names.items[i], "$paramod"))
            continue;
        *top = r->modules.items[i];
        extend_error(&found, "%s%s", n_found++ ? ", " : "",
                     without_backslash(r->module_names.names.items[i]));
    }
    if (!n_found)
        return INVALID(r->error, "there is no top module in it");
    if (name)
        return INVALID(r->error, "there is no module '%s'; there are %s", name, found.message);
    return n_found == 1
               ? STOCHSIM_OK
               : INVALID(r->error, "name the top module with --top; there are %s", found.message);
}

static void read_params(reader *r, const cJSON *module) {
    stochsim_module *m = r->m;
    for (const cJSON *given = members(module, "parameter_default_values");
         given && m->params.count < MAX_CIRCUIT_PARAMS; given = given->next) {
        if (!is_plain_identifier(given->string, MAX_NAME_BYTES))
            continue;
        module_param param = {arena_text(&m->memory, given->string),
                              .n_bits = strlen(bits_of(r, given))};
        APPEND(&m->memory, m->params, param);
    }
}

static stochsim_status read_design(reader *r, const cJSON *json, const char *top_name) {
    stochsim_module *m = r->m;
    if (!cJSON_IsObject(member(json, "modules")))
        return INVALID(r->error, "this JSON has no modules, so it is not from Yosys's write_json");
    for (const cJSON *module = members(json, "modules"); module; module = module->next) {
        if (name_set_find(&r->module_names, module->string) != SIZE_MAX)
            return INVALID(r->error, "there are two modules '%s'", module->string);
        name_set_add(&r->module_names, &r->scratch, module->string);
        APPEND(&r->scratch, r->modules, module);
    }
    module_add_constants(m);
    TRY(reader_status(r));
    instance top = {r, .prefix = ""};
    TRY(choose_top(r, top_name, &top.module));
    TRY(check_text(r, "", top.module->string));
    m->summary.name = arena_text(&m->memory, name_of(top.module));
    if (!is_from_verilog(m))
        read_params(r, top.module);
    for (const cJSON *port = members(top.module, "ports"); port; port = port->next)
        TRY(read_top_port(&top, port));
    TRY(read_body(&top));
    /* Yosys leaves the words past a memory's end undriven. Verilog reads them as x. */
    EACH (id, r->read_words)
        if (m->nets.items[*id].kind == BY_NOTHING)
            module_drive(m, *id, (module_net){BY_GATE, IN_A, .in = {NET_0}});
    return reader_status(r);
}

stochsim_status module_from_netlist(stochsim_module *m, const cJSON *netlist, const char *top,
                                    stochsim_error *error) {
    reader r = {m, .error = error};
    stochsim_status status = read_design(&r, netlist, top);
    arena_free(&r.scratch);
    return status;
}

stochsim_status module_from_json(stochsim_module *m, const char *text, size_t n_bytes,
                                 const char *top, stochsim_error *error) {
    cJSON *netlist = NULL;
    TRY(parse_json(text, n_bytes, &netlist, error));
    stochsim_status status = module_from_netlist(m, netlist, top, error);
    cJSON_Delete(netlist);
    return status;
}
