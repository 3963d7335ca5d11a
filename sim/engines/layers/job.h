/* A job runs samples through layer plans. The engine chooses the CPU or a device, cuts the samples
 * into batches, and gives those to its workers. The caller says what is done with each batch, so it
 * can take a batch through several plans, with arithmetic of its own between them. */
#ifndef SIM_LAYERS_JOB_H
#define SIM_LAYERS_JOB_H

#include "sim/engines/layers/plan.h"

/* One thread's means to run plans. */
typedef struct layer_worker layer_worker;

typedef struct {
    /* What a batch will run, at its longest. Only the plans and the lengths are read, and whether
     * each result is NULL. All have the same conditions. */
    const layer_batch *outlines;
    size_t n_outlines;
    const layer_conditions *conditions;
    size_t n_samples;
    double n_products;       /* The whole job's work, by work_of and cycles_of_work. */
    size_t words_per_sample; /* The memory that the caller needs for a batch. */

    /* Called once by each worker, before its first batch. It returns the caller's own arrays for
     * batches of up to this size, which it takes from `memory`. */
    void *(*equip)(void *context, size_t batch_size, arena *memory);
    /* Any thread may call this. If a device fails, the CPU runs all the batches again. */
    stochsim_status (*run_batch)(void *own, layer_worker *worker, size_t first, size_t n_samples,
                                 stochsim_error *error);
    void *context;

    /* Either may be NULL. They are called on the caller's thread. */
    stochsim_text_visitor *warn;
    void *warn_context;
    stochsim_progress_visitor *progress;
    void *progress_context;
} layer_job;

#endif
