/* source, and the ways to rewire one: permute, invert and delay. */
#include "sce/lua/script.h"

#include <string.h>

enum { MAX_SOURCE_DELAY = 4096 };

static int push_view(lua_State *lua, number_view *view) {
    script *s = script_building(lua);
    push_handle(lua,
                (handle){.kind = HANDLE_SOURCE, .index = ++s->n_source_handles, .source = view});
    return 1;
}

/* The value on top of the stack as --source would spell it. */
static const char *option_text(lua_State *lua, const char *name) {
    if (lua_isboolean(lua, -1))
        return lua_toboolean(lua, -1) ? "true" : "false";
    if (lua_type(lua, -1) == LUA_TSTRING)
        return lua_tostring(lua, -1);
    if (!lua_istable(lua, -1))
        return lua_pushfstring(lua, "%I", (lua_Integer)check_whole(lua, -1, name, 0, UINT32_MAX));
    int list = lua_gettop(lua);
    lua_pushliteral(lua, "");
    for (lua_Integer i = 1; i <= (lua_Integer)MIN(lua_rawlen(lua, list), SOURCE_BITS + 1); i++) {
        lua_rawgeti(lua, list, i);
        lua_Integer item = check_whole(lua, -1, name, 1, SOURCE_BITS);
        lua_pop(lua, 1);
        lua_pushfstring(lua, i > 1 ? "+%I" : "%I", item);
        lua_concat(lua, 2);
    }
    return lua_tostring(lua, -1);
}

static void read_options(lua_State *lua, number_source *source) {
    stochsim_error error;
    for (lua_pushnil(lua); lua_next(lua, 2); lua_settop(lua, 3)) {
        const char *name = lua_type(lua, 3) == LUA_TSTRING ? lua_tostring(lua, 3) : "(unnamed)";
        if (!source->kind->takes_numbers || strcmp(name, "numbers") != 0)
            script_check(lua, NULL, source_set_option(source, name, option_text(lua, name), &error),
                         &error);
    }
    script_check(lua, NULL, source_check(source, &error), &error);
}

/* source(), or source(kind, {options}) */
static int make_source(lua_State *lua) {
    script *s = script_building(lua);
    stochsim_error error;
    number_source source;
    lua_settop(lua, 2);
    if (lua_isnil(lua, 1) && lua_isnil(lua, 2))
        return push_view(lua, builder_run_source(&s->builder));
    if (lua_type(lua, 1) != LUA_TSTRING || !(lua_isnil(lua, 2) || lua_istable(lua, 2)))
        script_fail(lua,
                    "write source(), or a kind and its options: source(\"lfsr\", {width = 8})");
    script_check(lua, NULL, source_parse(&source, lua_tostring(lua, 1), &error), &error);
    if (lua_istable(lua, 2))
        read_options(lua, &source);
    if (source.kind->takes_numbers) {
        if (!push_field(lua, 2, "numbers"))
            script_fail(
                lua,
                "a table source needs its numbers: source(\"table\", {numbers = data(\"r\")})");
        size_t n_numbers = 0;
        const double *numbers = check_list(lua, -1, "source: numbers", &n_numbers);
        script_charge(lua, n_numbers * sizeof(uint32_t));
        script_check(lua, NULL,
                     source_set_table(&source, &s->circuit->memory, numbers, n_numbers, 1, &error),
                     &error);
    }
    return push_view(lua, builder_add_source(&s->builder, &source));
}

static number_view *rewire(lua_State *lua, const char *who) {
    const handle *h = to_handle(lua, 1, HANDLE_SOURCE);
    if (!h)
        script_fail(lua, "%s needs a source, not %s", who, describe_value(lua, 1));
    script_charge(lua, 2 * sizeof(number_view));
    number_view *view = builder_rewire(&script_building(lua)->builder, h->source);
    script_building(lua);
    return view;
}

/* permute(r, order): bit i of the result, from the top, is bit order[i] of r. */
static int permute_source(lua_State *lua) {
    lua_settop(lua, 2);
    number_view *view = rewire(lua, "permute");
    size_t n_bits = 0;
    const double *order = check_list(lua, 2, "permute: the order", &n_bits);
    uint64_t seen = 0;
    for (size_t i = 0; i < MIN(n_bits, SOURCE_BITS); i++) {
        bool is_bit = order[i] >= 1 && order[i] <= SOURCE_BITS && order[i] == (int)order[i];
        view->takes_from[i] = is_bit ? (uint8_t)(order[i] - 1) : SOURCE_BITS;
        seen |= UINT64_C(1) << view->takes_from[i];
    }
    if (n_bits > SOURCE_BITS || seen != low_bits((unsigned)n_bits))
        script_fail(
            lua,
            "permute: the order must hold each of 1 to n once, for n up to 32; 1 is the top bit");
    view->n_permuted = (uint8_t)n_bits;
    return push_view(lua, view);
}

static int invert_source(lua_State *lua) {
    number_view *view = rewire(lua, "invert");
    view->inverts = true;
    return push_view(lua, view);
}

int delay_source(lua_State *lua) {
    lua_settop(lua, 2);
    number_view *view = rewire(lua, "delay");
    if (lua_istable(lua, 2)) {
        check_keys(lua, 2, "delay", (const char *[]){"cycles", NULL});
        lua_getfield(lua, 2, "cycles");
    }
    view->delay = lua_isnil(lua, -1)
                      ? 1
                      : (uint32_t)check_whole(lua, -1, "delay: cycles", 0, MAX_SOURCE_DELAY);
    return push_view(lua, view);
}

void bind_sources(lua_State *lua) {
    lua_register(lua, "source", make_source);
    lua_register(lua, "permute", permute_source);
    lua_register(lua, "invert", invert_source);
}
