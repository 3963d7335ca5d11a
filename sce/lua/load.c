/* Builds circuits from Lua. */
#include "sce/lua/script.h"
#include "sim/support/digest.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *text;
    size_t n_bytes;
    const element *element; /* In place of the text. */
    stochsim_model *model;  /* NULL, or an exact model from outside the text. */
    void *model_context;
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
    bind_builder(lua);
    bind_modules(lua);
    if (from->element) {
        sandbox_load_embedded(lua, "sce/lua/element_circuit.lua");
        push_element_description(lua, from->element);
    } else {
        load_text(lua, from->text, from->n_bytes);
    }
    lua_call(lua, from->element != NULL, 0);
    return 0;
}

static void free_script(void *model) {
    script *s = model;
    if (s->lua)
        lua_close(s->lua);
    stochsim_builder_free(s->builder);
    free(s);
}

static uint64_t digest_of_model(const script *s, const origin *from) {
    uint64_t digest = options_data_digest(s->builder->options) + s->circuit->summary.modules_digest;
    digest = from->element ? digest_text(digest, from->element->topic.name)
                           : digest_bytes(digest, from->text, from->n_bytes);
    EACH (param, s->circuit->params)
        digest = digest_text(digest, param->value);
    return digest;
}

static stochsim_status run_script(script *s, origin *from, stochsim_circuit **circuit,
                                  stochsim_error *error) {
    sandbox_start(s);
    if (!s->lua || !s->builder)
        return NO_MEMORY(error);
    s->circuit = s->builder->draft.circuit;
    stochsim_status status = sandbox_call(s, build, from, error);
    if (status == STOCHSIM_INVALID && s->circuit->printed.count)
        extend_error(error, " (last printed: %s)", s->last_printed.message);
    TRY(status);
    if (from->model)
        stochsim_set_model(s->builder, from->model, from->model_context, NULL);
    TRY(stochsim_builder_finish(s->builder, circuit, error));
    if (!from->model)
        s->circuit->summary.model_digest = digest_of_model(s, from);
    s->circuit->summary.text_digest = from->text ? digest_bytes(0, from->text, from->n_bytes) : 0;
    return STOCHSIM_OK;
}

static stochsim_status make_circuit(const char *name, origin from, const stochsim_options *options,
                                    stochsim_circuit **circuit, stochsim_error *error) {
    *circuit = NULL;
    script *s = calloc(1, sizeof *s);
    if (!s)
        return NO_MEMORY(error);
    s->builder = stochsim_builder_new(name, options);
    stochsim_status status = run_script(s, &from, circuit, error);
    if (*circuit && (*circuit)->summary.has_exact && !from.model)
        (*circuit)->model.free = free_script;
    else
        free_script(s);
    return status;
}

stochsim_status stochsim_circuit_from_lua(const char *name, const char *text, size_t n_bytes,
                                          const stochsim_options *options,
                                          stochsim_circuit **circuit, stochsim_error *error) {
    return make_circuit(name, (origin){.text = text, .n_bytes = n_bytes}, options, circuit, error);
}

stochsim_status stochsim_circuit_with_model(const char *name, const char *text, size_t n_bytes,
                                            stochsim_model *model, void *context,
                                            const stochsim_options *options,
                                            stochsim_circuit **circuit, stochsim_error *error) {
    origin from = {.text = text, .n_bytes = n_bytes, .model = model, .model_context = context};
    return make_circuit(name, from, options, circuit, error);
}

stochsim_status stochsim_circuit_from_element(const char *name, const stochsim_options *options,
                                              stochsim_circuit **circuit, stochsim_error *error) {
    const element *e = element_named(name);
    if (e)
        return make_circuit(name, (origin){.element = e}, options, circuit, error);
    *circuit = NULL;
    return refuse_unknown_element(name, error);
}
