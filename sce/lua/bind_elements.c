/* Makes each row of the element table a Lua function. */
#include "sce/elements/bernstein.h"
#include "sce/lua/script.h"

#include <stdlib.h>
#include <string.h>

enum { STACK_ROOM = 32, WHAT_SIZE = 80 };

static void read_value(lua_State *lua, int index, const char *what, circuit_value *value) {
    const handle *input = to_handle(lua, index, HANDLE_VALUE);
    if (input)
        *value = (circuit_value){.kind = VALUE_INPUT, .input = input->index};
    else if (lua_type(lua, index) == LUA_TNUMBER)
        *value = (circuit_value){.kind = VALUE_NUMBER, .number = lua_tonumber(lua, index)};
    else if (lua_istable(lua, index))
        *value = (circuit_value){.kind = VALUE_WIRES, .fraction = check_bus(lua, index, what)};
    else
        script_fail(lua, "%s must be an input, a number or a bus, not %s", what,
                    describe_value(lua, index));
}

static void read_argument(lua_State *lua, int index, const element *e, argument *in) {
    const port *p = &e->ports[index - 1];
    char what[WHAT_SIZE];
    snprintf(what, sizeof what, "%s: %s", e->topic.name, p->name);
    const handle *source = to_handle(lua, index, HANDLE_SOURCE);
    in->is_given = true;
    switch (p->kind) {
    case PORT_STREAM:
    case PORT_SELECT:
        in->stream = check_stream(lua, index, what);
        break;
    case PORT_STREAMS:
        in->streams = check_streams(lua, index, what, MAX_STREAMS, &in->n_streams);
        break;
    case PORT_BUS:
    case PORT_COUNT:
        in->number = check_bus(lua, index, what);
        if (push_field(lua, index, COUNTED_KEY))
            in->n_streams = (size_t)check_whole(lua, -1, COUNTED_KEY, 1, MAX_STREAMS);
        break;
    case PORT_VALUE:
        read_value(lua, index, what, &in->value);
        break;
    case PORT_SOURCE:
        if (!source)
            script_fail(lua, "%s must come from source(), not be %s", what,
                        describe_value(lua, index));
        in->source = source->source;
    }
}

/* Leaves the samples on the stack. */
static const double *sample_curve(lua_State *lua, int index, const char *what) {
    if (!lua_isfunction(lua, index))
        script_fail(lua, "%s must be a function, not %s", what, describe_value(lua, index));
    double *curve = lua_newuserdatauv(lua, CURVE_POINTS * sizeof *curve, 0);
    for (int i = 0; i < CURVE_POINTS; i++) {
        lua_pushvalue(lua, index);
        lua_pushnumber(lua, (i + 0.5) / CURVE_POINTS);
        lua_call(lua, 1, 1);
        curve[i] = check_number(lua, -1, "each value of the fitted function", -1e9, 1e9);
        lua_pop(lua, 1);
    }
    return curve;
}

static void read_setting(lua_State *lua, int table, const element *e, const parameter *p,
                         setting *s) {
    char what[WHAT_SIZE];
    snprintf(what, sizeof what, "%s: %s", e->topic.name, p->name);
    s->is_given = push_field(lua, table, p->name);
    bool is_fitted = !s->is_given && p->kind == PARAM_LIST && push_field(lua, table, "fit");
    if (is_fitted || (!s->is_given && !p->preset))
        return;
    if (s->is_given && p->max == 1 && p->kind == PARAM_WHOLE && lua_isboolean(lua, -1))
        lua_pushinteger(lua, lua_toboolean(lua, -1));
    if (p->kind == PARAM_WHOLE) {
        s->whole = (uint32_t)(s->is_given ? check_whole(lua, -1, what, p->min, p->max)
                                          : strtol(p->preset, NULL, 10));
        return;
    }
    if (p->kind == PARAM_NUMBER) {
        s->number = check_number(lua, -1, what, p->min, p->max);
        return;
    }
    if (p->kind == PARAM_FUNCTION) {
        s->list = sample_curve(lua, lua_gettop(lua), what);
        return;
    }
    if (!s->is_given)
        script_fail(lua, "%s needs the parameter %s: %s", e->topic.name, p->name, p->help);
    s->list = check_list(lua, -1, what, &s->n_items);
    script_charge(lua, s->n_items * sizeof(uint32_t));
    for (size_t i = 0; i < s->n_items; i++)
        if (s->list[i] < p->min || s->list[i] > p->max)
            script_fail(lua, "%s must be from %s to %s, not %s", what, text_of_number(p->min).text,
                        text_of_number(p->max).text, text_of_number(s->list[i]).text);
}

