/* Limits a script's reach, memory and time, and gives its errors a place. */
#include "sce/lua/script.h"

#include <lualib.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* The instruction limit is the same on every machine. The other limits on time catch scripts whose
 * few instructions are slow ones, such as joining long strings. */
enum {
    HOOK_INSTRUCTIONS = 200,
    MAX_INSTRUCTIONS = 200000000,
    MAX_HELD_BYTES = 256 << 20,
    MAX_CPU_SECONDS = 5
};
static const uint64_t MAX_TAKEN_BYTES = UINT64_C(4) << 30;
static const double SECONDS_FOR_A_CALL = 2e-6; /* Of the builder; a large circuit needs them. */
static const char EMBEDDED_CHUNK[] = "=stochsim";
#define OVER_MEMORY "the script needs more than its %d MB of memory"

script *script_of(lua_State *lua) {
    void *s = NULL;
    lua_getallocf(lua, &s);
    return s;
}

static void *allocate(void *context, void *block, size_t old_size, size_t new_size) {
    script *s = context;
    old_size = block ? old_size : 0;
    if (new_size == 0) {
        free(block);
        s->bytes_held -= old_size;
        return NULL;
    }
    size_t growth = new_size - MIN(old_size, new_size);
    bool is_over =
        growth && (growth > MAX_HELD_BYTES - s->bytes_held || s->bytes_taken > MAX_TAKEN_BYTES);
    s->is_over_memory |= is_over;
    void *moved = is_over ? NULL : realloc(block, new_size);
    if (moved) {
        s->bytes_held += new_size - old_size;
        s->bytes_taken += growth;
    }
    return moved;
}

static double cpu_seconds(void) {
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

/* Reading the CPU clock is slow, so it starts only once a call has lasted a while. */
static void check_limits(lua_State *lua, lua_Debug *event) {
    (void)event;
    const double interval = 0.05;
    script *s = script_of(lua);
    bool is_late = false;
    if (seconds_now() > s->deadline) {
        s->deadline = seconds_now() + interval;
        if (s->cpu_deadline == 0)
            s->cpu_deadline = cpu_seconds() + MAX_CPU_SECONDS;
        is_late =
            cpu_seconds() >
            s->cpu_deadline + SECONDS_FOR_A_CALL * (double)MIN(s->n_builder_calls, MAX_PRIMITIVES);
    }
    if (is_late || ++s->n_hooks > MAX_INSTRUCTIONS / HOOK_INSTRUCTIONS)
        script_fail(lua,
                    "the script ran too long (%d million instructions or %d seconds); is there an "
                    "endless loop?",
                    MAX_INSTRUCTIONS / 1000000, MAX_CPU_SECONDS);
}

void sandbox_start(script *s) {
    s->lua = lua_newstate(allocate, s);
    if (s->lua)
        lua_sethook(s->lua, check_limits, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
}

void sandbox_load_embedded(lua_State *lua, const char *path) {
    const char *text = embedded_text(path);
    if (luaL_loadbufferx(lua, text, strlen(text), EMBEDDED_CHUNK, "t") != LUA_OK)
        lua_error(lua);
}

static int fail_on_unknown_name(lua_State *lua) {
    stochsim_error error;
    name_search search = {.typed = luaL_tolstring(lua, 2, NULL)};
    for (size_t i = 0; element_at(i); i++)
        offer_name(&search, element_at(i)->topic.name);
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1))
        if (lua_type(lua, -2) == LUA_TSTRING)
            offer_name(&search, lua_tostring(lua, -2));
    describe_error(&error, "unknown element or name '%s'", search.typed);
    suggest_name(&error, &search);
    script_fail(lua, "%s", error.message);
}

static int keep_printed(lua_State *lua) {
    enum { MOST_LINES = 100 };
    script *s = script_of(lua);
    stochsim_circuit *circuit = s->circuit;
    if (s->builder->is_finished)
        return 0;
    describe_error(&s->last_printed, "%s", luaL_checkstring(lua, 1));
    if (circuit->printed.count > MOST_LINES)
        return 0;
    const char *line =
        arena_printf(&circuit->memory, "%s:%d: %s", circuit->name, script_line(lua),
                     circuit->printed.count < MOST_LINES ? s->last_printed.message
                                                         : "(no more lines are shown)");
    APPEND(&circuit->memory, circuit->printed, line);
    return 0;
}

