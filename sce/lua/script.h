/* The Lua front end. It translates a script's calls into the builder's, which holds the rules. The
 * script's state then stays with the circuit, for the exact model.
 *
 * Lua reports errors by a long jump, so these files allocate only from Lua.
 */
#ifndef SCE_SCRIPT_H
#define SCE_SCRIPT_H

#include "sce/builder/builder.h"

#include <lauxlib.h>
#include <lua.h>

_Static_assert(LUA_VERSION_NUM == 504, "stochsim needs Lua 5.4; on Debian that is liblua5.4-dev");

enum { MAX_SCRIPT_BYTES = 16 << 20 };

typedef struct {
    lua_State *lua;
    stochsim_builder *builder;
    stochsim_circuit *circuit; /* The builder's, finished or not. */
    stochsim_error last_printed;
    const char *doubt; /* From the exact model, for its batch. */

    /* The sandbox's accounts. */
    size_t bytes_held;
    uint64_t bytes_taken, n_hooks, n_builder_calls, n_modules;
    double deadline, cpu_deadline;
    bool is_over_memory, has_run_out; /* Of its own allowance; of the machine's memory. */
} script;

/* Tables in Lua's registry. */
#define INPUT_HANDLES "stochsim.inputs" /* index from 1: handle */
#define EXACT_MODEL "stochsim.exact"
#define EXACT_VALUES "stochsim.values"

/* sandbox.c */
script *script_of(lua_State *lua);
/* Sets s->lua, to NULL if memory runs out. */
void sandbox_start(script *s);
/* Leaves the standard functions that a circuit may use in the globals. */
void sandbox_open_libraries(lua_State *lua);
/* Calls `body` under fresh limits, with `argument` as a light userdata. */
stochsim_status sandbox_call(script *s, lua_CFunction body, void *argument, stochsim_error *error);
/* Pushes one of the library's own Lua files, as a function. */
void sandbox_load_embedded(lua_State *lua, const char *path);
/* The line of the user's file that is running, or 0. */
int script_line(lua_State *lua);
PRINTF_LIKE(2) _Noreturn void script_fail(lua_State *lua, const char *format, ...);
/* Fails with the error's message unless the status is OK. */
void script_check(lua_State *lua, stochsim_status status, const stochsim_error *error);

/* items.c. A handle is a userdata that holds a stream's, an input's or a source's item. */
#define HANDLE_TYPE "stochsim.handle"
/* Tables become lists, two deep. Their memory is pushed on the stack, where it must stay. */
stochsim_item item_at(lua_State *lua, int index);
/* The same for a table of parameters. The function under `curve_name`, if any, is sampled. */
stochsim_item params_at(lua_State *lua, int index, const char *curve_name);
stochsim_item ports_at(lua_State *lua, int index, size_t n_ports);
/* Pushes a function's samples. */
const double *sample_curve(lua_State *lua, int index);
/* NULL unless it is a string without NULs. */
const char *name_at(lua_State *lua, int index);
void push_item(lua_State *lua, stochsim_item item);

/* bind.c adds the builder's functions to the globals. */
void bind_builder(lua_State *lua);
/* The builder, told which line is calling. */
stochsim_builder *builder_of(lua_State *lua);
/* Fails if the builder has. */
int check_builder(lua_State *lua);
/* modules.c adds `module`. */
void bind_modules(lua_State *lua);
/* model.c */
stochsim_model run_lua_model;
/* describe.c pushes what element_circuit.lua needs to know. */
void push_element_description(lua_State *lua, const element *e);

#endif
