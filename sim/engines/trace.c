/* One lane's wires, cycle by cycle. */
#include "sim/engines/reference/reference.h"

#include <string.h>

static stochsim_status force_wires(const stochsim_circuit *circuit, const char *const *forced,
                                   reference_unit *unit, stochsim_error *error) {
    for (size_t i = 0; forced && i < circuit->sites.count; i++) {
        if (!forced[i])
            continue;
        if (!forced[i][0] || forced[i][strspn(forced[i], "01")])
            return INVALID(error, "the bits for %s must be 0s and 1s, not '%s'",
                           circuit->sites.items[i].name, forced[i]);
        unit->forced[faulted_wire(unit->faulted, circuit->sites.items[i].node)] = forced[i];
    }
    return STOCHSIM_OK;
}

stochsim_status stochsim_trace(const stochsim_circuit *circuit, const stochsim_options *options,
                               const uint32_t *codes, const char *const *forced,
                               stochsim_cycle_visitor *visit, void *context,
                               stochsim_error *error) {
    arena memory = {0};
    reference_unit unit;
    uint8_t *wires = ARENA_ARRAY(&memory, uint8_t, circuit->sites.count);
    stochsim_status status =
        wires ? reference_one_lane(circuit, options, codes, &memory, &unit, error)
              : NO_MEMORY(error);
    if (status == STOCHSIM_OK)
        status = force_wires(circuit, forced, &unit, error);
    while (status == STOCHSIM_OK && unit.cycle < unit.run.length) {
        reference_step(&unit);
        for (size_t i = 0; i < circuit->sites.count; i++)
            wires[i] =
                unit.bits[faulted_wire(unit.faulted, circuit->sites.items[i].node)][unit.only_lane];
        if (!visit(context, unit.cycle - 1, wires))
            break;
    }
    arena_free(&memory);
    return status;
}
