/* The functions that a script sees. Each turns its arguments into items and calls the builder. */
#include "sce/elements/bernstein.h"
#include "sce/lua/script.h"

stochsim_builder *builder_of(lua_State *lua) {
    script *s = script_of(lua);
    s->n_builder_calls++;
    if (!s->builder->is_finished)
        stochsim_builder_set_line(s->builder, script_line(lua));
    return s->builder;
}

int check_builder(lua_State *lua) {
    stochsim_error error;
    script_check(lua, stochsim_builder_status(script_of(lua)->builder, &error), &error);
    return 0;
}

/* A list stands for several results. */
static int give_item(lua_State *lua, stochsim_item result) {
    check_builder(lua);
    bool is_several = result.kind == STOCHSIM_ITEM_LIST;
    size_t n_results = is_several ? result.n_items : 1;
    for (size_t i = 0; i < n_results; i++)
        push_item(lua, is_several ? stochsim_item_at(result, i) : result);
    return (int)n_results;
}

/* Converting an argument pushes on the stack, so absent ones must first be made nil. */
static void take_arguments(lua_State *lua, int n_arguments) {
    lua_settop(lua, n_arguments);
}

static int input(lua_State *lua) {
    take_arguments(lua, 2);
    return give_item(lua,
                     stochsim_add_input(builder_of(lua), name_at(lua, 1), params_at(lua, 2, NULL)));
}

static int stream(lua_State *lua) {
    take_arguments(lua, 2);
    return give_item(
        lua, stochsim_add_stream(builder_of(lua), name_at(lua, 1), params_at(lua, 2, NULL)));
}

static int pixel(lua_State *lua) {
    take_arguments(lua, 3);
    return give_item(lua, stochsim_add_pixel(builder_of(lua), item_at(lua, 1), item_at(lua, 2),
                                             item_at(lua, 3)));
}

static int mask_pixel(lua_State *lua) {
    take_arguments(lua, 2);
    return give_item(lua,
                     stochsim_add_mask_pixel(builder_of(lua), item_at(lua, 1), item_at(lua, 2)));
}

static int kept(lua_State *lua) {
    take_arguments(lua, 2);
    return give_item(lua,
                     stochsim_add_kept(builder_of(lua), name_at(lua, 1), params_at(lua, 2, NULL)));
}

static int frame_position(lua_State *lua) {
    take_arguments(lua, 1);
    return give_item(lua, stochsim_add_frame_position(builder_of(lua), params_at(lua, 1, NULL)));
}

static int output(lua_State *lua) {
    take_arguments(lua, 3);
    stochsim_add_output(builder_of(lua), name_at(lua, 1), item_at(lua, 2), params_at(lua, 3, NULL));
    return check_builder(lua);
}

static int cycles(lua_State *lua) {
    take_arguments(lua, 1);
    stochsim_fix_length(builder_of(lua), item_at(lua, 1));
    return check_builder(lua);
}

static int exact(lua_State *lua) {
    take_arguments(lua, 1);
    if (!lua_isfunction(lua, 1))
        script_fail(lua, "exact needs a function, not %s", describe_item(item_at(lua, 1)).message);
    stochsim_set_model(builder_of(lua), run_lua_model, script_of(lua), NULL);
    check_builder(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, EXACT_MODEL);
    return 0;
}

static int name_wire(lua_State *lua) {
    take_arguments(lua, 2);
    stochsim_name_wire(builder_of(lua), name_at(lua, 1), item_at(lua, 2));
    check_builder(lua);
    lua_pushvalue(lua, 2);
    return 1;
}

static int make_register(lua_State *lua) {
    take_arguments(lua, 1);
    return give_item(lua, stochsim_add_register(builder_of(lua), item_at(lua, 1)));
}

