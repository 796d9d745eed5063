//! MPICH's decisions, which have hardly changed from 4.0 to 5.0.

use super::plan::Plan;
use crate::collective::family::{by_leaders, halving};
use crate::collective::library::Library;
use crate::collective::offer::Offer;
use crate::collective::parts::KIB;
use crate::collective::script::Run;
use crate::collective::task::{Scope, Task};
use crate::trace::CollectiveKind::{self, *};

/// What MPICH can ask about a call.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Condition {
    /// The bytes of the vector, or of one block of an alltoall.
    SizeBelow(u64),
    /// The bytes of all the blocks.
    TotalBelow(u64),
    RanksBelow(u64),
    PowerOfTwo,
    /// Fewer elements than the largest power of two among the ranks.
    TooShortToHalve,
}

use Condition::*;

impl Condition {
    fn holds(self, task: &Task) -> bool {
        match self {
            TotalBelow(limit) if task.kind == Allgather => task.bytes() * task.team.size < limit,
            SizeBelow(limit) | TotalBelow(limit) => task.bytes() < limit,
            RanksBelow(limit) => task.team.size < limit,
            PowerOfTwo => task.team.size.is_power_of_two(),
            TooShortToHalve => !halving::is_divisible(task),
        }
    }
}

/// MPICH's name for an algorithm, and the conditions under which it runs.
pub type Case = (&'static [Condition], &'static str);

/// The choices for ranks that are all alike. The first case whose conditions all hold decides.
#[rustfmt::skip]
pub fn cases(kind: CollectiveKind, nonblocking: bool) -> &'static [Case] {
    match kind {
        Barrier => &[(&[], "dissemination")],
        Bcast => &[
            (&[SizeBelow(12 * KIB + 1)], "binomial"),
            (&[RanksBelow(8)], "binomial"),
            (&[PowerOfTwo, SizeBelow(512 * KIB + 1)], "scatter_recursive_doubling_allgather"),
            (&[], "scatter_ring_allgather"),
        ],
        Reduce => &[
            (&[SizeBelow(2 * KIB + 1)], "binomial"),
            (&[TooShortToHalve], "binomial"),
            (&[], "reduce_scatter_gather"),
        ],
        Allreduce if nonblocking => &[
            (&[SizeBelow(2 * KIB + 1)], "recursive_doubling"),
            (&[TooShortToHalve], "recursive_doubling"),
            (&[], "reduce_scatter_allgather"),
        ],
        Allreduce => &[
            (&[SizeBelow(8 + 1)], "recursive_doubling"),
            (&[TooShortToHalve], "recursive_doubling"),
            (&[], "reduce_scatter_allgather"),
        ],
        Alltoall if nonblocking => &[
            (&[SizeBelow(32 * KIB + 1), RanksBelow(9)], "scattered"),
            (&[SizeBelow(2 * KIB + 1)], "brucks"),
            (&[SizeBelow(32 * KIB + 1)], "scattered"),
            (&[], "pairwise"),
        ],
        Alltoall => &[
            (&[SizeBelow(32 * KIB + 1), RanksBelow(9)], "scattered"),
            (&[SizeBelow(256 + 1)], "brucks"),
            (&[SizeBelow(32 * KIB + 1)], "scattered"),
            (&[], "pairwise"),
        ],
        Alltoallv => &[(&[], "scattered")],
        Gather | Scatter => &[(&[], "binomial")],
        Gatherv | Scatterv => &[(&[], "linear")],
        Allgather | Allgatherv => &[
            (&[PowerOfTwo, TotalBelow(512 * KIB)], "recursive_doubling"),
            (&[TotalBelow(80 * KIB)], "brucks"),
            (&[], "ring"),
        ],
        ReduceScatter | ReduceScatterBlock => &[
            (&[TotalBelow(512 * KIB)], "recursive_halving"),
            (&[], "pairwise"),
        ],
        Scan | Exscan => &[(&[], "recursive_doubling")],
    }
}

pub fn decide(task: &Task) -> Plan {
    composition(task).map_or_else(|| flat(task), Plan::of)
}

pub fn flat(task: &Task) -> Plan {
    let holds = |case: &&Case| case.0.iter().all(|condition| condition.holds(task));
    let (_, name) = cases(task.kind, task.nonblocking).iter().find(holds).expect("the last holds");
    let offer = Offer::all(Library::Mpich, task.kind).iter().find(|offer| offer.name == *name);
    Plan::offered(offer.expect("the cases use the names of MPICH's offers"))
}

/// How a call goes by hosts, if it does.
fn composition(task: &Task) -> Option<Run> {
    if task.scope != Scope::Everyone || !task.group.layout().has_two_levels() {
        return None;
    }
    let (ranks, bytes) = (task.team.size, task.bytes());
    match task.kind {
        Bcast if task.nonblocking || bytes < 12 * KIB || ranks < 8 => {
            Some(by_leaders::bcast_through_leader)
        }
        Bcast if bytes < 512 * KIB && ranks.is_power_of_two() => {
            Some(by_leaders::bcast_at_home_first)
        }
        Reduce if task.nonblocking || bytes <= 2 * KIB => Some(by_leaders::reduce_at_home_last),
        Reduce => Some(by_leaders::reduce_through_first_rank),
        Scan if task.group.layout().is_consecutive => Some(by_leaders::scan),
        Barrier if !task.nonblocking => Some(by_leaders::barrier),
        Allreduce if !task.nonblocking => Some(by_leaders::allreduce),
        _ => None,
    }
}
