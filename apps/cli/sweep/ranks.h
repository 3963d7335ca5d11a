/* The processes that share a sweep. ranks_mpi.c is for MPI, and ranks_alone.c for builds without.
 */
#ifndef APPS_RANKS_H
#define APPS_RANKS_H

#include "apps/cli/base/base.h"

typedef struct {
    size_t rank, n_ranks;
    size_t local_rank, n_local_ranks; /* On this machine. */
} rank_info;

rank_info ranks_start(void);
void ranks_finish(void);
/* Gives every rank a copy, to free, of rank 0's bytes. */
void ranks_broadcast(void **bytes, size_t *n_bytes);
/* To rank 0, which receives them in order. The bytes received are followed by a NUL; free them. */
void ranks_send(const char *bytes, size_t n_bytes);
char *ranks_receive(size_t rank, size_t *n_bytes);

#endif
