/* Rank 1 has five times the work of rank 0, which waits for it. */
#include <mpi.h>
#include <time.h>

static void work(double seconds) {
    for (clock_t start = clock(); clock() - start < seconds * CLOCKS_PER_SEC;) continue;
}

static void solve(int rank) {
    double residual = rank;
    work(rank == 1 ? 0.01 : 0.002);
    MPI_Allreduce(MPI_IN_PLACE, &residual, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD); // waits
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (int step = 0; step < 5; step++) {
        MPI_Pcontrol(1);
        work(0.001);
        MPI_Barrier(MPI_COMM_WORLD); // balanced
        MPI_Pcontrol(2);
        solve(rank);
    }
    MPI_Finalize();
    return 0;
}