void sandbox_open_libraries(lua_State *lua) {
    static const luaL_Reg LIBRARIES[] = {{LUA_GNAME, luaopen_base},
                                         {LUA_TABLIBNAME, luaopen_table},
                                         {LUA_STRLIBNAME, luaopen_string},
                                         {LUA_MATHLIBNAME, luaopen_math}};
    for (size_t i = 0; i < COUNT_OF(LIBRARIES); i++) {
        luaL_requiref(lua, LIBRARIES[i].name, LIBRARIES[i].func, 1);
        lua_pop(lua, 1);
    }
    sandbox_load_embedded(lua, "sce/lua/prelude.lua");
    lua_pushcfunction(lua, fail_on_unknown_name);
    lua_pushcfunction(lua, keep_printed);
    lua_call(lua, 2, 0);
}

int script_line(lua_State *lua) {
    enum { DEEPEST_OWN_CALL = 64 };
    lua_Debug frame;
    for (int level = 0; level < DEEPEST_OWN_CALL && lua_getstack(lua, level, &frame); level++)
        if (lua_getinfo(lua, "Sl", &frame) && frame.currentline > 0 &&
            strcmp(frame.source, EMBEDDED_CHUNK) != 0)
            return frame.currentline;
    return 0;
}

void script_fail(lua_State *lua, const char *format, ...) {
    stochsim_error error;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    lua_pushstring(lua, error.message);
    lua_error(lua);
    __builtin_unreachable();
}

void script_check(lua_State *lua, stochsim_status status, const stochsim_error *error) {
    script *s = script_of(lua);
    s->has_run_out |= status == STOCHSIM_NO_MEMORY;
    bool adds_late =
        s->builder->is_finished && status != STOCHSIM_OK && strstr(error->message, "cannot add");
    if (status != STOCHSIM_OK)
        script_fail(lua, "%s%s", error->message,
                    adds_late ? "; Lua's own functions are math.abs, math.min and so on" : "");
}

/* The user's chunk has an empty name, because Lua would cut a long one short. So Lua's own messages
 * start ":LINE:", and this gives all others that form. */
static int add_line(lua_State *lua) {
    const char *message =
        lua_type(lua, 1) == LUA_TSTRING ? lua_tostring(lua, 1) : "the script raised an error";
    size_t prefix = sizeof EMBEDDED_CHUNK - 2;
    if (strncmp(message, EMBEDDED_CHUNK + 1, prefix) == 0 && strchr(message, ' '))
        message = strchr(message, ' ') + 1;
    int line = script_line(lua);
    if (message[0] == ':')
        lua_pushstring(lua, message);
    else if (line)
        lua_pushfstring(lua, ":%d: %s", line, message);
    else
        lua_pushfstring(lua, ": %s", message);
    return 1;
}

stochsim_status sandbox_call(script *s, lua_CFunction body, void *argument, stochsim_error *error) {
    s->bytes_taken = s->n_hooks = s->n_builder_calls = 0;
    s->cpu_deadline = 0;
    s->is_over_memory = s->has_run_out = false;
    s->deadline = seconds_now() + 0.01;
    lua_settop(s->lua, 0);
    lua_pushcfunction(s->lua, add_line);
    lua_pushcfunction(s->lua, body);
    lua_pushlightuserdata(s->lua, argument);
    /* Lua compares, converts and cases text by the locale. */
    locale_t hosts_locale = enter_c_locale();
    int result = lua_pcall(s->lua, 1, 0, 1);
    leave_c_locale(hosts_locale);
    if (result == LUA_OK)
        return STOCHSIM_OK;
    if (result == LUA_ERRMEM && s->is_over_memory)
        return INVALID(error, "%s: " OVER_MEMORY, s->circuit->name, MAX_HELD_BYTES >> 20);
    if (result == LUA_ERRMEM || s->has_run_out)
        return NO_MEMORY(error);
    return INVALID(error, "%s%s%s", s->circuit->name, result == LUA_ERRRUN ? "" : ": ",
                   lua_tostring(s->lua, -1));
}
