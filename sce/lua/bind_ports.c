/* A circuit's edges: input, pixel, output, cycles and exact. */
#include "sce/lua/script.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { PIXEL_BITS = 8, MAX_OFFSET = 4096, MAX_AGE = 1024 };

/* Leaves the table of inputs under the handle, or under nil. */
static bool push_known_input(lua_State *lua, const char *name) {
    lua_getfield(lua, LUA_REGISTRYINDEX, INPUT_HANDLES);
    return lua_getfield(lua, -1, name) != LUA_TNIL;
}

/* Asking twice for one input gives the same handle. */
static int push_input(lua_State *lua, stochsim_input wanted) {
    stochsim_circuit *circuit = script_of(lua)->circuit;
    if (push_known_input(lua, wanted.name)) {
        const stochsim_input *known =
            &circuit->inputs.items[((handle *)lua_touserdata(lua, -1))->index];
        if (known->n_bits != wanted.n_bits || known->bipolar != wanted.bipolar ||
            known->is_pixel != wanted.is_pixel)
            script_fail(lua, "the input '%s' was declared before, differently", wanted.name);
        return 1;
    }
    lua_pop(lua, 1);
    script_building(lua);
    if (circuit->inputs.count >= MAX_INPUTS)
        script_fail(lua, "the circuit has more than %d inputs", MAX_INPUTS);
    wanted.name = name_set_add(&circuit->input_names, &circuit->memory, wanted.name);
    APPEND(&circuit->memory, circuit->inputs, wanted);
    script_building(lua);
    push_handle(lua, (handle){.kind = HANDLE_VALUE, .index = (uint32_t)circuit->inputs.count - 1});
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, wanted.name);
    lua_pushvalue(lua, -1);
    lua_rawseti(lua, -3, (lua_Integer)circuit->inputs.count);
    return 1;
}

/* input(name, {bits, coding}) */
static int declare_input(lua_State *lua) {
    lua_settop(lua, 2);
    stochsim_input input = {.name = check_name(lua, 1, "input")};
    check_keys(lua, 2, "input", (const char *[]){"bits", "coding", NULL});
    input.age = strcmp(input.name, "previous") == 0;
    input.is_pixel = input.age || strcmp(input.name, "current") == 0;
    input.bipolar = field_is_bipolar(lua, 2);
    input.n_bits = input.is_pixel ? PIXEL_BITS : MAX_VALUE_BITS;
    if (push_field(lua, 2, "bits"))
        input.n_bits = (unsigned)check_whole(lua, -1, "input: bits", 1, MAX_VALUE_BITS);
    if (input.is_pixel && input.n_bits != PIXEL_BITS)
        script_fail(lua,
                    "the input '%s' is a pixel, which has 8 bits; sng(x, {bits = %u}) makes a "
                    "narrower generator",
                    input.name, input.n_bits);
    return push_input(lua, input);
}

static int optional_whole(lua_State *lua, int index, const char *what, int min, int max) {
    return lua_isnoneornil(lua, index) ? 0 : (int)check_whole(lua, index, what, min, max);
}

/* pixel(dx, dy, age) */
static int declare_pixel(lua_State *lua) {
    char name[MAX_NAME_BYTES];
    int dx = optional_whole(lua, 1, "pixel: dx", -MAX_OFFSET, MAX_OFFSET);
    int dy = optional_whole(lua, 2, "pixel: dy", -MAX_OFFSET, MAX_OFFSET);
    int age = optional_whole(lua, 3, "pixel: age", 0, MAX_AGE);
    int n_bytes = snprintf(name, sizeof name, "pixel_%s%d_%s%d", dx < 0 ? "m" : "", abs(dx),
                           dy < 0 ? "m" : "", abs(dy));
    if (age)
        snprintf(name + n_bytes, sizeof name - (size_t)n_bytes, "_%d", age);
    const char *usual = age ? "previous" : "current";
    return push_input(lua, (stochsim_input){dx || dy || age > 1 ? name : usual, PIXEL_BITS, false,
                                            true, dx, dy, (unsigned)age});
}

static double number_field(lua_State *lua, const char *key, double otherwise) {
    return push_field(lua, 3, key) ? check_number(lua, -1, key, -INFINITY, INFINITY) : otherwise;
}

/* Each stream of a bipolar sum brings its own -1. */
static double streams_in_bus(lua_State *lua, const bus *wires) {
    if (wires->n_bits == 1)
        return 1;
    if (!push_field(lua, 2, COUNTED_KEY))
        script_fail(lua, "only a parallel counter's bus can be a bipolar output; give another a "
                         "scale and an offset");
    return (double)check_whole(lua, -1, COUNTED_KEY, 1, MAX_STREAMS);
}

/* output(name, wire or bus, {coding, scale, offset, above}) */
static int declare_output(lua_State *lua) {
    stochsim_circuit *circuit = script_building(lua)->circuit;
    lua_settop(lua, 3);
    const char *name = check_name(lua, 1, "output");
    bus wires = check_bus(lua, 2, "output: the second argument");
    check_keys(lua, 3, "output", (const char *[]){"coding", "scale", "offset", "above", NULL});
    if (stochsim_find_output(circuit, name) != SIZE_MAX)
        script_fail(lua, "there is already an output '%s'", name);
    if (circuit->outputs.count >= MAX_OUTPUTS)
        script_fail(lua, "the circuit has more than %d outputs", MAX_OUTPUTS);
    stochsim_output output = {.n_bits = wires.n_bits, .bipolar = field_is_bipolar(lua, 3)};
    output.scale = number_field(lua, "scale", 1);
    output.offset = number_field(lua, "offset", 0);
    if (output.bipolar)
        output.offset -= output.scale * (streams_in_bus(lua, &wires) - 1);
    if (!lua_istable(lua, 3) && is_bipolar_wire(circuit, wires.bits[0]))
        warn_of_coding(circuit, script_line(lua), "this output");
    output.above = number_field(lua, "above", NAN);
    output.is_mask = !isnan(output.above);
    output.name = name_set_add(&circuit->output_names, &circuit->memory, name);
    APPEND(&circuit->memory, circuit->outputs, output);
    APPEND(&circuit->memory, circuit->net.outputs, wires);
    return 0;
}

static int fix_length(lua_State *lua) {
    script_building(lua)->circuit->summary.fixed_length =
        (uint32_t)check_whole(lua, 1, "cycles", 1, STOCHSIM_MAX_LENGTH);
    return 0;
}

static int declare_exact(lua_State *lua) {
    stochsim_circuit *circuit = script_building(lua)->circuit;
    lua_settop(lua, 1);
    if (!lua_isfunction(lua, 1))
        script_fail(lua, "exact needs a function, not %s", describe_value(lua, 1));
    if (circuit->summary.has_exact)
        script_fail(
            lua, "there is already an exact model; one function returns a value for each output");
    lua_setfield(lua, LUA_REGISTRYINDEX, EXACT_MODEL);
    circuit->summary.has_exact = true;
    return 0;
}

void bind_ports(lua_State *lua) {
    lua_newtable(lua);
    lua_setfield(lua, LUA_REGISTRYINDEX, INPUT_HANDLES);
    lua_register(lua, "input", declare_input);
    lua_register(lua, "pixel", declare_pixel);
    lua_register(lua, "output", declare_output);
    lua_register(lua, "cycles", fix_length);
    lua_register(lua, "exact", declare_exact);
}
