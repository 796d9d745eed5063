//! Open MPI's decisions, as a table of the same kind that users write.

use std::sync::OnceLock;

use crate::collective::parts::{KIB, MIB};
use crate::collective::table::decide;
use crate::collective::task::Task;
use crate::collective::{Choice, DecisionTable, Rule};
use crate::trace::CollectiveKind;

/// The fewest ranks that a row is for, and its algorithms with the size that each starts at. A row
/// holds until the next one starts.
type Row = (u32, &'static [(u64, &'static str)]);

pub fn choose(task: &Task) -> Choice {
    static TABLES: [OnceLock<DecisionTable>; CollectiveKind::ALL.len()] =
        [const { OnceLock::new() }; CollectiveKind::ALL.len()];
    let table = TABLES[task.kind as usize].get_or_init(|| table([task.kind]));
    decide(table.rules(task.kind), task)
        .expect("the rows cover every number of ranks and every size")
}

/// The decisions for `kinds`.
pub fn table(kinds: impl IntoIterator<Item = CollectiveKind>) -> DecisionTable {
    let mut table = DecisionTable::default();
    for kind in kinds {
        let rows = rows(kind);
        for (row, (fewest, bands)) in rows.iter().enumerate() {
            let most = rows.get(row + 1).map_or(u32::MAX, |next| next.0 - 1);
            for (band, (from, name)) in bands.iter().enumerate() {
                let choice = Choice::named(kind, name).expect("the rows use the catalog's names");
                let below = bands.get(band + 1).map(|next| next.0);
                table.push(Rule { ranks: *fewest..=most, from: *from, below, choice });
            }
        }
    }
    table
}

fn rows(kind: CollectiveKind) -> &'static [Row] {
    use CollectiveKind::*;
    match kind {
        Barrier => BARRIER,
        Alltoallv => ALLTOALLV,
        Bcast => BCAST,
        Reduce => REDUCE,
        Allreduce => ALLREDUCE,
        Alltoall => ALLTOALL,
        Allgather => ALLGATHER,
        Allgatherv => ALLGATHERV,
        Gather => GATHER,
        Scatter => SCATTER,
        ReduceScatter | ReduceScatterBlock => REDUCE_SCATTER,
        Gatherv | Scatterv | Scan | Exscan => &[],
    }
}

#[rustfmt::skip]
const BARRIER: &[Row] = &[
    (1, &[(0, "ompi_recursivedoubling")]),
    (4, &[(0, "ompi_basic_linear")]),
    (8, &[(0, "ompi_recursivedoubling")]),
    (64, &[(0, "ompi_bruck")]),
    (256, &[(0, "ompi_tree")]),
    (512, &[(0, "ompi_bruck")]),
    (1024, &[(0, "ompi_tree")]),
    (4096, &[(0, "ompi_bruck")]),
];

#[rustfmt::skip]
const ALLTOALLV: &[Row] = &[
    (1, &[(0, "ring")]),
    (4, &[(0, "ompi_basic_linear")]),
    (64, &[(0, "ring")]),
    (128, &[(0, "ompi_basic_linear")]),
    (256, &[(0, "ring")]),
    (1024, &[(0, "ompi_basic_linear")]),
];

#[rustfmt::skip]
const BCAST: &[Row] = &[
    (1, &[(0, "ompi_pipeline"), (32, "NTSB"), (256, "ompi_pipeline"),
        (512, "mvapich2_knomial_intra_node"), (KIB, "NTSL"), (32 * KIB, "NTSB"),
        (128 * KIB, "ompi_pipeline"), (256 * KIB, "NTSL"), (512 * KIB, "binomial_tree"),
        (MIB, "NTSB")]),
    (4, &[(0, "NTSB"), (64, "binomial_tree"), (128, "NTSB"), (2 * KIB, "binomial_tree"),
        (8 * KIB, "NTSL"), (MIB, "ompi_pipeline")]),
    (8, &[(0, "mvapich2_knomial_intra_node"), (8, "NTSB"), (64, "mvapich2_knomial_intra_node"),
        (4 * KIB, "NTSB"), (16 * KIB, "binomial_tree"), (32 * KIB, "NTSL")]),
    (16, &[(0, "mvapich2_knomial_intra_node"), (4 * KIB, "binomial_tree"),
        (MIB, "scatter_rdb_allgather")]),
    (32, &[(0, "binomial_tree"), (2 * KIB, "mvapich2_knomial_intra_node")]),
    (64, &[(0, "mvapich2_knomial_intra_node")]),
    (128, &[(0, "binomial_tree"), (2, "NTSB"), (16 * KIB, "NTSL"), (32 * KIB, "NTSB"),
        (64 * KIB, "mvapich2_knomial_intra_node")]),
    (256, &[(0, "mvapich2_knomial_intra_node"), (16 * KIB, "ompi_split_bintree"),
        (32 * KIB, "mvapich2_knomial_intra_node")]),
    (1024, &[(0, "mvapich2_knomial_intra_node"), (512 * KIB, "scatter_rdb_allgather")]),
    (2048, &[(0, "mvapich2_knomial_intra_node"), (256 * KIB, "scatter_rdb_allgather")]),
    (4096, &[(0, "mvapich2_knomial_intra_node"), (8 * KIB, "NTSB"),
        (16 * KIB, "mvapich2_knomial_intra_node"), (256 * KIB, "scatter_rdb_allgather")]),
];

