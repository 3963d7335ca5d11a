#include "apps/cli/sweep/ranks.h"

#include <stdlib.h>

/* Several unconnected copies would each run the whole sweep into one file. */
rank_info ranks_start(void) {
    const char *size =
        getenv("OMPI_COMM_WORLD_SIZE") ? getenv("OMPI_COMM_WORLD_SIZE") : getenv("PMI_SIZE");
    if (size && !same(size, "1"))
        die("this build has no MPI, so it cannot share a sweep; build it with make MPI=1");
    return (rank_info){0, 1, 0, 1};
}

void ranks_finish(void) {
}

void ranks_broadcast(void **bytes, size_t *n_bytes) /* NOLINT(readability-non-const-parameter) */
{
    (void)bytes, (void)n_bytes;
}

void ranks_send(const char *bytes, size_t n_bytes) {
    (void)bytes, (void)n_bytes;
    abort(); /* Only rank 0 exists. */
}

char *ranks_receive(size_t rank, size_t *n_bytes) /* NOLINT(readability-non-const-parameter) */
{
    (void)rank, (void)n_bytes;
    abort();
}
