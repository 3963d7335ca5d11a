/* An element's row as a Lua table, for element_circuit.lua. */
#include "sce/lua/script.h"

#include <string.h>

static void set_text(lua_State *lua, const char *key, const char *text) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, key);
}

static void set_flag(lua_State *lua, const char *key, bool flag) {
    lua_pushboolean(lua, flag);
    lua_setfield(lua, -2, key);
}

static void set_ports(lua_State *lua, const char *key, const port *ports, size_t most) {
    static const char *const KINDS[] = {"stream", "streams", "bus",   "count",
                                        "value",  "select",  "source"};
    static const char *const CODINGS[] = {NULL, "unipolar", "bipolar"};
    lua_newtable(lua);
    for (size_t i = 0; i < count_ports(ports, most); i++) {
        lua_newtable(lua);
        set_text(lua, "name", ports[i].name);
        set_text(lua, "kind", KINDS[ports[i].kind]);
        set_text(lua, "coding", CODINGS[ports[i].coding]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_setfield(lua, -2, key);
}

/* A function that takes the table in which the formula's names are found. */
static void set_formula(lua_State *lua, const char *key, const char *formula) {
    if (!formula)
        return;
    const char *text = lua_pushfstring(lua, "local _ENV = ...; return %s", formula);
    if (luaL_loadstring(lua, text) != LUA_OK)
        lua_error(lua);
    lua_setfield(lua, -3, key);
    lua_pop(lua, 1);
}

/* settle(place, name): records the value that the last element chose, and returns it. */
static int settle_param(lua_State *lua) {
    script *s = script_of(lua);
    uint32_t value = s->builder->last_wholes[lua_tointeger(lua, 1) - 1];
    EACH (param, s->circuit->params)
        if (strcmp(param->name, lua_tostring(lua, 2)) == 0)
            param->value = arena_printf(&s->circuit->memory, "%u", value);
    lua_pushinteger(lua, value);
    return 1;
}

static int note_doubt(lua_State *lua) {
    script *s = script_of(lua);
    s->doubt = lua_tostring(lua, lua_upvalueindex(1));
    return 0;
}

void push_element_description(lua_State *lua, const element *e) {
    lua_newtable(lua);
    lua_getglobal(lua, e->topic.name);
    lua_setfield(lua, -2, "build");
    lua_pushcfunction(lua, settle_param);
    lua_setfield(lua, -2, "settle");
    set_ports(lua, "ports", e->ports, MAX_PORTS);
    set_ports(lua, "results", e->results, MAX_RESULTS);
    set_formula(lua, "unipolar", e->formula);
    set_formula(lua, "bipolar", e->bipolar_formula);
    set_formula(lua, "domain", e->domain);
    lua_pushfstring(lua, "the formula of %s holds for %s, and some points lie outside that",
                    e->topic.name, e->domain_in_words);
    lua_pushcclosure(lua, note_doubt, 1);
    lua_setfield(lua, -2, "doubt");
    set_flag(lua, "is_correlated", e->traits & CORRELATED);
    set_flag(lua, "is_binary", e->traits & BINARY);
    lua_newtable(lua);
    for (size_t i = 0; i < MAX_PARAMS && e->params[i].name; i++) {
        lua_newtable(lua);
        set_text(lua, "name", e->params[i].name);
        set_text(lua, "preset", e->params[i].preset);
        set_flag(lua, "is_chosen", e->params[i].is_chosen);
        set_flag(lua, "is_switch", e->params[i].kind == PARAM_WHOLE && e->params[i].max == 1);
        set_flag(lua, "is_list", e->params[i].kind == PARAM_LIST);
        set_flag(lua, "is_function", e->params[i].kind == PARAM_FUNCTION);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    lua_setfield(lua, -2, "params");
}
