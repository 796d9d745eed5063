/* What every intercepted call does around the real one. */

enum manner {
    WAITS,
    /* Returns at once, and logs an event only if it found what it looked for. */
    POLLS,
    /* A poll of which only the program can tell whether it succeeded, by looking at its memory. */
    POLLS_BLINDLY,
};

static int recording, threads_reported;
static int calls_under_way;
static int64_t last_return;

/* This thread's call, or between calls its last. */
THREAD_LOCAL struct {
    int inside, logged;
    enum manner manner;
    enum pause pause;
    enum language language;
    struct caller caller;
} call;

/* Threads that take turns must not each count the time in which they ran side by side. */
static void cut_at_last_return(struct interval *gap) {
    int64_t since = last_reading.wall - __atomic_load_n(&last_return, __ATOMIC_RELAXED);
    gap->wall = least(gap->wall, positive_part(since));
    gap->cpu = least(gap->cpu, gap->wall);
    gap->blocked = least(gap->blocked, gap->wall - gap->cpu);
}

static void account(struct interval gap, struct caller caller, enum manner manner) {
    cut_at_last_return(&gap);
    account_for_threads(&gap);
    int found_nothing = call.manner != WAITS && !call.logged;
    call.language = manner == WAITS ? COMPILED : place_of(caller.address)->language;
    if (found_nothing && manner != WAITS) {
        spend_polling(gap, call.language, call.pause);
        return;
    }
    if (found_nothing) end_loop(call.manner == POLLS_BLINDLY ? WAITED : WORKED);
    spend(gap);
}

static void open_event(void) {
    int site = lock_at_site(call.caller);
    end_loop(call.manner == WAITS ? WORKED : WAITED);
    number(unlogged.cpu), number(unlogged.blocked), number(site);
    computed_ns += unlogged.cpu;
    unlogged = (struct spent){0, 0};
    call.logged = 1;
}

static void close_event(void) {
    end_line();
    pthread_mutex_unlock(&lock);
}

/* Logs the time since the last event, the site, and the fields that the arguments write. */
#define EVENT(...)                                                                                 \
    do {                                                                                           \
        open_event();                                                                              \
        __VA_ARGS__;                                                                               \
        close_event();                                                                             \
    } while (0)

/* False for the calls that the library makes to itself. */
static int enter(struct caller caller, enum manner manner) {
    if (!recording || call.inside) return 0;
    struct interval gap = lap(LONG_ABSENCE_NS);
    call.inside = 1;
    int overlaps = __atomic_fetch_add(&calls_under_way, 1, __ATOMIC_RELAXED) > 0;
    if (rehearsal) {
        spend_rehearsing(gap);
        return 1;
    }
    pthread_mutex_lock(&lock);
    account(gap, caller, manner);
    pthread_mutex_unlock(&lock);
    call.caller = caller;
    call.manner = manner;
    call.logged = 0;
    if (overlaps && !__atomic_exchange_n(&threads_reported, 1, __ATOMIC_RELAXED))
        EVENT(word("unmodelled threads"));
    return 1;
}

static void leave(void) {
    __atomic_fetch_sub(&calls_under_way, 1, __ATOMIC_RELAXED);
    call.inside = 0;
    if (!empty_loop_ns[call.language] && !rehearsal) rehearse(call.language);
    struct interval within = lap(UNINTERRUPTED_NS);
    call.pause = within.wall - within.cpu > UNINTERRUPTED_NS ? RESUMED : UNBROKEN;
    __atomic_store_n(&last_return, last_reading.wall, __ATOMIC_RELAXED);
}

/* A program that yields between two polls says that it has nothing to do. */
int sched_yield(void) {
    call.pause = YIELDED;
    return syscall(SYS_sched_yield);
}

/* Not every extension has a profiling name. */
static void *real_function(const char *profiling_name) {
    void *function = dlsym(RTLD_NEXT, profiling_name);
    if (!function) function = dlsym(RTLD_NEXT, profiling_name + 1);
    if (!function) fail("the MPI library has no ", profiling_name + 1);
    return function;
}

#define LIST(...) __VA_ARGS__
#define NOTHING(...)
#define QUOTED(name) #name

/* A library's version does not say which calls it has: Open MPI 5 is MPI 3.1 with many of MPI 4's.
 * So declared.h defines `DECLARED_name` as `, LIST` for each function in the library's headers, and
 * `IF_DECLARED(name)(code)` keeps the code only for those. */
#define SECOND(first, second, ...) second
#define SECOND_OF(...) SECOND(__VA_ARGS__)
#define IF_DECLARED(name) SECOND_OF(DECLARED_##name, NOTHING, )

/* Fortran bindings call the profiling name, so both are taken. They are given as assembler names,
 * because libraries disagree on where their prototypes say `const`. */
#define DEFINE_SYMBOL(name, parameters, ...)                                                       \
    int wrapped_##name parameters __asm__(#name);                                                  \
    int wrapped_P##name parameters __asm__("P" #name) __attribute__((alias(#name)));               \
    int wrapped_##name parameters {                                                                \
        static __typeof__(name) *found;                                                            \
        __typeof__(found) real = __atomic_load_n(&found, __ATOMIC_RELAXED);                        \
        if (!real) __atomic_store_n(&found, real = real_function("P" #name), __ATOMIC_RELAXED);    \
        __VA_ARGS__                                                                                \
    }

/* A library offers a call as MPIX_name until it is standard. */
#define DEFINE(name, parameters, ...)                                                              \
    IF_DECLARED(MPI_##name)(DEFINE_SYMBOL(MPI_##name, parameters, __VA_ARGS__))                    \
    IF_DECLARED(MPIX_##name)(DEFINE_SYMBOL(MPIX_##name, parameters, __VA_ARGS__))

/* Runs `before`, the real call and, if that succeeds, the remaining arguments. */
#define INTERCEPT(manner, name, parameters, function, arguments, before, ...)                      \
    DEFINE(name, parameters, {                                                                     \
        if (!enter(CALLER, manner)) return function arguments;                                     \
        before;                                                                                    \
        int result = function arguments;                                                           \
        if (result == MPI_SUCCESS) {                                                               \
            __VA_ARGS__;                                                                           \
        } else {                                                                                   \
            EVENT(word("unmodelled failed_MPI_" QUOTED(name)));                                     \
        }                                                                                          \
        leave();                                                                                   \
        return result;                                                                             \
    })

#define WRAP(name, parameters, ...) INTERCEPT(WAITS, name, parameters, real, __VA_ARGS__)
#define POLL(name, parameters, ...) INTERCEPT(POLLS, name, parameters, real, __VA_ARGS__)

#define LOGGED(name, parameters, arguments, ...)                                                   \
    WRAP(name, parameters, arguments, , EVENT(__VA_ARGS__))

#define WITH_REQUEST(form, name, parameters, arguments, ...)                                       \
    LOGGED(name, (LIST parameters, MPI_Request *request), (LIST arguments, request), word(form);   \
           REQUEST(*request, request); __VA_ARGS__)

#define NONBLOCKING(...) WITH_REQUEST("begin", __VA_ARGS__)
#define PERSISTENT(...) WITH_REQUEST("prepare", __VA_ARGS__)
