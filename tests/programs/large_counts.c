/* MPI 4's large counts, on 2 ranks. */
#include <mpi.h>

int main(int argc, char **argv) {
    static int out[100], in[100];
    MPI_Comm world = MPI_COMM_WORLD;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    MPI_Send_c(out, 5000000000, MPI_INT, MPI_PROC_NULL, 0, world); // => 0,1 send null 0 20000000000
    MPI_Allgatherv_c(out, 1 + rank, MPI_INT, in, (MPI_Count[]){1, 2}, (MPI_Aint[]){0, 1}, MPI_INT, world);
    // => 0 allgatherv 4 4 8
    // => 1 allgatherv 8 4 8
    return MPI_Finalize();
}
