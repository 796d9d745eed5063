//! Open MPI's non-blocking schedules, which know nothing of hosts or of rules files.
//!
//! Their trees number the ranks by exchanging the root with rank 0, not by rotating them.

use super::plan::Plan;
use crate::collective::family::halving::{self, Senders};
use crate::collective::family::{bruck, burst, composed, flat, scan, segmented, whole_tree};
use crate::collective::parts::{KIB, Parts};
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::collective::tree::Shape;
use crate::trace::CollectiveKind::*;

pub fn open_mpi(task: &Task) -> Plan {
    let (ranks, is_large) = (task.team.size, task.bytes() >= 64 * KIB);
    Plan::of(match task.kind {
        Barrier => bruck::barrier,
        Bcast if ranks <= 4 => flat::scatter,
        Bcast => bcast,
        Reduce if ranks > 2 && halving::is_divisible(task) => {
            |task, script| halving::rabenseifner_reduce(task, script, Senders::Leave)
        }
        Reduce if ranks == 2 && is_large => {
            |task, script| segmented::reduce_in(task, script, Shape::CHAIN, 8 * KIB)
        }
        Reduce => reduce,
        Allreduce if is_large && ranks >= 4 && !task.in_place && halving::is_divisible(task) => {
            halving::rabenseifner_allreduce
        }
        Allreduce => |task, script| reduce(task, script).and_then(|()| bcast(task, script)),
        ReduceScatter | ReduceScatterBlock => composed::binomial_reduce_scatter,
        Scan | Exscan => scan::chain,
        Gather | Gatherv => flat::gather,
        Scatter | Scatterv => flat::scatter,
        Allgather | Allgatherv => return Plan::at_once(flat::allgather),
        Alltoall => return Plan::at_once(flat::alltoall),
        Alltoallv => burst::sparse_alltoallv,
    })
}

fn bcast(task: &Task, script: &mut Script) -> Flow {
    let node = Shape::RisingBinomial.node(task.team.exchanging(task.root));
    segmented::bcast_down(script, node.parent, node.each_child(), Parts::repeated(task, 1))
}

fn reduce(task: &Task, script: &mut Script) -> Flow {
    whole_tree::up(task.team.exchanging(task.root), script, task.bytes())
}
