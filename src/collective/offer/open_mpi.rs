//! The algorithms of Open MPI's `tuned` component, in the order of their numbers.

use super::listing::{Listing, same, variant};
use crate::collective::family::halving::Senders;
use crate::collective::family::whole_tree::First;
use crate::collective::family::{
    burst, completion, composed, flat, halving, pairwise, ring, scatter_allgather, whole_tree,
};
use crate::collective::script::{Flow, Run, Script};
use crate::collective::task::Task;
use crate::trace::CollectiveKind::{self, *};

pub fn version_5(kind: CollectiveKind) -> &'static [Listing] {
    match kind {
        Barrier => BARRIER,
        Bcast => BCAST,
        Reduce => REDUCE,
        Allreduce => ALLREDUCE,
        Alltoall => ALLTOALL,
        Alltoallv => SPARSE_ALLTOALLV,
        Gather => GATHER,
        Scatter => SCATTER,
        Gatherv | Scatterv => const { &[same("basic", "in_turn")] },
        Allgather => ALLGATHER,
        Allgatherv => ALLGATHERV,
        ReduceScatter => REDUCE_SCATTER,
        ReduceScatterBlock => REDUCE_SCATTER_BLOCK,
        Scan | Exscan => const { &[same("linear", "chain"), same("recursive_doubling", "rdb")] },
    }
}

/// Open MPI 4.1.4 lacks sparbit, and sends the empty blocks of an alltoallv.
pub fn version_4(kind: CollectiveKind) -> &'static [Listing] {
    match kind {
        Allgather => &ALLGATHER[..ALLGATHER.len() - 1],
        Allgatherv => &ALLGATHERV[..ALLGATHERV.len() - 1],
        Alltoallv => {
            const { &[same("basic_linear", "ompi_basic_linear"), same("pairwise", "shifts")] }
        }
        _ => version_5(kind),
    }
}

const BARRIER: &[Listing] = &[
    same("linear", "ompi_basic_linear"),
    same("double_ring", "ompi_doublering"),
    same("recursive_doubling", "ompi_recursivedoubling"),
    same("bruck", "ompi_bruck"),
    same("two_proc", "ompi_two_procs"),
    same("tree", "ompi_tree"),
];

const CHAINS: Listing = Listing { takes_arity: true, ..same("chain", "chains_1") };

const BCAST: &[Listing] = &[
    same("basic_linear", "flattree"),
    CHAINS,
    same("pipeline", "pipeline"),
    same("split_binary_tree", "split_binary_tree"),
    same("binary_tree", "binary_tree"),
    same("binomial", "rising_binomial"),
    same("knomial", "knomial"),
    variant("scatter_allgather", "scatter_rdb_allgather", |task, script| {
        flat_if_short(task, script, scatter_allgather::by_doubling)
    }),
    variant("scatter_allgather_ring", "scatter_LR_allgather", |task, script| {
        flat_if_short(task, script, scatter_allgather::by_ring)
    }),
];

fn flat_if_short(task: &Task, script: &mut Script, otherwise: Run) -> Flow {
    if task.count < task.team.size { flat::scatter(task, script) } else { otherwise(task, script) }
}

const REDUCE: &[Listing] = &[
    same("linear", "flat_tree"),
    CHAINS,
    same("pipeline", "pipeline"),
    same("binary", "binary_tree"),
    same("binomial", "binomial_tree"),
    same("in-order_binary", "ompi_in_order_binary"),
    variant("rabenseifner", "rab", |task, script| match halving::is_divisible(task) {
        true => halving::rabenseifner_reduce(task, script, Senders::Leave),
        false => flat::reduce_in_turn(task, script),
    }),
];

const ALLREDUCE: &[Listing] = &[
    same("basic_linear", "basic_linear"),
    same("nonoverlapping", "redbcast"),
    same("recursive_doubling", "rdb"),
    same("ring", "ring"),
    same("segmented_ring", "ring"),
    variant("rabenseifner", "rab", |task, script| match halving::is_divisible(task) {
        true => halving::rabenseifner_allreduce(task, script),
        false => composed::linear_allreduce(task, script),
    }),
];

const ALLTOALL: &[Listing] = &[
    same("linear", "basic_linear"),
    same("pairwise", "ring"),
    same("modified_bruck", "bruck"),
    // Its window of requests has no limit by default.
    same("linear_sync", "basic_linear"),
    same("two_proc", "two_ranks"),
];

const SPARSE_ALLTOALLV: &[Listing] = &[
    variant("basic_linear", "ompi_basic_linear", burst::sparse_alltoallv),
    variant("pairwise", "shifts", pairwise::sparse_shifted),
];

const GATHER: &[Listing] = &[
    same("basic_linear", "ompi_basic_linear"),
    same("binomial", "ompi_binomial"),
    same("linear_sync", "linear_sync"),
];

const SCATTER: &[Listing] = &[
    same("basic_linear", "ompi_basic_linear"),
    variant("binomial", "ompi_binomial", |task, script| {
        whole_tree::binomial_scatter(task, script, First::Largest)
    }),
    same("linear_nb", "ompi_linear_nb"),
];

const NEIGHBOUR: Listing =
    variant("neighbor", "ompi_neighborexchange", ring::neighbour_exchange_or_ring);

const ALLGATHER: &[Listing] = &[
    same("linear", "GB"),
    same("bruck", "bruck"),
    variant("recursive_doubling", "rdb", completion::allgather_or_bruck),
    same("ring", "NTSLR"),
    NEIGHBOUR,
    same("two_proc", "two_ranks"),
    same("sparbit", "sparbit"),
];

const ALLGATHERV: &[Listing] = &[
    variant("default", "GB", composed::gatherv_then_whole_bcast),
    same("bruck", "ompi_bruck"),
    same("ring", "NTSLR"),
    NEIGHBOUR,
    same("two_proc", "two_ranks"),
    same("sparbit", "sparbit"),
];

const REDUCE_SCATTER: &[Listing] = &[
    same("non-overlapping", "redscat"),
    same("recursive_halving", "ompi_basic_recursivehalving"),
    same("ring", "ompi_ring"),
    same("butterfly", "ompi_butterfly"),
];

const REDUCE_SCATTER_BLOCK: &[Listing] = &[
    same("basic_linear", "redscat"),
    same("recursive_doubling", "mpich_rdb"),
    same("recursive_halving", "ompi_basic_recursivehalving"),
    variant("butterfly", "ompi_butterfly", |task, script| match task.team.size.is_power_of_two() {
        true => halving::ordered_reduce_scatter(task, script),
        false => halving::butterfly_reduce_scatter(task, script),
    }),
];
