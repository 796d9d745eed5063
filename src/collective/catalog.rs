//! Every algorithm's names, description and code. A collective's first row is its default.

use super::algorithm::{Algorithm, Body, Needs};
use super::family::grouped::Middle;
use super::family::pairwise::{Pacing, Pairing};
use super::family::whole_tree::Serving;
use super::family::{
    bruck, burst, completion, composed, flat, grouped, halving, pairwise, ring, scatter_allgather,
    segmented, two_level, whole_tree,
};
use super::parts::KIB;
use super::script::Run;
use super::selector::{self, mpich};
use super::task::Task;
use super::tree::Shape;
use crate::trace::CollectiveKind;

/// The algorithms for `kind`, its default first.
pub fn algorithms(kind: CollectiveKind) -> &'static [Algorithm] {
    use CollectiveKind::*;
    match kind {
        Barrier => BARRIER,
        Bcast => BCAST,
        Reduce => REDUCE,
        Allreduce => ALLREDUCE,
        Alltoall => ALLTOALL,
        Alltoallv => ALLTOALLV,
        Gather => GATHER,
        Gatherv => GATHERV,
        Scatter => SCATTER,
        Scatterv => SCATTERV,
        Allgather => ALLGATHER,
        Allgatherv => ALLGATHERV,
        ReduceScatter | ReduceScatterBlock => REDUCE_SCATTER,
        Scan | Exscan => SCAN,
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

type Names = &'static [&'static str];

const fn row(names: Names, summary: &'static str, run: Run) -> Algorithm {
    Algorithm { names, summary, needs: None, body: Body::Fixed(run) }
}

const fn rule(names: Names, summary: &'static str, select: fn(&Task) -> Run) -> Algorithm {
    Algorithm { names, summary, needs: None, body: Body::Selected(select) }
}

const fn mpich_rule(select: fn(&Task) -> Run) -> Algorithm {
    rule(&["mpich"], "MPICH's choice, by ranks and size", select)
}

const OMPI: Algorithm = Algorithm {
    names: &["ompi"],
    summary: "Open MPI's choice, by ranks and size",
    needs: None,
    body: Body::Ompi,
};

impl Algorithm {
    const fn needs(self, needs: Needs) -> Self {
        Self { needs: Some(needs), ..self }
    }
}

#[rustfmt::skip]
static BARRIER: &[Algorithm] = &[
    row(&["ompi_basic_linear", "default"], "All report to rank 0, which releases them",
        flat::barrier),
    row(&["ompi_recursivedoubling", "mvapich2_pair", "mvapich2"], "Recursive doubling",
        halving::barrier),
    row(&["ompi_bruck", "mpich"], "Bruck's dissemination", bruck::barrier),
    row(&["ompi_tree"], "Up and down a binomial tree", whole_tree::binomial_barrier),
    row(&["ompi_doublering"], "A token goes twice round a ring", ring::barrier),
    row(&["ompi_two_procs"], "One swap", halving::barrier).needs(Needs::TwoRanks),
    row(&["mpich_smp"], "Bruck within each host, then among the hosts", two_level::barrier),
    row(&["nary_N"], "Up and down a tree with N children a node", whole_tree::nary_barrier),
    OMPI,
];

