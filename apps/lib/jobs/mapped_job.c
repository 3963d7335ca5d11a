#include "apps/lib/jobs/mapped_job.h"

#include "apps/lib/jobs/job.h"
#include "apps/lib/jobs/pipeline.h"
#include "apps/lib/jobs/result.h"

/* A grid's neighbours differ in one input, and would switch too little. So a point is followed by a
 * random one, unless they are a signal. */
static uint32_t read_point(void *context, uint64_t point, bool is_next, size_t input) {
    const stochsim_points *points = context;
    uint64_t next = points->is_signal ? point + 1 : scatter(point, points->n_points);
    return point_code(points, input, is_next ? next % points->n_points : point);
}

static stochsim_status gather_inputs(prepared_job *job, stochsim_engine *engine,
                                     input_sample *samples, stochsim_error *error) {
    stochsim_result *result = NULL;
    if (!job->points && !job->frames)
        return check_clean_stages(job->experiment, error);
    TRY(job_prepare(job, error));
    if (job->points && !job->points->has_test_vectors)
        sample_results(samples, job->points->n_points, 0, read_point, job->points);
    stochsim_status status = job->frames ? job_run(job, engine, &result, error) : STOCHSIM_OK;
    stochsim_result_free(result);
    return status;
}

static stochsim_status map_stage(const prepared_job *job, const mapping_request *request,
                                 size_t number, stochsim_mapped_cost *total,
                                 stochsim_error *error) {
    const input_sample *sample = &job->experiment->input_samples[number];
    stochsim_experiment stage;
    stochsim_mapped_cost own;
    TRY(arena_status(&sample->memory, error));
    stochsim_status status = stage_open(job->experiment, number, &stage, error);
    if (status == STOCHSIM_OK) {
        stochsim_mapping mapping = {.n_results = sample->draws.count,
                                    .codes = sample->codes.items,
                                    .next_codes = sample->next_codes.items,
                                    .makes_mask = job->kind == JOB_SEGMENT,
                                    .mask_output = mask_output(stage.circuit),
                                    .netlist = number ? NULL : request->netlist,
                                    .switching = number ? NULL : request->switching};
        status = stochsim_map_circuit(request->library, stage.circuit, stage.options, &mapping,
                                      &own, error);
    }
    stage_close(&stage);
    TRY(status);
    return stochsim_add_mapped_cost(total, &own, 1, job->experiment->options, error);
}

static stochsim_status map_stages(prepared_job *job, const mapping_request *request,
                                  stochsim_mapped_cost *cost, stochsim_error *error) {
    const stochsim_experiment *e = job->experiment;
    TRY(check_clean_stages(e, error));
    TRY(stochsim_options_set(e->options, "fault-rate", "0", error));
    e->input_samples[0].n_inputs = e->summary->n_inputs;
    for (size_t i = 0; i < count_clean_stages(e); i++)
        e->input_samples[i + 1].n_inputs =
            stochsim_circuit_summary(e->clean->stages[i].circuit)->n_inputs;
    TRY(gather_inputs(job, request->engine, e->input_samples, error));
    for (size_t number = 0; number <= count_clean_stages(e); number++)
        TRY(map_stage(job, request, number, cost, error));
    return STOCHSIM_OK;
}

/* The inputs are those of trial 0 without faults, so that all of a design's rows agree. */
stochsim_status map_job(const prepared_job *job, const mapping_request *request,
                        stochsim_mapped_cost *cost, stochsim_error *error) {
    const stochsim_experiment *whole = job->experiment;
    input_sample samples[1 + MAX_CLEAN_STAGES] = {{0}};
    uint32_t length = whole->summary->fixed_length ? whole->summary->fixed_length : request->length;
    stochsim_experiment quiet = {.circuit = whole->circuit,
                                 .summary = whole->summary,
                                 .clean = whole->clean,
                                 .lengths = &length,
                                 .n_lengths = 1,
                                 .n_trials = 1,
                                 .rows = ROWS_SUMMARY,
                                 .is_for_upsets = whole->is_for_upsets,
                                 .is_cancelled = whole->is_cancelled,
                                 .is_part_of_study = true,
                                 .only_frame = SIZE_MAX,
                                 .input_samples = samples};
    prepared_job own = {job->kind, &quiet, job->points, .frames = job->frames};
    *cost = (stochsim_mapped_cost){0};
    stochsim_status status = options_at_length(whole, length, &quiet.options, error);
    if (status == STOCHSIM_OK)
        status = map_stages(&own, request, cost, error);
    for (size_t i = 0; i < COUNT_OF(samples); i++)
        arena_free(&samples[i].memory);
    stochsim_options_free(quiet.options);
    return status;
}

/* Six digits are more than the tools know, and hide the last bits of our sums. */
static double rounded(double value) {
    number_text digits;
    locale_t previous = enter_c_locale();
    snprintf(digits.text, sizeof digits.text, "%.6g", value);
    leave_c_locale(previous);
    return parse_number(digits.text, &value) ? value : 0;
}

void describe_mapped_cost(const stochsim_mapped_cost *cost, stochsim_table *row) {
    set_number(row, "area_um2", rounded(cost->area_um2));
    set_number(row, "delay_ns", rounded(cost->delay_ns));
    set_number(row, "energy_pj", rounded(cost->energy_pj));
    set_number(row, "period_ns", rounded(cost->period_ns));
    set_number(row, "source_area_um2", rounded(cost->source_area_um2));
    set_number(row, "leakage_pj", rounded(cost->leakage_pj_per_ns * cost->period_ns));
    set_whole(row, "energy_results", cost->n_simulated_results);
}

static stochsim_status map_into_result(prepared_job job, stochsim_engine *engine,
                                       stochsim_cell_library *library, uint32_t length,
                                       stochsim_result **result, stochsim_error *error) {
    stochsim_mapped_cost cost;
    *result = NULL;
    TRY(map_job(&job, &(mapping_request){.library = library, .engine = engine, .length = length},
                &cost, error));
    *result = result_new(job.experiment);
    if (!*result)
        return NO_MEMORY(error);
    describe_mapped_cost(&cost, &(*result)->totals);
    table_add_row(&(*result)->totals);
    return result_finish(result, STOCHSIM_OK, error);
}

stochsim_status stochsim_map_evaluation(stochsim_cell_library *library,
                                        const stochsim_experiment *experiment,
                                        stochsim_points *points, uint32_t length,
                                        stochsim_result **result, stochsim_error *error) {
    job_kind kind = !points && count_clean_stages(experiment) ? JOB_SEGMENT : JOB_EVAL;
    return map_into_result((prepared_job){kind, experiment, .points = points}, NULL, library,
                           length, result, error);
}

stochsim_status stochsim_map_segmentation(stochsim_engine *engine, stochsim_cell_library *library,
                                          const stochsim_experiment *experiment,
                                          stochsim_frames *frames, uint32_t length,
                                          stochsim_result **result, stochsim_error *error) {
    return map_into_result((prepared_job){JOB_SEGMENT, experiment, .frames = frames}, engine,
                           library, length, result, error);
}

stochsim_status stochsim_map_filter(stochsim_engine *engine, stochsim_cell_library *library,
                                    const stochsim_experiment *experiment, stochsim_frames *frames,
                                    uint32_t length, stochsim_result **result,
                                    stochsim_error *error) {
    return map_into_result((prepared_job){JOB_FILTER, experiment, .frames = frames}, engine,
                           library, length, result, error);
}
