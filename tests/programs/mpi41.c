/* The calls of MPI 4.1 that wait, on 2 ranks. Rank 1 has 20 ms of work to wait for each time. */
#include <mpi.h>
#include <time.h>

static void work(int rank) {
    for (clock_t start = clock(); rank == 0 && clock() - start < CLOCKS_PER_SEC / 50;) continue;
}

int main(int argc, char **argv) {
    enum { LARGE = 1 << 20 };
    static char buffer[2 * LARGE], data[LARGE];
    MPI_Comm world = MPI_COMM_WORLD;
    MPI_Request request;
    MPI_Count size;
    void *detached;
    int rank, index, flag = 0;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);
    work(rank);
    if (rank == 0) {
        MPI_Send(data, 8, MPI_CHAR, 1, 3, world); // => 0 send 1 3 8
        for (int i = 0; i < 2; i++) {
            work(rank);
            MPI_Recv(data, LARGE, MPI_CHAR, 1, 0, world, MPI_STATUS_IGNORE);
        }
        // => 0 recv 1 0 1048576
        // => 0 recv 1 0 1048576
        return MPI_Finalize();
    }
    MPI_Irecv(data, 8, MPI_CHAR, 0, MPI_ANY_TAG, world, &request); // => 1 irecv 0 3 8 req=0
    while (!flag) MPI_Request_get_status_any(1, &request, &index, &flag, MPI_STATUS_IGNORE);
    // => 1 wait req=0
    MPI_Buffer_attach(buffer, sizeof buffer);
    MPI_Bsend(data, LARGE, MPI_CHAR, 0, 0, world); // => 1 bsend 0 0 1048576
    MPI_Buffer_flush();
    MPI_Bsend(data, LARGE, MPI_CHAR, 0, 0, world); // => 1 bsend 0 0 1048576
    MPI_Buffer_detach_c(&detached, &size);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    return MPI_Finalize();
}
