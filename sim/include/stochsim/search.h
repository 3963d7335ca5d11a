/* Searching for the sources that suit a circuit. A candidate is a text for the option `source`. */
#ifndef STOCHSIM_SEARCH_H
#define STOCHSIM_SEARCH_H

#include "jobs.h"

STOCHSIM_BEGIN

/* These run a job on many candidates, as the options vary, candidates, strategy and score say, at
 * one length. They set *result, to NULL on failure. The rows are the job's summary rows, with the
 * best candidate's first, and the totals have one row on the search.
 *
 * Once a candidate has been scored, cancelling is no failure. The result then ranks those that were
 * scored, and `interrupted` in its totals is 1. */
stochsim_status stochsim_evaluate_search(stochsim_engine *engine,
                                         const stochsim_experiment *experiment,
                                         stochsim_points *points, stochsim_result **result,
                                         stochsim_error *error);
stochsim_status stochsim_segment_search(stochsim_engine *engine,
                                        const stochsim_experiment *experiment,
                                        stochsim_frames *frames, stochsim_result **result,
                                        stochsim_error *error);
stochsim_status stochsim_filter_search(stochsim_engine *engine,
                                       const stochsim_experiment *experiment,
                                       stochsim_frames *frames, stochsim_result **result,
                                       stochsim_error *error);

/* The rest are the parts of a search, for a program that has a score of its own. */

/* Sets *variant to the circuit as it would be with this text for the option `source`, without
 * building it again, or to NULL on failure. Free it with stochsim_circuit_free, before `circuit`.
 * The options supply the numbers of a table source. */
stochsim_status stochsim_circuit_with_sources(const stochsim_circuit *circuit,
                                              const stochsim_options *options, const char *source,
                                              stochsim_circuit **variant, stochsim_error *error);

/* Like stochsim_run_trials at one length, but block b runs on the sources that sources[b]
 * describes. Those must agree with the circuit's own in numbers_per_trial, and in which of them are
 * `random`. It refuses options for which stochsim_may_share_faults is true. */
stochsim_status stochsim_run_sources(stochsim_engine *engine, const stochsim_circuit *circuit,
                                     const stochsim_options *options, const stochsim_work *work,
                                     const char *const *sources, stochsim_error *error);

/* Proposes candidates in rounds, and learns from their losses. */
typedef struct stochsim_proposer stochsim_proposer;

/* The library owns it until the next round. Its texts last as long as the proposer. */
typedef struct {
    const char *source;
    const char *found_by; /* given, known, all, random or evolved */
    size_t n_registers;   /* The sources that are read, and are not copies. */
    bool numbers_per_trial;
    bool is_random; /* Another trial has other numbers. */
} stochsim_candidate;

/* Sets *proposer, to NULL on failure; free it with stochsim_proposer_free. The circuit must outlive
 * it. It reads the options source, length, seed, vary, candidates and strategy. */
stochsim_status stochsim_proposer_new(const stochsim_circuit *circuit,
                                      const stochsim_options *options, stochsim_proposer **proposer,
                                      stochsim_error *error);
void stochsim_proposer_free(stochsim_proposer *proposer);
/* Adds a round of candidates, and sets *n_candidates to the number of all so far. When that does
 * not grow, the search is over. The first round has only the sources as they were given. */
stochsim_status stochsim_propose(stochsim_proposer *proposer, size_t *n_candidates,
                                 stochsim_error *error);
/* NULL past the end. */
const stochsim_candidate *stochsim_candidate_at(const stochsim_proposer *proposer, size_t index);
/* For a candidate of the last round. A lower loss is better, and NaN is the worst. */
void stochsim_rate_candidate(stochsim_proposer *proposer, size_t index, double loss);
/* The number of ways to choose all that is varied. Some of them may be the same hardware. */
double stochsim_count_possible(const stochsim_proposer *proposer);

STOCHSIM_END
#endif
