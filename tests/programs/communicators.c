/* Communicators, intercommunicators and topologies, on 4 ranks. */
#include <mpi.h>
#include <stddef.h>

/* Libraries clean up this way. */
static int destructor(MPI_Comm comm, int key, void *value, void *state) {
    return MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv) {
    static int out[100], in[100];
    MPI_Comm world = MPI_COMM_WORLD, half, inter, merged, copy, line;
    MPI_Request request;
    int rank;

    MPI_Init(&argc, &argv);
    MPI_Comm_rank(world, &rank);

    MPI_Comm_split(world, rank % 2, -rank, &half);
    // => 0,2 comm 1 2,0
    // => 1,3 comm 1 3,1
    // => 0,1,2,3 barrier
    MPI_Bcast(in, 3, MPI_INT, 0, half);
    // => 0,2 bcast 12 2 comm=1
    // => 1,3 bcast 12 3 comm=1

    MPI_Intercomm_create(half, 0, world, rank % 2 ? 2 : 3, 5, &inter);
    // => 0,2 intercomm 2 2,0 3,1
    // => 1,3 intercomm 2 3,1 2,0
    // => 0,1,2,3 barrier comm=2
    if (rank == 0) MPI_Send(out, 10, MPI_INT, 0, 7, inter); // => 0 send 3 7 40 comm=2
    if (rank == 3) MPI_Recv(in, 10, MPI_INT, MPI_ANY_SOURCE, 7, inter, MPI_STATUS_IGNORE);
    // => 3 recv 0 7 40 comm=2
    MPI_Intercomm_merge(inter, rank % 2 == 0, &merged);
    // => 0,1,2,3 comm 3 3,1,2,0
    // => 0,1,2,3 barrier comm=2
    MPI_Comm_free(&half);
    MPI_Comm_free(&inter);

    MPI_Comm_idup(merged, &copy, &request);
    // => 0,1,2,3 comm 1 3,1,2,0
    // => 0,1,2,3 ibarrier comm=3 req=0
    MPI_Wait(&request, MPI_STATUS_IGNORE);            // => 0,1,2,3 wait req=0
    MPI_Reduce(out, in, 1, MPI_INT, MPI_SUM, 0, copy); // => 0,1,2,3 reduce 1 0 3 unit=4 comm=1
    MPI_Comm_free(&copy);
    MPI_Comm_free(&merged);

    /* Ranks 2 and 3 are left out of a ring of two. */
    MPI_Cart_create(world, 1, (int[]){2}, (int[]){1}, 0, &line);
    // => 0,1 comm 1 0,1
    // => 0,1,2,3 barrier
    if (line != MPI_COMM_NULL) {
        MPI_Neighbor_allgather(out, 2, MPI_INT, in, 2, MPI_INT, line);
        // => 0 irecv 1 -2 8 comm=1 req=0
        // => 0 irecv 1 -3 8 comm=1 req=1
        // => 0 isend 1 -3 8 comm=1 req=2
        // => 0 isend 1 -2 8 comm=1 req=3
        // => 1 irecv 0 -2 8 comm=1 req=0
        // => 1 irecv 0 -3 8 comm=1 req=1
        // => 1 isend 0 -3 8 comm=1 req=2
        // => 1 isend 0 -2 8 comm=1 req=3
        // => 0,1 waitall req=0,1,2,3
        MPI_Comm_free(&line);
    }

    /* One edge, from 1 to 3. */
    MPI_Dist_graph_create_adjacent(world, rank == 3, (int[]){1}, MPI_UNWEIGHTED, rank == 1,
                                   (int[]){3}, MPI_UNWEIGHTED, MPI_INFO_NULL, 0, &line);
    // => 0,1,2,3 comm 1 0-3
    // => 0,1,2,3 barrier
    MPI_Ineighbor_alltoall(out, 25, MPI_INT, in, 25, MPI_INT, line, &request);
    // => 1 isend 3 -2 100 comm=1 req=0
    // => 3 irecv 1 -2 100 comm=1 req=0
    MPI_Wait(&request, MPI_STATUS_IGNORE); // => 1,3 wait req=0
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, destructor, &key, NULL);
    MPI_Comm_set_attr(line, key, NULL);
    MPI_Comm_free(&line); // => 0,1,2,3 barrier

    if (rank == 2) MPI_Barrier(MPI_COMM_SELF);
    // => 2 comm 1 2
    // => 2 barrier comm=1

    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    return MPI_Finalize(); // => 0,1,2,3 barrier
}
