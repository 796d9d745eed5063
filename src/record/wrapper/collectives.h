/* Collectives. Included once for each width of COUNT.
 *
 * An event is `KIND COMM ROOT UNIT IN_PLACE SENT RECEIVED`, then the lists of what is sent to each
 * peer and received from each. Only reductions have a unit other than the byte: in the others, ranks
 * may describe the same data with different types. Arguments that MPI ignores, away from the root
 * or with MPI_IN_PLACE, may hold anything and are never read. */

#define ALL_FORMS(blocking, nonblocking, parameters, arguments, ...)                               \
    LOGGED(SIZED(blocking), (LIST parameters, MPI_Comm comm), (LIST arguments, comm), __VA_ARGS__) \
    NONBLOCKING(SIZED(nonblocking), (LIST parameters, MPI_Comm comm), (LIST arguments, comm),      \
                __VA_ARGS__)                                                                       \
    PERSISTENT(SIZED(blocking##_init), (LIST parameters, MPI_Comm comm, MPI_Info info),            \
               (LIST arguments, comm, info), __VA_ARGS__)

#define OUT_ONE const void *out, COUNT out_count, MPI_Datatype out_type
#define OUT_ONE_ARGUMENTS out, out_count, out_type
#define IN_ONE void *in, COUNT in_count, MPI_Datatype in_type
#define IN_ONE_ARGUMENTS in, in_count, in_type
#define OUT_LIST                                                                                   \
    const void *out, const COUNT *out_counts, const OFFSET *out_at, MPI_Datatype out_type
#define OUT_LIST_ARGUMENTS out, out_counts, out_at, out_type
#define IN_LIST void *in, const COUNT *in_counts, const OFFSET *in_at, MPI_Datatype in_type
#define IN_LIST_ARGUMENTS in, in_counts, in_at, in_type
#define TYPED_LISTS(offset)                                                                        \
    const void *out, const COUNT *out_counts, const offset *out_at, const MPI_Datatype *out_types, \
        void *in, const COUNT *in_counts, const offset *in_at, const MPI_Datatype *in_types
#define TYPED_LISTS_ARGUMENTS out, out_counts, out_at, out_types, in, in_counts, in_at, in_types
#define REDUCTION const void *out, void *in, COUNT count, MPI_Datatype type, MPI_Op op
#define REDUCTION_ARGUMENTS out, in, count, type, op

#define SENT bytes(out_count, out_type)
#define RECEIVED bytes(in_count, in_type)
#define SENT_TO(i) bytes(out_counts[i], out_type)
#define RECEIVED_FROM(i) bytes(in_counts[i], in_type)
#define TYPED_TO(i) bytes(out_counts[i], out_types[i])
#define TYPED_FROM(i) bytes(in_counts[i], in_types[i])

/* On an intercommunicator the root has no block of its own, and the rest of its group do nothing. */
#define AT_ROOT (is_inter(comm) ? root == MPI_ROOT : rank_in(comm) == root)
#define BYSTANDER (root == MPI_PROC_NULL)
#define ROOTED(at_root, elsewhere) (BYSTANDER ? 0 : AT_ROOT ? (at_root) : (elsewhere))
#define OWN_BLOCK(at_root, elsewhere) ROOTED(root == MPI_ROOT ? 0 : (at_root), elsewhere)
#define IN_PLACE (out == MPI_IN_PLACE)

#define PEERS(value) LISTED(peers_in(comm), value)
#define ROOT_LIST(value) LISTED(AT_ROOT ? peers_in(comm) : 0, value)

ALL_FORMS(Bcast, Ibcast, (IN_ONE, int root), (IN_ONE_ARGUMENTS, root),
          collective("bcast", comm, root, 1, 0); BLOCK(BYSTANDER ? 0 : RECEIVED); NO_LISTS)
ALL_FORMS(Gather, Igather, (OUT_ONE, IN_ONE, int root), (OUT_ONE_ARGUMENTS, IN_ONE_ARGUMENTS, root),
          collective("gather", comm, root, 1, AT_ROOT && IN_PLACE);
          BLOCK(ROOTED(RECEIVED, SENT)); NO_LISTS)
ALL_FORMS(Scatter, Iscatter, (OUT_ONE, IN_ONE, int root),
          (OUT_ONE_ARGUMENTS, IN_ONE_ARGUMENTS, root),
          collective("scatter", comm, root, 1, AT_ROOT && in == MPI_IN_PLACE);
          BLOCK(ROOTED(SENT, RECEIVED)); NO_LISTS)
ALL_FORMS(Gatherv, Igatherv, (OUT_ONE, IN_LIST, int root),
          (OUT_ONE_ARGUMENTS, IN_LIST_ARGUMENTS, root),
          collective("gatherv", comm, root, 1, AT_ROOT && IN_PLACE);
          BLOCK(OWN_BLOCK(RECEIVED_FROM(root), SENT)); NO_LIST; ROOT_LIST(RECEIVED_FROM(i)))
ALL_FORMS(Scatterv, Iscatterv, (OUT_LIST, IN_ONE, int root),
          (OUT_LIST_ARGUMENTS, IN_ONE_ARGUMENTS, root),
          collective("scatterv", comm, root, 1, AT_ROOT && in == MPI_IN_PLACE);
          BLOCK(OWN_BLOCK(SENT_TO(root), RECEIVED)); ROOT_LIST(SENT_TO(i)); NO_LIST)

#define EXCHANGES_BLOCKS(blocking, nonblocking, kind)                                              \
    ALL_FORMS(blocking, nonblocking, (OUT_ONE, IN_ONE), (OUT_ONE_ARGUMENTS, IN_ONE_ARGUMENTS),     \
              collective(kind, comm, 0, 1, IN_PLACE); number(is_inter(comm) ? SENT : RECEIVED);    \
              number(RECEIVED); NO_LISTS)

EXCHANGES_BLOCKS(Allgather, Iallgather, "allgather")
EXCHANGES_BLOCKS(Alltoall, Ialltoall, "alltoall")
ALL_FORMS(Allgatherv, Iallgatherv, (OUT_ONE, IN_LIST), (OUT_ONE_ARGUMENTS, IN_LIST_ARGUMENTS),
          collective("allgatherv", comm, 0, 1, IN_PLACE);
          BLOCK(is_inter(comm) ? SENT : RECEIVED_FROM(rank_in(comm))); PEERS(RECEIVED_FROM(i));
          NO_LIST)
ALL_FORMS(Alltoallv, Ialltoallv, (OUT_LIST, IN_LIST), (OUT_LIST_ARGUMENTS, IN_LIST_ARGUMENTS),
          collective("alltoallv", comm, 0, 1, IN_PLACE); BLOCK(0);
          PEERS(IN_PLACE ? RECEIVED_FROM(i) : SENT_TO(i)); PEERS(RECEIVED_FROM(i)))
ALL_FORMS(Alltoallw, Ialltoallw, (TYPED_LISTS(OFFSET)), (TYPED_LISTS_ARGUMENTS),
          collective("alltoallv", comm, 0, 1, IN_PLACE); BLOCK(0);
          PEERS(IN_PLACE ? TYPED_FROM(i) : TYPED_TO(i)); PEERS(TYPED_FROM(i)))

#define REDUCES(blocking, nonblocking, kind)                                                       \
    ALL_FORMS(blocking, nonblocking, (REDUCTION), (REDUCTION_ARGUMENTS),                           \
              collective(kind, comm, 0, bytes(1, type), IN_PLACE); BLOCK(count); NO_LISTS)

REDUCES(Allreduce, Iallreduce, "allreduce")
REDUCES(Scan, Iscan, "scan")
REDUCES(Exscan, Iexscan, "exscan")
REDUCES(Reduce_scatter_block, Ireduce_scatter_block, "reduce_scatter_block")
ALL_FORMS(Reduce, Ireduce, (REDUCTION, int root), (REDUCTION_ARGUMENTS, root),
          collective("reduce", comm, root, BYSTANDER ? 1 : bytes(1, type), AT_ROOT && IN_PLACE);
          BLOCK(BYSTANDER ? 0 : count); NO_LISTS)
ALL_FORMS(Reduce_scatter, Ireduce_scatter,
          (const void *out, void *in, const COUNT *counts, MPI_Datatype type, MPI_Op op),
          (out, in, counts, type, op),
          collective("reduce_scatter", comm, 0, bytes(1, type), IN_PLACE); BLOCK(0);
          LISTED(size_of(comm), counts[i]); NO_LIST)

#define NEIGHBOURHOOD(name, parameters, arguments, sent, received)                                 \
    ALL_FORMS(Neighbor_##name, Ineighbor_##name, parameters, arguments,                            \
              struct degrees degrees = neighbours(comm);                                           \
              EACH(degrees.in, received); EACH(degrees.out, sent))

NEIGHBOURHOOD(allgather, (OUT_ONE, IN_ONE), (OUT_ONE_ARGUMENTS, IN_ONE_ARGUMENTS), SENT, RECEIVED)
NEIGHBOURHOOD(alltoall, (OUT_ONE, IN_ONE), (OUT_ONE_ARGUMENTS, IN_ONE_ARGUMENTS), SENT, RECEIVED)
NEIGHBOURHOOD(allgatherv, (OUT_ONE, IN_LIST), (OUT_ONE_ARGUMENTS, IN_LIST_ARGUMENTS), SENT,
              RECEIVED_FROM(i))
NEIGHBOURHOOD(alltoallv, (OUT_LIST, IN_LIST), (OUT_LIST_ARGUMENTS, IN_LIST_ARGUMENTS), SENT_TO(i),
              RECEIVED_FROM(i))
NEIGHBOURHOOD(alltoallw, (TYPED_LISTS(MPI_Aint)), (TYPED_LISTS_ARGUMENTS), TYPED_TO(i),
              TYPED_FROM(i))