static int set_next_value(lua_State *lua) {
    stochsim_item_kind kind = lua_gettop(lua) == 2 ? item_at(lua, 1).kind : STOCHSIM_ITEM_NOTHING;
    if (kind != STOCHSIM_ITEM_STREAM && kind != STOCHSIM_ITEM_INPUT)
        script_fail(lua, "write q:set(d), with a colon, where q is from register() or kept()");
    (kind == STOCHSIM_ITEM_INPUT ? stochsim_set_kept : stochsim_set_register)(
        builder_of(lua), item_at(lua, 1), item_at(lua, 2));
    return check_builder(lua);
}

/* A kind that is not text is refused, like options with no kind. */
static int source(lua_State *lua) {
    take_arguments(lua, 2);
    const char *kind = name_at(lua, 1);
    return give_item(lua,
                     stochsim_add_source(builder_of(lua), kind,
                                         params_at(lua, kind || lua_isnil(lua, 1) ? 2 : 1, NULL)));
}

static int permute(lua_State *lua) {
    take_arguments(lua, 2);
    return give_item(lua,
                     stochsim_permute_source(builder_of(lua), item_at(lua, 1), item_at(lua, 2)));
}

static int invert(lua_State *lua) {
    take_arguments(lua, 1);
    return give_item(lua, stochsim_invert_source(builder_of(lua), item_at(lua, 1)));
}

static int param(lua_State *lua) {
    take_arguments(lua, 3);
    return give_item(lua, stochsim_add_param(builder_of(lua), name_at(lua, 1), item_at(lua, 2),
                                             params_at(lua, 3, NULL)));
}

/* An array for a single row or column, and otherwise an array of rows. */
static int data(lua_State *lua) {
    size_t n_columns = 0;
    stochsim_item all = stochsim_read_data(builder_of(lua), name_at(lua, 1), &n_columns);
    if (n_columns <= 1 || n_columns == all.n_items)
        return give_item(lua, all);
    lua_newtable(lua);
    for (size_t row = 0; row < all.n_items / n_columns; row++) {
        push_item(lua, stochsim_numbers(all.as.numbers + row * n_columns, n_columns));
        lua_rawseti(lua, -2, (lua_Integer)row + 1);
    }
    return 1;
}

static int bernstein(lua_State *lua) {
    stochsim_error error;
    double coefficients[MAX_FIT_DEGREE + 1];
    int64_t degree = 0;
    take_arguments(lua, 2);
    script_check(
        lua,
        read_integer(item_at(lua, 2), "bernstein: the degree", 1, MAX_FIT_DEGREE, &degree, &error),
        &error);
    if (!lua_isfunction(lua, 1))
        script_fail(lua, "bernstein: the first argument must be a function, not %s",
                    describe_item(item_at(lua, 1)).message);
    const double *curve = sample_curve(lua, 1);
    script_check(lua, stochsim_fit_bernstein(curve, (unsigned)degree, coefficients, &error),
                 &error);
    stochsim_builder *builder = builder_of(lua);
    if (!builder->is_finished)
        warn_of_poor_fit(&builder->draft, builder->line, curve, (unsigned)degree, coefficients);
    lua_newtable(lua);
    for (int64_t i = 0; i <= degree; i++) {
        lua_pushnumber(lua, coefficients[i]);
        lua_rawseti(lua, -2, i + 1);
    }
    return 1;
}

/* Leaves the ports on the stack and then the table of parameters, or nil. A bare number after all
 * the ports stands for the first parameter. Returns the number of ports given. */
static int arrange_arguments(lua_State *lua, const element *e) {
    int n_given = lua_gettop(lua), n_needed = (int)count_needed_ports(e);
    while (n_given > n_needed && lua_isnil(lua, n_given))
        lua_settop(lua, --n_given);
    bool is_past_ports = n_given == (int)count_ports(e->ports, MAX_PORTS) + 1;
    if (is_past_ports && lua_type(lua, n_given) == LUA_TNUMBER && e->params[0].name) {
        lua_newtable(lua);
        lua_insert(lua, n_given);
        lua_setfield(lua, n_given, e->params[0].name);
    }
    if (n_given && lua_istable(lua, n_given) &&
        (n_given > n_needed || lua_rawlen(lua, n_given) == 0))
        return n_given - 1;
    lua_pushnil(lua);
    return n_given;
}

