/* Rank 0 prints the size of the world and the sum of its ranks. With "abort" or "crash", rank 1 does that instead. */
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A rank that was still inside MPI when the other died would abort too, and either status could come first. */
static void park_rank_zero(int rank)
{
    if (rank == 0 && symlink("parked", "parked") == 0)
        pause();
    while (unlink("parked") != 0)
        usleep(1000);
}

int main(int argc, char **argv)
{
    int rank = 0, size = 0, sum = 0;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (argc > 1)
        park_rank_zero(rank);
    if (argc > 1 && rank == 1 && strcmp(argv[1], "abort") == 0)
        MPI_Abort(MPI_COMM_WORLD, 7);
    if (argc > 1 && rank == 1)
        _Exit(9);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("size %d sum %d\n", size, sum);
    return MPI_Finalize();
}
