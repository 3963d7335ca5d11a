/* Builds circuits from Lua, and runs their exact models. */
#include "sce/lua/script.h"
#include "sim/engines/plan.h"
#include "sim/review/review.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t n_bytes;
    const element *element; /* In place of the text. */
} origin;

static void load_text(lua_State *lua, const char *text, size_t n_bytes) {
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    if (n_bytes > MAX_SCRIPT_BYTES)
        script_fail(lua, "a circuit file is limited to %d MB", MAX_SCRIPT_BYTES >> 20);
    if (n_bytes && text[0] == LUA_SIGNATURE[0])
        script_fail(lua, "compiled Lua is not accepted; give the source text");
    if (n_bytes && memchr(text, 0, n_bytes))
        script_fail(lua, "this is not UTF-8 text (it may be UTF-16); save it as UTF-8");
    size_t start = n_bytes >= 3 && memcmp(text, BYTE_ORDER_MARK, 3) == 0 ? 3 : 0;
    if (start < n_bytes && text[start] == '#')
        while (start < n_bytes && text[start] != '\n')
            start++;
    int result = luaL_loadbufferx(lua, text + start, n_bytes - start, "=", "t");
    if (result == LUA_ERRSYNTAX && strstr(lua_tostring(lua, -1), "near '<\\"))
        script_fail(lua, "%s: a character outside ASCII, such as a curly quote or a no-break space",
                    lua_tostring(lua, -1));
    if (result != LUA_OK)
        lua_error(lua);
}

static int build(lua_State *lua) {
    const origin *from = lua_touserdata(lua, 1);
    sandbox_open_libraries(lua);
    bind_wires(lua);
    bind_ports(lua);
    bind_sources(lua);
    bind_parameters(lua);
    bind_elements(lua);
    if (from->element) {
        sandbox_load_embedded(lua, "sce/lua/element_circuit.lua");
        push_element_description(lua, from->element);
    } else {
        load_text(lua, from->text, from->n_bytes);
    }
    lua_call(lua, from->element != NULL, 0);
    finish_wires(lua);
    return 0;
}

static void free_script(void *model) {
    script *s = model;
    if (s->lua)
        lua_close(s->lua);
    stochsim_options_free(s->options);
    free(s);
}

static stochsim_status run_script(stochsim_circuit *circuit, origin *from,
                                  const stochsim_options *options, stochsim_error *error) {
    script *s = calloc(1, sizeof *s);
    if (!s)
        return NO_MEMORY(error);
    circuit->model = s;
    circuit->free_model = free_script;
    s->circuit = s->builder.circuit = circuit;
    s->builder.options = s->options = stochsim_options_copy(options);
    sandbox_start(s);
    if (!s->lua || !s->options)
        return NO_MEMORY(error);
    stochsim_status status = sandbox_call(s, build, from, error);
    if (status == STOCHSIM_INVALID && circuit->printed.count)
        extend_error(error, " (last printed: %s)", s->last_printed.message);
    TRY(status);
    s->is_built = true;
    stochsim_error cause;
    status = circuit_finish(circuit, &cause);
    if (status == STOCHSIM_OK)
        status = circuit_start_plans(circuit, &cause);
    if (status == STOCHSIM_OK)
        status = circuit_review(circuit, options, &cause);
    return status == STOCHSIM_OK ? status
                                 : FAIL(error, status, "%s: %s", circuit->name, cause.message);
}

static stochsim_status make_circuit(const char *name, origin from, const stochsim_options *options,
                                    stochsim_circuit **circuit, stochsim_error *error) {
    *circuit = circuit_new(name);
    stochsim_status status =
        *circuit ? run_script(*circuit, &from, options, error) : NO_MEMORY(error);
    if (status != STOCHSIM_OK) {
        stochsim_circuit_free(*circuit);
        *circuit = NULL;
    }
    return status;
}

stochsim_status stochsim_circuit_from_lua(const char *name, const char *text, size_t n_bytes,
                                          const stochsim_options *options,
                                          stochsim_circuit **circuit, stochsim_error *error) {
    return make_circuit(name, (origin){text, n_bytes, NULL}, options, circuit, error);
}

