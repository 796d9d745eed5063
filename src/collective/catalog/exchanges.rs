//! The rows of the collectives in which every rank hears from every other.

use super::algorithm::{Algorithm, Body, OMPI, TUNED, mpich_rule, row, rule};
use crate::collective::family::pairwise::{Pacing, Pairing};
use crate::collective::family::{
    bruck, burst, by_size, completion, composed, flat, grouped, halving, pairwise, ring,
};
use crate::collective::needs::Needs;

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

const BATCHES: Algorithm =
    row(&["batches_N"], "N messages at a time, but for the empty ones", burst::in_batches)
        .arities(&[32]);

#[rustfmt::skip]
pub static ALLTOALL: &[Algorithm] = &[
    Algorithm { names: &["ompi", "default"], ..OMPI },
    row(&["basic_linear"], "All messages at once", burst::alltoall).at_once(),
    row(&["bruck"], "Bruck's: a logarithmic number of merged messages", bruck::alltoall),
    row(&["rdb"], "Recursive doubling of whole send buffers", completion::alltoall),
    row(&["mvapich2_scatter_dest"], "Four messages at a time", burst::alltoall_in_fours),
    BATCHES,
    row(&["2dmesh"], "Along the rows, then the columns, of a mesh",
        |task, script| burst::mesh_2d(task, script, task.team.size)).needs(Needs::Mesh2d),
    row(&["3dmesh"], "Along each dimension of a 3D mesh",
        |task, script| burst::mesh_3d(task, script, task.team.size)).needs(Needs::Mesh3d),
    row(&["ring"], "Pairwise shifts, by rising distance", pairwise::shifted),
    PAIR,
    row(&["two_ranks"], "One swap", pairwise::shifted).needs(Needs::TwoRanks),
    row(&["pair_or_ring"], "pair on a power of two, else ring", pairwise::xor_where_possible),
    PACED[0], PACED[1], PACED[2], PACED[3], PACED[4], PACED[5],
    rule(&["classic"], "bruck below 200 B on over 12 ranks, basic_linear below 3000 B, else ring",
        by_size::classic_alltoall),
    mpich_rule(by_size::alltoall),
];

#[rustfmt::skip]
pub static ALLTOALLV: &[Algorithm] = &[
    row(&["ompi_basic_linear", "default"], "All messages at once", burst::alltoallv).at_once(),
    row(&["sparse_linear"], "All messages at once, but for the empty ones", burst::sparse_alltoallv),
    row(&["bruck", "mpich"], "Four messages at a time", burst::alltoallv_in_fours),
    BATCHES,
    row(&["shifts"], "Pairwise shifts, by rising distance", pairwise::shifted),
    row(&["ring", "mvapich2"], "Pairwise swaps on a power of two, else shifts",
        pairwise::xor_where_possible),
    PAIR,
    PACED[0], PACED[1], PACED[2], PACED[3], PACED[4], PACED[5],
    OMPI,
];

const ALLGATHER_DEFAULT: Algorithm =
    row(&["default", "all_at_once"], "All messages at once", flat::allgather).at_once();
const ALLGATHER_RING: Algorithm =
    row(&["ring"], "Pairwise shifts, by rising distance", pairwise::shifted_allgather);
const ALLGATHER_PAIR: Algorithm = Algorithm { body: Body::Fixed(pairwise::xor_allgather), ..PAIR };
const NEIGHBOUR_EXCHANGE: Algorithm = row(
    &["ompi_neighborexchange"],
    "Swaps with the two neighbours in turn; ring on an odd rank count",
    ring::neighbour_exchange_or_shifts,
);
const ALLGATHER_TWO_RANKS: Algorithm =
    row(&["two_ranks"], "One swap", pairwise::shifted_allgather).needs(Needs::TwoRanks);
const NEIGHBOUR_RING: Algorithm = row(&["NTSLR"], "Ring", ring::allgather);
const SPARBIT: Algorithm =
    row(&["sparbit"], "Bruck's hops, the longest first, block by block", bruck::sparbit_allgather);

#[rustfmt::skip]
pub static ALLGATHER: &[Algorithm] = &[
    ALLGATHER_DEFAULT,
    ALLGATHER_RING,
    ALLGATHER_PAIR,
    ALLGATHER_TWO_RANKS,
    NEIGHBOUR_RING,
    row(&["NTSLR_NB"], "Ring, with all receives posted first", ring::preposted_allgather),
    row(&["spreading_simple"], "All messages at once, by rising distance", burst::allgather)
        .at_once(),
    row(&["bruck"], "Bruck's dissemination", bruck::allgather),
    row(&["rdb"], "Recursive doubling", completion::allgather),
    row(&["rhv"], "Recursive doubling, the far partners first", halving::mirrored_allgather)
        .needs(Needs::PowerOfTwo),
    NEIGHBOUR_EXCHANGE,
    row(&["2dmesh"], "Along the rows, then the columns, of a mesh",
        |task, script| burst::mesh_2d(task, script, 1)).needs(Needs::Mesh2d),
    row(&["3dmesh"], "Along each dimension of a 3D mesh",
        |task, script| burst::mesh_3d(task, script, 1)).needs(Needs::Mesh3d),
    SPARBIT,
    row(&["GB"], "The chosen gather, then the chosen bcast", composed::gather_then_bcast),
    row(&["smp_simple"], "Within each host, among the hosts, then back to each rank",
        grouped::simple_allgather),
    row(&["SMP_NTS"], "A ring among the hosts, a chain within each", grouped::chained_allgather),
    row(&["loosely_lr"], "One ring across the hosts for each rank of a host",
        grouped::loose_allgather),
    mpich_rule(by_size::allgather),
    TUNED,
    OMPI,
];

#[rustfmt::skip]
pub static ALLGATHERV: &[Algorithm] = &[
    ALLGATHER_DEFAULT,
    ALLGATHER_RING,
    ALLGATHER_PAIR,
    ALLGATHER_TWO_RANKS,
    NEIGHBOUR_RING,
    row(&["mpich_ring"], "Ring, with large blocks in pieces", ring::allgatherv_in_pieces),
    row(&["mpich_rdb"], "Recursive doubling", completion::allgatherv),
    row(&["ompi_bruck"], "Bruck's dissemination", bruck::allgather),
    NEIGHBOUR_EXCHANGE,
    SPARBIT,
    row(&["GB"], "A gatherv, then the chosen bcast", composed::gatherv_then_bcast),
    mpich_rule(by_size::allgatherv),
    OMPI,
];
