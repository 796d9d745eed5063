/* Collectives for which the default algorithms are not the best. tests/it/collective_export.rs
 * has the same calls as a trace. */
#include <mpi.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    enum { LARGE = 1 << 20 };
    double *out = calloc(LARGE, sizeof *out), *in = calloc(LARGE, sizeof *in);
    MPI_Init(&argc, &argv);
    MPI_Bcast(out, LARGE, MPI_BYTE, 0, MPI_COMM_WORLD);
    for (int step = 0; step < 10; step++) {
        MPI_Bcast(out, 8, MPI_BYTE, 0, MPI_COMM_WORLD);
        MPI_Allreduce(out, in, 2048, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
        MPI_Scan(out, in, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    MPI_Reduce(out, in, LARGE / 8, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    MPI_Allgather(out, 16, MPI_BYTE, in, 16, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Allgather(out, 100000, MPI_BYTE, in, 100000, MPI_BYTE, MPI_COMM_WORLD);
    MPI_Finalize();
}
