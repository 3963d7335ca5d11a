/* The engine `opencl`. In a build without OpenCL, absent.c stands in for this folder. */
#ifndef SIM_OPENCL_H
#define SIM_OPENCL_H

#include "sim/engines/guard.h"
#include "sim/engines/pass.h"
#include "sim/engines/team.h"

typedef struct opencl_engine opencl_engine;

/* Compilers take minutes over kernels larger than this. */
enum { OPENCL_MAX_OPERATIONS = 200000 };

typedef struct {
    const char *name; /* The option `device`. */
    bool only_gpus;
    uint32_t turn; /* Of several GPUs that match, this one, counting round. */
} device_wish;

void opencl_each_device(stochsim_device_visitor *visit, void *context);
/* The engine keeps `report` up to date. */
stochsim_status opencl_open(device_wish wish, thread_team *team, stochsim_engine_report *report,
                            opencl_engine **engine, stochsim_error *error);
void opencl_close(opencl_engine *engine);
/* If it fails, `delivered` says how far it got. */
stochsim_status opencl_run(opencl_engine *engine, const engine_pass *pass, optimisation_off without,
                           delivery *delivered, stochsim_error *error);

#endif
