/* Between Lua's values and the builder's items. */
#include "sce/lua/script.h"

#include <math.h>
#include <string.h>

/* In a parallel counter's bus, the number of streams that it counts. */
static const char COUNTED_KEY[] = "inputs";

static stochsim_item plain_item(lua_State *lua, int index) {
    switch (lua_type(lua, index)) {
    case LUA_TNUMBER:
        return stochsim_number(lua_tonumber(lua, index));
    case LUA_TSTRING:
        return stochsim_text(lua_tostring(lua, index));
    case LUA_TBOOLEAN:
        return (stochsim_item){STOCHSIM_ITEM_FLAG, .as.number = lua_toboolean(lua, index)};
    case LUA_TUSERDATA:
        return *(const stochsim_item *)luaL_checkudata(lua, index, HANDLE_TYPE);
    case LUA_TTABLE:
    case LUA_TFUNCTION:
        return (stochsim_item){STOCHSIM_ITEM_FOREIGN,
                               .as.text = lua_istable(lua, index) ? "a table" : "a function"};
    default:
        return stochsim_nothing();
    }
}

static stochsim_item *push_items(lua_State *lua, size_t n_items) {
    luaL_checkstack(lua, LUA_MINSTACK, "too many parameters");
    return lua_newuserdatauv(
        lua, MIN(n_items, SIZE_MAX / 2 / sizeof(stochsim_item)) * sizeof(stochsim_item), 0);
}

static stochsim_item fill_list(lua_State *lua, int table, stochsim_item *items) {
    size_t n_items = lua_rawlen(lua, table);
    for (size_t i = 0; i < n_items; i++) {
        lua_rawgeti(lua, table, (lua_Integer)i + 1);
        items[i] = plain_item(lua, -1);
        lua_pop(lua, 1);
    }
    return stochsim_list(items, n_items);
}

static uint32_t count_of_bus(lua_State *lua, int table) {
    stochsim_error error;
    int64_t n_counted = 0;
    if (lua_getfield(lua, table, COUNTED_KEY) != LUA_TNIL)
        read_integer(plain_item(lua, -1), COUNTED_KEY, 1, MAX_STREAMS, &n_counted, &error);
    lua_pop(lua, 1);
    return (uint32_t)n_counted;
}

stochsim_item item_at(lua_State *lua, int index) {
    if (!lua_istable(lua, index))
        return plain_item(lua, index);
    int table = lua_absindex(lua, index);
    size_t n_rows = lua_rawlen(lua, table), n_items = n_rows;
    stochsim_item *items = push_items(lua, n_rows);
    stochsim_item list = fill_list(lua, table, items);
    list.n_counted = count_of_bus(lua, table);
    for (size_t r = 0; r < n_rows; r++) {
        if (lua_rawgeti(lua, table, (lua_Integer)r + 1) == LUA_TTABLE)
            n_items += MIN(lua_rawlen(lua, -1), UINT32_MAX);
        lua_pop(lua, 1);
    }
    stochsim_item *inner = n_items > n_rows ? push_items(lua, n_items - n_rows) : items;
    for (size_t r = 0; r < n_rows; r++) {
        if (lua_rawgeti(lua, table, (lua_Integer)r + 1) == LUA_TTABLE) {
            items[r] = fill_list(lua, lua_gettop(lua), inner);
            inner += items[r].n_items;
        }
        lua_pop(lua, 1);
    }
    return list;
}

const double *sample_curve(lua_State *lua, int index) {
    stochsim_error error;
    index = lua_absindex(lua, index);
    double *curve = lua_newuserdatauv(lua, STOCHSIM_CURVE_POINTS * sizeof *curve, 0);
    for (int i = 0; i < STOCHSIM_CURVE_POINTS; i++) {
        lua_pushvalue(lua, index);
        lua_pushnumber(lua, (i + 0.5) / STOCHSIM_CURVE_POINTS);
        lua_call(lua, 1, 1);
        script_check(lua,
                     read_real(plain_item(lua, -1), "each value of the fitted function", -1e9, 1e9,
                               &curve[i], &error),
                     &error);
        lua_pop(lua, 1);
    }
    return curve;
}

