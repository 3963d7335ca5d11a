#include "sim/support/pool.h"

#include <stdlib.h>
#include <time.h>

/* The link that points at `task`; for NULL, the end of the queue. */
static pool_task **link_to(thread_pool *pool, const pool_task *task) {
    pool_task **link = &pool->queue;
    while (*link != task)
        link = &(*link)->next;
    return link;
}

static void leave_queue(thread_pool *pool, pool_task *task) {
    if (task->n_wanted)
        *link_to(pool, task) = task->next;
    task->n_wanted = 0;
}

/* Called, and returns, with the lock held. */
static void perform(thread_pool *pool, pool_task *task) {
    if (task->n_wanted == 1)
        leave_queue(pool, task);
    else
        task->n_wanted--;
    task->n_working++;
    pthread_mutex_unlock(&pool->lock);
    task->work(task->context);
    pthread_mutex_lock(&pool->lock);
    leave_queue(pool, task);
    if (--task->n_working == 0)
        pthread_cond_broadcast(&pool->finished);
}

static void *serve(void *context) {
    thread_pool *pool = context;
    pthread_mutex_lock(&pool->lock);
    while (!pool->is_stopping) {
        if (pool->queue)
            perform(pool, pool->queue);
        else
            pthread_cond_wait(&pool->submitted, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void pool_start(thread_pool *pool, unsigned n_threads) {
    if (pool->threads)
        return;
    pool->threads = calloc(n_threads + 1, sizeof *pool->threads);
    while (pool->threads && pool->n_threads < n_threads &&
           pthread_create(&pool->threads[pool->n_threads], NULL, serve, pool) == 0)
        pool->n_threads++;
}

void pool_stop(thread_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    pool->is_stopping = true;
    pthread_cond_broadcast(&pool->submitted);
    pthread_mutex_unlock(&pool->lock);
    while (pool->n_threads)
        pthread_join(pool->threads[--pool->n_threads], NULL);
    free(pool->threads);
    pool->threads = NULL;
    pool->is_stopping = false;
}

void pool_share(thread_pool *pool, pool_task *task, unsigned n_threads, void (*work)(void *context),
                void *context) {
    pthread_mutex_lock(&pool->lock);
    *task = (pool_task){work, context, .n_wanted = MAX(n_threads, 1)};
    *link_to(pool, NULL) = task;
    pthread_mutex_unlock(&pool->lock);
    (n_threads > 1 ? pthread_cond_broadcast : pthread_cond_signal)(&pool->submitted);
}

void pool_submit(thread_pool *pool, pool_task *task, void (*work)(void *context), void *context) {
    pool_share(pool, task, 1, work, context);
}

static void settle(thread_pool *pool, pool_task *task, bool is_wanted) {
    pthread_mutex_lock(&pool->lock);
    if (task->n_wanted && is_wanted)
        perform(pool, task);
    leave_queue(pool, task);
    while (task->n_working)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void pool_wait(thread_pool *pool, pool_task *task) {
    settle(pool, task, true);
}

void pool_withdraw(thread_pool *pool, pool_task *task) {
    settle(pool, task, false);
}

bool pool_watch(thread_pool *pool, pool_task *task, double seconds) {
    const long second = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(seconds * (double)second);
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    pthread_mutex_lock(&pool->lock);
    if (task->n_wanted || task->n_working)
        pthread_cond_timedwait(&pool->finished, &pool->lock, &until);
    bool is_done = !task->n_wanted && !task->n_working;
    pthread_mutex_unlock(&pool->lock);
    return is_done;
}
