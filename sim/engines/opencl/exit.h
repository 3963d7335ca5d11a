/* Stops the threads that call a driver before the program's exit destroys that driver. */
#ifndef SIM_OPENCL_EXIT_H
#define SIM_OPENCL_EXIT_H

#include "sim/support/pool.h"

typedef struct exit_entry {
    thread_pool *pool;
    struct exit_entry *next;
} exit_entry;

/* Until the entry is removed, an exit on the main thread begins with pool_stop on this pool. That
 * holds only if opencl_try_stopping_at_exit says so. */
void stop_at_exit(exit_entry *entry, thread_pool *pool);
void remove_exit_entry(exit_entry *entry);

#endif
