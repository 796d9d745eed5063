/* Every collective on 3 ranks, with nonsense in the arguments that MPI ignores. */
#include <mpi.h>
#include <stddef.h>

int main(int argc, char **argv) {
    static double out[100], in[100], more[100];
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Datatype none = MPI_DATATYPE_NULL, d = MPI_DOUBLE, four;
    MPI_Request requests[2];
    int rank, counts[] = {1, 2, 3}, at[] = {0, 16, 32};

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Type_contiguous(4, d, &four);
    MPI_Type_commit(&four);

    MPI_Bcast(in, rank == 1 ? 2 : 8, rank == 1 ? four : d, 1, world); // => 0,1,2 bcast 64 1
    MPI_Reduce(out, in, 5, MPI_INT, MPI_SUM, 2, world);               // => 0,1,2 reduce 5 0 2 unit=4
    MPI_Allreduce(MPI_IN_PLACE, in, 6, d, MPI_MAX, world);            // => 0,1,2 allreduce 6 0 unit=8 inplace
    MPI_Scan(out, in, 7, d, MPI_SUM, world);                          // => 0,1,2 scan 7 0 unit=8
    MPI_Exscan(out, in, 8, d, MPI_SUM, world);                        // => 0,1,2 exscan 8 0 unit=8
    MPI_Reduce_scatter(out, in, counts, d, MPI_SUM, world);  // => 0,1,2 reduce_scatter 1 2 3 0 unit=8
    MPI_Reduce_scatter_block(out, in, 4, d, MPI_SUM, world); // => 0,1,2 reduce_scatter_block 4 0 unit=8

    if (rank == 1) {
        MPI_Gather(MPI_IN_PLACE, 77, none, in, 2, d, 1, world);
        MPI_Scatter(out, 3, d, MPI_IN_PLACE, 77, none, 1, world);
        MPI_Gatherv(MPI_IN_PLACE, 77, none, in, counts, at, d, 1, world);
        MPI_Scatterv(out, counts, at, d, MPI_IN_PLACE, 77, none, 1, world);
    } else {
        MPI_Gather(out, 2, d, NULL, 77, none, 1, world);
        MPI_Scatter(NULL, 77, none, in, 3, d, 1, world);
        MPI_Gatherv(out, counts[rank], d, NULL, NULL, NULL, none, 1, world);
        MPI_Scatterv(NULL, NULL, NULL, none, in, counts[rank], d, 1, world);
    }
    // => 0,2 gather 16 16 1
    // => 1 gather 16 16 1 inplace
    // => 0,2 scatter 24 24 1
    // => 1 scatter 24 24 1 inplace
    // => 0 gatherv 8 0 0 0 1
    // => 1 gatherv 16 8 16 24 1 inplace
    // => 2 gatherv 24 0 0 0 1
    // => 0 scatterv 0 0 0 8 1
    // => 1 scatterv 8 16 24 16 1 inplace
    // => 2 scatterv 0 0 0 24 1

    MPI_Allgather(MPI_IN_PLACE, 77, none, in, 1, four, world); // => 0,1,2 allgather 32 32 inplace
    MPI_Alltoall(out, 5, d, in, 5, d, world);                  // => 0,1,2 alltoall 40 40
    MPI_Allgatherv(MPI_IN_PLACE, 77, none, in, counts, at, d, world);
    // => 0 allgatherv 8 8 16 24 inplace
    // => 1 allgatherv 16 8 16 24 inplace
    // => 2 allgatherv 24 8 16 24 inplace

    int mine[] = {counts[rank], counts[rank], counts[rank]}, ones[] = {1, 1, 1};
    MPI_Alltoallv(out, counts, at, d, in, mine, at, d, world);
    // => 0 alltoallv 48 8 16 24 24 8 8 8
    // => 1 alltoallv 48 8 16 24 48 16 16 16
    // => 2 alltoallv 48 8 16 24 72 24 24 24
    MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, none, in, ones, at, d, world);
    // => 0,1,2 alltoallv 24 8 8 8 24 8 8 8 inplace
    MPI_Datatype types[] = {MPI_CHAR, MPI_INT, d}, my_types[] = {types[rank], types[rank], types[rank]};
    MPI_Alltoallw(out, ones, at, types, in, ones, at, my_types, world);
    // => 0 alltoallv 13 1 4 8 3 1 1 1
    // => 1 alltoallv 13 1 4 8 12 4 4 4
    // => 2 alltoallv 13 1 4 8 24 8 8 8

    MPI_Iallreduce(out, in, 9, d, MPI_SUM, world, requests); // => 0,1,2 iallreduce 9 0 unit=8 req=0
    MPI_Ibcast(more, 10, d, 2, world, requests + 1);         // => 0,1,2 ibcast 80 2 req=1
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);           // => 0,1,2 waitall req=0,1
    MPI_Ibarrier(world, requests);                           // => 0,1,2 ibarrier req=0
    for (int flag = 0; !flag;) MPI_Test(requests, &flag, MPI_STATUS_IGNORE); // => 0,1,2 wait req=0

    MPI_Type_free(&four);
    return MPI_Finalize();
}
