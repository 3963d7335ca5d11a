/* Runs a script's exact model, one point at a time. */
#include "sce/lua/script.h"

typedef struct {
    stochsim_model_batch *batch;
    size_t point;
} exact_call;

static int fail_on_unknown_input(lua_State *lua) {
    script_fail(lua, "the exact model asks for '%s', which is not an input",
                luaL_tolstring(lua, 2, NULL));
}

/* The model finds an input's value under its name, and under its handle. */
static void push_values(lua_State *lua, const stochsim_circuit *circuit, const exact_call *wanted) {
    if (!luaL_getsubtable(lua, LUA_REGISTRYINDEX, EXACT_VALUES)) {
        lua_newtable(lua);
        lua_pushcfunction(lua, fail_on_unknown_input);
        lua_setfield(lua, -2, "__index");
        lua_setmetatable(lua, -2);
    }
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, INPUT_HANDLES);
    for (size_t i = 0; i < circuit->inputs.count; i++) {
        double value = wanted->batch->values[i * wanted->batch->n_points + wanted->point];
        lua_pushnumber(lua, value);
        lua_setfield(lua, -3, circuit->inputs.items[i].name);
        if (circuit->inputs.items[i].is_stream || circuit->inputs.items[i].is_mask_pixel)
            continue;
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        lua_pushnumber(lua, value);
        lua_rawset(lua, -4);
    }
    lua_pop(lua, 1);
}

/* A model returns its values in the outputs' order, or one table of them by name. In a signal, it
 * is also given the sample's number. */
static int run_model(lua_State *lua) {
    const exact_call *wanted = lua_touserdata(lua, 1);
    const stochsim_circuit *circuit = script_of(lua)->circuit;
    lua_settop(lua, 0);
    lua_getfield(lua, LUA_REGISTRYINDEX, EXACT_MODEL);
    push_values(lua, circuit, wanted);
    if (wanted->batch->first_sample)
        lua_pushinteger(lua, (lua_Integer)wanted->batch->first_sample + (lua_Integer)wanted->point);
    lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
    size_t n_results = (size_t)lua_gettop(lua);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    for (size_t o = 0; o < circuit->outputs.count; o++) {
        if (n_results && lua_istable(lua, 1)) {
            if (lua_getfield(lua, 1, circuit->outputs.items[o].name) == LUA_TNIL) {
                lua_pop(lua, 1);
                lua_rawgeti(lua, 1, (lua_Integer)o + 1);
            }
        } else if (o < n_results) {
            lua_pushvalue(lua, (int)o + 1);
        } else {
            break;
        }
        const stochsim_output *output = &circuit->outputs.items[o];
        double *exact = &wanted->batch->exact[o * wanted->batch->n_points + wanted->point];
        stochsim_error error;
        if (lua_isboolean(lua, -1))
            script_check(lua,
                         stochsim_value_of_truth(output, lua_toboolean(lua, -1), exact, &error),
                         &error);
        else if (lua_type(lua, -1) == LUA_TNUMBER)
            *exact = lua_tonumber(lua, -1);
        else if (!lua_isnil(lua, -1))
            script_fail(lua, "the exact model must return numbers or booleans, not %s",
                        describe_item(item_at(lua, -1)).message);
        lua_pop(lua, 1);
    }
    return 0;
}

stochsim_status run_lua_model(void *context, stochsim_model_batch *batch, stochsim_error *error) {
    script *s = context;
    s->doubt = batch->doubt;
    for (size_t point = 0; point < batch->n_points; point++)
        TRY(sandbox_call(s, run_model, &(exact_call){batch, point}, error));
    batch->doubt = s->doubt;
    return STOCHSIM_OK;
}
