/* Spends its time as its first argument says, on 2 ranks. Work is measured in CPU time, so a busy
 * machine does not change it. */
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define WORLD MPI_COMM_WORLD

static int rank;

static double cpu_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec * 1e-9;
}

static void work(double seconds) {
    for (double start = cpu_seconds(); cpu_seconds() - start < seconds;) continue;
}

/* A chain of dependent operations, of a few nanoseconds a link. */
static void scramble(int links) {
    static volatile unsigned long state = 1;
    unsigned long value = state;
    for (int i = 0; i < links; i++) value = value * value + (value >> 7) + 1;
    state = value;
}

/* Rank 0 works for 0.1 s, sleeps for 0.2 s and sends. Rank 1 waits for that in the way named. */
static void wait_for_rank_0(const char *how) {
    MPI_Request request;
    int flag = 0;
    if (rank == 0) {
        work(0.1);
        usleep(200000);
        MPI_Send(NULL, 0, MPI_INT, 1, 0, WORLD);
        return;
    }
    MPI_Irecv(NULL, 0, MPI_INT, 0, 0, WORLD, &request);
    if (!strcmp(how, "overlap"))
        for (int i = 0; i < 50; i++) work(0.001), MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    while (!flag) {
        if (!strcmp(how, "nap")) usleep(100);
        if (!strcmp(how, "yield")) sched_yield();
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    }
}

/* Works for a fraction of a microsecond between polls, and prints how long that work takes alone.
 * The poll that ends each loop succeeds, as if the loop had been waiting for it. */
static void fine_work(int links) {
    enum { LOOPS = 200, POLLS = 1000 };
    double alone = 0;
    for (int loop = 0; loop < LOOPS; loop++) {
        MPI_Request request;
        int flag;
        MPI_Pcontrol(1);
        double start = cpu_seconds();
        for (int i = 0; i < POLLS; i++) scramble(links);
        alone += cpu_seconds() - start;
        MPI_Pcontrol(2);
        MPI_Irecv(NULL, 0, MPI_INT, MPI_PROC_NULL, 0, WORLD, &request);
        for (int i = 0; i < POLLS; i++) {
            MPI_Iprobe(rank, 0, WORLD, &flag, MPI_STATUS_IGNORE);
            scramble(links);
        }
        MPI_Test(&request, &flag, MPI_STATUS_IGNORE);
    }
    if (rank == 0) printf("%f\n", alone);
}

/* Rank 1 waits for rank 0 by looking at shared memory. */
static void watch_memory(void) {
    volatile int *word;
    MPI_Aint size;
    MPI_Win window;
    int unit;
    MPI_Win_allocate_shared(rank ? 0 : sizeof *word, 1, MPI_INFO_NULL, WORLD, &word, &window);
    MPI_Win_shared_query(window, 0, &size, &unit, &word);
    MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
    if (rank == 0) *word = 0;
    MPI_Barrier(WORLD);
    if (rank == 0) work(0.1), usleep(200000), *word = 1;
    do MPI_Win_sync(window);
    while (!*word);
    MPI_Win_unlock_all(window);
    MPI_Win_free(&window);
}

/* Four threads work for 20 ms each, and one of them for 50 ms, twice. Then the rank sleeps. */
static void threads(void) {
    for (int step = 0; step < 2; step++) {
#ifdef _OPENMP
#pragma omp parallel for num_threads(4) schedule(static, 1)
#endif
        for (int thread = 0; thread < 4; thread++) work(thread == 2 ? 0.05 : 0.02);
        MPI_Barrier(WORLD);
    }
    usleep(200000);
}

int main(int argc, char **argv) {
    const char *what = argv[1];
    int provided;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(WORLD, &rank);
    MPI_Barrier(WORLD);
    if (!strcmp(what, "fine")) fine_work(atoi(argv[2]));
    else if (!strcmp(what, "memory")) watch_memory();
    else if (!strcmp(what, "threads")) threads();
    else wait_for_rank_0(what);
    MPI_Barrier(WORLD);
    return MPI_Finalize();
}