#[rustfmt::skip]
static BCAST: &[Algorithm] = &[
    row(&["binomial_tree", "default"], "Binomial tree", whole_tree::binomial_bcast),
    row(&["flattree"], "The root sends to all at once", flat::scatter),
    row(&["flattree_pipeline"], "The root sends 8 KiB segments to each in turn",
        flat::bcast_in_segments),
    row(&["NTSL", "NTSL_Isend"], "Chain from rank 0, in 8 KiB segments",
        |task, script| segmented::streamed_bcast(task, script, Shape::CHAIN)),
    row(&["NTSB"], "Binary tree from rank 0, in 8 KiB segments",
        |task, script| segmented::streamed_bcast(task, script, Shape::HEAP)),
    row(&["ompi_pipeline"], "Chain, in segments of 16 to 128 KiB", segmented::pipelined_bcast),
    row(&["ompi_split_bintree"], "A half down each side of a binary tree, then a swap",
        segmented::split_bcast),
    row(&["scatter_LR_allgather"], "Binomial scatter, then a ring", scatter_allgather::by_ring),
    row(&["scatter_rdb_allgather"], "Binomial scatter, then recursive doubling",
        scatter_allgather::by_doubling),
    row(&["SMP_binomial"], "Binomial trees among, then within, the hosts", grouped::binomial_bcast),
    row(&["SMP_binary"], "Binary trees among and within the hosts, in 8 KiB segments",
        grouped::binary_bcast),
    row(&["SMP_linear"], "Chains among and within the hosts, in 8 KiB segments",
        grouped::chained_bcast),
    row(&["mvapich2_knomial_intra_node"], "4-nomial tree", whole_tree::four_nomial_bcast),
    row(&["nary_N"], "Tree with N children a node, served at once",
        |task, script| whole_tree::nary_bcast(task, script, Serving::Together)),
    row(&["nary_serial_N"], "Tree with N children a node, served in turn",
        |task, script| whole_tree::nary_bcast(task, script, Serving::InTurn)),
    row(&["halving_tree"], "Each sender hands on half of the ranks in its charge",
        whole_tree::halving_bcast),
    mpich_rule(mpich::bcast),
    OMPI,
];

#[rustfmt::skip]
static REDUCE: &[Algorithm] = &[
    row(&["default"], "All send to the root at once", flat::gather),
    row(&["flat_tree", "ompi_basic_linear"], "The root receives from each in turn",
        flat::reduce_in_turn),
    row(&["binomial"], "Binomial tree", whole_tree::binomial_reduce),
    row(&["NTSL"], "Chain, in 8 KiB segments", segmented::streamed_reduce),
    row(&["ompi_chain"], "Up to 32 chains, in 64 KiB segments",
        |task, script| segmented::reduce(task, script, Shape::Chains, 64 * KIB)),
    row(&["ompi_pipeline"], "Chain, in segments of 1 to 64 KiB", segmented::pipelined_reduce),
    row(&["ompi_binary"], "Binary tree, in 32 KiB segments",
        |task, script| segmented::reduce(task, script, Shape::Strided, 32 * KIB)),
    row(&["ompi_binomial"], "Binomial tree, in 1 KiB segments on many ranks",
        segmented::binomial_reduce),
    row(&["ompi_in_order_binary"], "Binary tree that keeps the ranks' order",
        segmented::in_order_reduce),
    row(&["mvapich2_knomial"], "4-nomial tree", whole_tree::four_nomial_reduce),
    row(&["scatter_gather"], "Recursive halving, then a binomial gather", halving::reduce),
    row(&["rab"], "Rabenseifner's original halving and gather", halving::rabenseifner_reduce),
    row(&["mvapich2_two_level", "mpich"], "Within each host, then among the hosts",
        two_level::reduce),
    row(&["nary_N"], "Tree with N children a node", whole_tree::nary_reduce),
    OMPI,
];

#[rustfmt::skip]
static ALLREDUCE: &[Algorithm] = &[
    row(&["default"], "All send to rank 0, then a binomial broadcast", composed::default_allreduce),
    row(&["redbcast"], "The chosen reduce, then the chosen bcast", composed::reduce_then_bcast),
    row(&["rdb"], "Recursive doubling", halving::doubling_allreduce),
    row(&["rab_rdb"], "Recursive halving, then doubling", halving::allreduce),
    row(&["mvapich2_rs"], "rab_rdb, or rdb for fewer elements than ranks",
        halving::allreduce_if_divisible),
    row(&["rab"], "Rabenseifner's original halving and doubling", halving::rabenseifner_allreduce),
    row(&["rab1"], "Recursive halving, then the chosen allgather", halving::halve_then_allgather)
        .needs(Needs::PowerOfTwo),
    row(&["rab2"], "The chosen alltoall, then the chosen allgather",
        composed::alltoall_then_allgather),
    row(&["lr"], "Ring: one lap reduces, one spreads", ring::allreduce),
    row(&["ompi_ring_segmented"], "Ring, in 1 MiB segments", ring::segmented_allreduce),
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
    OMPI,
];

const PAIR: Algorithm =
    row(&["pair"], "Pairwise swaps, by exclusive or", pairwise::xor).needs(Needs::PowerOfTwo);