#[rustfmt::skip]
const REDUCE: &[Row] = &[
    (1, &[(0, "ompi_basic_linear"), (8, "ompi_binary"), (16, "ompi_pipeline"),
        (32, "ompi_basic_linear"), (256 * KIB, "ompi_pipeline"), (512 * KIB, "ompi_chain"),
        (MIB, "ompi_pipeline")]),
    (4, &[(0, "ompi_binary"), (4 * KIB, "ompi_chain"), (64 * KIB, "ompi_binomial"),
        (256 * KIB, "ompi_basic_linear"), (512 * KIB, "ompi_binomial"),
        (MIB, "ompi_basic_linear")]),
    (8, &[(0, "ompi_binary"), (8 * KIB, "ompi_binomial")]),
    (16, &[(0, "ompi_binary"), (4 * KIB, "ompi_binomial")]),
    (32, &[(0, "ompi_binomial")]),
    (256, &[(0, "ompi_binomial"), (8 * KIB, "ompi_in_order_binary"), (16 * KIB, "ompi_binomial")]),
    (512, &[(0, "ompi_binomial")]),
    (2048, &[(0, "ompi_binomial"), (512, "ompi_in_order_binary"), (KIB, "ompi_binomial"),
        (8 * KIB, "ompi_in_order_binary"), (16 * KIB, "ompi_binomial")]),
    (4096, &[(0, "ompi_binomial"), (16, "ompi_in_order_binary"), (32, "ompi_binomial"),
        (KIB, "ompi_in_order_binary"), (2 * KIB, "ompi_binomial"),
        (8 * KIB, "ompi_in_order_binary"), (16 * KIB, "ompi_binomial")]),
];

#[rustfmt::skip]
const ALLREDUCE: &[Row] = &[
    (1, &[(0, "lr"), (8, "rdb"), (4 * KIB, "lr"), (8 * KIB, "rdb"), (16 * KIB, "lr"),
        (64 * KIB, "ompi_ring_segmented"), (256 * KIB, "rab_rdb")]),
    (4, &[(0, "lr"), (16, "rdb"), (8 * KIB, "rab_rdb")]),
    (8, &[(0, "rdb"), (8 * KIB, "rab_rdb")]),
    (16, &[(0, "ompi_ring_segmented"), (64, "rdb"), (4 * KIB, "rab_rdb")]),
    (32, &[(0, "ompi_ring_segmented"), (128, "rab_rdb")]),
    (64, &[(0, "rdb"), (256 * KIB, "rab_rdb")]),
    (128, &[(0, "redbcast"), (128 * KIB, "rdb"), (256 * KIB, "rab_rdb")]),
    (256, &[(0, "redbcast"), (4 * KIB, "rab_rdb")]),
    (512, &[(0, "redbcast"), (2 * KIB, "rdb"), (16 * KIB, "rab_rdb")]),
    (2048, &[(0, "redbcast"), (2 * KIB, "ompi_ring_segmented"), (4 * KIB, "rdb"),
        (16 * KIB, "rab_rdb")]),
    (4096, &[(0, "redbcast"), (2 * KIB, "ompi_ring_segmented"), (16 * KIB, "rdb"),
        (32 * KIB, "rab_rdb")]),
];

