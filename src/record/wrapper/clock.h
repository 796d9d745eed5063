/* Measures how a thread spent its time: on a core, blocked, or waiting for a core.
 *
 * Reading a thread's CPU clock is a system call, which costs more than a small message. So a short
 * interval is read off the wall clock, and the scheduler is asked only after a long absence from
 * the core. */

/* A library that yields while it waits can be off the core and back within the first. A program
 * that is preempted or blocks is hardly ever back within the second. */
enum { UNINTERRUPTED_NS = 2000, LONG_ABSENCE_NS = 20000 };

/* In nanoseconds. What is neither `cpu` nor `blocked` was spent waiting for a core. */
struct interval {
    int64_t wall, cpu, blocked;
};

/* What Linux has counted for a thread, in nanoseconds: on a core, and waiting for one. */
struct scheduled {
    int64_t ran, queued;
};

static int64_t cpu_reading_ns;

THREAD_LOCAL struct {
    int64_t wall, cpu;
} last_reading;

THREAD_LOCAL struct {
    int64_t queued, blockings;
    /* The time off the core since then, in absences too short to ask about. */
    int64_t short_absences;
} last_look;

static int64_t read_clock(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return now.tv_sec * INT64_C(1000000000) + now.tv_nsec;
}

static long own_thread(void) { return syscall(SYS_gettid); }

/* All zero if the thread is gone, or the kernel keeps no such account. */
static struct scheduled scheduled_so_far(long thread) {
    char text[96];
    snprintf(text, sizeof text, "/proc/self/task/%ld/schedstat", thread);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0) return (struct scheduled){0, 0};
    text[positive_part(read(file, text, sizeof text - 1))] = '\0';
    close(file);
    char *rest;
    int64_t ran = strtoll(text, &rest, 10);
    return (struct scheduled){ran, strtoll(rest, NULL, 10)};
}

static void look_at_scheduler(void) {
    struct rusage usage;
    getrusage(RUSAGE_THREAD, &usage);
    last_look.blockings = usage.ru_nvcsw;
    last_look.queued = scheduled_so_far(own_thread()).queued;
    last_look.short_absences = 0;
}

/* The part of an absence from the core that the thread spent blocked. A hypervisor takes time that
 * no account shows, so a thread that never gave up its core was not blocked. */
static int64_t blocked_during(int64_t absence) {
    if (absence < LONG_ABSENCE_NS) {
        last_look.short_absences += positive_part(absence);
        return 0;
    }
    __typeof__(last_look) before = last_look;
    look_at_scheduler();
    if (last_look.blockings == before.blockings) return 0;
    int64_t queued = positive_part(last_look.queued - before.queued - before.short_absences);
    return positive_part(absence - queued);
}

/* The time since this thread's previous lap. Less than `short_ns` is taken to be CPU time. */
static struct interval lap(int64_t short_ns) {
    int64_t now = read_clock(CLOCK_MONOTONIC), wall = now - last_reading.wall;
    if (wall < short_ns) {
        last_reading.wall = now;
        last_reading.cpu += wall;
        return (struct interval){wall, wall, 0};
    }
    int64_t cpu_now = read_clock(CLOCK_THREAD_CPUTIME_ID);
    int64_t cpu = least(wall, positive_part(cpu_now - last_reading.cpu - cpu_reading_ns));
    int program_errno = errno;
    int64_t blocked = blocked_during(wall - cpu);
    errno = program_errno;
    last_reading.wall = read_clock(CLOCK_MONOTONIC);
    last_reading.cpu = cpu_now;
    /* Asking the scheduler takes time, and a system call is its chance to take the core. */
    int64_t delay = last_reading.wall - now;
    if (delay > UNINTERRUPTED_NS) {
        last_reading.cpu = read_clock(CLOCK_THREAD_CPUTIME_ID);
        last_reading.wall = read_clock(CLOCK_MONOTONIC);
        delay = last_reading.wall - now;
        last_look.short_absences += positive_part(delay - (last_reading.cpu - cpu_now));
    }
    return (struct interval){wall, cpu, blocked};
}

static void start_clock(void) {
    enum { BATCHES = 16, READINGS = 16 };
    int64_t fastest = INT64_MAX;
    for (int batch = 0; batch < BATCHES; batch++) {
        int64_t first = read_clock(CLOCK_THREAD_CPUTIME_ID), last = first;
        for (int i = 0; i < READINGS; i++) last = read_clock(CLOCK_THREAD_CPUTIME_ID);
        fastest = least(fastest, last - first);
    }
    cpu_reading_ns = fastest / READINGS;
}