stochsim_status stochsim_circuit_from_element(const char *name, const stochsim_options *options,
                                              stochsim_circuit **circuit, stochsim_error *error) {
    const element *e = element_named(name);
    if (e)
        return make_circuit(name, (origin){.element = e}, options, circuit, error);
    *circuit = NULL;
    name_search search = {.typed = name};
    for (size_t i = 0; element_at(i); i++)
        offer_name(&search, element_at(i)->topic.name);
    describe_error(error, "unknown element '%s'", name);
    suggest_name(error, &search);
    return STOCHSIM_INVALID;
}

typedef struct {
    const uint32_t *codes;
    double *values;
} exact_call;

static int fail_on_unknown_input(lua_State *lua) {
    script_fail(lua, "the exact model asks for '%s', which is not an input",
                luaL_tolstring(lua, 2, NULL));
}

/* The model finds an input's value under its name, and under its handle. */
static void push_values(lua_State *lua, const stochsim_circuit *circuit, const uint32_t *codes) {
    if (!luaL_getsubtable(lua, LUA_REGISTRYINDEX, EXACT_VALUES)) {
        lua_newtable(lua);
        lua_pushcfunction(lua, fail_on_unknown_input);
        lua_setfield(lua, -2, "__index");
        lua_setmetatable(lua, -2);
    }
    lua_getfield(lua, LUA_REGISTRYINDEX, INPUT_HANDLES);
    for (size_t i = 0; i < circuit->inputs.count; i++) {
        double value = stochsim_decode(&circuit->inputs.items[i], codes[i]);
        lua_pushnumber(lua, value);
        lua_setfield(lua, -3, circuit->inputs.items[i].name);
        lua_rawgeti(lua, -1, (lua_Integer)i + 1);
        lua_pushnumber(lua, value);
        lua_rawset(lua, -4);
    }
    lua_pop(lua, 1);
}

/* True and false are 1 and 0 for a mask, and otherwise the two ends of a stream's range. */
static double value_of_truth(const stochsim_output *output, bool is_true) {
    double zeros = stochsim_output_value(output, 0, 1), ones = stochsim_output_value(output, 1, 1);
    return output->is_mask ? is_true : is_true ? MAX(zeros, ones) : MIN(zeros, ones);
}

/* A model returns its values in the outputs' order, or one table of them by name. */
static int run_model(lua_State *lua) {
    const exact_call *wanted = lua_touserdata(lua, 1);
    const stochsim_circuit *circuit = script_of(lua)->circuit;
    lua_settop(lua, 0);
    lua_getfield(lua, LUA_REGISTRYINDEX, EXACT_MODEL);
    push_values(lua, circuit, wanted->codes);
    lua_call(lua, 1, LUA_MULTRET);
    size_t n_results = (size_t)lua_gettop(lua);
    luaL_checkstack(lua, LUA_MINSTACK, NULL);
    for (size_t o = 0; o < circuit->outputs.count; o++) {
        if (n_results && lua_istable(lua, 1)) {
            if (!push_field(lua, 1, circuit->outputs.items[o].name))
                lua_rawgeti(lua, 1, (lua_Integer)o + 1);
        } else if (o < n_results) {
            lua_pushvalue(lua, (int)o + 1);
        } else {
            break;
        }
        const stochsim_output *output = &circuit->outputs.items[o];
        if (lua_isboolean(lua, -1) && output->is_mask && (output->above < 0 || output->above >= 1))
            script_fail(lua,
                        "true and false stand for 1 and 0, which `above` = %s cannot tell apart; "
                        "return the value of '%s'",
                        text_of_number(output->above).text, output->name);
        if (lua_isboolean(lua, -1))
            wanted->values[o] = value_of_truth(output, lua_toboolean(lua, -1));
        else if (lua_type(lua, -1) == LUA_TNUMBER)
            wanted->values[o] = lua_tonumber(lua, -1);
        else if (!lua_isnil(lua, -1))
            script_fail(lua, "the exact model must return numbers or booleans, not %s",
                        describe_value(lua, -1));
        lua_pop(lua, 1);
    }
    return 0;
}

stochsim_status stochsim_exact(const stochsim_circuit *circuit, const uint32_t *codes,
                               double *values, stochsim_error *error) {
    for (size_t o = 0; o < circuit->outputs.count; o++)
        values[o] = NAN;
    TRY(circuit_check_codes(circuit, codes, error));
    if (!circuit->summary.has_exact)
        return STOCHSIM_OK;
    return sandbox_call(circuit->model, run_model, &(exact_call){codes, values}, error);
}
