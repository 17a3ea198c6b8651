// Adds up the worker ids of a slice's hosts, with MPI.
//
//     mpicc -o mpi_sum mpi_sum.c
//     srun --layout=v5p=2x2x4 --mpi=pmix ./mpi_sum
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char** argv) {
    MPI_Init(&argc, &argv);
    const char* id = getenv("TPU_WORKER_ID");
    if (id == NULL) {
        fputs("mpi_sum: this task has no chips; give srun a --layout\n", stderr);
        MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
    }
    int rank, ranks, sum, worker = atoi(id);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    MPI_Reduce(&worker, &sum, 1, MPI_INT, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0) {
        printf("%d ranks, sum of worker ids %d\n", ranks, sum);
    }
    return MPI_Finalize();
}
