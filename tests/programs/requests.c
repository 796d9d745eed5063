/* The wait, test and probe families, cancellation and persistent requests, on 2 ranks. */
#include <assert.h>
#include <mpi.h>

#define WORLD MPI_COMM_WORLD

static int data[1000];

static void send_in_turn(void) {
    for (int tag = 1; tag <= 6; tag++) MPI_Ssend(data, tag, MPI_INT, 1, tag, WORLD);
    // => 0 ssend 1 1 4
    // => 0 ssend 1 2 8
    // => 0 ssend 1 3 12
    // => 0 ssend 1 4 16
    // => 0 ssend 1 5 20
    // => 0 ssend 1 6 24
}

static void wait_in_every_way(void) {
    MPI_Request requests[2];
    MPI_Status status;
    int index, flag, done, indices[2];

    /* Nothing is ever sent with this tag. */
    MPI_Irecv(data + 100, 1, MPI_INT, MPI_ANY_SOURCE, 99, WORLD, requests);
    for (int way = 1; way <= 6; way++) {
        MPI_Irecv(data, 10, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests + 1);
        for (flag = 0; !flag; flag = flag || requests[1] == MPI_REQUEST_NULL) {
            if (way == 1) MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
            if (way == 2) MPI_Waitsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
            if (way == 3) MPI_Testany(2, requests, &index, &flag, &status);
            if (way == 4) MPI_Testsome(2, requests, &done, indices, MPI_STATUSES_IGNORE);
            if (way == 5) MPI_Testall(1, requests + 1, &flag, MPI_STATUSES_IGNORE);
            if (way == 6) MPI_Request_get_status(requests[1], &flag, MPI_STATUS_IGNORE);
        }
    }
    MPI_Wait(requests + 1, MPI_STATUS_IGNORE);
    // => 1 irecv 0 1 40 req=1
    // => 1 wait req=1
    // => 1 irecv 0 2 40 req=1
    // => 1 wait req=1
    // => 1 irecv 0 3 40 req=1
    // => 1 wait req=1
    // => 1 irecv 0 4 40 req=1
    // => 1 wait req=1
    // => 1 irecv 0 5 40 req=1
    // => 1 wait req=1
    // => 1 irecv 0 6 40 req=1
    // => 1 wait req=1
    MPI_Cancel(requests);
    MPI_Wait(requests, &status);
    MPI_Test_cancelled(&status, &flag);
    assert(flag);

    MPI_Irecv(data, 1, MPI_INT, 0, 98, WORLD, requests);
    MPI_Cancel(requests);
    MPI_Request_free(requests);
}

static void send_to_probes(void) {
    MPI_Request request;
    MPI_Send(data, 1, MPI_INT, 1, 11, WORLD);            // => 0 send 1 11 4
    MPI_Send(data, 2, MPI_INT, 1, 12, WORLD);            // => 0 send 1 12 8
    MPI_Send(data, 3, MPI_INT, 1, 13, WORLD);            // => 0 send 1 13 12
    MPI_Isend(data, 4, MPI_INT, 1, 13, WORLD, &request); // => 0 isend 1 13 16 req=0
    MPI_Request_free(&request);                          // => 0 free req=0
}

static void probe_in_every_way(void) {
    MPI_Message first, second;
    MPI_Request request;
    MPI_Status status;
    int flag;

    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, MPI_STATUS_IGNORE); // => 1 probe 0 11
    /* Too late to cancel. */
    MPI_Irecv(data, 1, MPI_INT, 0, 11, WORLD, &request); // => 1 irecv 0 11 4 req=0
    MPI_Cancel(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE); // => 1 wait req=0
    do MPI_Iprobe(0, MPI_ANY_TAG, WORLD, &flag, &status); // => 1 probe 0 12
    while (!flag);
    MPI_Recv(data, 2, MPI_INT, 0, 12, WORLD, &status); // => 1 recv 0 12 8

    MPI_Mprobe(MPI_ANY_SOURCE, 13, WORLD, &first, MPI_STATUS_IGNORE);
    // => 1 probe 0 13
    // => 1 irecv 0 13 12 req=0
    do MPI_Improbe(0, 13, WORLD, &flag, &second, &status);
    while (!flag);
    // => 1 probe 0 13
    // => 1 irecv 0 13 16 req=1
    MPI_Imrecv(data, 4, MPI_INT, &second, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);                  // => 1 wait req=1
    MPI_Mrecv(data, 3, MPI_INT, &first, MPI_STATUS_IGNORE); // => 1 wait req=0
}

static void persist(int rank) {
    MPI_Request requests[2];
    MPI_Recv_init(data, 5, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, WORLD, requests);
    MPI_Ssend_init(data + 10, 5, MPI_INT, 1 - rank, 20, WORLD, requests + 1);
    MPI_Startall(2, requests);
    // => 0 irecv 1 20 20 req=0
    // => 0 issend 1 20 20 req=1
    // => 1 irecv 0 20 20 req=0
    // => 1 issend 0 20 20 req=1
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE); // => 0,1 waitall req=0,1
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    if (rank == 0) {
        MPI_Send(data, 2, MPI_INT, 1, 21, WORLD); // => 0 send 1 21 8
    } else {
        MPI_Start(requests);                   // => 1 irecv 0 21 20 req=0
        MPI_Wait(requests, MPI_STATUS_IGNORE); // => 1 wait req=0
    }
    MPI_Request_free(requests);
    MPI_Request_free(requests + 1);
}

int main(int argc, char **argv) {
    int rank;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(WORLD, &rank);
    (rank == 0 ? send_in_turn : wait_in_every_way)();
    (rank == 0 ? send_to_probes : probe_in_every_way)();
    persist(rank);
    return MPI_Finalize();
}
