//! The rows of the collectives that combine data.

use super::algorithm::{Algorithm, OMPI, TUNED, USUAL_ARITIES, mpich_rule, row, rule};
use crate::collective::family::grouped::Middle;
use crate::collective::family::halving::{Remainder, Senders};
use crate::collective::family::{
    by_size, completion, composed, flat, grouped, halving, pairwise, ring, scan, segmented,
    two_level, whole_tree,
};
use crate::collective::needs::Needs;
use crate::collective::parts::KIB;
use crate::collective::tree::Shape;

#[rustfmt::skip]
pub static REDUCE: &[Algorithm] = &[
    row(&["default", "all_at_once"], "All send to the root at once", flat::gather),
    row(&["flat_tree", "ompi_basic_linear"], "The root receives from each in turn",
        flat::reduce_in_turn),
    row(&["binomial"], "Binomial tree", whole_tree::binomial_reduce),
    row(&["NTSL"], "Chain, in 8 KiB segments", segmented::streamed_reduce),
    row(&["ompi_chain"], "Up to 32 chains, in 64 KiB segments", segmented::chained_reduce),
    row(&["ompi_pipeline"], "Chain, in segments of 1 to 64 KiB", segmented::pipelined_reduce),
    row(&["ompi_binary"], "Binary tree, in 32 KiB segments",
        |task, script| segmented::reduce_in(task, script, Shape::Strided, 32 * KIB)),
    row(&["ompi_binomial"], "Binomial tree, in 1 KiB segments on many ranks",
        segmented::binomial_reduce),
    row(&["ompi_in_order_binary"], "Binary tree that keeps the ranks' order",
        segmented::in_order_reduce).takes_segments(),
    row(&["mvapich2_knomial"], "4-nomial tree", whole_tree::four_nomial_reduce),
    row(&["scatter_gather"], "Recursive halving, then a binomial gather", halving::padded_reduce),
    row(&["rab"], "Rabenseifner's original halving and gather",
        |task, script| halving::rabenseifner_reduce(task, script, Senders::Stay)),
    row(&["mvapich2_two_level", "mpich"], "Within each host, then among the hosts",
        two_level::reduce),
    row(&["nary_N"], "Tree with N children a node", whole_tree::nary_reduce)
        .arities(USUAL_ARITIES),
    row(&["pipeline"], "Chain",
        |task, script| segmented::reduce(task, script, Shape::CHAIN)).takes_segments(),
    row(&["chains_N"], "N chains that hang from the root",
        |task, script| segmented::reduce(task, script, Shape::Chains(task.parameter)))
        .arities(&[4]).takes_segments(),
    row(&["binary_tree"], "Binary tree, with two receives posted",
        |task, script| segmented::reduce(task, script, Shape::Strided)).takes_segments(),
    row(&["binomial_tree"], "Binomial tree, with two receives posted",
        |task, script| segmented::reduce(task, script, Shape::Binomial)).takes_segments(),
    TUNED,
    OMPI,
];

#[rustfmt::skip]
pub static ALLREDUCE: &[Algorithm] = &[
    row(&["default", "all_at_once"], "All send to rank 0, then a binomial broadcast",
        composed::default_allreduce),
    row(&["basic_linear"], "Rank 0 receives from each in turn, then sends to all at once",
        composed::linear_allreduce),
    row(&["redbcast"], "The chosen reduce, then the chosen bcast", composed::reduce_then_bcast),
    row(&["rdb"], "Recursive doubling", halving::doubling_allreduce),
    row(&["rab_rdb"], "Recursive halving, then doubling",
        |task, script| halving::allreduce(task, script, Remainder::InLast)),
    row(&["mvapich2_rs"], "rab_rdb, or rdb for fewer elements than ranks",
        |task, script| halving::allreduce_if_divisible(task, script, Remainder::InLast)),
    row(&["rab"], "Rabenseifner's original halving and doubling", halving::rabenseifner_allreduce),
    row(&["rab1"], "Recursive halving, then the chosen allgather", halving::halve_then_allgather)
        .needs(Needs::PowerOfTwo),
    row(&["rab2"], "The chosen alltoall, then the chosen allgather",
        composed::alltoall_then_allgather),
    row(&["lr"], "Ring: one lap reduces, one spreads", ring::allreduce),
    row(&["ompi_ring_segmented"], "lr, in 1 MiB segments", ring::allreduce_in_mebibytes),
    row(&["ring"], "Ring of even blocks; rdb for fewer elements than ranks",
        ring::segmented_allreduce).takes_segments(),
    row(&["smp_binomial"], "Binomial trees within and among the hosts",
        |task, script| grouped::allreduce(task, script, Middle::Binomial)),
    row(&["smp_binomial_pipeline"], "smp_binomial, in segments of 4096 elements",
        grouped::pipelined_allreduce),
    row(&["smp_rdb"], "Trees within the hosts, recursive doubling among them",
        |task, script| grouped::allreduce(task, script, Middle::Doubling)),
    row(&["smp_rsag"], "Trees within the hosts, a ring among them",
        |task, script| grouped::allreduce(task, script, Middle::Ring)),
    row(&["smp_rsag_lr"], "smp_rsag, but short vectors go round whole",
        |task, script| grouped::allreduce(task, script, Middle::PaddedRing)),
    row(&["smp_rsag_rab"], "Trees within the hosts, halving and doubling among them",
        |task, script| grouped::allreduce(task, script, Middle::Halving)).needs(Needs::PowerOfTwo),
    row(&["mvapich2_two_level", "mpich"], "Within each host, among the hosts, then a bcast",
        two_level::allreduce),
    TUNED,
    OMPI,
];

#[rustfmt::skip]
pub static REDUCE_SCATTER: &[Algorithm] = &[
    rule(&["default", "through_root"], "All through rank 0 at once if the blocks are equal",
        by_size::flat_reduce_scatter_if_equal),
    row(&["redscat"], "The chosen reduce, then a scatter", composed::reduce_then_scatter),
    row(&["mpich_pair"], "Pairwise shifts, by rising distance", pairwise::reduce_scatter),
    row(&["mpich_rdb"], "Recursive doubling", completion::reduce_scatter),
    row(&["mpich_noncomm"], "Recursive halving, the near partners first",
        halving::ordered_reduce_scatter).needs(Needs::PowerOfTwoAndEqualBlocks),
    row(&["ompi_ring"], "Ring", ring::reduce_scatter),
    row(&["ompi_basic_recursivehalving"], "Recursive halving", halving::reduce_scatter),
    row(&["ompi_butterfly"], "Recursive halving, the near partners first, then a swap",
        halving::butterfly_reduce_scatter),
    mpich_rule(by_size::reduce_scatter),
    OMPI,
];

#[rustfmt::skip]
pub static SCAN: &[Algorithm] = &[
    row(&["default", "all_at_once", "mpich", "ompi"], "Each sends to every higher rank",
        scan::all_at_once).at_once(),
    row(&["chain"], "Each receives from the rank before it, and sends to the next", scan::chain),
    row(&["rdb"], "Recursive doubling", scan::doubling),
];
