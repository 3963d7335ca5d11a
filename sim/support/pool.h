/* Threads that take chores in order, such as decoding pictures while an engine simulates. */
#ifndef SIM_POOL_H
#define SIM_POOL_H

#include "sim/support/support.h"

#include <pthread.h>

typedef struct chore {
    void (*work)(void *context);
    void *context;
    unsigned n_free_seats, n_working;
    struct chore *next;
} chore;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t submitted, finished;
    chore *queue;
    pthread_t *threads;
    unsigned n_threads;
    bool is_stopping;
} thread_pool;

#define IDLE_POOL                                                                 \
    {                                                                             \
        .lock = PTHREAD_MUTEX_INITIALIZER, .submitted = PTHREAD_COND_INITIALIZER, \
        .finished = PTHREAD_COND_INITIALIZER                                      \
    }

/* Fewer threads than asked for, or none, only cost time. */
void pool_start(thread_pool *pool, unsigned n_threads);
/* Ends the threads. Chores that none has begun stay in the queue. */
void pool_stop(thread_pool *pool);
void pool_submit(thread_pool *pool, chore *c, void (*work)(void *context), void *context);
/* Up to n_seats threads call `work`, which shares itself out, and returns once none is left. */
void pool_share(thread_pool *pool, chore *c, unsigned n_seats, void (*work)(void *context),
                void *context);
/* Takes a seat itself if one is free. A zeroed chore counts as done. */
void pool_wait(thread_pool *pool, chore *c);
/* The same, but a chore that no thread has begun is dropped. */
void pool_withdraw(thread_pool *pool, chore *c);
/* Takes no seat, and waits no longer than this. Says whether the chore is done. */
bool pool_watch(thread_pool *pool, chore *c, double seconds);

#endif
