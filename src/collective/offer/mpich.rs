//! The algorithms that MPICH has from 4.0 on, for ranks that are all alike.

use super::listing::{Listing, same, variant};
use crate::collective::family::halving::Remainder;
use crate::collective::family::whole_tree::First;
use crate::collective::family::{completion, halving, ring, scatter_allgather, whole_tree};
use crate::collective::task::Task;
use crate::trace::CollectiveKind::{self, *};

pub fn listings(kind: CollectiveKind) -> &'static [Listing] {
    match kind {
        Barrier => const { &[same("dissemination", "ompi_bruck")] },
        Bcast => BCAST,
        Reduce => REDUCE,
        Allreduce => ALLREDUCE,
        Alltoall => ALLTOALL,
        Alltoallv => const { &[same("scattered", "batches_32")] },
        Gather => const { &[same("binomial", "ompi_binomial")] },
        Scatter => SCATTER,
        Gatherv | Scatterv => const { &[same("linear", "sparse_linear")] },
        Allgather => ALLGATHER,
        Allgatherv => ALLGATHERV,
        ReduceScatter | ReduceScatterBlock => REDUCE_SCATTER,
        Scan | Exscan => const { &[same("recursive_doubling", "rdb")] },
    }
}

const BCAST: &[Listing] = &[
    same("binomial", "binomial_tree"),
    variant("scatter_recursive_doubling_allgather", "scatter_rdb_allgather", |task, script| {
        match task.team.size.is_power_of_two() {
            true => scatter_allgather::by_doubling(task, script),
            false => scatter_allgather::by_ring(task, script),
        }
    }),
    same("scatter_ring_allgather", "scatter_LR_allgather"),
];

fn remainder(task: &Task) -> Remainder {
    if task.nonblocking { Remainder::InLast } else { Remainder::Spread }
}

const REDUCE: &[Listing] = &[
    same("binomial", "binomial"),
    variant("reduce_scatter_gather", "scatter_gather", |task, script| match halving::is_divisible(
        task,
    ) {
        true => halving::reduce(task, script, remainder(task)),
        false => whole_tree::binomial_reduce(task, script),
    }),
];

const ALLREDUCE: &[Listing] = &[
    same("recursive_doubling", "rdb"),
    variant("reduce_scatter_allgather", "rab_rdb", |task, script| {
        halving::allreduce_if_divisible(task, script, remainder(task))
    }),
];

const ALLTOALL: &[Listing] =
    &[same("brucks", "bruck"), same("scattered", "batches_32"), same("pairwise", "pair_or_ring")];

const SCATTER: &[Listing] = &[variant("binomial", "ompi_binomial", |task, script| {
    whole_tree::binomial_scatter(task, script, First::Largest)
})];

const ALLGATHER: &[Listing] = &[
    variant("recursive_doubling", "rdb", completion::allgather_or_bruck),
    same("brucks", "bruck"),
    same("ring", "NTSLR"),
];

const ALLGATHERV: &[Listing] = &[
    variant("recursive_doubling", "mpich_rdb", completion::allgather_or_bruck),
    same("brucks", "ompi_bruck"),
    variant("ring", "mpich_ring", ring::allgatherv_in_small_pieces),
];

const REDUCE_SCATTER: &[Listing] = &[
    same("recursive_halving", "ompi_basic_recursivehalving"),
    same("pairwise", "mpich_pair"),
    same("recursive_doubling", "mpich_rdb"),
    same("noncommutative", "mpich_noncomm"),
];
