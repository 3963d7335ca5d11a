/* A job's circuit and the stages that clean its masks. Stage 0 is that circuit, and the others are
 * called clean1, clean2 and so on. Each is run as an experiment of its own, with its share of the
 * fault sites and with random numbers that are independent of the others'. */
#ifndef APPS_PIPELINE_H
#define APPS_PIPELINE_H

#include "apps/lib/jobs/experiment.h"

/* Makes *stage a view of the experiment. Close it, also after a failure. */
stochsim_status stage_open(const stochsim_experiment *e, size_t number, stochsim_experiment *stage,
                           stochsim_error *error);
void stage_close(stochsim_experiment *stage);

/* Fails if the option `clean` could not be read, or if a stage is missing or cannot clean masks. */
stochsim_status check_clean_stages(const stochsim_experiment *e, stochsim_error *error);
/* These do for every stage what their namesakes do for one circuit. */
stochsim_status check_pipeline_lengths(const stochsim_experiment *e, stochsim_error *error);
stochsim_status each_warning_of_pipeline(const stochsim_experiment *e, stochsim_text_visitor *visit,
                                         void *context, stochsim_error *error);
stochsim_status each_site_of_pipeline(const stochsim_experiment *e, uint32_t length,
                                      stochsim_site_visitor *visit, void *context,
                                      stochsim_error *error);

/* Returns the output that makes a circuit's mask: the first that has `above`, or else the first. */
size_t mask_output(const stochsim_circuit *circuit);

#endif
