#include "sim/support/pool.h"

#include <stdlib.h>

/* The link that points at `c`; for NULL, the end of the queue. */
static chore **link_to(thread_pool *pool, const chore *c) {
    chore **link = &pool->queue;
    while (*link != c)
        link = &(*link)->next;
    return link;
}

/* Called, and returns, with the lock held. */
static void perform(thread_pool *pool, chore *c) {
    *link_to(pool, c) = c->next;
    c->state = CHORE_RUNNING;
    pthread_mutex_unlock(&pool->lock);
    c->work(c->context);
    pthread_mutex_lock(&pool->lock);
    c->state = CHORE_DONE;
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

void pool_submit(thread_pool *pool, chore *c, void (*work)(void *context), void *context) {
    pthread_mutex_lock(&pool->lock);
    *c = (chore){work, context, CHORE_WAITING, NULL};
    *link_to(pool, NULL) = c;
    pthread_cond_signal(&pool->submitted);
    pthread_mutex_unlock(&pool->lock);
}

static void settle(thread_pool *pool, chore *c, bool is_wanted) {
    pthread_mutex_lock(&pool->lock);
    if (c->state == CHORE_WAITING && is_wanted) {
        perform(pool, c);
    } else if (c->state == CHORE_WAITING) {
        *link_to(pool, c) = c->next;
        c->state = CHORE_DONE;
    }
    while (c->state != CHORE_DONE)
        pthread_cond_wait(&pool->finished, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

void pool_wait(thread_pool *pool, chore *c) {
    settle(pool, c, true);
}

void pool_withdraw(thread_pool *pool, chore *c) {
    settle(pool, c, false);
}
