/* The engine `opencl`. In a build without OpenCL, absent.c stands in for this folder. */
#ifndef SIM_OPENCL_H
#define SIM_OPENCL_H

#include "sim/engines/team.h"
#include "sim/schedule/schedule.h"

typedef struct opencl_engine opencl_engine;

/* Compilers take minutes over kernels larger than this. */
enum { OPENCL_MAX_OPERATIONS = 200000 };

void opencl_each_device(stochsim_device_visitor *visit, void *context);
/* `choice` is the option `device`. The engine keeps `report` up to date. */
stochsim_status opencl_open(const char *choice, bool only_gpus, thread_team *team,
                            stochsim_engine_report *report, opencl_engine **engine,
                            stochsim_error *error);
void opencl_close(opencl_engine *engine);
stochsim_status opencl_run(opencl_engine *engine, const schedule *plan, const stochsim_work *work,
                           optimisation_off without, stochsim_error *error);

#endif
