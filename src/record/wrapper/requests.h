/* The wait, test and probe families. A poll that finds nothing logs nothing. */

/* Completion erases the handles, and the program may not ask for the statuses. */
THREAD_LOCAL struct {
    int room;
    MPI_Request *handles;
    /* The address of the program's array, which is only ever logged. */
    uintptr_t places;
    MPI_Status *statuses;
} saved;

static void save(int count, MPI_Request *requests, MPI_Status **statuses, MPI_Status *ignore) {
    if (count >= saved.room) {
        saved.room = count + 1;
        saved.handles = resized(saved.handles, count, sizeof *saved.handles);
        saved.statuses = resized(saved.statuses, count, sizeof *saved.statuses);
    }
    for (int i = 0; requests && i < count; i++) saved.handles[i] = requests[i];
    saved.places = (uintptr_t)requests;
    if (*statuses == ignore) *statuses = saved.statuses;
}

#define SAVE_ONE(count, requests) save(count, requests, &status, MPI_STATUS_IGNORE)
#define SAVE_ALL(count, requests) save(count, requests, &statuses, MPI_STATUSES_IGNORE)
#define KEEP_STATUS SAVE_ONE(0, NULL)

/* Logs `count` of the saved requests: those at `indices`, or else the first. */
static void completed(const char *event, int count, const int *indices, MPI_Status *statuses) {
    int live = 0;
    for (int i = 0; i < count; i++)
        live |= saved.handles[indices ? indices[i] : i] != MPI_REQUEST_NULL;
    if (!live) return;
    EVENT(word(event); for (int i = 0; i < count; i++) {
        int index = indices ? indices[i] : i, cancelled = 0;
        if (saved.handles[index] == MPI_REQUEST_NULL) continue;
        PMPI_Test_cancelled(&statuses[i], &cancelled);
        REQUEST(saved.handles[index], saved.places + index * sizeof(MPI_Request));
        peer(statuses[i].MPI_SOURCE);
        number(statuses[i].MPI_TAG);
        number(cancelled);
    });
}

WRAP(Wait, (MPI_Request *request, MPI_Status *status), (request, status), SAVE_ONE(1, request),
     completed("wait", 1, NULL, status))
POLL(Test, (MPI_Request *request, int *flag, MPI_Status *status), (request, flag, status),
     SAVE_ONE(1, request), if (*flag) completed("wait", 1, NULL, status))
POLL(Request_get_status, (MPI_Request request, int *flag, MPI_Status *status),
     (request, flag, status), SAVE_ONE(1, &request), if (*flag) completed("peek", 1, NULL, status))

WRAP(Waitall, (int count, MPI_Request *requests, MPI_Status *statuses),
     (count, requests, statuses), SAVE_ALL(count, requests),
     completed("wait", count, NULL, statuses))
#define POLLS_ALL(name, event)                                                                     \
    POLL(name, (int count, MPI_Request *requests, int *flag, MPI_Status *statuses),                \
         (count, requests, flag, statuses), SAVE_ALL(count, requests),                             \
         if (*flag) completed(event, count, NULL, statuses))
POLLS_ALL(Testall, "wait")
POLLS_ALL(Request_get_status_all, "peek")

WRAP(Waitany, (int count, MPI_Request *requests, int *index, MPI_Status *status),
     (count, requests, index, status), SAVE_ONE(count, requests),
     if (*index != MPI_UNDEFINED) completed("wait", 1, index, status))
#define POLLS_ANY(name, event)                                                                     \
    POLL(name, (int count, MPI_Request *requests, int *index, int *flag, MPI_Status *status),      \
         (count, requests, index, flag, status), SAVE_ONE(count, requests),                        \
         if (*flag && *index != MPI_UNDEFINED) completed(event, 1, index, status))
POLLS_ANY(Testany, "wait")
POLLS_ANY(Request_get_status_any, "peek")

#define SOME(wrap, name, event)                                                                    \
    wrap(name, (int count, MPI_Request *requests, int *done, int *indices, MPI_Status *statuses),  \
         (count, requests, done, indices, statuses), SAVE_ALL(count, requests),                    \
         if (*done != MPI_UNDEFINED) completed(event, *done, indices, statuses))
SOME(WRAP, Waitsome, "wait")
SOME(POLL, Testsome, "wait")
SOME(POLL, Request_get_status_some, "peek")

/* The last chance to learn what the request matched. */
WRAP(Request_free, (MPI_Request *request), (request),
     MPI_Status *status = MPI_STATUS_IGNORE; SAVE_ONE(1, request); int done = 0;
     if (request) PMPI_Request_get_status(*request, &done, status),
     if (done) completed("settle", 1, NULL, status);
     EVENT(word("free"); REQUEST(saved.handles[0], request)))

LOGGED(Cancel, (MPI_Request *request), (request), word("cancel"); REQUEST(*request, request))
LOGGED(Start, (MPI_Request *request), (request), word("start"); REQUEST(*request, request))
LOGGED(Startall, (int count, MPI_Request *requests), (count, requests), word("start");
       for (int i = 0; i < count; i++) REQUEST(requests[i], &requests[i]))

static void matched(MPI_Comm comm, int source, int tag, const MPI_Status *status) {
    envelope(comm, source == MPI_ANY_SOURCE ? status->MPI_SOURCE : source,
             tag == MPI_ANY_TAG ? status->MPI_TAG : tag);
}

#define PROBED EVENT(word("probe"); matched(comm, source, tag, status))

/* A matched probe takes the message from other receives, as posting its receive would. */
#define CLAIMED                                                                                    \
    MPI_Count size = 0;                                                                            \
    PMPI_Get_elements_x(status, MPI_BYTE, &size);                                                  \
    PROBED;                                                                                        \
    EVENT(word("begin"); REQUEST(*message, message); word("recv");                                 \
          matched(comm, source, tag, status); number(size))

WRAP(Probe, (int source, int tag, MPI_Comm comm, MPI_Status *status), (source, tag, comm, status),
     KEEP_STATUS, PROBED)
POLL(Iprobe, (int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status),
     (source, tag, comm, flag, status), KEEP_STATUS, if (*flag) PROBED)
WRAP(Mprobe, (int source, int tag, MPI_Comm comm, MPI_Message *message, MPI_Status *status),
     (source, tag, comm, message, status), KEEP_STATUS, CLAIMED)
POLL(Improbe,
     (int source, int tag, MPI_Comm comm, int *flag, MPI_Message *message, MPI_Status *status),
     (source, tag, comm, flag, message, status), KEEP_STATUS, if (*flag) { CLAIMED; })
