/* Threads that share out a run.
 *
 * OpenMP's parallel regions start from a thread of the team's own, never from the caller's. In a
 * forked child, libgomp would wait for ever for workers that the caller's thread had in the parent.
 */
#ifndef SIM_TEAM_H
#define SIM_TEAM_H

#include <stdbool.h>

typedef struct {
    unsigned most_threads;
    struct team_leader *leader; /* NULL until threads are first needed. */
} thread_team;

typedef struct {
    /* Called once on each thread; they must share the work out among themselves. */
    void (*work)(void *context, bool is_caller);
    /* If not NULL, called now and then on the caller's thread while others do the work. */
    void (*watch)(void *context);
    void *context;
} team_work;

/* Returns how many threads took part: at most n_wanted, and fewer if no more can be made. */
unsigned team_run(thread_team *team, unsigned n_wanted, team_work work);
void team_stop(thread_team *team);

bool has_openmp(void);
/* OMP_NUM_THREADS, or else the processors that this process may use, its CPU quota included. */
unsigned default_threads(void);

#endif
