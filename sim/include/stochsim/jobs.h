/* The jobs of the command, from arrays and pictures to tables and pictures. The manual's page on
 * CSV files gives the columns. Jobs may run in several threads, each with an engine and inputs of
 * its own. */
#ifndef STOCHSIM_JOBS_H
#define STOCHSIM_JOBS_H

#include "hardware.h"
#include "inputs.h"
#include "mapping.h"
#include "run.h"
#include "table.h"

STOCHSIM_BEGIN

/* A circuit, the options to run it with, and where the results go. */
typedef struct stochsim_experiment stochsim_experiment;

/* NULL when memory runs out; free it with stochsim_experiment_free. The circuit must outlive it.
 * The options are copied, and may be NULL. */
stochsim_experiment *stochsim_experiment_new(const stochsim_circuit *circuit,
                                             const stochsim_options *options);
void stochsim_experiment_free(stochsim_experiment *experiment);
/* Ascending lengths in place of the option, from one run where that gives the same bits. A
 * circuit's fixed length still overrides them. */
stochsim_status stochsim_experiment_set_lengths(stochsim_experiment *experiment,
                                                const uint32_t *lengths, size_t n_lengths,
                                                stochsim_error *error);
/* A stage of the option `clean` that is not built in is the name of a circuit, which the caller
 * gives. The first call returns each name that still lacks one, and NULL past the last. The circuit
 * must outlive the experiment. */
const char *stochsim_experiment_missing_stage(const stochsim_experiment *experiment, size_t index);
stochsim_status stochsim_experiment_set_stage(stochsim_experiment *experiment, const char *name,
                                              const stochsim_circuit *circuit,
                                              stochsim_error *error);
/* As stochsim_estimate_mask_cost, for the circuit at this length together with those stages. Their
 * cycles add up, and the switching is a mean over them. `shared` may be NULL. */
stochsim_status stochsim_estimate_segment_cost(const stochsim_experiment *experiment,
                                               uint32_t length, stochsim_cost *cost,
                                               stochsim_shared_cost *shared, stochsim_error *error);
/* Any thread, or a signal handler, may call this. Its jobs, now and later, end as cancelled. */
void stochsim_experiment_cancel(stochsim_experiment *experiment);

/* One frame in one trial at one length. The library owns it; later versions may add members at its
 * end. */
typedef struct {
    const char *name;
    uint32_t position, trial, length;
    const stochsim_picture *frame;
    const stochsim_picture *exact; /* It has no pixels if there is no exact model. */
    /* A visitor may take its pixels and leave NULL. It frees them with stochsim_picture_free. */
    stochsim_picture picture;
} stochsim_frame_result;

/* Visitors are called by the thread that runs the job, and false cancels it. */
typedef bool stochsim_row_visitor(void *context, const stochsim_table *some_rows);
typedef bool stochsim_picture_visitor(void *context, stochsim_frame_result *result);

void stochsim_experiment_on_progress(stochsim_experiment *experiment,
                                     stochsim_progress_visitor *visit, void *context);
/* The result then keeps no rows, or no pictures. With NULL for a visitor, none are made. */
void stochsim_experiment_on_rows(stochsim_experiment *experiment, stochsim_row_visitor *visit,
                                 void *context);
void stochsim_experiment_on_picture(stochsim_experiment *experiment,
                                    stochsim_picture_visitor *visit, void *context);
/* Each text once, as soon as it is known. The result has them too. */
void stochsim_experiment_on_warning(stochsim_experiment *experiment, stochsim_text_visitor *visit,
                                    void *context);
void stochsim_experiment_on_note(stochsim_experiment *experiment, stochsim_text_visitor *visit,
                                 void *context);

typedef struct stochsim_result stochsim_result;

/* All of these set *result, to NULL on failure; free it with stochsim_result_free.
 *
 * The totals have a summary row for each length and output, with the columns `mean`, `unscored`,
 * and for a single point `exact`. */
