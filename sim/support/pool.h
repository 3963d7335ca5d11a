/* Threads that decode and encode pictures while the engine simulates. */
#ifndef SIM_POOL_H
#define SIM_POOL_H

typedef struct chore {
    void (*work)(void *context);
    void *context;
    enum { CHORE_DONE, CHORE_WAITING, CHORE_RUNNING } state;
    struct chore *next;
} chore;

void pool_start(unsigned n_threads);
void pool_submit(chore *c, void (*work)(void *context), void *context);
/* Does the chore itself if no thread has begun it. A zeroed chore counts as done. */
void pool_wait(chore *c);

#endif
