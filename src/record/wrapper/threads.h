/* Accounts for the threads that work beside the one that calls MPI, as OpenMP's do.
 *
 * With a core for each thread, a stretch of computation lasts as long as its busiest thread. So the
 * time that the caller spends blocked on the others is neither sleep nor, in full, computation. */

enum { MOST_THREADS = 1024 };
enum owner { OF_THE_PROGRAM, OF_THE_LIBRARY };

static struct thread {
    long id;
    enum owner owner;
    struct scheduled so_far;
} threads[MOST_THREADS];
static int thread_count;

/* What the program's other threads did since the last census. */
struct census {
    int64_t ran[MOST_THREADS], busiest, queued;
    int count;
    /* The CPU time of all other threads that still live, the library's too. */
    int64_t accounted;
};

/* A census reads a file for each thread, so it is taken only after a gap that dwarfs it. */
enum { GAP_PER_CENSUS = 10 };
static int64_t census_ns = 10000;
/* The CPU time of the calling threads, and of all others, since the last census. */
static int64_t own_ns, others_ns;
/* For each number of threads, the computation in which that many took part. */
static int64_t computed_by[MOST_THREADS + 2];

static const struct thread *known_thread(long id, int likely) {
    for (int i = 0; i < thread_count; i++) {
        const struct thread *thread = &threads[(likely + i) % thread_count];
        if (thread->id == id) return thread;
    }
    return NULL;
}

/* Threads that were not there before belong to `owner`. */
static const struct census *meet_threads(enum owner owner) {
    static struct census census;
    static struct thread living[MOST_THREADS];
    census.count = census.busiest = census.queued = census.accounted = 0;
    DIR *folder = opendir("/proc/self/task");
    if (!folder) return &census;
    int count = 0;
    long caller = own_thread();
    for (const struct dirent *entry; count < MOST_THREADS && (entry = readdir(folder));) {
        long id = atol(entry->d_name);
        if (id == 0) continue;
        const struct thread *known = known_thread(id, count);
        struct thread before = known ? *known : (struct thread){id, owner, {0, 0}};
        struct scheduled so_far = scheduled_so_far(id);
        living[count++] = (struct thread){id, before.owner, so_far};
        if (id == caller) continue;
        int64_t ran = positive_part(so_far.ran - before.so_far.ran);
        census.accounted += ran;
        if (before.owner == OF_THE_LIBRARY) continue;
        census.ran[census.count++] = ran;
        census.queued += positive_part(so_far.queued - before.so_far.queued);
        if (ran > census.busiest) census.busiest = ran;
    }
    closedir(folder);
    memcpy(threads, living, count * sizeof *threads);
    thread_count = count;
    return &census;
}

/* The CPU time of the process's other threads since this one last asked. */
static int64_t others_since_last_look(void) {
    THREAD_LOCAL int64_t before;
    int64_t process = read_clock(CLOCK_PROCESS_CPUTIME_ID);
    int64_t others = process - read_clock(CLOCK_THREAD_CPUTIME_ID), since = others - before;
    before = others;
    return since;
}

/* Rewrites a gap as it would have been with a core for each thread. */
static void take_census(struct interval *gap) {
    int64_t begun = read_clock(CLOCK_THREAD_CPUTIME_ID);
    const struct census *census = meet_threads(OF_THE_PROGRAM);
    census_ns = read_clock(CLOCK_THREAD_CPUTIME_ID) - begun;

    /* Threads that came and went within the gap are known only by their sum. */
    int64_t departed = others_ns - census->accounted;
    int64_t busiest = departed > census->busiest ? departed : census->busiest;
    int64_t longer = least(positive_part(busiest - own_ns), gap->wall - gap->cpu);
    gap->cpu += longer;
    gap->blocked = positive_part(gap->blocked - longer - census->queued);
    /* The caller's serial work hides how much longer another thread's part was. */
    if (gap->blocked < busiest) {
        gap->cpu += gap->blocked;
        gap->blocked = 0;
    }

    int64_t longest = busiest > own_ns ? busiest : own_ns;
    int working = 4 * own_ns >= longest;
    for (int i = 0; i < census->count; i++) working += 4 * census->ran[i] >= longest;
    computed_by[working] += longest;
    own_ns = others_ns = 0;
}

static void account_for_threads(struct interval *gap) {
    own_ns += gap->cpu;
    int is_long = gap->wall > GAP_PER_CENSUS * census_ns;
    if (!is_long && gap->blocked == 0) return;
    int64_t others = others_since_last_look();
    others_ns += others;
    if (others_ns < UNINTERRUPTED_NS) {
        computed_by[1] += own_ns;
        own_ns = others_ns = 0;
    } else if (is_long) {
        int program_errno = errno;
        take_census(gap);
        errno = program_errno;
    } else if (others >= UNINTERRUPTED_NS) {
        gap->blocked = 0;
    }
}

/* The most threads that took part in a tenth of the computation. */
static int working_threads(void) {
    int64_t total = own_ns, with_as_many = 0;
    for (int count = 0; count <= MOST_THREADS + 1; count++) total += computed_by[count];
    for (int count = MOST_THREADS + 1; count > 1; count--) {
        with_as_many += computed_by[count];
        if (with_as_many > total / 10) return count;
    }
    return 1;
}
