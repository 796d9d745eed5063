//! The fixed decisions of Open MPI's `tuned` component, which are the same from 4.1.0 to 5.0.10.
//!
//! Algorithms go by their numbers in Open MPI. No decision cuts a message into segments. Traces do
//! not say which operations commute, so these are the decisions for those that do.

use crate::collective::choice::Choice;
use crate::collective::parts::{KIB, MIB};
use crate::collective::table::{Rule, size_of_task};
use crate::collective::task::Task;
use crate::trace::CollectiveKind;

/// The fewest ranks that a row is for, and its algorithms with the size that each starts at. A row
/// holds until the next one starts.
type Row = (u32, &'static [(u64, u8)]);

/// The number of the algorithm for `task`, taken as a `kind`.
pub fn number(kind: CollectiveKind, task: &Task) -> u8 {
    let (rows, size) = (rows(kind), size_of_task(kind, task));
    let (_, bands) =
        rows.iter().rfind(|row| u64::from(row.0) <= task.team.size).unwrap_or(&rows[0]);
    bands.iter().rfind(|band| band.0 <= size).unwrap_or(&bands[0]).1
}

/// The decisions for `kind` as rules, given the algorithm that each number stands for.
pub fn rules(kind: CollectiveKind, choice: impl Fn(u8) -> Choice) -> Vec<Rule> {
    let rows = rows(kind);
    let mut rules = Vec::new();
    for (row, (fewest, bands)) in rows.iter().enumerate() {
        let most = rows.get(row + 1).map_or(u32::MAX, |next| next.0 - 1);
        for (band, (from, number)) in bands.iter().enumerate() {
            let below = bands.get(band + 1).map(|next| next.0);
            rules.push(Rule { ranks: *fewest..=most, from: *from, below, choice: choice(*number) });
        }
    }
    rules
}

fn rows(kind: CollectiveKind) -> &'static [Row] {
    use CollectiveKind::*;
    match kind {
        Barrier => BARRIER,
        Bcast => BCAST,
        Reduce => REDUCE,
        Allreduce => ALLREDUCE,
        Alltoall => ALLTOALL,
        Alltoallv => ALLTOALLV,
        Allgather => ALLGATHER,
        Allgatherv => ALLGATHERV,
        Gather => GATHER,
        Scatter => SCATTER,
        ReduceScatter => REDUCE_SCATTER,
        ReduceScatterBlock => REDUCE_SCATTER_BLOCK,
        Gatherv | Scatterv | Scan | Exscan => &[(2, &[(0, 1)])],
    }
}

#[rustfmt::skip]
const BCAST: &[Row] = &[
    (2, &[(0, 3), (32, 5), (256, 3), (512, 7), (KIB, 1), (32 * KIB, 5), (128 * KIB, 2),
        (256 * KIB, 1), (512 * KIB, 6), (MIB, 5)]),
    (4, &[(0, 5), (64, 6), (128, 5), (2 * KIB, 6), (8 * KIB, 1), (MIB, 2)]),
    (8, &[(0, 7), (8, 5), (64, 7), (4 * KIB, 5), (16 * KIB, 6), (32 * KIB, 1)]),
    (16, &[(0, 7), (4 * KIB, 6), (MIB, 8)]),
    (32, &[(0, 6), (2 * KIB, 7)]),
    (64, &[(0, 7)]),
    (128, &[(0, 6), (2, 5), (16 * KIB, 1), (32 * KIB, 5), (64 * KIB, 7)]),
    (256, &[(0, 7), (16 * KIB, 4), (32 * KIB, 7)]),
    (1024, &[(0, 7), (512 * KIB, 8)]),
    (2048, &[(0, 7), (256 * KIB, 8)]),
    (4096, &[(0, 7), (8 * KIB, 5), (16 * KIB, 7), (256 * KIB, 8)]),
];

#[rustfmt::skip]
const REDUCE: &[Row] = &[
    (2, &[(0, 7), (8, 4), (16, 3), (32, 1), (256 * KIB, 3), (512 * KIB, 2), (MIB, 3)]),
    (4, &[(0, 4), (4 * KIB, 2), (64 * KIB, 5), (256 * KIB, 1), (512 * KIB, 5), (MIB, 1)]),
    (8, &[(0, 4), (8 * KIB, 5)]),
    (16, &[(0, 4), (4 * KIB, 5)]),
    (32, &[(0, 5)]),
    (256, &[(0, 5), (8 * KIB, 6), (16 * KIB, 5)]),
    (512, &[(0, 5)]),
    (2048, &[(0, 5), (512, 6), (KIB, 5), (8 * KIB, 6), (16 * KIB, 5)]),
    (4096, &[(0, 5), (16, 6), (32, 5), (KIB, 6), (2 * KIB, 5), (8 * KIB, 6), (16 * KIB, 5)]),
];

