/* What every part of the wrapper uses. */

#define THREAD_LOCAL static __thread __attribute__((tls_model("initial-exec")))

/* Guards the log, and everything else that threads share. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void fail(const char *problem, const char *detail) {
    fprintf(stderr, "mpireplay: %s%s\n", problem, detail);
    _exit(2);
}

/* With room for one item more than `count`. */
static void *resized(void *memory, size_t count, size_t size) {
    memory = realloc(memory, (count + 1) * size);
    if (!memory) fail("out of memory", "");
    return memory;
}

static int64_t least(int64_t one, int64_t other) { return one < other ? one : other; }

static int64_t positive_part(int64_t value) { return value > 0 ? value : 0; }
