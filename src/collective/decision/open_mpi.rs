//! Which of its components Open MPI gives a call to.

use super::plan::Plan;
use super::{nonblocking, tuned};
use crate::collective::family::han;
use crate::collective::library::Library;
use crate::collective::offer::Offer;
use crate::collective::script::Run;
use crate::collective::task::{Scope, Task};
use crate::trace::CollectiveKind;

pub fn decide(task: &Task) -> Plan {
    by_han(task).map_or_else(|| flat(task), Plan::of)
}

/// The decision without han.
pub fn flat(task: &Task) -> Plan {
    if task.nonblocking {
        return nonblocking::open_mpi(task);
    }
    Plan::offered(offer(task.library, task.kind, tuned::number(task.kind, task)))
}

pub fn offer(library: Library, kind: CollectiveKind, number: u8) -> &'static Offer {
    &Offer::all(library.or_open_mpi(), kind)[usize::from(number) - 1]
}

/// From 5.0 on, han serves the communicators that have two levels.
fn by_han(task: &Task) -> Option<Run> {
    if task.library != Library::OpenMpi || task.nonblocking || task.scope != Scope::Everyone {
        return None;
    }
    let layout = task.group.layout();
    match task.kind {
        _ if !layout.has_two_levels() => None,
        CollectiveKind::Barrier => Some(han::barrier),
        CollectiveKind::Allreduce => Some(han::allreduce),
        _ if layout.ranks_per_host.is_none() => None,
        CollectiveKind::Bcast => Some(han::bcast),
        CollectiveKind::Reduce => Some(han::reduce),
        CollectiveKind::Gather => Some(han::gather),
        CollectiveKind::Scatter => Some(han::scatter),
        CollectiveKind::Allgather => Some(han::allgather),
        _ => None,
    }
}
