/* Communicators, their topologies, and the synchronisation of windows. */

static MPI_Group world_group;

static int is_inter(MPI_Comm comm) {
    int inter;
    PMPI_Comm_test_inter(comm, &inter);
    return inter;
}

static int size_of(MPI_Comm comm) {
    int size;
    PMPI_Comm_size(comm, &size);
    return size;
}

/* How many ranks a call on it can name. */
static int peers_in(MPI_Comm comm) {
    int size = size_of(comm);
    if (is_inter(comm)) PMPI_Comm_remote_size(comm, &size);
    return size;
}

static int rank_in(MPI_Comm comm) {
    int rank;
    PMPI_Comm_rank(comm, &rank);
    return rank;
}

/* `size`, then that many members as ranks of the job: negative for those of another job. */
static void first_members(MPI_Group group, int size) {
    int *own = resized(NULL, 2 * (size_t)size, sizeof *own), *in_job = own + size;
    for (int i = 0; i < size; i++) own[i] = i;
    if (size > 0) PMPI_Group_translate_ranks(group, size, own, world_group, in_job);
    LISTED(size, in_job[i]);
    free(own);
}

static void members(MPI_Group group) {
    int size;
    PMPI_Group_size(group, &size);
    first_members(group, size);
}

/* Declares `handle`, which has the members of `like`. The size is the communicator's, because
 * MPICH 5.0 gives a grid that leaves ranks out the whole group of its parent. */
static void declare(MPI_Comm handle, MPI_Comm like) {
    if (handle == MPI_COMM_NULL) return;
    MPI_Group local, remote = MPI_GROUP_EMPTY;
    PMPI_Comm_group(like, &local);
    if (is_inter(like)) PMPI_Comm_remote_group(like, &remote);
    EVENT(word("comm"); HANDLE(handle); first_members(local, size_of(like)); members(remote));
    PMPI_Group_free(&local);
    if (remote != MPI_GROUP_EMPTY) PMPI_Group_free(&remote);
}

/* Opens the event of a collective. */
static void collective(const char *kind, MPI_Comm comm, int root, int64_t unit, int in_place) {
    word(kind), HANDLE(comm);
    number(root == MPI_ROOT ? OWN_ROOT : root == MPI_PROC_NULL ? NO_PROCESS : root);
    number(unit), number(in_place);
}

#define BLOCK(size) number(size); number(size)
#define NO_LIST number(0)
#define NO_LISTS NO_LIST; NO_LIST

static void barrier(MPI_Comm comm) {
    collective("barrier", comm, 0, 1, 0);
    BLOCK(0);
    NO_LISTS;
}

/* Making a communicator synchronises those who must call: `callers`. */
#define CREATES(name, parameters, arguments, callers)                                              \
    WRAP(name, (LIST parameters, MPI_Comm *made), (LIST arguments, made), ,                        \
         declare(*made, *made); if (callers != MPI_COMM_NULL) EVENT(barrier(callers)))

CREATES(Comm_dup, (MPI_Comm comm), (comm), comm)
CREATES(Comm_dup_with_info, (MPI_Comm comm, MPI_Info info), (comm, info), comm)
CREATES(Comm_split, (MPI_Comm comm, int color, int key), (comm, color, key), comm)
CREATES(Comm_split_type, (MPI_Comm comm, int type, int key, MPI_Info info),
        (comm, type, key, info), comm)
CREATES(Comm_create, (MPI_Comm comm, MPI_Group group), (comm, group), comm)
CREATES(Comm_create_group, (MPI_Comm comm, MPI_Group group, int tag), (comm, group, tag), *made)
CREATES(Intercomm_create, (MPI_Comm comm, int leader, MPI_Comm bridge, int other, int tag),
        (comm, leader, bridge, other, tag), *made)
CREATES(Intercomm_merge, (MPI_Comm comm, int high), (comm, high), comm)
CREATES(Cart_create, (MPI_Comm comm, int count, const int *sizes, const int *wraps, int reorder),
        (comm, count, sizes, wraps, reorder), comm)
CREATES(Cart_sub, (MPI_Comm comm, const int *kept), (comm, kept), comm)
CREATES(Graph_create, (MPI_Comm comm, int count, const int *index, const int *edges, int reorder),
        (comm, count, index, edges, reorder), comm)
CREATES(Dist_graph_create,
        (MPI_Comm comm, int count, const int *sources, const int *degrees, const int *targets,
         const int *weights, MPI_Info info, int reorder),
        (comm, count, sources, degrees, targets, weights, info, reorder), comm)
CREATES(Dist_graph_create_adjacent,
        (MPI_Comm comm, int in, const int *sources, const int *in_weights, int out,
         const int *targets, const int *out_weights, MPI_Info info, int reorder),
        (comm, in, sources, in_weights, out, targets, out_weights, info, reorder), comm)

#define DUPLICATES_LATER(name, parameters, arguments)                                              \
    WRAP(name, (LIST parameters, MPI_Comm *made, MPI_Request *request),                            \
         (LIST arguments, made, request), , declare(*made, comm);                                  \
         EVENT(word("begin"); REQUEST(*request, request); barrier(comm)))

DUPLICATES_LATER(Comm_idup, (MPI_Comm comm), (comm))

/* The real call comes first, so that the calls of the attributes' destructors are logged. */
DEFINE(Comm_free, (MPI_Comm *comm), {
    MPI_Comm freed = comm ? *comm : MPI_COMM_NULL;
    int result = real(comm);
    if (result != MPI_SUCCESS || !enter(CALLER, WAITS)) return result;
    EVENT(word("comm_free"); HANDLE(freed));
    leave();
    return result;
})

