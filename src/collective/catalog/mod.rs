//! Every algorithm's names, description and code. A collective's first row is SimGrid's default.

pub(super) mod algorithm;
mod exchanges;
mod reductions;
mod rooted;

use self::algorithm::Algorithm;
use crate::trace::CollectiveKind;

/// The algorithms for `kind`.
pub fn algorithms(kind: CollectiveKind) -> &'static [Algorithm] {
    use CollectiveKind::*;
    match kind {
        Barrier => rooted::BARRIER,
        Bcast => rooted::BCAST,
        Gather => rooted::GATHER,
        Gatherv => rooted::GATHERV,
        Scatter => rooted::SCATTER,
        Scatterv => rooted::SCATTERV,
        Reduce => reductions::REDUCE,
        Allreduce => reductions::ALLREDUCE,
        ReduceScatter | ReduceScatterBlock => reductions::REDUCE_SCATTER,
        Scan | Exscan => reductions::SCAN,
        Alltoall => exchanges::ALLTOALL,
        Alltoallv => exchanges::ALLTOALLV,
        Allgather => exchanges::ALLGATHER,
        Allgatherv => exchanges::ALLGATHERV,
    }
}

/// What to use instead, if `name` is one of SimGrid's that has no schedule we can reproduce.
pub(super) fn nearest_to_unavailable(kind: CollectiveKind, name: &str) -> Option<String> {
    use CollectiveKind::*;
    let nearest = match (kind, name) {
        (_, "automatic") => return Some("`mpireplay compare` finds the fastest".to_owned()),
        (_, "impi" | "mvapich2") => "mpich",
        (Bcast, "mvapich2_inter_node") => "SMP_binomial",
        (Bcast, "mvapich2_intra_node") => "mvapich2_knomial_intra_node",
        (Bcast, "arrival_scatter") => "scatter_LR_allgather",
        (Bcast | Reduce, "arrival_pattern_aware") | (Bcast, "arrival_pattern_aware_wait") => "NTSL",
        (Alltoall, "pair_rma") => "pair",
        (Gather, "mvapich2_two_level") | (Scatter, "mvapich2_two_level_binomial") => {
            "ompi_binomial"
        }
        (Scatter, "mvapich2_two_level_direct") => "ompi_basic_linear",
        (Allgather, "mvapich2_smp") => "smp_simple",
        _ => return None,
    };
    Some(format!("the nearest is `{nearest}`"))
}
