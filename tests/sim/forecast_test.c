#include "tests/support.h"

#include "sim/engines/cpu/cpu.h"
#include "sim/engines/cpu/machine.h"
#include "sim/engines/engine.h"
#include "sim/engines/forecast.h"
#include "sim/settings/options.h"

typedef struct {
    stochsim_block block;
    uint32_t length;
    stochsim_work work;
    engine_pass pass;
    _Atomic size_t n_written;
    double handover_at;
} test_pass;

static void no_codes(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    (void)context, (void)input;
    memset(codes, 0, span.n_lanes * sizeof *codes);
}

static void count_lanes(void *context, stochsim_span span, size_t length_index, size_t output,
                        const uint64_t *counts) {
    (void)length_index, (void)output, (void)counts;
    ((test_pass *)context)->n_written += span.n_lanes;
}

static test_pass *pass_of(const char *circuit, size_t n_lanes, uint32_t length) {
    test_pass *t = test_alloc(1, sizeof *t);
    plan *p = NULL;
    t->block.n_lanes = n_lanes;
    t->length = length;
    t->work = (stochsim_work){&t->block, 1, &t->length, 1, no_codes, count_lanes, NULL, t};
    cr_assert_eq(engine_plan(engine_of(""), build(circuit, ""),
                             (fault_request){&options_of("")->values, .length = length}, &p,
                             &t->pass.numbers, NULL),
                 STOCHSIM_OK);
    t->pass.faulted = &p->faulted;
    t->pass.program = &p->program;
    t->pass.work = &t->work;
    plan_release(p); /* The circuit keeps it. */
    return t;
}

Test(forecast, a_gpu_gets_many_lanes_with_work_in_each) {
    const work_forecast machine = {&path_baseline, .n_threads = 16};
    cr_expect(suits_gpu(&machine, &pass_of("apps/lib/circuits/fsm.lua", 1 << 20, 256)->pass));
    cr_expect_not(suits_gpu(&machine, &pass_of("apps/lib/circuits/fsm.lua", 4096, 1 << 30)->pass));
    cr_expect_not(suits_gpu(&machine, &pass_of("apps/lib/circuits/fsm.lua", 1 << 30, 1)->pass));
}

Test(forecast, a_slow_cpu_and_a_small_kernel_make_a_gpu_worth_starting) {
    const schedule *small = pass_of("apps/lib/circuits/fsm.lua", 1, 1)->pass.program;
    const schedule *large = pass_of("apps/lib/circuits/kde.lua", 1, 1)->pass.program;
    work_forecast machine = {&path_baseline, 1, .seen_operations = 1e9};
    cr_expect_not(is_worth_a_kernel(&machine, small));
    machine.timed_seconds = 0.1;
    machine.timed_operations = 1e8;
    cr_expect(is_worth_a_kernel(&machine, small));
    cr_expect_not(is_worth_a_kernel(&machine, large));
    machine.foreseen_operations = 1e10;
    cr_expect(is_worth_a_kernel(&machine, large));
}

static bool is_due(void *context, double share_done) {
    return share_done > ((test_pass *)context)->handover_at;
}

static delivery run_until(test_pass *t, double handover_at) {
    t->handover_at = handover_at;
    delivery delivered = {0};
    cpu_runner runner = {&path_baseline, &(thread_team){.most_threads = 1},
                         .handover = {is_due, t, false}};
    cr_assert_eq(cpu_run(&runner, &t->pass, &delivered, NULL), STOCHSIM_OK);
    return delivered;
}

/* The first tile is far too long to finish. */
Test(forecast, a_handover_drops_tiles_that_have_given_nothing) {
    test_pass *t = pass_of("apps/lib/circuits/fsm.lua", 10000, 1 << 30);
    cr_expect_eq(run_until(t, 0).end.lane, 0);
    cr_expect_eq(t->n_written, 0);
}

Test(forecast, a_handover_lets_a_tile_finish_once_counts_are_out) {
    size_t tile_lanes = (size_t)path_baseline.n_units * STOCHSIM_UNIT_LANES;
    test_pass *t = pass_of("apps/lib/circuits/fsm.lua", 10 * tile_lanes, 100000);
    cr_expect_eq(run_until(t, 0.11).end.lane, 2 * tile_lanes);
    cr_expect_eq(t->n_written, 2 * tile_lanes);
}