static stochsim_item named_items_at(lua_State *lua, int index, const char *curve_name,
                                    size_t most_read) {
    if (!lua_istable(lua, index))
        return plain_item(lua, index);
    /* The function may change the table, so it runs before anything is taken from that. */
    const double *curve = NULL;
    if (curve_name && lua_getfield(lua, index, curve_name) == LUA_TFUNCTION)
        curve = sample_curve(lua, -1);
    size_t n_items = 0;
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1))
        n_items++;
    n_items = MIN(n_items, most_read);
    stochsim_item *items = push_items(lua, n_items);
    lua_pushnil(lua);
    for (size_t i = 0; i < n_items && lua_next(lua, index); i++) {
        int key = lua_gettop(lua) - 1;
        const char *name = lua_type(lua, key) == LUA_TSTRING ? lua_tostring(lua, key) : NULL;
        bool is_curve = curve && name && same(name, curve_name);
        items[i] =
            is_curve ? (stochsim_item){STOCHSIM_ITEM_CURVE, .as.numbers = curve} : item_at(lua, -1);
        items[i].name = name;
        luaL_checkstack(lua, LUA_MINSTACK, "too many parameters");
        lua_pushvalue(lua, key);
    }
    return stochsim_list(items, n_items);
}

/* These read more than anything takes, so the builder refuses one of what they read. */
stochsim_item params_at(lua_State *lua, int index, const char *curve_name) {
    return named_items_at(lua, index, curve_name, 32);
}

stochsim_item ports_at(lua_State *lua, int index, size_t n_ports) {
    return named_items_at(lua, index, NULL, n_ports + 1);
}

const char *name_at(lua_State *lua, int index) {
    size_t n_bytes = 0;
    const char *name =
        lua_type(lua, index) == LUA_TSTRING ? lua_tolstring(lua, index, &n_bytes) : NULL;
    return name && strlen(name) == n_bytes ? name : NULL;
}

static void push_handle(lua_State *lua, stochsim_item item) {
    *(stochsim_item *)lua_newuserdatauv(lua, sizeof item, 0) = item;
    luaL_setmetatable(lua, HANDLE_TYPE);
}

/* An input has one handle, so that it can be a key. */
static void push_input(lua_State *lua, stochsim_item input) {
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, INPUT_HANDLES);
    if (lua_rawgeti(lua, -1, (lua_Integer)input.index + 1) == LUA_TNIL) {
        lua_pop(lua, 1);
        push_handle(lua, input);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -3, (lua_Integer)input.index + 1);
    }
    lua_remove(lua, -2);
}

/* Whole numbers become Lua integers, so that they can index and shift. */
static void push_plain(lua_State *lua, stochsim_item item) {
    if (item.kind == STOCHSIM_ITEM_NOTHING)
        lua_pushnil(lua);
    else if (item.kind == STOCHSIM_ITEM_INPUT)
        push_input(lua, item);
    else if (item.kind == STOCHSIM_ITEM_TEXT)
        lua_pushstring(lua, item.as.text);
    else if (item.kind == STOCHSIM_ITEM_FLAG)
        lua_pushboolean(lua, item.as.number != 0);
    else if (item.kind != STOCHSIM_ITEM_NUMBER)
        push_handle(lua, item);
    else if (item.as.number == floor(item.as.number) && fabs(item.as.number) < 0x1p53)
        lua_pushinteger(lua, (lua_Integer)item.as.number);
    else
        lua_pushnumber(lua, item.as.number);
}

void push_item(lua_State *lua, stochsim_item item) {
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    if (!is_array(item)) {
        push_plain(lua, item);
        return;
    }
    lua_createtable(lua, (int)item.n_items, 0);
    for (size_t i = 0; i < item.n_items; i++) {
        push_plain(lua, stochsim_item_at(item, i));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    if (item.n_counted) {
        lua_pushinteger(lua, item.n_counted);
        lua_setfield(lua, -2, COUNTED_KEY);
    }
}
