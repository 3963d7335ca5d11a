/* Reads what a script passes to the library, or fails with a message that says what would do. */
#include "sce/lua/script.h"

#include <math.h>
#include <string.h>

void push_handle(lua_State *lua, handle h) {
    *(handle *)lua_newuserdatauv(lua, sizeof h, 0) = h;
    luaL_setmetatable(lua, HANDLE_TYPE);
}

void push_bus(lua_State *lua, const bus *b) {
    lua_createtable(lua, (int)b->n_bits, 0);
    for (unsigned i = 0; i < b->n_bits; i++) {
        push_handle(lua, (handle){.kind = HANDLE_WIRE, .index = b->bits[i]});
        lua_rawseti(lua, -2, i + 1);
    }
}

handle *to_handle(lua_State *lua, int index, unsigned kind) {
    handle *h = luaL_testudata(lua, index, HANDLE_TYPE);
    return h && h->kind == kind ? h : NULL;
}

const char *describe_value(lua_State *lua, int index) {
    static const char *const KINDS[] = {"a stream", "an input value", "a source"};
    const handle *h = luaL_testudata(lua, index, HANDLE_TYPE);
    if (h)
        return KINDS[h->kind];
    if (lua_type(lua, index) == LUA_TSTRING)
        return lua_pushfstring(lua, "'%s'", lua_tostring(lua, index));
    if (lua_type(lua, index) == LUA_TNUMBER && !lua_isinteger(lua, index))
        return lua_pushstring(lua, text_of_number(lua_tonumber(lua, index)).text);
    if (lua_istable(lua, index) || lua_isfunction(lua, index))
        return lua_istable(lua, index) ? "a table" : "a function";
    return lua_isnone(lua, index) ? "nil" : luaL_tolstring(lua, index, NULL);
}

wire check_stream(lua_State *lua, int index, const char *what) {
    const handle *h = to_handle(lua, index, HANDLE_WIRE);
    if (h)
        return h->index;
    bool is_number = lua_type(lua, index) == LUA_TNUMBER;
    if (is_number && (lua_tonumber(lua, index) == 0 || lua_tonumber(lua, index) == 1))
        return lua_tonumber(lua, index) == 1 ? WIRE_1 : WIRE_0;
    const char *hint =
        is_number || to_handle(lua, index, HANDLE_VALUE) ? "; sng() makes a stream of it" : "";
    if (lua_isnil(lua, index))
        hint = "; a wire cannot be used before it is made, as that would be a loop with no delay: "
               "feedback needs register()";
    script_fail(lua, "%s must be a stream, not %s%s", what, describe_value(lua, index), hint);
}

const wire *check_streams(lua_State *lua, int index, const char *what, size_t most,
                          size_t *n_streams) {
    index = lua_absindex(lua, index);
    bool is_array = lua_istable(lua, index);
    *n_streams = is_array ? lua_rawlen(lua, index) : 1;
    if (*n_streams < 1 || *n_streams > most)
        script_fail(lua, "%s must hold 1 to %zu wires, not %zu", what, most, *n_streams);
    wire *streams = lua_newuserdatauv(lua, *n_streams * sizeof *streams, 0);
    for (size_t i = 0; i < *n_streams; i++) {
        if (is_array)
            lua_rawgeti(lua, index, (lua_Integer)i + 1);
        else
            lua_pushvalue(lua, index);
        streams[i] = check_stream(lua, -1, what);
        lua_pop(lua, 1);
    }
    return streams;
}

bus check_bus(lua_State *lua, int index, const char *what) {
    if (to_handle(lua, index, HANDLE_VALUE))
        script_fail(
            lua,
            "%s must be wires, not an input value; sng() makes a stream of it, and bits() a bus",
            what);
    size_t n_bits = 0;
    const wire *bits = check_streams(lua, index, what, MAX_BUS_BITS, &n_bits);
    bus result = {.n_bits = (unsigned)n_bits};
    memcpy(result.bits, bits, n_bits * sizeof *bits);
    lua_pop(lua, 1);
    return result;
}

double check_number(lua_State *lua, int index, const char *what, double min, double max) {
    double value = lua_tonumber(lua, index);
    if (lua_type(lua, index) == LUA_TNUMBER && isfinite(value) && value >= min && value <= max)
        return value;
    if (isinf(min) && isinf(max))
        script_fail(lua, "%s must be a number, not %s", what, describe_value(lua, index));
    script_fail(lua, "%s must be a number from %s to %s, not %s", what, text_of_number(min).text,
                text_of_number(max).text, describe_value(lua, index));
}

int64_t check_whole(lua_State *lua, int index, const char *what, double min, double max) {
    double value = lua_tonumber(lua, index);
    if (lua_type(lua, index) != LUA_TNUMBER || !(value >= min && value <= max) ||
        value != floor(value))
        script_fail(lua, "%s must be a whole number from %.0f to %.0f, not %s", what, min, max,
                    describe_value(lua, index));
    return (int64_t)value;
}

