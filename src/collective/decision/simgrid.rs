//! SimGrid's non-blocking schedules, and its version of Open MPI's decisions.

use std::sync::LazyLock;

use super::plan::Plan;
use super::tuned;
use crate::collective::choice::Choice;
use crate::collective::family::{burst, flat, scan};
use crate::collective::table::Rule;
use crate::collective::task::Task;
use crate::trace::CollectiveKind::{self, *};

/// The schedule of a non-blocking call for which the user chose no algorithm.
pub fn nonblocking(kind: CollectiveKind) -> Plan {
    match kind {
        Barrier => Plan::of(flat::barrier),
        Bcast | Scatter | Scatterv => Plan::of(flat::scatter),
        Reduce | Gather | Gatherv => Plan::of(flat::gather),
        Allreduce | Allgather | Allgatherv => Plan::at_once(flat::allgather),
        Alltoall => Plan::at_once(burst::alltoall),
        Alltoallv => Plan::at_once(burst::alltoallv),
        ReduceScatter | ReduceScatterBlock => Plan::at_once(flat::alltoall),
        Scan | Exscan => Plan::at_once(scan::all_at_once),
    }
}

/// The choice of the `ompi` selector.
pub fn ompi(task: &Task) -> Choice {
    // SimGrid makes no difference between the two reduce_scatters.
    let kind = if task.kind == ReduceScatterBlock { ReduceScatter } else { task.kind };
    stand_in(kind, tuned::number(kind, task))
}

/// The decisions of the `ompi` selector for `kind`.
pub fn ompi_rules(kind: CollectiveKind) -> Vec<Rule> {
    match stand_ins(kind) {
        [] => Vec::new(),
        _ => tuned::rules(kind, |number| stand_in(kind, number)),
    }
}

fn stand_in(kind: CollectiveKind, number: u8) -> Choice {
    static CHOICES: LazyLock<[Vec<Choice>; CollectiveKind::ALL.len()]> = LazyLock::new(|| {
        let named = |kind, name| Choice::named(kind, name).expect("these are the catalog's names");
        CollectiveKind::ALL
            .map(|kind| stand_ins(kind).iter().map(|name| named(kind, name)).collect())
    });
    CHOICES[kind as usize][usize::from(number) - 1]
}

/// What SimGrid runs for each of Open MPI's numbers, from 1 to the last that a decision has.
#[rustfmt::skip]
fn stand_ins(kind: CollectiveKind) -> &'static [&'static str] {
    match kind {
        Barrier => &["ompi_basic_linear", "ompi_doublering", "ompi_recursivedoubling", "ompi_bruck",
            "ompi_two_procs", "ompi_tree"],
        Bcast => &["NTSL", "ompi_pipeline", "ompi_pipeline", "ompi_split_bintree", "NTSB",
            "binomial_tree", "mvapich2_knomial_intra_node", "scatter_rdb_allgather"],
        Reduce => &["ompi_basic_linear", "ompi_chain", "ompi_pipeline", "ompi_binary",
            "ompi_binomial", "ompi_in_order_binary", "ompi_basic_linear"],
        Allreduce => &["default", "redbcast", "rdb", "lr", "ompi_ring_segmented", "rab_rdb"],
        Alltoall => &["basic_linear", "pair_or_ring", "bruck", "basic_linear", "basic_linear"],
        Alltoallv => &["ompi_basic_linear", "ring"],
        Allgather => &["GB", "bruck", "rdb", "ring", "ompi_neighborexchange", "pair"],
        Allgatherv => &["GB", "ompi_bruck", "mpich_ring", "ompi_neighborexchange", "pair"],
        Gather => &["ompi_basic_linear", "ompi_binomial", "ompi_linear_sync"],
        Scatter => &["ompi_basic_linear", "ompi_binomial", "ompi_linear_nb"],
        ReduceScatter => &["default", "ompi_basic_recursivehalving", "ompi_ring", "ompi_butterfly"],
        Gatherv | Scatterv | Scan | Exscan | ReduceScatterBlock => &[],
    }
}
