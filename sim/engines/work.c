/* Work from reset: one pass, or one for each length where the length changes the bits. */
#include "sim/engines/alike.h"
#include "sim/engines/engine.h"
#include "sim/engines/guard.h"
#include "sim/engines/progress.h"

typedef struct {
    const stochsim_circuit *circuit;
    const settings *values;
    const pixel_source *pixels; /* May be NULL. */
    bool trials_are_lanes, simulates_every_lane;
} work_request;

/* One length of some work, presented as work of its own. */
typedef struct {
    pass_progress progress;
    size_t length_index;
} one_length;

static void read_one(void *context, stochsim_span span, size_t input, uint32_t *codes) {
    const stochsim_work *whole = ((one_length *)context)->progress.whole;
    whole->read(whole->context, span, input, codes);
}

static void write_one(void *context, stochsim_span span, size_t length_index, size_t output,
                      const uint64_t *counts) {
    const one_length *part = context;
    part->progress.whole->write(part->progress.whole->context, span,
                                part->length_index + length_index, output, counts);
}

/* Sets *is_done to false, and runs nothing, if these lengths cannot share a pass. */
static stochsim_status run_together(stochsim_engine *engine, const work_request *order,
                                    const stochsim_work *work, bool *is_done,
                                    stochsim_error *error) {
    run_numbers numbers;
    plan *p = NULL;
    fault_request request = {order->values, .length = work->lengths[work->n_lengths - 1]};
    TRY(engine_plan(engine, order->circuit, request, &p, &numbers, error));
    numbers.trials_are_lanes = order->trials_are_lanes;
    *is_done = work->n_lengths == 1 || !p->faulted.depends_on_length;
    stochsim_status status = STOCHSIM_OK;
    if (*is_done && order->simulates_every_lane)
        status = engine_run(engine, p, &numbers, work, NULL, order->pixels, error);
    else if (*is_done)
        status = run_alike_lanes_once(engine, p, &numbers, work, order->pixels, error);
    plan_release(p);
    return status;
}

static stochsim_status run_each_length(stochsim_engine *engine, const work_request *order,
                                       const stochsim_work *work, stochsim_error *error) {
    double total = 0;
    for (size_t i = 0; i < work->n_lengths; i++)
        total += work->lengths[i];
    one_length part = {.progress.whole = work};
    for (; part.length_index < work->n_lengths; part.length_index++) {
        const uint32_t *length = &work->lengths[part.length_index];
        part.progress.share_before += part.progress.share;
        part.progress.share = *length / total;
        stochsim_work one = {work->blocks, work->n_blocks,       length, 1, read_one,
                             write_one,    report_pass_progress, &part};
        TRY(run_together(engine, order, &one, &(bool){false}, error));
    }
    return STOCHSIM_OK;
}

static stochsim_status run_work(stochsim_engine *engine, const work_request *order,
                                const stochsim_work *work, stochsim_error *error) {
    bool has_lanes = false, is_done = false;
    TRY(check_work(work, &has_lanes, error));
    if (!has_lanes || !work->n_lengths)
        return STOCHSIM_OK;
    TRY(run_together(engine, order, work, &is_done, error));
    return is_done ? STOCHSIM_OK : run_each_length(engine, order, work, error);
}

stochsim_status stochsim_run_work(stochsim_engine *engine, const stochsim_circuit *circuit,
                                  const stochsim_options *options, const stochsim_work *work,
                                  stochsim_error *error) {
    work_request order = {circuit, &options->values, .simulates_every_lane = true};
    return run_work(engine, &order, work, error);
}

stochsim_status stochsim_run_trials(stochsim_engine *engine, const stochsim_circuit *circuit,
                                    const stochsim_options *options, const stochsim_work *work,
                                    stochsim_error *error) {
    work_request order = {circuit, &options->values,
                          .trials_are_lanes = !circuit->summary.numbers_per_trial};
    return run_work(engine, &order, work, error);
}

stochsim_status stochsim_run_pictures(stochsim_engine *engine, const stochsim_circuit *circuit,
                                      const stochsim_options *options, const stochsim_work *work,
                                      const stochsim_known_picture *pictures, size_t n_ages,
                                      stochsim_error *error) {
    pixel_source pixels = {.pictures = pictures, .n_ages = n_ages};
    TRY(pixels_check(&pixels, circuit, work, error));
    return run_work(engine, &(work_request){circuit, &options->values, .pixels = &pixels}, work,
                    error);
}

stochsim_status stochsim_run_masks(stochsim_engine *engine, const stochsim_circuit *circuit,
                                   const stochsim_options *options, const stochsim_work *work,
                                   const stochsim_packed_mask *masks, stochsim_error *error) {
    pixel_source pixels = {.masks = masks};
    TRY(pixels_check(&pixels, circuit, work, error));
    return run_work(engine, &(work_request){circuit, &options->values, .pixels = &pixels}, work,
                    error);
}
