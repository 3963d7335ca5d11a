/* MPI ends the job on any error of its own, and mpirun ends it when one rank dies. */
#include "apps/cli/sweep/ranks.h"

#include <mpi.h>
#include <stdlib.h>

rank_info ranks_start(void) {
    int provided = 0, rank = 0, n_ranks = 1, local_rank = 0, n_local_ranks = 1;
    MPI_Comm machine;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    if (provided < MPI_THREAD_FUNNELED)
        die("this MPI library does not allow threads beside it (MPI_THREAD_FUNNELED), and a sweep "
            "needs them");
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &n_ranks);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &machine);
    MPI_Comm_rank(machine, &local_rank);
    MPI_Comm_size(machine, &n_local_ranks);
    MPI_Comm_free(&machine);
    return (rank_info){(size_t)rank, (size_t)n_ranks, (size_t)local_rank, (size_t)n_local_ranks};
}

void ranks_finish(void) {
    MPI_Finalize();
}

void ranks_broadcast(void **bytes, size_t *n_bytes) {
    int rank = 0, size = (int)*n_bytes;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
    if (rank) {
        *n_bytes = (size_t)size;
        *bytes = allocate(*n_bytes, 1);
    }
    MPI_Bcast(*bytes, size, MPI_BYTE, 0, MPI_COMM_WORLD);
}

void ranks_send(const char *bytes, size_t n_bytes) {
    MPI_Send(bytes, (int)n_bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
}

char *ranks_receive(size_t rank, size_t *n_bytes) {
    int size = 0;
    MPI_Status status;
    MPI_Probe((int)rank, 0, MPI_COMM_WORLD, &status);
    MPI_Get_count(&status, MPI_BYTE, &size);
    *n_bytes = (size_t)size;
    char *bytes = allocate(*n_bytes + 1, 1);
    MPI_Recv(bytes, size, MPI_BYTE, (int)rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    return bytes;
}
