#include "sim/support/pool.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t submitted = PTHREAD_COND_INITIALIZER, finished = PTHREAD_COND_INITIALIZER;
static chore *queue;

/* The link that points at `c`; for NULL, the end of the queue. */
static chore **link_to(const chore *c) {
    chore **link = &queue;
    while (*link != c)
        link = &(*link)->next;
    return link;
}

/* Called, and returns, with the lock held. */
static void perform(chore *c) {
    *link_to(c) = c->next;
    c->state = CHORE_RUNNING;
    pthread_mutex_unlock(&lock);
    c->work(c->context);
    pthread_mutex_lock(&lock);
    c->state = CHORE_DONE;
    pthread_cond_broadcast(&finished);
}

static void *serve(void *unused) {
    pthread_mutex_lock(&lock);
    for (;;) {
        while (!queue)
            pthread_cond_wait(&submitted, &lock);
        perform(queue);
    }
    return unused;
}

/* Fewer threads than asked for, or none, only cost time. */
void pool_start(unsigned n_threads) {
    pthread_t thread;
    for (unsigned i = 0; i < n_threads && pthread_create(&thread, NULL, serve, NULL) == 0; i++)
        pthread_detach(thread);
}

void pool_submit(chore *c, void (*work)(void *context), void *context) {
    pthread_mutex_lock(&lock);
    *c = (chore){work, context, CHORE_WAITING, NULL};
    *link_to(NULL) = c;
    pthread_cond_signal(&submitted);
    pthread_mutex_unlock(&lock);
}

void pool_wait(chore *c) {
    pthread_mutex_lock(&lock);
    if (c->state == CHORE_WAITING)
        perform(c);
    while (c->state != CHORE_DONE)
        pthread_cond_wait(&finished, &lock);
    pthread_mutex_unlock(&lock);
}