#[rustfmt::skip]
const PACED: [Algorithm; 6] = [
    row(&["ring_light_barrier"], "Pairwise shifts, paced by one-byte tokens",
        |task, script| pairwise::alltoall(task, script, Pairing::Shifted, Pacing::Token)),
    row(&["ring_mpi_barrier"], "Pairwise shifts, each after the chosen barrier",
        |task, script| pairwise::alltoall(task, script, Pairing::Shifted, Pacing::BarrierEachStep)),
    row(&["ring_one_barrier"], "The chosen barrier, then pairwise shifts",
        |task, script| pairwise::alltoall(task, script, Pairing::Shifted, Pacing::BarrierFirst)),
    row(&["pair_light_barrier"], "Pairwise swaps, paced by one-byte tokens",
        |task, script| pairwise::alltoall(task, script, Pairing::Xor, Pacing::Token))
        .needs(Needs::PowerOfTwo),
    row(&["pair_mpi_barrier"], "Pairwise swaps, each after the chosen barrier",
        |task, script| pairwise::alltoall(task, script, Pairing::Xor, Pacing::BarrierEachStep))
        .needs(Needs::PowerOfTwo),
    row(&["pair_one_barrier"], "The chosen barrier, then pairwise swaps",
        |task, script| pairwise::alltoall(task, script, Pairing::Xor, Pacing::BarrierFirst))
        .needs(Needs::PowerOfTwo),
];

#[rustfmt::skip]
static ALLTOALL: &[Algorithm] = &[
    Algorithm { names: &["ompi", "default"], ..OMPI },
    row(&["basic_linear"], "All messages at once", burst::alltoall),
    row(&["bruck"], "Bruck's: a logarithmic number of merged messages", bruck::alltoall),
    row(&["rdb"], "Recursive doubling of whole send buffers", completion::alltoall),
    row(&["mvapich2_scatter_dest"], "Four messages at a time", burst::alltoall_in_batches),
    row(&["2dmesh"], "Along the rows, then the columns, of a mesh",
        |task, script| burst::mesh_2d(task, script, task.team.size)).needs(Needs::Mesh2d),
    row(&["3dmesh"], "Along each dimension of a 3D mesh",
        |task, script| burst::mesh_3d(task, script, task.team.size)).needs(Needs::Mesh3d),
    row(&["ring"], "Pairwise shifts, by rising distance", pairwise::shifted),
    PAIR,
    row(&["pair_or_ring"], "pair on a power of two, else ring", pairwise::xor_where_possible),
    PACED[0], PACED[1], PACED[2], PACED[3], PACED[4], PACED[5],
    rule(&["classic"], "bruck below 200 B on over 12 ranks, basic_linear below 3000 B, else ring",
        selector::classic_alltoall),
    mpich_rule(mpich::alltoall),
];

#[rustfmt::skip]
static ALLTOALLV: &[Algorithm] = &[
    row(&["ompi_basic_linear", "default"], "All messages at once", burst::alltoallv),
    row(&["sparse_linear"], "All messages at once, but for the empty ones", burst::sparse_alltoallv),
    row(&["bruck", "mpich"], "Four messages at a time",
        |task, script| burst::in_batches(task, script, 1)),
    row(&["ring", "mvapich2"], "Pairwise swaps on a power of two, else shifts",
        pairwise::xor_where_possible),
    PAIR,
    PACED[0], PACED[1], PACED[2], PACED[3], PACED[4], PACED[5],
    OMPI,
];

#[rustfmt::skip]
static GATHER: &[Algorithm] = &[
    row(&["default"], "All send to the root at once", flat::gather),
    row(&["ompi_basic_linear"], "The root receives from each in turn", flat::gather_in_turn),
    row(&["ompi_binomial", "mpich"], "Binomial tree", whole_tree::binomial_gather),
    row(&["ompi_linear_sync"], "Each sends when the root invites it", flat::gather_on_invitation),
    OMPI,
];

#[rustfmt::skip]
static SCATTER: &[Algorithm] = &[
    row(&["ompi_linear_nb", "default"], "The root sends to all at once", flat::scatter),
    row(&["ompi_basic_linear"], "The root sends to each in turn", flat::scatter_in_turn),
    row(&["ompi_binomial", "mpich"], "Binomial tree", whole_tree::binomial_scatter),
    OMPI,
];

