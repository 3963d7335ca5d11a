/* What a script can do with a wire: name it, feed it back, and combine it with & | and ~. */
#include "sce/lua/script.h"

static site *site_on(lua_State *lua, wire w) {
    stochsim_circuit *circuit = script_of(lua)->circuit;
    site *found = circuit_site_of(circuit, w);
    if (!found)
        script_fail(lua, "a bare 0 or 1 cannot be named; use constant()");
    return found;
}

/* Returns false if another wire has the name. */
static bool try_name(lua_State *lua, wire w, const char *name, bool is_of_bus) {
    stochsim_circuit *circuit = script_building(lua)->circuit;
    if (circuit->named.count >= MAX_PRIMITIVES)
        script_fail(lua, "the circuit has more than %d names", MAX_PRIMITIVES);
    lua_getfield(lua, LUA_REGISTRYINDEX, WIRE_NAMES);
    bool is_new = lua_getfield(lua, -1, name) == LUA_TNIL, is_same = lua_tointeger(lua, -1) == w;
    if (is_new) {
        circuit_name_site(circuit, site_on(lua, w), name, is_of_bus);
        lua_pushinteger(lua, w);
        lua_setfield(lua, -3, name);
    }
    lua_pop(lua, 2);
    return is_new || is_same;
}

typedef struct {
    char text[2 * MAX_NAME_BYTES];
} bit_name;

static bit_name name_of_bit(const char *name, bool is_bus, unsigned bit) {
    bit_name result;
    snprintf(result.text, sizeof result.text, is_bus ? "%s_%u" : "%s", name, bit);
    return result;
}

/* wire(name, wire or bus) */
static int name_wire(lua_State *lua) {
    lua_settop(lua, 2);
    const char *name = check_name(lua, 1, "wire");
    bus wires = check_bus(lua, 2, "wire: the second argument");
    for (unsigned i = 0; i < wires.n_bits; i++) {
        bit_name full = name_of_bit(name, lua_istable(lua, 2), i);
        if (!try_name(lua, wires.bits[i], full.text, lua_istable(lua, 2)))
            script_fail(lua, "another wire is already named '%s'", full.text);
    }
    return 1;
}

/* register(first value) */
static int make_register(lua_State *lua) {
    script *s = script_building(lua);
    uint32_t start = lua_isnoneornil(lua, 1)
                         ? 0
                         : (uint32_t)check_whole(lua, 1, "register: the first value", 0, 1);
    script_register made = {.line = script_line(lua)};
    circuit_begin_cell(s->circuit, "register", made.line);
    made.flip_flop = netlist_state(&s->circuit->net, NODE_REGISTER, 2, start);
    wire q = netlist_state_bits(&s->circuit->net, made.flip_flop).bits[0];
    q = circuit_add_site(s->circuit, q, NULL, false);
    APPEND(&s->circuit->memory, s->registers, made);
    script_building(lua);
    push_handle(
        lua,
        (handle){.kind = HANDLE_WIRE, .index = q, .as_register = (uint32_t)s->registers.count});
    return 1;
}

static int set_register(lua_State *lua) {
    script *s = script_building(lua);
    const handle *h = to_handle(lua, 1, HANDLE_WIRE);
    if (!h || lua_gettop(lua) != 2)
        script_fail(lua, "write q:set(d), with a colon, where q is from register()");
    if (!h->as_register)
        script_fail(
            lua,
            "only a register() can be set; setting another wire could make a loop with no delay");
    script_register *r = &s->registers.items[h->as_register - 1];
    if (r->is_set)
        script_fail(lua, "the register from line %d is already set", r->line);
    netlist_connect(&s->circuit->net, r->flip_flop,
                    (wire[]){check_stream(lua, 2, "set: the argument")});
    r->is_set = true;
    return 0;
}

void finish_wires(lua_State *lua) {
    script *s = script_building(lua);
    for (size_t i = 0; i < s->registers.count; i++)
        if (!s->registers.items[i].is_set)
            script_fail(lua, ":%d: this register is never set; add q:set(d)",
                        s->registers.items[i].line);
    for (size_t o = 0; o < s->circuit->outputs.count; o++) {
        const bus *wires = &s->circuit->net.outputs.items[o];
        for (unsigned i = 0; i < wires->n_bits; i++)
            if (wires->bits[i] > WIRE_1)
                try_name(lua, wires->bits[i],
                         name_of_bit(s->circuit->outputs.items[o].name, wires->n_bits > 1, i).text,
                         wires->n_bits > 1);
    }
}

/* Lua passes a unary operator its operand twice. */
static int apply_operator(lua_State *lua) {
    const element *e = element_named(lua_tostring(lua, lua_upvalueindex(1)));
    lua_settop(lua, (int)count_ports(e->ports, MAX_PORTS));
    return call_element(lua, e);
}

static int refuse_arithmetic(lua_State *lua) {
    script_fail(lua,
                "%s is not a number: use elements such as mul and add in a circuit, and v.NAME in "
                "an exact model",
                describe_value(lua, lua_isuserdata(lua, 1) ? 1 : 2));
}

static int handle_text(lua_State *lua) {
    const handle *h = lua_touserdata(lua, 1);
    if (h->kind == HANDLE_VALUE)
        lua_pushstring(lua, script_of(lua)->circuit->inputs.items[h->index].name);
    else
        lua_pushfstring(lua, h->kind == HANDLE_WIRE ? "wire %d" : "source %d", (int)h->index);
    return 1;
}

void bind_wires(lua_State *lua) {
    static const char *const OPERATORS[][2] = {{"__band", "and_gate"},
                                               {"__bor", "or_gate"},
                                               {"__bxor", "xor_gate"},
                                               {"__bnot", "not_gate"}};
    static const luaL_Reg METHODS[] = {{"__add", refuse_arithmetic}, {"__sub", refuse_arithmetic},
                                       {"__mul", refuse_arithmetic}, {"__div", refuse_arithmetic},
                                       {"__tostring", handle_text},  {NULL, NULL}};
    luaL_newmetatable(lua, HANDLE_TYPE);
    luaL_setfuncs(lua, METHODS, 0);
    for (size_t i = 0; i < COUNT_OF(OPERATORS); i++) {
        lua_pushstring(lua, OPERATORS[i][1]);
        lua_pushcclosure(lua, apply_operator, 1);
        lua_setfield(lua, -2, OPERATORS[i][0]);
    }
    lua_newtable(lua);
    lua_pushcfunction(lua, set_register);
    lua_setfield(lua, -2, "set");
    lua_setfield(lua, -2, "__index");
    lua_newtable(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, WIRE_NAMES);
    lua_register(lua, "wire", name_wire);
    lua_register(lua, "register", make_register);
}
