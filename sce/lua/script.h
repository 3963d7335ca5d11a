/* The Lua front end. A script runs once to build its circuit; its state then stays with the
 * circuit, for the exact model.
 *
 * Lua reports errors by a long jump, so these files allocate only from Lua or the circuit's arena.
 */
#ifndef SCE_SCRIPT_H
#define SCE_SCRIPT_H

#include "sce/elements/element.h"

#include <lauxlib.h>
#include <lua.h>

enum {
    MAX_INPUTS = 4096,
    MAX_OUTPUTS = 4096,
    MAX_CIRCUIT_PARAMS = 256,
    MAX_SCRIPT_BYTES = 16 << 20
};

typedef struct {
    wire flip_flop;
    int line;
    bool is_set;
} script_register;

typedef struct {
    lua_State *lua;
    builder builder;
    stochsim_circuit *circuit;
    stochsim_options *options; /* A copy, as the exact model may ask for parameters later. */
    bool is_built;             /* Then only the exact model runs. */
    LIST(script_register) registers;
    uint32_t n_source_handles;
    stochsim_error last_printed;
    uint32_t last_wholes[MAX_PARAMS]; /* The parameters of the last element, as it settled them. */

    /* The sandbox's accounts. */
    size_t bytes_held;
    uint64_t bytes_taken, n_hooks;
    double deadline, cpu_deadline;
    bool is_over_memory;
} script;

/* Tables in Lua's registry. */
#define WIRE_NAMES "stochsim.wires"     /* name: wire */
#define INPUT_HANDLES "stochsim.inputs" /* name, and index from 1: handle */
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
/* Fails with the error's message, after "who: " unless that is NULL, unless the status is OK. */
void script_check(lua_State *lua, const char *who, stochsim_status status,
                  const stochsim_error *error);
/* Counts memory that the circuit takes on the script's behalf towards the script's limit. */
void script_charge(lua_State *lua, size_t n_bytes);
/* The script, for a function that adds to the circuit. */
script *script_building(lua_State *lua);

/* arguments.c: `what` names the argument in messages. */
typedef struct {
    enum { HANDLE_WIRE, HANDLE_VALUE, HANDLE_SOURCE } kind;
    uint32_t index;       /* The wire, the input, or a source's serial number. */
    uint32_t as_register; /* 1 + its place in `registers`, or 0. */
    number_view *source;
} handle;

#define HANDLE_TYPE "stochsim.handle"
/* In a parallel counter's bus, the number of streams that it counts. */
#define COUNTED_KEY "inputs"

void push_handle(lua_State *lua, handle h);
void push_bus(lua_State *lua, const bus *b);
/* NULL unless the value is a handle of this kind. */
handle *to_handle(lua_State *lua, int index, unsigned kind);
const char *describe_value(lua_State *lua, int index);
wire check_stream(lua_State *lua, int index, const char *what);
/* A stream, or an array of them. The result is on Lua's stack. */
const wire *check_streams(lua_State *lua, int index, const char *what, size_t most,
                          size_t *n_streams);
bus check_bus(lua_State *lua, int index, const char *what);
double check_number(lua_State *lua, int index, const char *what, double min, double max);
int64_t check_whole(lua_State *lua, int index, const char *what, double min, double max);
/* An array of numbers or of rows of numbers, or text such as 1+2+3. The result is on Lua's stack.
 */
const double *check_list(lua_State *lua, int index, const char *what, size_t *n_items);
const char *check_name(lua_State *lua, int index, const char *what);
/* The argument must be absent, or a table whose keys are all among `known`, which ends with NULL.
 */
void check_keys(lua_State *lua, int index, const char *who, const char *const *known);
/* Pushes table[key] and returns true, or pushes nothing if the table or the key is absent. */
bool push_field(lua_State *lua, int index, const char *key);
bool field_is_bipolar(lua_State *lua, int index);

/* Each adds its functions to the globals. */
void bind_elements(lua_State *lua);
void bind_ports(lua_State *lua);
void bind_wires(lua_State *lua);
void bind_sources(lua_State *lua);
void bind_parameters(lua_State *lua);

/* Calls an element on the arguments on the stack. */
int call_element(lua_State *lua, const element *e);
int delay_source(lua_State *lua);
/* Pushes what element_circuit.lua needs to know. */
void push_element_description(lua_State *lua, const element *e);
/* Checks the registers, and gives outputs' names to their wires. */
void finish_wires(lua_State *lua);

#endif