const ALLGATHER_DEFAULT: Algorithm = row(&["default"], "All messages at once", flat::allgather);
const ALLGATHER_RING: Algorithm =
    row(&["ring"], "Pairwise shifts, by rising distance", pairwise::shifted_allgather);
const ALLGATHER_PAIR: Algorithm = Algorithm { body: Body::Fixed(pairwise::xor_allgather), ..PAIR };
const NEIGHBOUR_EXCHANGE: Algorithm = row(
    &["ompi_neighborexchange"],
    "Swaps with the two neighbours in turn; ring on an odd rank count",
    ring::neighbour_exchange,
);

#[rustfmt::skip]
static ALLGATHER: &[Algorithm] = &[
    ALLGATHER_DEFAULT,
    ALLGATHER_RING,
    ALLGATHER_PAIR,
    row(&["NTSLR"], "Ring", ring::allgather),
    row(&["NTSLR_NB"], "Ring, with all receives posted first", ring::preposted_allgather),
    row(&["spreading_simple"], "All messages at once, by rising distance", burst::allgather),
    row(&["bruck"], "Bruck's dissemination", bruck::allgather),
    row(&["rdb"], "Recursive doubling", completion::allgather),
    row(&["rhv"], "Recursive doubling, the far partners first", halving::mirrored_allgather)
        .needs(Needs::PowerOfTwo),
    NEIGHBOUR_EXCHANGE,
    row(&["2dmesh"], "Along the rows, then the columns, of a mesh",
        |task, script| burst::mesh_2d(task, script, 1)).needs(Needs::Mesh2d),
    row(&["3dmesh"], "Along each dimension of a 3D mesh",
        |task, script| burst::mesh_3d(task, script, 1)).needs(Needs::Mesh3d),
    row(&["GB"], "The chosen gather, then the chosen bcast", composed::gather_then_bcast),
    row(&["smp_simple"], "Within each host, among the hosts, then back to each rank",
        grouped::simple_allgather),
    row(&["SMP_NTS"], "A ring among the hosts, a chain within each", grouped::chained_allgather),
    row(&["loosely_lr"], "One ring across the hosts for each rank of a host",
        grouped::loose_allgather),
    mpich_rule(mpich::allgather),
    OMPI,
];

#[rustfmt::skip]
static ALLGATHERV: &[Algorithm] = &[
    ALLGATHER_DEFAULT,
    ALLGATHER_RING,
    ALLGATHER_PAIR,
    row(&["mpich_ring"], "Ring, with large blocks in pieces", ring::allgatherv_in_pieces),
    row(&["mpich_rdb"], "Recursive doubling", completion::allgatherv),
    row(&["ompi_bruck"], "Bruck's dissemination", bruck::allgather),
    NEIGHBOUR_EXCHANGE,
    row(&["GB"], "A gatherv, then the chosen bcast", composed::gatherv_then_bcast),
    mpich_rule(mpich::allgatherv),
    OMPI,
];

#[rustfmt::skip]
static REDUCE_SCATTER: &[Algorithm] = &[
    rule(&["default"], "Through rank 0 if the blocks are equal, else mpich",
        selector::default_reduce_scatter),
    row(&["mpich_pair"], "Pairwise shifts, by rising distance", pairwise::reduce_scatter),
    row(&["mpich_rdb"], "Recursive doubling", completion::reduce_scatter),
    row(&["mpich_noncomm"], "Recursive halving, the near partners first",
        halving::ordered_reduce_scatter).needs(Needs::PowerOfTwoAndEqualBlocks),
    row(&["ompi_ring"], "Ring", ring::reduce_scatter),
    row(&["ompi_basic_recursivehalving"], "Recursive halving", halving::reduce_scatter),
    row(&["ompi_butterfly"], "Recursive halving, the near partners first, then a swap",
        halving::butterfly_reduce_scatter),
    mpich_rule(mpich::reduce_scatter),
    OMPI,
];

static GATHERV: &[Algorithm] = &[row(&["default"], "All send to the root at once", flat::gather)];
static SCATTERV: &[Algorithm] =
    &[row(&["default"], "The root sends to all at once", flat::scatter)];
static SCAN: &[Algorithm] = &[row(&["default"], "Each sends to every higher rank", flat::scan)];
