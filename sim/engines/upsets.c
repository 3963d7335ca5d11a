/* Runs with one fault in each lane. Two further inputs tell a lane where and when. A source serves
 * all the lanes of a block, so an upset there gets a block of its own, in a second pass. */
#include "sim/engines/alike.h"
#include "sim/engines/engine.h"
#include "sim/engines/guard.h"
#include "sim/engines/progress.h"
#include "sim/faults/strike.h"

enum { LANES = STOCHSIM_UNIT_LANES, MOST_BLOCKS = 1 << 14 };

typedef struct {
    pass_progress progress;
    const stochsim_upset *upsets;
    size_t n_inputs;
    uint32_t n_runs, run_cycles;
    bool is_second_pass;
    stochsim_block *blocks;
    source_upset *in_sources;
} upset_run;

uint64_t stochsim_count_upset_cycles(const stochsim_options *options, uint32_t length) {
    const settings *values = &options->values;
    return is_stuck(values->fault_model) ? 1 : (uint64_t)length * MAX(values->protect.n_repeats, 1);
}

/* In the second pass, a block ends with the lane that it is for. */
static stochsim_span span_in_whole(const upset_run *r, stochsim_span span) {
    if (r->is_second_pass)
        span.lane += r->blocks[span.block].first_lane - r->progress.whole->blocks->first_lane;
    span.block = 0;
    return span;
}

static void read_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const upset_run *r = context;
    span = span_in_whole(r, span);
    if (input < r->n_inputs) {
        r->progress.whole->read(r->progress.whole->context, span, input, codes);
        return;
    }
    for (size_t i = 0; i < span.n_lanes; i++) {
        stochsim_upset upset = r->upsets[span.lane + i];
        uint32_t run = r->n_runs > 1 ? upset.cycle / r->run_cycles : 0;
        codes[i] =
            input == r->n_inputs ? upset.site * r->n_runs + run : upset.cycle - run * r->run_cycles;
    }
}

static void write_counts(void *context, stochsim_span span, size_t length_index, size_t output,
                         const uint64_t *counts) {
    const upset_run *r = context;
    size_t n_others = r->is_second_pass ? span.n_lanes - 1 : 0;
    span = span_in_whole(r, span);
    span.lane += n_others;
    span.n_lanes -= n_others;
    r->progress.whole->write(r->progress.whole->context, span, length_index, output,
                             counts + n_others);
}

static source_upset aim_at_source(const upset_run *r, const faulted_circuit *faulted,
                                  const fault_site *at, uint32_t cycle) {
    size_t run = r->n_runs > 1 ? cycle / r->run_cycles : 0;
    source_upset aimed = {
        faulted->sources_of_runs[run * faulted->sites.circuit->net.sources.count + at->owner],
        .cycle = cycle - (uint32_t)run * r->run_cycles};
    aimed.bits[at->bit / SOURCE_BITS] = 1U << at->bit % SOURCE_BITS;
    return aimed;
}

