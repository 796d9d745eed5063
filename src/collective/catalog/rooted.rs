//! The rows of the barrier, and of the collectives that spread from a root or collect at one.

use super::algorithm::{Algorithm, OMPI, TUNED, USUAL_ARITIES, mpich_rule, row};
use crate::collective::family::flat::Serving;
use crate::collective::family::whole_tree::First;
use crate::collective::family::{
    bruck, flat, grouped, halving, ring, scatter_allgather, segmented, two_level, whole_tree,
};
use crate::collective::needs::Needs;
use crate::collective::tree::Shape;

#[rustfmt::skip]
pub static BARRIER: &[Algorithm] = &[
    row(&["ompi_basic_linear", "default"], "All report to rank 0, which releases them",
        flat::barrier),
    row(&["ompi_recursivedoubling", "mvapich2_pair", "mvapich2"], "Recursive doubling",
        halving::barrier),
    row(&["ompi_bruck", "mpich"], "Bruck's dissemination", bruck::barrier),
    row(&["ompi_tree"], "Up and down a binomial tree", whole_tree::binomial_barrier),
    row(&["ompi_doublering"], "A token goes twice round a ring", ring::barrier),
    row(&["ompi_two_procs"], "One swap", halving::barrier).needs(Needs::TwoRanks),
    row(&["mpich_smp"], "Bruck within each host, then among the hosts", two_level::barrier),
    row(&["nary_N"], "Up and down a tree with N children a node", whole_tree::nary_barrier)
        .arities(USUAL_ARITIES),
    TUNED,
    OMPI,
];

#[rustfmt::skip]
pub static BCAST: &[Algorithm] = &[
    row(&["binomial_tree", "default"], "Binomial tree", whole_tree::binomial_bcast),
    row(&["flattree"], "The root sends to all at once", flat::scatter),
    row(&["flattree_pipeline"], "The root sends 8 KiB segments to each in turn",
        flat::bcast_in_segments),
    row(&["NTSL", "NTSL_Isend"], "Chain from rank 0, in 8 KiB segments",
        |task, script| segmented::streamed_bcast(task, script, Shape::CHAIN)),
    row(&["NTSB"], "Binary tree from rank 0, in 8 KiB segments",
        |task, script| segmented::streamed_bcast(task, script, Shape::HEAP)),
    row(&["ompi_pipeline"], "Chain, in segments of 16 to 128 KiB", segmented::pipelined_bcast),
    row(&["ompi_split_bintree"], "split_binary_tree, in segments of 1 or 8 KiB",
        grouped::split_or_chained_bcast),
    row(&["scatter_LR_allgather"], "Binomial scatter, then a ring", scatter_allgather::by_ring),
    row(&["scatter_rdb_allgather"], "Binomial scatter, then recursive doubling",
        scatter_allgather::by_doubling),
    row(&["SMP_binomial"], "Binomial trees among, then within, the hosts", grouped::binomial_bcast),
    row(&["SMP_binary"], "Binary trees among and within the hosts, in 8 KiB segments",
        grouped::binary_bcast),
    row(&["SMP_linear"], "Chains among and within the hosts, in 8 KiB segments",
        grouped::chained_bcast),
    row(&["mvapich2_knomial_intra_node"], "4-nomial tree, served level by level",
        whole_tree::four_nomial_bcast),
    row(&["nary_N"], "Tree with N children a node, served at once",
        |task, script| whole_tree::nary_bcast(task, script, Serving::Together))
        .arities(USUAL_ARITIES),
    row(&["nary_serial_N"], "Tree with N children a node, served in turn",
        |task, script| whole_tree::nary_bcast(task, script, Serving::InTurn)).arities(USUAL_ARITIES),
    row(&["halving_tree"], "Each sender hands on half of the ranks in its charge",
        whole_tree::halving_bcast),
    row(&["pipeline"], "Chain",
        |task, script| segmented::bcast(task, script, Shape::CHAIN)).takes_segments(),
    row(&["chains_N"], "N chains that hang from the root",
        |task, script| segmented::bcast(task, script, Shape::Chains(task.parameter)))
        .arities(&[4]).takes_segments(),
    row(&["binary_tree"], "Binary tree, served at once",
        |task, script| segmented::bcast(task, script, Shape::Strided)).takes_segments(),
    row(&["split_binary_tree"], "A half down each side of a binary tree, then a swap",
        segmented::split_bcast).takes_segments(),
    row(&["rising_binomial"], "Binomial tree with the near children first, served at once",
        |task, script| segmented::bcast(task, script, Shape::RisingBinomial)).takes_segments(),
    row(&["knomial"], "4-nomial tree, served at once", segmented::four_nomial_bcast)
        .takes_segments(),
    mpich_rule(|_| grouped::binomial_or_sized_bcast),
    TUNED,
    OMPI,
];

#[rustfmt::skip]
pub static GATHER: &[Algorithm] = &[
    row(&["default", "all_at_once"], "All send to the root at once", flat::gather),
    row(&["ompi_basic_linear"], "The root receives from each in turn", flat::gather_in_turn),
    row(&["ompi_binomial", "mpich"], "Binomial tree", whole_tree::binomial_gather),
    row(&["ompi_linear_sync"], "linear_sync, with a first segment of 1 or 32 KiB",
        flat::gather_with_sized_head),
    row(&["linear_sync"], "The root invites each once it has the first segment from the one before",
        flat::gather_on_invitation).takes_segments(),
    TUNED,
    OMPI,
];

#[rustfmt::skip]
pub static SCATTER: &[Algorithm] = &[
    row(&["ompi_linear_nb", "default"], "The root sends to all at once", flat::scatter),
    row(&["ompi_basic_linear"], "The root sends to each in turn", flat::scatter_in_turn),
    row(&["ompi_binomial", "mpich"], "Binomial tree",
        |task, script| whole_tree::binomial_scatter(task, script, First::Smallest)),
    TUNED,
    OMPI,
];

#[rustfmt::skip]
pub static GATHERV: &[Algorithm] = &[
    row(&["default", "all_at_once", "mpich", "ompi"], "All send to the root at once", flat::gather),
    row(&["sparse_linear"], "All send to the root at once, but for empty blocks",
        |task, script| flat::sparse_gather(task, script, Serving::Together)),
    row(&["in_turn"], "The root receives from each in turn, but for empty blocks",
        |task, script| flat::sparse_gather(task, script, Serving::InTurn)),
];

#[rustfmt::skip]
pub static SCATTERV: &[Algorithm] = &[
    row(&["default", "all_at_once", "mpich", "ompi"], "The root sends to all at once",
        flat::scatter),
    row(&["sparse_linear"], "The root sends to all at once, but for empty blocks",
        |task, script| flat::sparse_scatter(task, script, Serving::Together)),
    row(&["in_turn"], "The root sends to each in turn, but for empty blocks",
        |task, script| flat::sparse_scatter(task, script, Serving::InTurn)),
];
