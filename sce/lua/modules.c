/* module(FILE) gives a function from a table of inputs to a table of outputs. */
#include "sce/lua/script.h"
#include "sce/modules/place.h"
#include "sim/support/files.h"

#define MODULE_TYPE "stochsim.module"
enum { MOST_MODULES = 64 };

static int free_module(lua_State *lua) {
    stochsim_module_free(*(stochsim_module **)lua_touserdata(lua, 1));
    return 0;
}

static int call_module(lua_State *lua) {
    const stochsim_module *module = *(stochsim_module **)lua_touserdata(lua, lua_upvalueindex(1));
    lua_settop(lua, 2);
    if (!lua_isnil(lua, 2) && !name_at(lua, 2))
        script_fail(lua,
                    "%s takes a table of its inputs, and then perhaps a name for this instance",
                    module->summary.name);
    script_of(lua)->n_builder_calls += module->order.count;
    stochsim_item outputs = stochsim_add_module(builder_of(lua), module, name_at(lua, 2),
                                                ports_at(lua, 1, module->ports.count));
    check_builder(lua);
    lua_newtable(lua);
    for (size_t i = 0; i < outputs.n_items; i++) {
        push_item(lua, outputs.as.items[i]);
        lua_setfield(lua, -2, outputs.as.items[i].name);
    }
    return 1;
}

static const char *text_option(lua_State *lua, stochsim_item options, const char *name) {
    stochsim_item given = param_of(options, name);
    if (given.kind != STOCHSIM_ITEM_NOTHING && given.kind != STOCHSIM_ITEM_TEXT)
        script_fail(lua, "module: %s must be a name, not %s", name, describe_item(given).message);
    return given.kind == STOCHSIM_ITEM_TEXT ? given.as.text : NULL;
}

/* A relative path starts from the folder of the circuit's file. */
static const char *path_from_script(lua_State *lua, const char *file) {
    const char *own = script_of(lua)->circuit->name;
    lua_pushlstring(lua, own, file[0] == '/' ? 0 : (size_t)(base_name(own) - own));
    return lua_pushfstring(lua, "%s%s", lua_tostring(lua, -1), file);
}

/* `include` is one path or a list of them. The texts stay on Lua's stack. */
static stochsim_module_request request_from(lua_State *lua, stochsim_item options) {
    enum { MOST_INCLUDES = 256 };
    stochsim_item given = param_of(options, "include");
    bool is_list = given.kind == STOCHSIM_ITEM_LIST;
    size_t n_includes = is_list ? given.n_items : given.kind != STOCHSIM_ITEM_NOTHING;
    if (n_includes > MOST_INCLUDES || !lua_checkstack(lua, 2 * (int)n_includes + 8))
        script_fail(lua, "module: include takes at most %d paths", MOST_INCLUDES);
    const char **includes = lua_newuserdatauv(lua, n_includes * sizeof *includes, 0);
    for (size_t i = 0; i < n_includes; i++) {
        stochsim_item path = is_list ? given.as.items[i] : given;
        if (path.kind != STOCHSIM_ITEM_TEXT)
            script_fail(lua, "module: include takes paths, not %s", describe_item(path).message);
        includes[i] = path_from_script(lua, path.as.text);
    }
    const char *liberty = text_option(lua, options, "liberty");
    if (liberty && stochsim_liberty_path(liberty) == liberty)
        liberty = path_from_script(lua, liberty);
    return (stochsim_module_request){.top = text_option(lua, options, "top"),
                                     .clock = text_option(lua, options, "clock"),
                                     .reset = text_option(lua, options, "reset"),
                                     .includes = includes,
                                     .n_includes = n_includes,
                                     .liberty = liberty};
}

static void check_param(lua_State *lua, const stochsim_module *module, stochsim_item given) {
    stochsim_error known = {""};
    bool is_known = false;
    EACH (param, module->params) {
        is_known |= given.name && same(given.name, param->name);
        extend_error(&known, " %s", param->name);
    }
    if (!is_known)
        script_fail(lua, "module: %s has no parameter '%s'; it has%s", module->summary.name,
                    given.name ? given.name : "", module->params.count ? known.message : " none");
    if (given.kind != STOCHSIM_ITEM_NUMBER)
        script_fail(lua, "module: %s must be a number, not %s", given.name,
                    describe_item(given).message);
}

/* Replaces *module by one that has the parameters of the table at `index`. */
static void set_params(lua_State *lua, int index, stochsim_module **module) {
    if (!lua_istable(lua, index))
        script_fail(lua, "module: params must be a table such as { WIDTH = 8 }");
    stochsim_item given = ports_at(lua, index, (*module)->params.count);
    for (size_t i = 0; i < given.n_items; i++)
        check_param(lua, *module, given.as.items[i]);
    stochsim_error error;
    stochsim_module *varied = NULL;
    stochsim_options *options = stochsim_options_new();
    stochsim_status status = options ? STOCHSIM_OK : NO_MEMORY(&error);
    for (size_t i = 0; status == STOCHSIM_OK && i < given.n_items; i++)
        status =
            stochsim_options_set_param(options, given.as.items[i].name,
                                       text_of_number(given.as.items[i].as.number).text, &error);
    if (status == STOCHSIM_OK)
        status = stochsim_module_with_params(*module, options, &varied, &error);
    stochsim_options_free(options);
    script_check(lua, status, &error);
    if (varied) {
        stochsim_module_free(*module);
        *module = varied;
    }
}

static int read_module(lua_State *lua) {
    script *s = script_of(lua);
    lua_settop(lua, 2);
    if (!name_at(lua, 1))
        script_fail(lua, "module needs the name of a Verilog, BLIF or JSON file");
    if (++s->n_modules > MOST_MODULES)
        script_fail(lua, "a circuit may read %d modules; read each once, and call it many times",
                    MOST_MODULES);
    stochsim_item options = params_at(lua, 2, NULL);
    script_check(lua, check_is_open(s->builder), FAILURE(s->builder));
    script_check(lua,
                 check_params(s->builder, options, "module",
                              (const char *[]){"top", "clock", "reset", "params", "include",
                                               "liberty", NULL}),
                 FAILURE(s->builder));
    const char *path = path_from_script(lua, name_at(lua, 1));
    stochsim_module_request request = request_from(lua, options);
    stochsim_module **module = lua_newuserdatauv(lua, sizeof(stochsim_module *), 0);
    *module = NULL;
    luaL_setmetatable(lua, MODULE_TYPE);
    stochsim_error error;
    script_check(lua, stochsim_module_read_with(path, &request, module, &error), &error);
    int handle = lua_gettop(lua);
    record_module_files(s->circuit, *module);
    if (lua_istable(lua, 2) && lua_getfield(lua, 2, "params") != LUA_TNIL)
        set_params(lua, lua_gettop(lua), module);
    lua_settop(lua, handle);
    record_module_files(s->circuit, *module);
    s->n_builder_calls += (*module)->nets.count;
    lua_pushcclosure(lua, call_module, 1);
    return 1;
}

void bind_modules(lua_State *lua) {
    luaL_newmetatable(lua, MODULE_TYPE);
    lua_pushcfunction(lua, free_module);
    lua_setfield(lua, -2, "__gc");
    lua_pop(lua, 1);
    lua_register(lua, "module", read_module);
}
