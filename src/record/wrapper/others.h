/* Calls whose arguments the trace does not need.
 *
 * Extensions change their prototypes between releases, so these are passed on without one. All
 * their arguments are integers or pointers, of which Linux's calling conventions allow a surplus. */

#define WORDS long a, long b, long c, long d, long e, long f, long g, long h, long i, long j
#define PASS_ON(manner, name, ...)                                                                 \
    INTERCEPT(manner, name, (WORDS), ((int (*)(WORDS))(void (*)(void))real),                       \
              (a, b, c, d, e, f, g, h, i, j), , __VA_ARGS__)

/* These may wait, which is no computation, for something that a replay does not hold up: a buffered
 * send, or the library's own housekeeping. */
#define SILENT(name) PASS_ON(WAITS, name, )
SILENT(Buffer_detach)
SILENT(Buffer_detach_c)
SILENT(Buffer_flush)
SILENT(Comm_detach_buffer)
SILENT(Comm_detach_buffer_c)
SILENT(Comm_flush_buffer)
SILENT(Session_detach_buffer)
SILENT(Session_detach_buffer_c)
SILENT(Session_flush_buffer)
SILENT(Session_init)
SILENT(Session_finalize)
SILENT(Comm_set_info)
SILENT(Win_set_info)
SILENT(Open_port)
SILENT(Close_port)
SILENT(Publish_name)
SILENT(Unpublish_name)
SILENT(Lookup_name)

/* Their requests are complete at once in a replay. */
#define FLUSHES(name, parameters, arguments)                                                       \
    LOGGED(name, parameters, arguments, word("flushing"); REQUEST(*request, request))
FLUSHES(Buffer_iflush, (MPI_Request *request), (request))
FLUSHES(Comm_iflush_buffer, (MPI_Comm comm, MPI_Request *request), (comm, request))
FLUSHES(Session_iflush_buffer, (MPI_Session session, MPI_Request *request), (session, request))

/* A program calls these in a loop until it sees something change. */
PASS_ON(POLLS_BLINDLY, Win_sync, )
PASS_ON(POLLS_BLINDLY, Parrived, )
PASS_ON(POLLS_BLINDLY, Stream_progress, )
PASS_ON(POLLS_BLINDLY, Request_is_complete, )

#define UNMODELLED(name) PASS_ON(WAITS, name, EVENT(word("unmodelled MPI_" #name)))

/* Communication with another job. */
UNMODELLED(Comm_spawn)
UNMODELLED(Comm_spawn_multiple)
UNMODELLED(Comm_accept)
UNMODELLED(Comm_connect)
UNMODELLED(Comm_join)

/* Partitioned messages. Their beginning marks the trace. */
UNMODELLED(Psend_init)
UNMODELLED(Psend_init_c)
UNMODELLED(Precv_init)
UNMODELLED(Precv_init_c)
SILENT(Pready)
SILENT(Pready_list)
SILENT(Pready_range)

/* Recovery from failed ranks. */
UNMODELLED(Comm_agree)
UNMODELLED(Comm_iagree)
UNMODELLED(Comm_revoke)
UNMODELLED(Comm_shrink)
UNMODELLED(Comm_ishrink)

/* MPICH's streams, and its communicators of threads. */
UNMODELLED(Stream_comm_create)
UNMODELLED(Stream_comm_create_multiplex)
UNMODELLED(Stream_send)
UNMODELLED(Stream_send_c)
UNMODELLED(Stream_isend)
UNMODELLED(Stream_isend_c)
UNMODELLED(Stream_recv)
UNMODELLED(Stream_recv_c)
UNMODELLED(Stream_irecv)
UNMODELLED(Stream_irecv_c)
UNMODELLED(Send_enqueue)
UNMODELLED(Send_enqueue_c)
UNMODELLED(Isend_enqueue)
UNMODELLED(Isend_enqueue_c)
UNMODELLED(Recv_enqueue)
UNMODELLED(Recv_enqueue_c)
UNMODELLED(Irecv_enqueue)
UNMODELLED(Irecv_enqueue_c)
UNMODELLED(Allreduce_enqueue)
UNMODELLED(Allreduce_enqueue_c)
UNMODELLED(Wait_enqueue)
UNMODELLED(Waitall_enqueue)
UNMODELLED(Threadcomm_init)
UNMODELLED(Threadcomm_start)
UNMODELLED(Threadcomm_finish)
UNMODELLED(Threadcomm_free)

/* The level names the phase that begins. Further arguments are each tool's own convention. */
DEFINE(Pcontrol, (int level, ...), {
    if (enter(CALLER, WAITS)) {
        EVENT(word("phase"); number(level));
        leave();
    }
    return real(level);
})
