/* MPI 4's persistent collectives and MPI_Isendrecv, on 2 ranks. */
#include <mpi.h>

int main(int argc, char **argv) {
    static int out[100], in[100];
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);

    MPI_Isendrecv(out, 3, MPI_INT, 1 - rank, 1, in, 4, MPI_INT, 1 - rank, 1, world, &request);
    // => 0 isendrecv 12 1 16 1 stag=1 rtag=1 req=0
    // => 1 isendrecv 12 0 16 0 stag=1 rtag=1 req=0
    MPI_Wait(&request, MPI_STATUS_IGNORE); // => 0,1 wait req=0
    MPI_Allreduce_init(out, in, 5, MPI_INT, MPI_SUM, world, MPI_INFO_NULL, &request);
    MPI_Start(&request);                   // => 0,1 iallreduce 5 0 unit=4 req=0
    MPI_Wait(&request, MPI_STATUS_IGNORE); // => 0,1 wait req=0
    MPI_Request_free(&request);
    return MPI_Finalize();
}
