/* Decides what the time between two calls was: computation, sleep, or waiting in a loop of polls.
 *
 * How often a loop polls depends on the recording machine, so the loop's own cost must stay out of
 * the trace, while work between polls must stay in. To tell them apart, the wrapper times an empty
 * loop of polls in the program's language. Time between polls is waiting if the loop ran at least
 * half as fast as that or gave up its core, and if a poll that succeeded is what ended it. */

/* One reading of the clock is too coarse to judge by, so polls are judged in batches. */
enum { POLLS_A_BATCH = 32 };
/* The most CPU time that it costs to sleep and wake, and to find the caches cold afterwards. */
enum { NAP_NS = 100000, COLD_NS = 1000 };

struct spent {
    int64_t cpu, blocked;
};

/* Since the last event: what goes into the trace, and what does unless a poll now succeeds. */
static struct spent unlogged, doubtful;
/* Since MPI_Init. */
static int64_t computed_ns, left_out_ns;

static struct {
    int polls;
    /* The time between them, that of an empty loop, and the most that is still waiting. */
    int64_t cpu, empty, allowed;
} batch;

/* The gap between two polls of an empty loop; 0 until it is measured. */
static int64_t empty_loop_ns[LANGUAGES];

static void close_batch(void) {
    int64_t beyond_the_loop = positive_part(batch.cpu - batch.empty);
    if (batch.cpu > batch.allowed) {
        unlogged.cpu += beyond_the_loop;
    } else {
        doubtful.cpu += beyond_the_loop;
        left_out_ns += batch.cpu - beyond_the_loop;
    }
    batch.polls = batch.cpu = batch.empty = batch.allowed = 0;
}

enum pause { UNBROKEN, RESUMED, YIELDED };

/* A gap between a poll that found nothing and another poll. */
static void spend_polling(struct interval gap, enum language language, enum pause pause) {
    doubtful.blocked += gap.blocked;
    if ((gap.blocked > 0 || pause == YIELDED) && gap.cpu < NAP_NS) {
        doubtful.cpu += gap.cpu;
        return;
    }
    batch.cpu += gap.cpu;
    batch.empty += empty_loop_ns[language];
    batch.allowed += 2 * empty_loop_ns[language] + (pause == RESUMED ? COLD_NS : 0);
    if (++batch.polls == POLLS_A_BATCH) close_batch();
}

/* Any other gap. The empty loop of a compiled program is the cost of the wrapper itself. */
static void spend(struct interval gap) {
    unlogged.cpu += positive_part(gap.cpu - empty_loop_ns[COMPILED]);
    unlogged.blocked += gap.blocked;
}

enum loop { WAITED, WORKED };

static void end_loop(enum loop loop) {
    if (batch.polls > 0) close_batch();
    if (loop == WAITED) {
        left_out_ns += doubtful.cpu + doubtful.blocked;
    } else {
        unlogged.cpu += doubtful.cpu;
        unlogged.blocked += doubtful.blocked;
    }
    doubtful = (struct spent){0, 0};
}

enum { REHEARSED_BATCHES = 15, REHEARSED_POLLS = REHEARSED_BATCHES * POLLS_A_BATCH };

THREAD_LOCAL struct rehearsal {
    int polls;
    int64_t batches[REHEARSED_BATCHES];
} *rehearsal;

static void spend_rehearsing(struct interval gap) {
    if (rehearsal->polls < REHEARSED_POLLS)
        rehearsal->batches[rehearsal->polls++ / POLLS_A_BATCH] += gap.cpu;
}

static void poll_in_c(void) {
    MPI_Request none = MPI_REQUEST_NULL;
    int flag;
    for (int i = 0; i < REHEARSED_POLLS; i++) PMPI_Test(&none, &flag, MPI_STATUS_IGNORE);
}

/* Of a binding's polls, those that convert an array of requests cost most. */
static void poll_in_fortran(void) {
    typedef void binding(MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Fint *, MPI_Fint *);
    binding *test_any = (binding *)dlsym(RTLD_DEFAULT, "pmpi_testany_");
    MPI_Fint null = MPI_Request_c2f(MPI_REQUEST_NULL);
    /* Each has room to spare, in case the binding's integers are wider than C's. */
    MPI_Fint count[2] = {1}, none[2] = {null}, index[2], flag[2], status[32], error[2];
    for (int i = 0; test_any && i < REHEARSED_POLLS; i++)
        test_any(count, none, index, flag, status, error);
}

static void poll_in_python(void) {
    char statement[200];
    snprintf(statement, sizeof statement,
             "(lambda R: [R.testany(r) for r in [[R()]] * %d])"
             "(__import__('mpi4py.MPI').MPI.Request)",
             REHEARSED_POLLS);
    python_run(statement);
}

static int ascending(const void *one, const void *other) {
    int64_t first = *(const int64_t *)one, second = *(const int64_t *)other;
    return (first > second) - (first < second);
}

/* Times an empty loop of polls, which pass through the wrapper as the program's do. */
static void rehearse(enum language language) {
    static void (*const loops[LANGUAGES])(void) = {poll_in_c, poll_in_fortran, poll_in_python};
    struct rehearsal timed = {0};
    rehearsal = &timed;
    loops[language]();
    rehearsal = NULL;
    qsort(timed.batches, REHEARSED_BATCHES, sizeof *timed.batches, ascending);
    int64_t median = timed.batches[REHEARSED_BATCHES / 2] / POLLS_A_BATCH;
    empty_loop_ns[language] = 1 + (median > 0 ? median : empty_loop_ns[COMPILED]);
}
