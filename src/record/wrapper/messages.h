/* Messages and one-sided transfers. Included once for each width of COUNT. */

#define MESSAGE(qualifier)                                                                         \
    qualifier void *data, COUNT count, MPI_Datatype type, int rank, int tag, MPI_Comm comm
#define MESSAGE_ARGUMENTS data, count, type, rank, tag, comm
#define POSTED(action) word(action); envelope(comm, rank, tag); number(bytes(count, type))

#define SENDS(blocking, nonblocking, action)                                                       \
    LOGGED(SIZED(blocking), (MESSAGE(const)), (MESSAGE_ARGUMENTS), POSTED(action))                 \
    NONBLOCKING(SIZED(nonblocking), (MESSAGE(const)), (MESSAGE_ARGUMENTS), POSTED(action))         \
    PERSISTENT(SIZED(blocking##_init), (MESSAGE(const)), (MESSAGE_ARGUMENTS), POSTED(action))

SENDS(Send, Isend, "send")
SENDS(Rsend, Irsend, "send")
SENDS(Ssend, Issend, "ssend")
SENDS(Bsend, Ibsend, "bsend")

NONBLOCKING(SIZED(Irecv), (MESSAGE()), (MESSAGE_ARGUMENTS), POSTED("recv"))
PERSISTENT(SIZED(Recv_init), (MESSAGE()), (MESSAGE_ARGUMENTS), POSTED("recv"))
WRAP(SIZED(Recv), (MESSAGE(), MPI_Status *status), (MESSAGE_ARGUMENTS, status), KEEP_STATUS,
     EVENT(word("recv"); matched(comm, rank, tag, status); number(bytes(count, type))))

#define CLAIM MPI_Message claimed = message ? *message : MPI_MESSAGE_NULL
WRAP(SIZED(Mrecv),
     (void *data, COUNT count, MPI_Datatype type, MPI_Message *message, MPI_Status *status),
     (data, count, type, message, status), CLAIM,
     EVENT(word("wait"); REQUEST(claimed, message); number(ANY); number(ANY); number(0)))
WRAP(SIZED(Imrecv),
     (void *data, COUNT count, MPI_Datatype type, MPI_Message *message, MPI_Request *request),
     (data, count, type, message, request), CLAIM,
     EVENT(word("rename"); REQUEST(claimed, message); REQUEST(*request, request)))

#define EXCHANGES(blocking, nonblocking, parameters, arguments, room)                              \
    WRAP(SIZED(blocking), (LIST parameters, MPI_Status *status), (LIST arguments, status),         \
         KEEP_STATUS,                                                                              \
         EVENT(POSTED("sendrecv"); matched(comm, source, source_tag, status); number(room)))       \
    NONBLOCKING(SIZED(nonblocking), parameters, arguments, POSTED("sendrecv");                     \
                envelope(comm, source, source_tag); number(room))

EXCHANGES(Sendrecv, Isendrecv,
          (const void *data, COUNT count, MPI_Datatype type, int rank, int tag, void *in,
           COUNT in_count, MPI_Datatype in_type, int source, int source_tag, MPI_Comm comm),
          (data, count, type, rank, tag, in, in_count, in_type, source, source_tag, comm),
          bytes(in_count, in_type))
EXCHANGES(Sendrecv_replace, Isendrecv_replace,
          (void *data, COUNT count, MPI_Datatype type, int rank, int tag, int source,
           int source_tag, MPI_Comm comm),
          (data, count, type, rank, tag, source, source_tag, comm), bytes(count, type))

OPENS_WINDOW(SIZED(Win_create),
             (void *base, MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm),
             (base, size, unit, info, comm))
OPENS_WINDOW(SIZED(Win_allocate),
             (MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm, void *base),
             (size, unit, info, comm, base))
OPENS_WINDOW(SIZED(Win_allocate_shared),
             (MPI_Aint size, OFFSET unit, MPI_Info info, MPI_Comm comm, void *base),
             (size, unit, info, comm, base))

#define ORIGIN(qualifier) qualifier void *data, COUNT count, MPI_Datatype type
#define TARGET int target, MPI_Aint at, COUNT target_count, MPI_Datatype target_type
#define TARGET_ARGUMENTS target, at, target_count, target_type
#define MOVED(action) transfer(action, win, target, bytes(target_count, target_type))

#define TRANSFERS(plain, with_request, action, parameters, arguments)                              \
    LOGGED(SIZED(plain), parameters, arguments, MOVED(action))                                     \
    NONBLOCKING(SIZED(with_request), parameters, arguments, MOVED(action))

TRANSFERS(Put, Rput, "put", (ORIGIN(const), TARGET, MPI_Win win),
          (data, count, type, TARGET_ARGUMENTS, win))
TRANSFERS(Get, Rget, "get", (ORIGIN(), TARGET, MPI_Win win),
          (data, count, type, TARGET_ARGUMENTS, win))
TRANSFERS(Accumulate, Raccumulate, "accumulate", (ORIGIN(const), TARGET, MPI_Op op, MPI_Win win),
          (data, count, type, TARGET_ARGUMENTS, op, win))
TRANSFERS(Get_accumulate, Rget_accumulate, op == MPI_NO_OP ? "get" : "get_accumulate",
          (ORIGIN(const), void *old, COUNT old_count, MPI_Datatype old_type, TARGET, MPI_Op op,
           MPI_Win win),
          (data, count, type, old, old_count, old_type, TARGET_ARGUMENTS, op, win))
