/* Heat spreads through a plate. Each rank holds a band of rows, and swaps its edges at every step. */
#include <mpi.h>
#include <stdio.h>

enum { ROWS = 256, COLUMNS = 1024, STEPS = 200, STEPS_A_CHECK = 10 };

/* The first and the last row are copies of the neighbours' edges. */
typedef double band[ROWS + 2][COLUMNS];

static void swap_edges(band plate, int above, int below) {
    MPI_Sendrecv(plate[1], COLUMNS, MPI_DOUBLE, above, 0, plate[ROWS + 1], COLUMNS, MPI_DOUBLE,
                 below, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Sendrecv(plate[ROWS], COLUMNS, MPI_DOUBLE, below, 0, plate[0], COLUMNS, MPI_DOUBLE, above,
                 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Returns the sum of the squared changes. */
static double relax(band from, band to) {
    double change = 0;
    for (int row = 1; row <= ROWS; row++) {
        for (int column = 1; column < COLUMNS - 1; column++) {
            double around = from[row - 1][column] + from[row + 1][column] + from[row][column - 1] +
                            from[row][column + 1];
            to[row][column] = around / 4;
            change += (around / 4 - from[row][column]) * (around / 4 - from[row][column]);
        }
    }
    return change;
}

int main(int argc, char **argv) {
    static band plates[2];
    int rank, size;
    double change = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    int above = rank > 0 ? rank - 1 : MPI_PROC_NULL;
    int below = rank + 1 < size ? rank + 1 : MPI_PROC_NULL;
    for (int row = 0; row < ROWS + 2; row++) plates[0][row][0] = plates[1][row][0] = 100;

    for (int step = 1; step <= STEPS; step++) {
        swap_edges(plates[step % 2], above, below);
        change = relax(plates[step % 2], plates[1 - step % 2]);
        if (step % STEPS_A_CHECK == 0)
            MPI_Allreduce(MPI_IN_PLACE, &change, 1, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    }
    if (rank == 0) printf("change in the last step: %g\n", change);
    MPI_Finalize();
    return 0;
}
