/* Threads that take tasks in order, such as decoding pictures while an engine simulates. */
#ifndef SIM_POOL_H
#define SIM_POOL_H

#include "sim/support/support.h"

#include <pthread.h>

typedef struct pool_task {
    void (*work)(void *context);
    void *context;
    unsigned n_wanted; /* The threads that may still join in. */
    unsigned n_working;
    struct pool_task *next;
} pool_task;

typedef struct {
    pthread_mutex_t lock;
    pthread_cond_t submitted, finished;
    pool_task *queue;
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
/* Ends the threads. Tasks that none has begun stay in the queue. */
void pool_stop(thread_pool *pool);
void pool_submit(thread_pool *pool, pool_task *task, void (*work)(void *context), void *context);
/* Up to n_threads threads call `work`, which shares itself out, and returns once none is left. */
void pool_share(thread_pool *pool, pool_task *task, unsigned n_threads, void (*work)(void *context),
                void *context);
/* The caller joins in if the task wants another thread. A zeroed task counts as done. */
void pool_wait(thread_pool *pool, pool_task *task);
/* The same, but a task that no thread has begun is dropped. */
void pool_withdraw(thread_pool *pool, pool_task *task);
/* Does not join in, and waits no longer than this. Says whether the task is done. */
bool pool_watch(thread_pool *pool, pool_task *task, double seconds);

#endif
