/* A handler from atexit would come too late. Handlers run in reverse order, and a driver registers
 * its destructors while it loads and compiles, which is after any of ours. But exit runs the
 * calling thread's thread-local destructors before all handlers, so this file registers one. */
#include "sim/engines/opencl/exit.h"

#include "sim/engines/opencl/device.h"

#include <unistd.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static exit_entry *entries;
static atomic_bool has_destructor;

#ifdef __GLIBC__
#include <sys/syscall.h>

/* NOLINTBEGIN(*-reserved-identifier,cert-dcl*): no header declares these parts of glibc. */
int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
extern void *__dso_handle __attribute__((visibility("hidden")));
/* NOLINTEND(*-reserved-identifier,cert-dcl*) */

static void stop_pools(void *unused) {
    (void)unused;
    if (!opencl_is_usable()) /* A forked child has none of its parent's threads. */
        return;
    pthread_mutex_lock(&lock);
    for (const exit_entry *entry = entries; entry; entry = entry->next)
        pool_stop(entry->pool);
    pthread_mutex_unlock(&lock);
}

/* Any other thread would also run the destructor when it merely ends. */
static void register_destructor(void) {
    if (syscall(SYS_gettid) == getpid() && !has_destructor)
        has_destructor = __cxa_thread_atexit_impl(stop_pools, NULL, (void *)&__dso_handle) == 0;
}
#else
static void register_destructor(void) {
}
#endif

bool opencl_try_stopping_at_exit(void) {
    register_destructor();
    return has_destructor;
}

void stop_at_exit(exit_entry *entry, thread_pool *pool) {
    pthread_mutex_lock(&lock);
    *entry = (exit_entry){.pool = pool, .next = entries};
    entries = entry;
    pthread_mutex_unlock(&lock);
}

void remove_exit_entry(exit_entry *entry) {
    pthread_mutex_lock(&lock);
    exit_entry **link = &entries;
    while (*link != entry)
        link = &(*link)->next;
    *link = entry->next;
    pthread_mutex_unlock(&lock);
}
