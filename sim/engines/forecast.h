/* What `auto` knows of the time that work would take on the CPU and on a GPU. */
#ifndef SIM_FORECAST_H
#define SIM_FORECAST_H

#include "sim/engines/cpu/tile.h"

/* Operations are on units, in total. */
typedef struct {
    const vector_path *path;
    unsigned n_threads;
    double foreseen_operations, seen_operations;
    double seen_products; /* Of all runs of layers, since a model may come a layer at a time. */
    double timed_operations, timed_seconds; /* Of what the CPU has run. */
} work_forecast;

double pass_operations(const engine_pass *pass);
/* Whether a GPU that had the kernel would run this pass faster than the CPU. */
bool suits_gpu(const work_forecast *forecast, const engine_pass *pass);
/* Whether so many operations would keep the CPU for longer than a GPU needs to be ready for them.
 */
bool outlasts_compilation(const work_forecast *forecast, const schedule *program,
                          double n_operations);
/* The same for all the known work. */
bool is_worth_a_kernel(const work_forecast *forecast, const schedule *program);
/* A network is judged by its products. */
bool layers_suit_gpu(const work_forecast *forecast, double n_products);
bool are_layers_worth_kernels(const work_forecast *forecast);

#endif