/* Both return the number of items, and store them unless `items` is NULL. */
static size_t read_list_text(lua_State *lua, const char *text, const char *what, double *items) {
    size_t n_items = 0;
    for (const char *start = text, *end = text;; end++) {
        if (*end && (*end != '+' || end == start || end[-1] == 'e' || end[-1] == 'E'))
            continue;
        double value = 0;
        if (!parse_number(lua_pushlstring(lua, start, (size_t)(end - start)), &value))
            script_fail(lua, "%s must be numbers joined by +, not '%s'", what, text);
        lua_pop(lua, 1);
        if (items)
            items[n_items] = value;
        n_items++;
        if (!*end)
            return n_items;
        start = end + 1;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): one level deep. */
static size_t read_list_table(lua_State *lua, int index, const char *what, bool may_nest,
                              double *items) {
    size_t n_items = 0;
    for (size_t i = 1; i <= lua_rawlen(lua, index) && MAX(i, n_items) <= MAX_LIST + 1; i++) {
        if (lua_rawgeti(lua, index, (lua_Integer)i) == LUA_TTABLE && may_nest) {
            n_items +=
                read_list_table(lua, lua_gettop(lua), what, false, items ? items + n_items : NULL);
        } else {
            double value = check_number(lua, -1, what, -INFINITY, INFINITY);
            if (items)
                items[n_items] = value;
            n_items++;
        }
        lua_pop(lua, 1);
    }
    return n_items;
}

static size_t read_list(lua_State *lua, int index, const char *what, double *items) {
    if (lua_istable(lua, index))
        return read_list_table(lua, index, what, true, items);
    if (lua_type(lua, index) != LUA_TSTRING)
        script_fail(lua, "%s must be an array of numbers, not %s", what,
                    describe_value(lua, index));
    return read_list_text(lua, lua_tostring(lua, index), what, items);
}

const double *check_list(lua_State *lua, int index, const char *what, size_t *n_items) {
    index = lua_absindex(lua, index);
    *n_items = read_list(lua, index, what, NULL);
    if (*n_items < 1 || *n_items > MAX_LIST)
        script_fail(lua, "%s must hold 1 to %d numbers", what, MAX_LIST);
    double *items = lua_newuserdatauv(lua, *n_items * sizeof *items, 0);
    read_list(lua, index, what, items);
    return items;
}

const char *check_name(lua_State *lua, int index, const char *what) {
    size_t n_bytes = 0;
    const char *name =
        lua_type(lua, index) == LUA_TSTRING ? lua_tolstring(lua, index, &n_bytes) : "";
    bool is_valid = n_bytes > 0 && n_bytes <= MAX_NAME_BYTES;
    for (size_t i = 0; is_valid && i < n_bytes; i++)
        is_valid = (unsigned char)name[i] >= ' ' && name[i] != '\x7f';
    if (!is_valid)
        script_fail(lua, "%s needs a name first: text of 1 to %d bytes, with no control characters",
                    what, MAX_NAME_BYTES);
    return name;
}

void check_keys(lua_State *lua, int index, const char *who, const char *const *known) {
    if (lua_isnoneornil(lua, index))
        return;
    if (!lua_istable(lua, index))
        script_fail(lua, "%s takes its parameters in a table, not as %s", who,
                    describe_value(lua, index));
    for (lua_pushnil(lua); lua_next(lua, index); lua_pop(lua, 1)) {
        name_search search = {.typed = lua_type(lua, -2) == LUA_TSTRING ? lua_tostring(lua, -2)
                                                                        : "(unnamed)"};
        size_t i = 0;
        for (; known[i] && strcmp(known[i], search.typed) != 0; i++)
            offer_name(&search, known[i]);
        if (known[i])
            continue;
        stochsim_error error;
        describe_error(&error, "%s: unknown parameter '%s'%s", who, search.typed,
                       known[0] ? "" : "; it has none");
        for (i = 0; known[i] && !search.nearest; i++)
            extend_error(&error, "%s%s", i ? ", " : "; it has ", known[i]);
        suggest_name(&error, &search);
        script_fail(lua, "%s", error.message);
    }
}

bool push_field(lua_State *lua, int index, const char *key) {
    if (!lua_istable(lua, index))
        return false;
    if (lua_getfield(lua, index, key) != LUA_TNIL)
        return true;
    lua_pop(lua, 1);
    return false;
}

bool field_is_bipolar(lua_State *lua, int index) {
    if (!push_field(lua, index, "coding"))
        return false;
    const char *coding = lua_type(lua, -1) == LUA_TSTRING ? lua_tostring(lua, -1) : "";
    if (strcmp(coding, "unipolar") != 0 && strcmp(coding, "bipolar") != 0)
        script_fail(lua, "coding must be unipolar or bipolar, not %s", describe_value(lua, -1));
    return coding[0] == 'b';
}
