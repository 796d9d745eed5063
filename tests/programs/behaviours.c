/* Does what its first argument names, on 2 ranks. */
#include <mpi.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank;

/* Neither synchronous call can end before the other has begun. */
static void *send_to_self(void *unused) {
    MPI_Ssend(NULL, 0, MPI_INT, rank, 0, WORLD);
    return unused;
}

static void threads(void) {
    pthread_t thread;
    pthread_create(&thread, NULL, send_to_self, NULL);
    MPI_Probe(rank, 0, WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(NULL, 0, MPI_INT, rank, 0, WORLD, MPI_STATUS_IGNORE);
    pthread_join(thread, NULL);
}

/* Says that it runs, and goes on once the test has removed the file. */
static void linger(void) {
    if (rank != 0) return;
    fclose(fopen("running", "w"));
    for (int look = 0; look < 6000 && access("running", F_OK) == 0; look++) usleep(10000);
}

/* Makes as many calls as standard input says. */
static void obey(void) {
    int calls = 0;
    if (rank == 0 && scanf("%d", &calls) != 1) MPI_Abort(WORLD, 9);
    while (calls--) MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

/* Writes to rank 1's log fail past 1000 bytes, as on a full disk. */
static void fill_disk(void) {
    signal(SIGXFSZ, SIG_IGN);
    if (rank == 1) setrlimit(RLIMIT_FSIZE, &(struct rlimit){1000, 1000});
    for (int i = 0; i < 500; i++) MPI_Send(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD);
}

int main(int argc, char **argv) {
    const char *what = argv[1];
    int provided;
    MPI_Init_thread(&argc, &argv, strcmp(what, "threads") ? MPI_THREAD_SINGLE : MPI_THREAD_MULTIPLE,
                    &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Barrier(WORLD);
    if (!strcmp(what, "threads")) threads();
    if (!strcmp(what, "linger")) linger();
    if (!strcmp(what, "obey")) obey();
    if (!strcmp(what, "abort")) MPI_Abort(WORLD, 5);
    if (!strcmp(what, "full")) fill_disk();
    if (!strcmp(what, "crash") && rank == 1) raise(SIGKILL);
    MPI_Barrier(WORLD);
    MPI_Finalize();
    if (strcmp(what, "exit") || rank != 0) return 0;
    puts("to standard output");
    fputs("to standard error\n", stderr);
    return 7;
}