/* Leaves the ports on the stack and then the table of parameters, or nil. A bare number after all
 * the ports stands for the first parameter. Returns the number of ports given. */
static int arrange_arguments(lua_State *lua, const element *e) {
    int n_given = lua_gettop(lua), n_ports = (int)count_ports(e->ports, MAX_PORTS), n_needed = 0;
    while (n_needed < n_ports && e->ports[n_needed].kind < PORT_SELECT)
        n_needed++;
    while (n_given > n_needed && lua_isnil(lua, n_given))
        lua_settop(lua, --n_given);
    if (n_given == n_ports + 1 && lua_type(lua, n_given) == LUA_TNUMBER && e->params[0].name) {
        lua_newtable(lua);
        lua_insert(lua, n_given);
        lua_setfield(lua, n_given, e->params[0].name);
    }
    if (n_given && lua_istable(lua, n_given) &&
        (n_given > n_needed || lua_rawlen(lua, n_given) == 0))
        n_given--;
    else
        lua_pushnil(lua);
    if (n_given >= n_needed && n_given <= n_ports)
        return n_given;
    stochsim_error error;
    describe_error(&error, "%s needs %d input%s (", e->topic.name, n_needed,
                   n_needed == 1 ? "" : "s");
    for (int i = 0; i < n_ports; i++)
        extend_error(&error, "%s%s%s%s", i ? ", " : "", i < n_needed ? "" : "optional ",
                     e->ports[i].kind == PORT_STREAMS ? "an array " : "", e->ports[i].name);
    script_fail(lua, "%s), got %d", error.message, n_given);
}

int call_element(lua_State *lua, const element *e) {
    script *s = script_building(lua);
    stochsim_error error;
    call c = {.element = e, .builder = &s->builder, .net = &s->circuit->net, .error = &error};
    luaL_checkstack(lua, STACK_ROOM, NULL);
    int n_given = arrange_arguments(lua, e), table = n_given + 1;
    const char *known[MAX_PARAMS + 2] = {NULL};
    size_t n_params = 0;
    for (; n_params < MAX_PARAMS && e->params[n_params].name; n_params++)
        known[n_params] = e->params[n_params].name;
    known[n_params] = e->bipolar_formula ? "coding" : NULL;
    check_keys(lua, table, e->topic.name, known);
    c.bipolar = field_is_bipolar(lua, table);
    c.has_coding = push_field(lua, table, "coding");
    for (int i = 0; i < n_given; i++)
        read_argument(lua, i + 1, e, &c.in[i]);
    for (size_t i = 0; i < n_params; i++)
        read_setting(lua, table, e, &e->params[i], &c.settings[i]);
    int line = script_line(lua);
    script_check(lua, line ? e->topic.name : NULL, element_build(&c, line), &error);
    for (size_t i = 0; i < n_params; i++)
        s->last_wholes[i] = c.settings[i].whole;

    size_t n_results = count_ports(e->results, MAX_RESULTS);
    for (size_t r = 0; r < n_results; r++) {
        if (e->results[r].kind == PORT_STREAM)
            push_handle(lua, (handle){.kind = HANDLE_WIRE, .index = c.out[r].bits[0]});
        else
            push_bus(lua, &c.out[r]);
        if (e->results[r].kind == PORT_COUNT) {
            lua_pushinteger(lua, (lua_Integer)c.n_counted);
            lua_setfield(lua, -2, COUNTED_KEY);
        }
    }
    return (int)n_results;
}

static int element_function(lua_State *lua) {
    const element *e = element_at((size_t)lua_tointeger(lua, lua_upvalueindex(1)));
    if (to_handle(lua, 1, HANDLE_SOURCE) && strcmp(e->topic.name, "delay") == 0)
        return delay_source(lua);
    return call_element(lua, e);
}

/* bernstein(f, degree) */
static int fit_coefficients(lua_State *lua) {
    double coefficients[MAX_FIT_DEGREE + 1];
    unsigned degree = (unsigned)check_whole(lua, 2, "bernstein: the degree", 1, MAX_FIT_DEGREE);
    bernstein_fit(sample_curve(lua, 1, "bernstein: the first argument"), degree, coefficients);
    lua_newtable(lua);
    for (unsigned i = 0; i <= degree; i++) {
        lua_pushnumber(lua, coefficients[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

void bind_elements(lua_State *lua) {
    for (size_t i = 0; element_at(i); i++) {
        lua_pushinteger(lua, (lua_Integer)i);
        lua_pushcclosure(lua, element_function, 1);
        lua_setglobal(lua, element_at(i)->topic.name);
    }
    lua_register(lua, "bernstein", fit_coefficients);
}