#[rustfmt::skip]
const ALLTOALL: &[Row] = &[
    (1, &[(0, "basic_linear"), (512 * KIB, "pair_or_ring"), (MIB, "basic_linear")]),
    (2, &[(0, "pair_or_ring"), (2, "basic_linear"), (4, "pair_or_ring"), (16, "basic_linear"),
        (64, "pair_or_ring"), (256, "basic_linear"), (4 * KIB, "pair_or_ring"),
        (32 * KIB, "basic_linear"), (MIB, "pair_or_ring")]),
    (3, &[(0, "basic_linear"), (512 * KIB, "pair_or_ring"), (MIB, "basic_linear")]),
    (8, &[(0, "basic_linear")]),
    (16, &[(0, "basic_linear"), (4, "bruck"), (512, "basic_linear")]),
    (32, &[(0, "bruck"), (512, "basic_linear")]),
    (64, &[(0, "bruck"), (KIB, "basic_linear"), (256 * KIB, "pair_or_ring")]),
    (256, &[(0, "bruck"), (KIB, "basic_linear"), (32 * KIB, "pair_or_ring")]),
    (512, &[(0, "bruck"), (512, "basic_linear"), (256 * KIB, "pair_or_ring")]),
    (1024, &[(0, "bruck"), (512, "basic_linear")]),
    (2048, &[(0, "bruck"), (KIB, "basic_linear")]),
    (4096, &[(0, "bruck"), (2 * KIB, "basic_linear")]),
];

#[rustfmt::skip]
const ALLGATHER: &[Row] = &[
    (1, &[(0, "rdb")]),
    (2, &[(0, "pair")]),
    (3, &[(0, "rdb")]),
    (32, &[(0, "rdb"), (KIB, "ompi_neighborexchange"), (64 * KIB, "ring")]),
    (64, &[(0, "rdb"), (512, "ompi_neighborexchange"), (64 * KIB, "ring")]),
    (128, &[(0, "rdb"), (512, "ompi_neighborexchange"), (128 * KIB, "ring"),
        (512 * KIB, "ompi_neighborexchange"), (MIB, "ring")]),
    (256, &[(0, "rdb"), (32, "bruck"), (128, "rdb"), (KIB, "ompi_neighborexchange"),
        (128 * KIB, "ring"), (512 * KIB, "ompi_neighborexchange"), (MIB, "ring")]),
    (512, &[(0, "rdb"), (64, "bruck"), (256, "rdb"), (2 * KIB, "ompi_neighborexchange")]),
    (1024, &[(0, "rdb"), (4, "bruck"), (8, "rdb"), (16, "bruck"), (32, "rdb"), (256, "bruck"),
        (512, "rdb"), (4 * KIB, "ompi_neighborexchange")]),
    (2048, &[(0, "bruck"), (32, "rdb"), (128, "bruck"), (512, "rdb"),
        (4 * KIB, "ompi_neighborexchange")]),
    (4096, &[(0, "rdb"), (2, "bruck"), (8, "rdb"), (16, "bruck"), (512, "rdb"),
        (4 * KIB, "ompi_neighborexchange")]),
];

#[rustfmt::skip]
const ALLGATHERV: &[Row] = &[
    (1, &[(0, "GB"), (256, "ompi_neighborexchange"), (4 * KIB, "mpich_ring"),
        (8 * KIB, "ompi_neighborexchange"), (16 * KIB, "ompi_bruck"),
        (256 * KIB, "ompi_neighborexchange")]),
    (2, &[(0, "mpich_ring"), (2 * KIB, "pair"), (4 * KIB, "mpich_ring"), (8 * KIB, "pair")]),
    (3, &[(0, "GB"), (256, "ompi_neighborexchange"), (4 * KIB, "mpich_ring"),
        (8 * KIB, "ompi_neighborexchange"), (16 * KIB, "ompi_bruck"),
        (256 * KIB, "ompi_neighborexchange")]),
    (8, &[(0, "GB"), (KIB, "ompi_bruck")]),
    (16, &[(0, "GB"), (128, "ompi_bruck"), (256 * KIB, "mpich_ring")]),
    (32, &[(0, "GB"), (256, "ompi_bruck"), (8 * KIB, "mpich_ring")]),
    (64, &[(0, "GB"), (256, "ompi_bruck"), (4 * KIB, "mpich_ring")]),
    (128, &[(0, "ompi_bruck"), (KIB, "ompi_neighborexchange"), (64 * KIB, "mpich_ring")]),
    (256, &[(0, "ompi_bruck"), (KIB, "mpich_ring")]),
    (512, &[(0, "ompi_bruck"), (512, "GB"), (KIB, "ompi_bruck"), (4 * KIB, "ompi_neighborexchange"),
        (MIB, "mpich_ring")]),
    (1024, &[(0, "ompi_bruck"), (4 * KIB, "ompi_neighborexchange")]),
];

