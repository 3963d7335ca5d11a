/* The engine `reference`: one unit after another. A unit carries its states, then its generators.
 */
#include "sim/engines/reference/reference.h"

#include <string.h>

enum { LANES = STOCHSIM_UNIT_LANES, CYCLES_BETWEEN_REPORTS = 1024 };

typedef uint64_t lane_counts[LANES];

typedef struct {
    const engine_pass *pass;
    reference_unit unit;
    lane_counts *counts;
    stochsim_span span;
    double share_before, share; /* Of all the work: what precedes this unit, and its own. */
} unit_run;

static void move_carried(unit_run *r, bool is_loading) {
    const carried_state *carried = r->pass->carried;
    reference_unit *unit = &r->unit;
    size_t state_bytes = unit->n_states * sizeof *unit->states;
    size_t generator_bytes = unit->n_generators * sizeof *unit->generators;
    size_t offset = (size_t)(r->span.lane / LANES) * (state_bytes + generator_bytes);
    if (is_loading) {
        const char *before = (const char *)carried->before + offset;
        memcpy(unit->states, before, state_bytes);
        memcpy(unit->generators, before + state_bytes, generator_bytes);
    } else {
        char *after = (char *)carried->after + offset;
        memcpy(after, unit->states, state_bytes);
        memcpy(after + state_bytes, unit->generators, generator_bytes);
    }
}

static void step_with_streams(unit_run *r) {
    const carried_state *carried = r->pass->carried;
    reference_unit *unit = &r->unit;
    const netlist *net = &unit->faulted->net;
    size_t place = unit->cycle * carried->n_units + (size_t)(r->span.lane / LANES);
    for (size_t s = 0; s < net->n_fed_streams; s++)
        for (size_t lane = 0; lane < LANES; lane++)
            unit->fed[s][lane] = carried->fed[s][place] >> lane & 1U;
    reference_step(unit);
    for (size_t p = 0; p < net->probes.count; p++) {
        carried->watched[p][place] = 0;
        for (size_t lane = 0; lane < LANES; lane++)
            carried->watched[p][place] |= (uint32_t)unit->bits[net->probes.items[p]][lane] << lane;
    }
}

static bool keep_going(const unit_run *r) {
    const stochsim_work *work = r->pass->work;
    return !work->progress || r->unit.cycle % CYCLES_BETWEEN_REPORTS ||
           work->progress(work->context,
                          r->share_before + r->share * r->unit.cycle / pass_cycles(r->pass));
}

static stochsim_status run_unit(unit_run *r) {
    reference_unit *unit = &r->unit;
    const stochsim_work *work = r->pass->work;
    const netlist *net = &unit->faulted->net;
    stochsim_block block = work->blocks[r->span.block];
    block.first_lane += r->span.lane;
    if (r->pass->numbers.own_sources)
        unit->run.own_sources = r->pass->numbers.own_sources + r->span.block;
    if (r->pass->numbers.upsets)
        unit->run.upsets = r->pass->numbers.upsets + r->span.block;
    reference_restart(unit, block);
    if (r->pass->carried)
        memcpy(r->unit.sequences, r->pass->carried->sequences,
               r->unit.faulted->net.sources.count * sizeof(sequence));
    if (pass_resumes(r->pass))
        move_carried(r, true);
    for (size_t i = 0; i < net->n_inputs; i++)
        work->read(work->context, r->span, i, unit->codes[i]);
    memset(r->counts, 0, net->outputs.count * sizeof *r->counts);
    for (size_t next = 0; next < work->n_lengths; next += unit->cycle == work->lengths[next]) {
        if (!keep_going(r))
            return STOCHSIM_CANCELLED;
        if (r->pass->carried)
            step_with_streams(r);
        else
            reference_step(unit);
        for (size_t o = 0; o < net->outputs.count; o++) {
            for (size_t lane = 0; lane < r->span.n_lanes; lane++)
                r->counts[o][lane] += reference_bus(unit, &net->outputs.items[o], lane);
            if (unit->cycle == work->lengths[next])
                work->write(work->context, r->span, next, o, r->counts[o]);
        }
    }
    if (r->pass->carried)
        move_carried(r, false);
    return STOCHSIM_OK;
}

stochsim_status reference_run(const engine_pass *pass, stochsim_error *error) {
    const stochsim_work *work = pass->work;
    arena memory = {0};
    unit_run r = {pass, reference_new(pass->faulted, &pass->numbers, &memory),
                  .counts = ARENA_ARRAY(&memory, lane_counts, pass->faulted->net.outputs.count)};
    stochsim_status status = memory.failed ? NO_MEMORY(error) : STOCHSIM_OK;
    for (size_t b = 0; b < work->n_blocks; b++) {
        uint64_t n_lanes = work->blocks[b].n_lanes;
        for (uint64_t lane = 0; lane < n_lanes && status == STOCHSIM_OK; lane += LANES) {
            double per_lane = 1 / (double)work->n_blocks / (double)n_lanes;
            r.span = (stochsim_span){b, lane, (size_t)MIN(n_lanes - lane, LANES)};
            r.share_before = (double)b / (double)work->n_blocks + (double)lane * per_lane;
            r.share = (double)r.span.n_lanes * per_lane;
            status = run_unit(&r);
        }
    }
    arena_free(&memory);
    return status;
}
