#include "sim/support/pool.h"

#include <stdlib.h>
#include <time.h>

/* The link that points at `c`; for NULL, the end of the queue. */
static chore **link_to(thread_pool *pool, const chore *c) {
    chore **link = &pool->queue;
    while (*link != c)
        link = &(*link)->next;
    return link;
}

static void leave_queue(thread_pool *pool, chore *c) {
    if (c->n_free_seats)
        *link_to(pool, c) = c->next;
    c->n_free_seats = 0;
}

/* Called, and returns, with the lock held. */
static void perform(thread_pool *pool, chore *c) {
    if (c->n_free_seats == 1)
        leave_queue(pool, c);
    else
        c->n_free_seats--;
    c->n_working++;
    pthread_mutex_unlock(&pool->lock);
    c->work(c->context);
    pthread_mutex_lock(&pool->lock);
    leave_queue(pool, c);
    if (--c->n_working == 0)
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

void pool_share(thread_pool *pool, chore *c, unsigned n_seats, void (*work)(void *context),
                void *context) {
    pthread_mutex_lock(&pool->lock);
    *c = (chore){work, context, .n_free_seats = MAX(n_seats, 1)};
    *link_to(pool, NULL) = c;
    pthread_mutex_unlock(&pool->lock);
    (n_seats > 1 ? pthread_cond_broadcast : pthread_cond_signal)(&pool->submitted);
}

void pool_submit(thread_pool *pool, chore *c, void (*work)(void *context), void *context) {
    pool_share(pool, c, 1, work, context);
}

static void settle(thread_pool *pool, chore *c, bool is_wanted) {
    pthread_mutex_lock(&pool->lock);
    if (c->n_free_seats && is_wanted)
        perform(pool, c);
    leave_queue(pool, c);
    while (c->n_working)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void pool_wait(thread_pool *pool, chore *c) {
    settle(pool, c, true);
}

void pool_withdraw(thread_pool *pool, chore *c) {
    settle(pool, c, false);
}

bool pool_watch(thread_pool *pool, chore *c, double seconds) {
    const long second = 1000000000;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += (long)(seconds * (double)second);
    until.tv_sec += until.tv_nsec / second;
    until.tv_nsec %= second;
    pthread_mutex_lock(&pool->lock);
    if (c->n_free_seats || c->n_working)
        pthread_cond_timedwait(&pool->finished, &pool->lock, &until);
    bool is_done = !c->n_free_seats && !c->n_working;
    pthread_mutex_unlock(&pool->lock);
    return is_done;
}