static stochsim_status run_passes(upset_run *r, stochsim_engine *engine, const plan *p,
                                  run_numbers numbers, const fault_site **selected,
                                  stochsim_error *error) {
    const stochsim_block *block = r->progress.whole->blocks;
    uint64_t n_in_sources = 0;
    for (uint64_t lane = 0; lane < block->n_lanes; lane++)
        n_in_sources += selected[r->upsets[lane].site]->kind == SITE_SOURCE;
    /* A block takes about as long as a tile of a thousand lanes. */
    double block_share = 1000 / ((double)block->n_lanes + 1000 * (double)n_in_sources);
    stochsim_work work = {
        block, 1, r->progress.whole->lengths, 1, read_codes, write_counts, report_pass_progress, r};
    r->progress.share = 1 - block_share * (double)n_in_sources;
    TRY(run_alike_lanes_once(engine, p, &numbers, &work, NULL, error));
    r->is_second_pass = true;
    numbers.upsets = r->in_sources;
    work.blocks = r->blocks;
    for (uint64_t lane = 0; n_in_sources; n_in_sources -= work.n_blocks) {
        for (work.n_blocks = 0; work.n_blocks < MIN(n_in_sources, MOST_BLOCKS); lane++) {
            const fault_site *at = selected[r->upsets[lane].site];
            if (at->kind != SITE_SOURCE)
                continue;
            r->in_sources[work.n_blocks] = aim_at_source(r, &p->faulted, at, r->upsets[lane].cycle);
            r->blocks[work.n_blocks++] =
                (stochsim_block){block->trial, block->frame,
                                 block->first_lane + lane - lane % LANES, lane % LANES + 1};
        }
        r->progress.share_before += r->progress.share;
        r->progress.share = block_share * (double)work.n_blocks;
        TRY(engine_run(engine, p, &numbers, &work, NULL, NULL, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status run_plan(upset_run *r, stochsim_engine *engine, const plan *p,
                                const stochsim_options *options, const run_numbers *numbers,
                                arena *memory, stochsim_error *error) {
    const site_map *sites = &p->faulted.sites;
    uint64_t n_cycles = stochsim_count_upset_cycles(options, r->run_cycles);
    for (uint64_t lane = 0; lane < r->progress.whole->blocks->n_lanes; lane++)
        if (r->upsets[lane].site >= sites->n_selected || r->upsets[lane].cycle >= n_cycles)
            return INVALID(error, "an upset is past the last site or cycle");
    const fault_site **selected = ARENA_ARRAY(memory, const fault_site *, sites->n_selected);
    r->blocks = ARENA_ARRAY(memory, stochsim_block, MOST_BLOCKS);
    r->in_sources = ARENA_ARRAY(memory, source_upset, MOST_BLOCKS);
    if (!selected || !r->blocks || !r->in_sources)
        return NO_MEMORY(error);
    EACH (s, sites->list)
        if (s->selected)
            selected[s->ordinal] = s;
    r->n_runs = count_aimed_runs(sites, options->values.fault_model);
    return run_passes(r, engine, p, *numbers, selected, error);
}

static stochsim_status run_upsets(circuit_use use, stochsim_engine *engine,
                                  const stochsim_circuit *circuit, const stochsim_options *options,
                                  const stochsim_work *work, const stochsim_upset *upsets,
                                  stochsim_error *error) {
    const settings *values = &options->values;
    bool has_lanes = false;
    if (work->n_blocks != 1 || work->n_lengths != 1)
        return INVALID(error, "upsets take one block and one length");
    if (values->fault_rate > 0 || values->fault_model == FAULT_BURST)
        return INVALID(error,
                       "an upset is a single fault, so it takes no fault-rate and no bursts");
    TRY(check_work(work, &has_lanes, error));
    if (!has_lanes)
        return STOCHSIM_OK;
    plan *p = NULL;
    run_numbers numbers;
    TRY(engine_plan(engine, circuit, (fault_request){values, work->lengths[0], .use = use}, &p,
                    &numbers, error));
    arena memory = {0};
    upset_run r = {{.whole = work}, upsets, circuit->inputs.count, .run_cycles = work->lengths[0]};
    stochsim_status status = run_plan(&r, engine, p, options, &numbers, &memory, error);
    arena_free(&memory);
    plan_release(p);
    return status;
}

stochsim_status stochsim_run_upsets(stochsim_engine *engine, const stochsim_circuit *circuit,
                                    const stochsim_options *options, const stochsim_work *work,
                                    const stochsim_upset *upsets, stochsim_error *error) {
    return run_upsets(FOR_UPSETS, engine, circuit, options, work, upsets, error);
}

stochsim_status stochsim_compare_upsets(stochsim_engine *engine, const stochsim_circuit *circuit,
                                        const stochsim_options *options, const stochsim_work *work,
                                        const stochsim_upset *upsets, stochsim_error *error) {
    return run_upsets(FOR_COMPARED_UPSETS, engine, circuit, options, work, upsets, error);
}
