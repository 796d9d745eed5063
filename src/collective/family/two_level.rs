//! SimGrid's algorithms that work within each real host, and among the hosts' leaders.

use super::{bruck, by_size, composed, flat, halving, pairwise, scatter_allgather, whole_tree};
use crate::collective::parts::KIB;
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::trace::CollectiveKind;

/// The task among the caller's neighbours, and among the leaders if the caller is one.
fn levels<'a>(task: &Task<'a>) -> (Task<'a>, Option<Task<'a>>) {
    (task.within_host(0), task.across_hosts(0))
}

/// The messages by which one of SimGrid's communicators learns its layout. They cost time, once.
pub fn discover_hosts(task: &Task, script: &mut Script) -> Flow {
    let integer = Task { element: 4, ..task.of(1) };
    let (host, leaders) = levels(&integer);
    pairwise::shifted_allgather(&integer, script)?;
    if let Some(leaders) = leaders {
        pairwise::shifted_allgather(&leaders, script)?;
    }
    scatter_allgather::by_ring(&host, script)?;
    composed::default_allreduce(&integer, script)
}

pub fn barrier(task: &Task, script: &mut Script) -> Flow {
    let (host, leaders) = levels(task);
    script.discover_hosts()?;
    bruck::barrier(&host, script)?;
    if let Some(leaders) = leaders {
        bruck::barrier(&leaders, script)?;
    }
    whole_tree::down(host.team, script, 1)
}

pub fn allreduce(task: &Task, script: &mut Script) -> Flow {
    let (host, leaders) = levels(task);
    script.discover_hosts()?;
    if task.count == 0 {
        return Ok(());
    }
    by_size::allreduce(&host, script)?;
    if let Some(leaders) = leaders {
        halving::doubling_allreduce(&leaders, script)?;
    }
    script.configured(CollectiveKind::Bcast, &host)
}

pub fn reduce(task: &Task, script: &mut Script) -> Flow {
    let layout = task.group.layout();
    let (host, leaders) = levels(task);
    script.discover_hosts()?;
    if layout.host_count() > 1 {
        by_size::reduce(&host, script)?;
        if let Some(leaders) = leaders {
            by_size::reduce(&leaders, script)?;
        }
    } else if task.bytes() <= 2 * KIB {
        flat::reduce_in_turn(&host, script)?;
    } else {
        return whole_tree::four_nomial_reduce(task, script);
    }
    flat::hand_over(task, script, layout.leader_of(task.root), task.root)
}
