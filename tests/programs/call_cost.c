/* Prints the CPU time of a call that does nothing, in nanoseconds: back to back, then with some 5 us and
 * 50 us of work between calls. The difference that the recorder makes is its cost.
 * Run it on one rank. */
#include <mpi.h>
#include <stdio.h>
#include <time.h>

static double nanoseconds(int rounds, int links, int calls) {
    static volatile unsigned long state = 1;
    clock_t start = clock();
    for (int round = 0; round < rounds; round++) {
        unsigned long value = state;
        for (int i = 0; i < links; i++) value = value * value + (value >> 7) + 1;
        state = value;
        if (calls) MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    }
    return (double)(clock() - start) / CLOCKS_PER_SEC / rounds * 1e9;
}

/* Short turns with and without the call, so that a drift of the machine's speed cancels out. */
static double cost(int rounds, int links) {
    enum { TURNS = 100 };
    double sum = 0;
    for (int turn = 0; turn < TURNS; turn++)
        sum += nanoseconds(rounds, links, 1) - nanoseconds(rounds, links, 0);
    return sum / TURNS;
}

int main(int argc, char **argv) {
    MPI_Init(&argc, &argv);
    printf("%.0f ", cost(5000, 0));
    printf("%.0f ", cost(500, 5000));
    printf("%.0f\n", cost(50, 50000));
    return MPI_Finalize();
}
