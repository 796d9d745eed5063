/* The rank's log: one event a line, which log.rs reads. */

enum { ANY = -1, NO_PROCESS = -2, OWN_ROOT = -3 };

static int log_file = -1;
static char log_buffer[1 << 18];
static size_t log_length;

static void give_up(const char *doing) {
    fprintf(stderr, "mpireplay: cannot %s a log: %s; the recording will be incomplete\n", doing,
            strerror(errno));
    if (log_file >= 0) close(log_file);
    log_file = -1;
}

static void open_log(const char *folder, int rank) {
    char path[PATH_MAX];
    /* A unique name, so that a second job under the same command is noticed. */
    snprintf(path, sizeof path, "%s/%d.XXXXXX", folder, rank);
    log_file = mkostemp(path, O_CLOEXEC);
    if (log_file < 0) give_up("create");
    /* The lock shows that the rank still runs, even if `record` itself was killed. */
    else flock(log_file, LOCK_EX | LOCK_NB);
}

static void flush_log(void) {
    for (size_t done = 0; log_file >= 0 && done < log_length;) {
        ssize_t written = write(log_file, log_buffer + done, log_length - done);
        if (written >= 0) done += written;
        else if (errno != EINTR) give_up("write");
    }
    log_length = 0;
}

/* A network file system may report a full disk only now. */
static void close_log(void) {
    flush_log();
    int file = log_file;
    log_file = -1;
    if (file >= 0 && close(file) != 0) give_up("close");
}

static void field(const char *text, size_t length) {
    if (log_length + length >= sizeof log_buffer) flush_log();
    memcpy(log_buffer + log_length, text, length);
    log_length += length;
    log_buffer[log_length++] = ' ';
}

static void word(const char *text) { field(text, strlen(text)); }

static void number(int64_t value) {
    char digits[20], *end = digits + sizeof digits, *first = end;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do *--first = '0' + rest % 10;
    while (rest /= 10);
    if (value < 0) *--first = '-';
    field(first, end - first);
}

/* Any text as one field, with a `%` before the two hex digits of each byte that could split it. */
static void escaped(const char *text) {
    static char spelt[3 * PATH_MAX + 1];
    size_t length = 0;
    for (const unsigned char *next = (const void *)text; *next && length + 3 < sizeof spelt; next++) {
        if (*next > ' ' && *next < 0x7f && *next != '%') spelt[length++] = *next;
        else length += sprintf(spelt + length, "%%%02x", *next);
    }
    /* A lone `%` is the empty text. */
    if (length == 0) spelt[length++] = '%';
    field(spelt, length);
}

static void end_line(void) { log_buffer[log_length - 1] = '\n'; }

#define EACH(count, value) for (int i = 0, end = (count); i < end; i++) number(value)

/* A list is its length, then its items. */
#define LISTED(count, value)                                                                       \
    do {                                                                                           \
        int listed = (count);                                                                      \
        number(listed);                                                                            \
        EACH(listed, value);                                                                       \
    } while (0)

/* Handles are integers in some libraries and pointers in others. */
#define HANDLE(handle) number((intptr_t)(handle))

/* Requests that complete at once may share a handle; where it is stored tells them apart. */
#define REQUEST(handle, place) (HANDLE(handle), HANDLE(place))

static void peer(int rank) {
    number(rank == MPI_ANY_SOURCE ? ANY : rank == MPI_PROC_NULL ? NO_PROCESS : rank);
}

static void envelope(MPI_Comm comm, int rank, int tag) {
    HANDLE(comm);
    peer(rank);
    number(tag == MPI_ANY_TAG ? ANY : tag);
}

/* The type of an empty buffer may be no type at all. */
static int64_t bytes(int64_t count, MPI_Datatype type) {
    MPI_Count size = 0;
    if (count > 0) PMPI_Type_size_x(type, &size);
    return count * size;
}