static int call_element(lua_State *lua) {
    const element *e = lua_touserdata(lua, lua_upvalueindex(1));
    int n_given = arrange_arguments(lua, e);
    const char *curve_name = NULL;
    for (size_t i = 0; i < MAX_PARAMS; i++)
        curve_name = e->params[i].kind == PARAM_FUNCTION ? e->params[i].name : curve_name;
    stochsim_item params = params_at(lua, n_given + 1, curve_name), few[MAX_PORTS];
    stochsim_item *ports =
        n_given <= MAX_PORTS ? few : lua_newuserdatauv(lua, (size_t)n_given * sizeof *ports, 0);
    for (int i = 0; i < n_given; i++)
        ports[i] = item_at(lua, i + 1);
    return give_item(lua, stochsim_add_element(builder_of(lua), e->topic.name,
                                               stochsim_list(ports, (size_t)n_given), params));
}

/* Lua passes a unary operator its operand twice. */
static int apply_operator(lua_State *lua) {
    const element *e = lua_touserdata(lua, lua_upvalueindex(1));
    lua_settop(lua, (int)count_ports(e->ports, MAX_PORTS));
    return call_element(lua);
}

static int refuse_arithmetic(lua_State *lua) {
    script_fail(lua,
                "%s is not a number: use elements such as mul and add in a circuit, and v.NAME in "
                "an exact model",
                describe_item(item_at(lua, lua_isuserdata(lua, 1) ? 1 : 2)).message);
}

static int handle_text(lua_State *lua) {
    stochsim_item item = item_at(lua, 1);
    if (item.kind == STOCHSIM_ITEM_INPUT)
        lua_pushstring(lua, stochsim_input_at(script_of(lua)->circuit, item.index)->name);
    else if (item.kind == STOCHSIM_ITEM_STREAM)
        lua_pushfstring(lua, "wire %d", (int)item.index);
    else
        lua_pushfstring(lua, "source %d", (int)item.index + 1);
    return 1;
}

static void push_for_element(lua_State *lua, lua_CFunction function, const element *e) {
    lua_pushlightuserdata(lua, (void *)e);
    lua_pushcclosure(lua, function, 1);
}

static void bind_handles(lua_State *lua) {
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
        push_for_element(lua, apply_operator, element_named(OPERATORS[i][1]));
        lua_setfield(lua, -2, OPERATORS[i][0]);
    }
    lua_newtable(lua);
    lua_pushcfunction(lua, set_next_value);
    lua_setfield(lua, -2, "set");
    lua_setfield(lua, -2, "__index");
    lua_pop(lua, 1);
}

void bind_builder(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {{"input", input},
                                         {"stream", stream},
                                         {"pixel", pixel},
                                         {"output", output},
                                         {"cycles", cycles},
                                         {"exact", exact},
                                         {"wire", name_wire},
                                         {"register", make_register},
                                         {"source", source},
                                         {"permute", permute},
                                         {"invert", invert},
                                         {"param", param},
                                         {"data", data},
                                         {"bernstein", bernstein},
                                         {"mask_pixel", mask_pixel},
                                         {"kept", kept},
                                         {"frame_position", frame_position}};
    bind_handles(lua);
    for (size_t i = 0; i < COUNT_OF(FUNCTIONS); i++)
        lua_register(lua, FUNCTIONS[i].name, FUNCTIONS[i].func);
    for (size_t i = 0; element_at(i); i++) {
        push_for_element(lua, call_element, element_at(i));
        lua_setglobal(lua, element_at(i)->topic.name);
    }
}