WRAP(Comm_disconnect, (MPI_Comm *comm), (comm), MPI_Comm freed = comm ? *comm : MPI_COMM_NULL,
     EVENT(barrier(freed)); EVENT(word("comm_free"); HANDLE(freed)))

LOGGED(Barrier, (MPI_Comm comm), (comm), barrier(comm))
NONBLOCKING(Ibarrier, (MPI_Comm comm), (comm), barrier(comm))

PERSISTENT(Barrier_init, (MPI_Comm comm, MPI_Info info), (comm, info), barrier(comm))
DUPLICATES_LATER(Comm_idup_with_info, (MPI_Comm comm, MPI_Info info), (comm, info))
CREATES(Comm_create_from_group,
        (MPI_Group group, const char *tag, MPI_Info info, MPI_Errhandler handler),
        (group, tag, info, handler), *made)
CREATES(Intercomm_create_from_groups,
        (MPI_Group group, int leader, MPI_Group others, int other, const char *tag, MPI_Info info,
         MPI_Errhandler handler),
        (group, leader, others, other, tag, info, handler), *made)

struct degrees {
    int in, out;
};

/* Opens the event of a neighbourhood collective: who sends to this rank, and whom it sends to. */
static struct degrees neighbours(MPI_Comm comm) {
    int topology, in = 0, out = 0, weighted;
    PMPI_Topo_test(comm, &topology);
    if (topology == MPI_CART) PMPI_Cartdim_get(comm, &in), out = in *= 2;
    else if (topology == MPI_GRAPH) PMPI_Graph_neighbors_count(comm, rank_in(comm), &in), out = in;
    else PMPI_Dist_graph_neighbors_count(comm, &in, &out, &weighted);

    int *sources = resized(NULL, 2 * ((size_t)in + out), sizeof *sources), *targets = sources;
    if (topology == MPI_CART) {
        for (int i = 0; i < in; i += 2)
            PMPI_Cart_shift(comm, i / 2, 1, sources + i, sources + i + 1);
    } else if (topology == MPI_GRAPH) {
        PMPI_Graph_neighbors(comm, rank_in(comm), in, sources);
    } else {
        targets = sources + 2 * in;
        PMPI_Dist_graph_neighbors(comm, in, sources, sources + in, out, targets, targets + out);
    }
    word("neighbours"), HANDLE(comm), number(topology == MPI_CART);
    number(in);
    for (int i = 0; i < in; i++) peer(sources[i]);
    number(out);
    for (int i = 0; i < out; i++) peer(targets[i]);
    free(sources);
    return (struct degrees){in, out};
}

#define OPENS_WINDOW(name, parameters, arguments)                                                  \
    LOGGED(name, (LIST parameters, MPI_Win *win), (LIST arguments, win), word("window");           \
           HANDLE(*win); HANDLE(comm))

OPENS_WINDOW(Win_create_dynamic, (MPI_Info info, MPI_Comm comm), (info, comm))
WRAP(Win_free, (MPI_Win *win), (win), MPI_Win freed = win ? *win : MPI_WIN_NULL,
     EVENT(word("window_free"); HANDLE(freed)))

static void synchronise(MPI_Win win, const char *action) {
    word("synchronise"), HANDLE(win), word(action);
}

#define ON_WINDOW(name, action, parameters, arguments, ...)                                        \
    LOGGED(name, parameters, arguments, synchronise(win, action); __VA_ARGS__)

ON_WINDOW(Win_fence, "fence", (int hints, MPI_Win win), (hints, win), )
ON_WINDOW(Win_post, "post", (MPI_Group group, int hints, MPI_Win win), (group, hints, win),
          members(group))
ON_WINDOW(Win_start, "start", (MPI_Group group, int hints, MPI_Win win), (group, hints, win),
          members(group))
ON_WINDOW(Win_complete, "complete", (MPI_Win win), (win), )
ON_WINDOW(Win_wait, "wait", (MPI_Win win), (win), )
POLL(Win_test, (MPI_Win win, int *flag), (win, flag), ,
     if (*flag) EVENT(synchronise(win, "wait")))
ON_WINDOW(Win_lock, "lock", (int type, int target, int hints, MPI_Win win),
          (type, target, hints, win), peer(target); number(type == MPI_LOCK_EXCLUSIVE))
ON_WINDOW(Win_unlock, "unlock", (int target, MPI_Win win), (target, win), peer(target))
ON_WINDOW(Win_lock_all, "lock_all", (int hints, MPI_Win win), (hints, win), )
ON_WINDOW(Win_unlock_all, "unlock_all", (MPI_Win win), (win), )
ON_WINDOW(Win_flush, "flush", (int target, MPI_Win win), (target, win), peer(target))
ON_WINDOW(Win_flush_local, "flush", (int target, MPI_Win win), (target, win), peer(target))
ON_WINDOW(Win_flush_all, "flush_all", (MPI_Win win), (win), )
ON_WINDOW(Win_flush_local_all, "flush_all", (MPI_Win win), (win), )

static void transfer(const char *action, MPI_Win win, int target, int64_t size) {
    word(action), HANDLE(win), peer(target), number(size);
}

LOGGED(Fetch_and_op,
       (const void *data, void *old, MPI_Datatype type, int target, MPI_Aint at, MPI_Op op,
        MPI_Win win),
       (data, old, type, target, at, op, win),
       transfer("fetch_and_op", win, target, bytes(1, type)))
LOGGED(Compare_and_swap,
       (const void *data, const void *expected, void *old, MPI_Datatype type, int target,
        MPI_Aint at, MPI_Win win),
       (data, expected, old, type, target, at, win),
       transfer("compare_and_swap", win, target, bytes(1, type)))