#[rustfmt::skip]
const ALLREDUCE: &[Row] = &[
    (2, &[(0, 4), (8, 3), (4 * KIB, 4), (8 * KIB, 3), (16 * KIB, 4), (64 * KIB, 5),
        (256 * KIB, 6)]),
    (4, &[(0, 4), (16, 3), (8 * KIB, 6)]),
    (8, &[(0, 3), (8 * KIB, 6)]),
    (16, &[(0, 5), (64, 3), (4 * KIB, 6)]),
    (32, &[(0, 5), (128, 6)]),
    (64, &[(0, 3), (256 * KIB, 6)]),
    (128, &[(0, 2), (128 * KIB, 3), (256 * KIB, 6)]),
    (256, &[(0, 2), (4 * KIB, 6)]),
    (512, &[(0, 2), (2 * KIB, 3), (16 * KIB, 6)]),
    (2048, &[(0, 2), (2 * KIB, 5), (4 * KIB, 3), (16 * KIB, 6)]),
    (4096, &[(0, 2), (2 * KIB, 5), (16 * KIB, 3), (32 * KIB, 6)]),
];

#[rustfmt::skip]
const GATHER: &[Row] = &[
    (2, &[(0, 3), (2, 1), (4, 2), (32 * KIB, 1), (64 * KIB, 2), (128 * KIB, 3)]),
    (4, &[(0, 2), (KIB, 1), (8 * KIB, 2), (32 * KIB, 1), (256 * KIB, 3)]),
    (8, &[(0, 2)]),
    (256, &[(0, 2), (2 * KIB, 1), (8 * KIB, 2)]),
    (512, &[(0, 2)]),
];

#[rustfmt::skip]
const SCATTER: &[Row] = &[
    (2, &[(0, 3), (2, 1), (128 * KIB, 3), (256 * KIB, 1)]),
    (4, &[(0, 2), (2 * KIB, 1), (4 * KIB, 2), (8 * KIB, 1), (32 * KIB, 3), (MIB, 1)]),
    (8, &[(0, 2), (16 * KIB, 3), (MIB, 1)]),
    (16, &[(0, 2), (16 * KIB, 1), (32 * KIB, 3)]),
    (32, &[(0, 2), (512, 3), (8 * KIB, 2), (16 * KIB, 3)]),
    (64, &[(0, 2), (512, 3)]),
];

#[rustfmt::skip]
const ALLGATHER: &[Row] = &[
    (2, &[(0, 6)]),
    (3, &[(0, 3)]),
    (32, &[(0, 3), (KIB, 5), (64 * KIB, 4)]),
    (64, &[(0, 3), (512, 5), (64 * KIB, 4)]),
    (128, &[(0, 3), (512, 5), (128 * KIB, 4), (512 * KIB, 5), (MIB, 4)]),
    (256, &[(0, 3), (32, 2), (128, 3), (KIB, 5), (128 * KIB, 4), (512 * KIB, 5), (MIB, 4)]),
    (512, &[(0, 3), (64, 2), (256, 3), (2 * KIB, 5)]),
    (1024, &[(0, 3), (4, 2), (8, 3), (16, 2), (32, 3), (256, 2), (512, 3), (4 * KIB, 5)]),
    (2048, &[(0, 2), (32, 3), (128, 2), (512, 3), (4 * KIB, 5)]),
    (4096, &[(0, 3), (2, 2), (8, 3), (16, 2), (512, 3), (4 * KIB, 5)]),
];

#[rustfmt::skip]
const ALLGATHERV: &[Row] = &[
    (2, &[(0, 3), (2 * KIB, 5), (4 * KIB, 3), (8 * KIB, 5)]),
    (3, &[(0, 1), (256, 4), (4 * KIB, 3), (8 * KIB, 4), (16 * KIB, 2), (256 * KIB, 4)]),
    (8, &[(0, 1), (KIB, 2)]),
    (16, &[(0, 1), (128, 2), (256 * KIB, 3)]),
    (32, &[(0, 1), (256, 2), (8 * KIB, 3)]),
    (64, &[(0, 1), (256, 2), (4 * KIB, 3)]),
    (128, &[(0, 2), (KIB, 4), (64 * KIB, 3)]),
    (256, &[(0, 2), (KIB, 3)]),
    (512, &[(0, 2), (512, 1), (KIB, 2), (4 * KIB, 4), (MIB, 3)]),
    (1024, &[(0, 2), (4 * KIB, 4)]),
];