stochsim_status stochsim_evaluate(stochsim_engine *engine, const stochsim_experiment *experiment,
                                  stochsim_points *points, stochsim_result **result,
                                  stochsim_error *error);
/* The totals have a row for each trial and length, pooled over the frames; with the option `rows`
 * as "summary", so do the rows. A bad frame ends the job once the visitors have had what came
 * before it. */
stochsim_status stochsim_segment(stochsim_engine *engine, const stochsim_experiment *experiment,
                                 stochsim_frames *frames, stochsim_result **result,
                                 stochsim_error *error);
stochsim_status stochsim_filter(stochsim_engine *engine, const stochsim_experiment *experiment,
                                stochsim_frames *frames, stochsim_result **result,
                                stochsim_error *error);

/* Scores masks that were made elsewhere, given as frames with truths. A pixel is set from grey 128
 * up, or at 1 in a mask of 0 and 1. The totals have `frames`, and the columns from `truth_tp` to
 * `truth_f1`. */
stochsim_status stochsim_score_masks(const stochsim_options *options, stochsim_frames *masks,
                                     stochsim_result **result, stochsim_error *error);

/* These map a job's circuit at one length, and any stages of cleaning, on a cell library. The
 * totals have one row, from `area_um2` to `energy_results`. The energy is that of the points or
 * frames, without faults; if they are NULL, it is that of uniform random inputs. */
stochsim_status stochsim_map_evaluation(stochsim_cell_library *library,
                                        const stochsim_experiment *experiment,
                                        stochsim_points *points, uint32_t length,
                                        stochsim_result **result, stochsim_error *error);
stochsim_status stochsim_map_segmentation(stochsim_engine *engine, stochsim_cell_library *library,
                                          const stochsim_experiment *experiment,
                                          stochsim_frames *frames, uint32_t length,
                                          stochsim_result **result, stochsim_error *error);
stochsim_status stochsim_map_filter(stochsim_engine *engine, stochsim_cell_library *library,
                                    const stochsim_experiment *experiment, stochsim_frames *frames,
                                    uint32_t length, stochsim_result **result,
                                    stochsim_error *error);

/* These fault one site at a time, at one length, and the rows rank the sites. The rate is 0.01
 * unless it has been set. The totals have `metric`, `outputs`, `fault_free_error` and
 * `fault_free_interval`. */
stochsim_status stochsim_evaluate_sensitivity(stochsim_engine *engine,
                                              const stochsim_experiment *experiment,
                                              stochsim_points *points, stochsim_result **result,
                                              stochsim_error *error);
stochsim_status stochsim_segment_sensitivity(stochsim_engine *engine,
                                             const stochsim_experiment *experiment,
                                             stochsim_frames *frames, stochsim_result **result,
                                             stochsim_error *error);
stochsim_status stochsim_filter_sensitivity(stochsim_engine *engine,
                                            const stochsim_experiment *experiment,
                                            stochsim_frames *frames, stochsim_result **result,
                                            stochsim_error *error);

void stochsim_result_free(stochsim_result *result);
/* The result owns its tables, pictures and texts. */
const stochsim_table *stochsim_result_rows(const stochsim_result *result);
const stochsim_table *stochsim_result_totals(const stochsim_result *result);
/* A segmentation's scores at each threshold on its output's count, for each trial and length. */
stochsim_status stochsim_result_curve(stochsim_result *result, const stochsim_table **curve,
                                      stochsim_error *error);
/* Each returns NULL past the end. Pictures go by frame, then trial, then length, as their rows do
 * in the table. */
const stochsim_picture *stochsim_result_picture_at(const stochsim_result *result, size_t index);
const char *stochsim_result_warning_at(const stochsim_result *result, size_t index);
const char *stochsim_result_note_at(const stochsim_result *result, size_t index);

STOCHSIM_END
#endif
