#include "apps/lib/jobs/running.h"

#include "apps/lib/jobs/columns.h"

bool report_work_progress(void *context, double share) {
    const running_job *run = *(running_job **)context;
    return report_progress(run->experiment, run->progress, share);
}

stochsim_status run_blocks(running_job *run, stochsim_work work, stochsim_error *error) {
    const stochsim_experiment *e = run->experiment;
    work.lengths = e->lengths;
    work.n_lengths = e->n_lengths;
    work.progress = report_work_progress;
    if (!report_progress(e, run->progress, 0))
        return CANCELLED(error);
    TRY(stochsim_run_trials(run->engine, e->circuit, e->options, &work, error));
    result_add_note(run->result, stochsim_engine_describe(run->engine)->note);
    return STOCHSIM_OK;
}

void describe_outcome(const running_job *run, size_t length_index, double seconds,
                      stochsim_table *row) {
    describe_scoring(run->job, run->n_sites[length_index], row);
    describe_run(stochsim_engine_describe(run->engine)->name, seconds, row);
}