#[rustfmt::skip]
const ALLTOALL: &[Row] = &[
    (2, &[(0, 2), (2, 5), (4, 2), (16, 5), (64, 2), (256, 5), (4 * KIB, 2), (32 * KIB, 4),
        (256 * KIB, 5), (MIB, 2)]),
    (3, &[(0, 4), (8 * KIB, 1), (16 * KIB, 4), (64 * KIB, 1), (512 * KIB, 2), (MIB, 1)]),
    (8, &[(0, 4), (256 * KIB, 1)]),
    (16, &[(0, 4), (4, 3), (512, 4), (8 * KIB, 1), (32 * KIB, 4), (256 * KIB, 1), (512 * KIB, 4)]),
    (32, &[(0, 3), (512, 1), (512 * KIB, 4)]),
    (64, &[(0, 3), (KIB, 1), (2 * KIB, 4), (4 * KIB, 1), (256 * KIB, 2)]),
    (128, &[(0, 3), (KIB, 4), (2 * KIB, 1), (256 * KIB, 2)]),
    (256, &[(0, 3), (KIB, 4), (8 * KIB, 1), (32 * KIB, 2)]),
    (512, &[(0, 3), (512, 4), (8 * KIB, 1), (16 * KIB, 4), (128 * KIB, 1), (256 * KIB, 2)]),
    (1024, &[(0, 3), (512, 4), (KIB, 1), (2 * KIB, 4), (16 * KIB, 1), (256 * KIB, 4)]),
    (2048, &[(0, 3), (KIB, 4), (4 * KIB, 1), (8 * KIB, 4), (128 * KIB, 1)]),
    (4096, &[(0, 3), (2 * KIB, 4), (8 * KIB, 1), (16 * KIB, 4), (32 * KIB, 1), (64 * KIB, 4)]),
];

#[rustfmt::skip]
const REDUCE_SCATTER: &[Row] = &[
    (2, &[(0, 3), (64 * KIB, 4), (128 * KIB, 3)]),
    (4, &[(0, 1), (8, 2), (256 * KIB, 3)]),
    (8, &[(0, 2), (256 * KIB, 3)]),
    (32, &[(0, 1), (64, 2), (2 * KIB, 4), (512 * KIB, 3)]),
    (64, &[(0, 1), (256, 2), (512, 4), (2 * KIB, 2), (4 * KIB, 4)]),
    (128, &[(0, 1), (256, 2), (512, 4)]),
    (256, &[(0, 1), (256, 2), (KIB, 4)]),
    (512, &[(0, 1), (512, 2), (2 * KIB, 4), (8 * KIB, 2), (16 * KIB, 4)]),
    (1024, &[(0, 1), (512, 2), (4 * KIB, 4), (16 * KIB, 2), (32 * KIB, 4)]),
    (2048, &[(0, 1), (512, 2), (4 * KIB, 4)]),
    (4096, &[(0, 1), (KIB, 2), (8 * KIB, 4)]),
];

#[rustfmt::skip]
const REDUCE_SCATTER_BLOCK: &[Row] = &[
    (2, &[(0, 2), (4, 4), (8, 3), (16, 4), (128, 3), (256, 4), (4 * KIB, 3), (8 * KIB, 4),
        (128 * KIB, 1)]),
    (4, &[(0, 3), (8, 2), (32, 4), (256, 3), (8 * KIB, 4), (16 * KIB, 3), (MIB, 1)]),
    (8, &[(0, 1), (4, 3), (32, 4), (128, 3), (512 * KIB, 1), (4 * MIB, 4)]),
    (16, &[(0, 1), (32, 3), (512 * KIB, 1), (2 * MIB, 3), (4 * MIB, 4)]),
    (32, &[(0, 3), (4, 1), (16, 4), (64 * KIB, 1), (256 * KIB, 4)]),
];

#[rustfmt::skip]
const BARRIER: &[Row] = &[
    (2, &[(0, 3)]),
    (4, &[(0, 1)]),
    (8, &[(0, 3)]),
    (64, &[(0, 4)]),
    (256, &[(0, 6)]),
    (512, &[(0, 4)]),
    (1024, &[(0, 6)]),
    (4096, &[(0, 4)]),
];

#[rustfmt::skip]
const ALLTOALLV: &[Row] = &[
    (2, &[(0, 2)]),
    (4, &[(0, 1)]),
    (64, &[(0, 2)]),
    (128, &[(0, 1)]),
    (256, &[(0, 2)]),
    (1024, &[(0, 1)]),
];
