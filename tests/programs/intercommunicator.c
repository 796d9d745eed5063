/* Collectives between ranks 0 and 1 on one side and rank 2 on the other, with nonsense in the
 * arguments that MPI ignores. */
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv) {
    static int out[100], in[100];
    MPI_Comm side, both;
    MPI_Datatype none = MPI_DATATYPE_NULL;
    int rank, at[] = {0, 16};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    int alone = rank == 2;
    MPI_Comm_split(MPI_COMM_WORLD, alone, 0, &side);
    // => 0,1 comm 1 0,1
    // => 2 comm 1 2
    // => 0,1,2 barrier
    MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, alone ? 0 : 2, 5, &both);
    // => 0,1 intercomm 2 0,1 2
    // => 2 intercomm 2 2 0,1
    // => 0,1,2 barrier comm=2

    int rank_1 = (int[]){MPI_PROC_NULL, MPI_ROOT, 1}[rank], rank_2 = alone ? MPI_ROOT : 0;
    MPI_Bcast(in, 3, MPI_INT, rank_1, both);
    // => 0 bcast 0 null comm=2
    // => 1,2 bcast 12 1 comm=2
    MPI_Reduce(out, in, 4, MPI_INT, MPI_SUM, rank_2, both); // => 0,1,2 reduce 4 0 2 unit=4 comm=2
    if (alone) MPI_Gatherv(NULL, 77, none, in, (int[]){1, 2}, at, MPI_INT, rank_2, both);
    else MPI_Gatherv(out, 1 + rank, MPI_INT, NULL, NULL, NULL, none, rank_2, both);
    // => 0 gatherv 4 0 2 comm=2
    // => 1 gatherv 8 0 2 comm=2
    // => 2 gatherv 0 4 8 2 comm=2
    MPI_Allgather(out, alone ? 5 : 6, MPI_INT, in, alone ? 6 : 5, MPI_INT, both);
    // => 0,1 allgather 24 20 comm=2
    // => 2 allgather 20 24 comm=2
    MPI_Allreduce(out, in, 7, MPI_INT, MPI_SUM, both); // => 0,1,2 allreduce 7 0 unit=4 comm=2
    return MPI_Finalize();
}