#[rustfmt::skip]
const GATHER: &[Row] = &[
    (1, &[(0, "ompi_linear_sync"), (2, "ompi_basic_linear"), (4, "ompi_binomial"),
        (32 * KIB, "ompi_basic_linear"), (64 * KIB, "ompi_binomial"),
        (128 * KIB, "ompi_linear_sync")]),
    (4, &[(0, "ompi_binomial"), (KIB, "ompi_basic_linear"), (8 * KIB, "ompi_binomial"),
        (32 * KIB, "ompi_basic_linear"), (256 * KIB, "ompi_linear_sync")]),
    (8, &[(0, "ompi_binomial")]),
    (256, &[(0, "ompi_binomial"), (2 * KIB, "ompi_basic_linear"), (8 * KIB, "ompi_binomial")]),
    (512, &[(0, "ompi_binomial")]),
];

#[rustfmt::skip]
const SCATTER: &[Row] = &[
    (1, &[(0, "ompi_linear_nb"), (2, "ompi_basic_linear"), (128 * KIB, "ompi_linear_nb"),
        (256 * KIB, "ompi_basic_linear")]),
    (4, &[(0, "ompi_binomial"), (2 * KIB, "ompi_basic_linear"), (4 * KIB, "ompi_binomial"),
        (8 * KIB, "ompi_basic_linear"), (32 * KIB, "ompi_linear_nb"), (MIB, "ompi_basic_linear")]),
    (8, &[(0, "ompi_binomial"), (16 * KIB, "ompi_linear_nb"), (MIB, "ompi_basic_linear")]),
    (16, &[(0, "ompi_binomial"), (16 * KIB, "ompi_basic_linear"), (32 * KIB, "ompi_linear_nb")]),
    (32, &[(0, "ompi_binomial"), (512, "ompi_linear_nb"), (8 * KIB, "ompi_binomial"),
        (16 * KIB, "ompi_linear_nb")]),
    (64, &[(0, "ompi_binomial"), (512, "ompi_linear_nb")]),
];

#[rustfmt::skip]
const REDUCE_SCATTER: &[Row] = &[
    (1, &[(0, "ompi_ring"), (64 * KIB, "ompi_butterfly"), (128 * KIB, "ompi_ring")]),
    (4, &[(0, "default"), (8, "ompi_basic_recursivehalving"), (256 * KIB, "ompi_ring")]),
    (8, &[(0, "ompi_basic_recursivehalving"), (256 * KIB, "ompi_ring")]),
    (32, &[(0, "default"), (64, "ompi_basic_recursivehalving"), (2 * KIB, "ompi_butterfly"),
        (512 * KIB, "ompi_ring")]),
    (64, &[(0, "default"), (256, "ompi_basic_recursivehalving"), (512, "ompi_butterfly"),
        (2 * KIB, "ompi_basic_recursivehalving"), (4 * KIB, "ompi_butterfly")]),
    (128, &[(0, "default"), (256, "ompi_basic_recursivehalving"), (512, "ompi_butterfly")]),
    (256, &[(0, "default"), (256, "ompi_basic_recursivehalving"), (KIB, "ompi_butterfly")]),
    (512, &[(0, "default"), (512, "ompi_basic_recursivehalving"), (2 * KIB, "ompi_butterfly"),
        (8 * KIB, "ompi_basic_recursivehalving"), (16 * KIB, "ompi_butterfly")]),
    (1024, &[(0, "default"), (512, "ompi_basic_recursivehalving"), (4 * KIB, "ompi_butterfly"),
        (16 * KIB, "ompi_basic_recursivehalving"), (32 * KIB, "ompi_butterfly")]),
    (2048, &[(0, "default"), (512, "ompi_basic_recursivehalving"), (4 * KIB, "ompi_butterfly")]),
    (4096, &[(0, "default"), (KIB, "ompi_basic_recursivehalving"), (8 * KIB, "ompi_butterfly")]),
];
