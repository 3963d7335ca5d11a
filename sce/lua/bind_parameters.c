/* What the host supplies to a script: param and data. */
#include "sce/lua/script.h"

#include <math.h>
#include <string.h>

/* Whole numbers become Lua integers, so that they can index and shift. */
static void push_number(lua_State *lua, double value) {
    if (value == floor(value) && fabs(value) < 0x1p53)
        lua_pushinteger(lua, (lua_Integer)value);
    else
        lua_pushnumber(lua, value);
}

static void push_array(lua_State *lua, const double *values, size_t n_values) {
    lua_createtable(lua, (int)n_values, 0);
    for (size_t i = 0; i < n_values; i++) {
        push_number(lua, values[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
}

static void record(lua_State *lua, const char *name, const char *text) {
    stochsim_circuit *circuit = script_of(lua)->circuit;
    for (size_t i = 0; i < circuit->params.count; i++) {
        if (strcmp(name, circuit->params.items[i].name) != 0)
            continue;
        if (strcmp(text, circuit->params.items[i].value) != 0)
            script_fail(lua, "the parameter '%s' was declared before with another default", name);
        return;
    }
    if (script_of(lua)->is_built)
        script_fail(lua, "declare the parameter '%s' outside the exact model", name);
    if (circuit->params.count >= MAX_CIRCUIT_PARAMS)
        script_fail(lua, "the circuit has more than %d parameters", MAX_CIRCUIT_PARAMS);
    script_charge(lua, strlen(text));
    stochsim_param param = {arena_printf(&circuit->memory, "%s", name),
                            arena_printf(&circuit->memory, "%s", text)};
    APPEND(&circuit->memory, circuit->params, param);
}

/* Each of these takes the value from the top of the stack, records it, and pushes the result. */
static void settle_list(lua_State *lua, const char *name) {
    size_t n_items = 0;
    const double *items = check_list(lua, -1, name, &n_items);
    luaL_Buffer text;
    luaL_buffinit(lua, &text);
    for (size_t i = 0; i < n_items; i++) {
        luaL_addstring(&text, i ? "+" : "");
        luaL_addstring(&text, text_of_number(items[i]).text);
    }
    luaL_pushresult(&text);
    record(lua, name, lua_tostring(lua, -1));
    push_array(lua, items, n_items);
}

static void settle_number(lua_State *lua, const char *name) {
    double value = 0;
    if (lua_type(lua, -1) == LUA_TSTRING && parse_number(lua_tostring(lua, -1), &value))
        push_number(lua, value);
    int given = lua_gettop(lua);
    double min =
        push_field(lua, 3, "min") ? check_number(lua, -1, "min", -INFINITY, INFINITY) : -INFINITY;
    double max =
        push_field(lua, 3, "max") ? check_number(lua, -1, "max", -INFINITY, INFINITY) : INFINITY;
    if (push_field(lua, 3, "integer") && lua_toboolean(lua, -1))
        value = (double)check_whole(lua, given, name, fmax(min, -0x1p53), fmin(max, 0x1p53));
    else
        value = check_number(lua, given, name, min, max);
    record(lua, name, text_of_number(value).text);
    push_number(lua, value);
}

static void settle_flag(lua_State *lua, const char *name) {
    const char *text = luaL_tolstring(lua, -1, NULL);
    bool flag = strcmp(text, "true") == 0 || strcmp(text, "1") == 0;
    if (!flag && strcmp(text, "false") != 0 && strcmp(text, "0") != 0)
        script_fail(lua, "%s must be true or false, not '%s'", name, text);
    record(lua, name, flag ? "true" : "false");
    lua_pushboolean(lua, flag);
}

/* param(name, default, {min, max, integer, list}). The default's type is the parameter's. */
static int declare_param(lua_State *lua) {
    const script *s = script_of(lua);
    lua_settop(lua, 3);
    const char *name = check_name(lua, 1, "param");
    check_keys(lua, 3, "param", (const char *[]){"min", "max", "integer", "list", NULL});
    bool is_list = lua_istable(lua, 2) || (push_field(lua, 3, "list") && lua_toboolean(lua, -1));
    const char *supplied = stochsim_options_get_param(s->builder.options, name);
    if (supplied && supplied[0])
        lua_pushstring(lua, supplied);
    else
        lua_pushvalue(lua, 2);
    if (lua_isnil(lua, -1))
        record(lua, name, "");
    else if (is_list)
        settle_list(lua, name);
    else if (lua_type(lua, 2) == LUA_TSTRING)
        record(lua, name, lua_tostring(lua, -1));
    else if (lua_isboolean(lua, 2))
        settle_flag(lua, name);
    else
        settle_number(lua, name);
    return 1;
}

/* data(name): an array for a single row or column, and otherwise an array of rows. */
static int read_data(lua_State *lua) {
    const char *name = check_name(lua, 1, "data");
    const data_table *table = options_data(script_of(lua)->builder.options, name);
    if (!table)
        script_fail(lua, "the data '%s' was not supplied; add --data %s=FILE.csv", name, name);
    if (table->n_rows == 1 || table->n_columns == 1) {
        push_array(lua, table->values, table->n_rows * table->n_columns);
        return 1;
    }
    lua_newtable(lua);
    for (size_t row = 0; row < table->n_rows; row++) {
        push_array(lua, table->values + row * table->n_columns, table->n_columns);
        lua_rawseti(lua, -2, (lua_Integer)row + 1);
    }
    return 1;
}

void bind_parameters(lua_State *lua) {
    lua_register(lua, "param", declare_param);
    lua_register(lua, "data", read_data);
}
