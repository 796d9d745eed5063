//! MPICH's compositions: a collective within each host, and one among the hosts' lowest ranks.

use super::flat::hand_over;
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::trace::CollectiveKind::{self, Allreduce, Barrier, Bcast, Reduce, Scan};

fn among_leaders(task: &Task, script: &mut Script, kind: CollectiveKind) -> Flow {
    task.across_hosts(0).map_or(Ok(()), |leaders| script.part(kind, &leaders))
}

/// The task within the caller's host, rooted at the root, if that is on the same host.
fn beside_root<'a>(task: &Task<'a>) -> Option<Task<'a>> {
    let layout = task.group.layout();
    (layout.host_of(task.team.me) == layout.host_of(task.root))
        .then(|| task.within_host(layout.place_of(task.root)))
}

pub fn barrier(task: &Task, script: &mut Script) -> Flow {
    let host = task.within_host(0);
    script.part(Barrier, &host)?;
    among_leaders(task, script, Barrier)?;
    script.part(Bcast, &Task { element: 1, ..host.of(1) })
}

pub fn bcast_through_leader(task: &Task, script: &mut Script) -> Flow {
    hand_over(task, script, task.root, task.group.layout().leader_of(task.root))?;
    among_leaders(task, script, Bcast)?;
    script.part(Bcast, &task.within_host(0))
}

/// A root that is no leader serves its own host first.
pub fn bcast_at_home_first(task: &Task, script: &mut Script) -> Flow {
    match beside_root(task) {
        Some(home) if home.root > 0 => {
            script.part(Bcast, &home)?;
            among_leaders(task, script, Bcast)
        }
        _ => {
            among_leaders(task, script, Bcast)?;
            script.part(Bcast, &task.within_host(0))
        }
    }
}

/// The root's host reduces last, with what its leader has from the others.
pub fn reduce_at_home_last(task: &Task, script: &mut Script) -> Flow {
    match beside_root(task) {
        Some(home) => {
            among_leaders(task, script, Reduce)?;
            script.part(Reduce, &home)
        }
        None => {
            script.part(Reduce, &task.within_host(0))?;
            among_leaders(task, script, Reduce)
        }
    }
}

pub fn reduce_through_first_rank(task: &Task, script: &mut Script) -> Flow {
    script.part(Reduce, &task.within_host(0))?;
    among_leaders(&task.among(task.team), script, Reduce)?;
    hand_over(task, script, 0, task.root)
}

pub fn allreduce(task: &Task, script: &mut Script) -> Flow {
    let host = task.within_host(0);
    script.part(Reduce, &host)?;
    among_leaders(task, script, Allreduce)?;
    script.part(Bcast, &host)
}

/// For hosts whose ranks are consecutive. Each host adds the total of those before it.
pub fn scan(task: &Task, script: &mut Script) -> Flow {
    let host = task.within_host(0);
    script.part(Scan, &host)?;
    hand_over(&host, script, host.team.size - 1, 0)?;
    if let Some(leaders) = task.across_hosts(0) {
        let team = leaders.team;
        script.part(Scan, &leaders)?;
        script.once(|turn| {
            if team.me + 1 < team.size {
                turn.send(team.ahead(1), task.bytes());
            }
            if team.me > 0 {
                turn.recv(team.behind(1));
            }
        })?;
    }
    // The blocking form tells the ranks of each host whether there is such a total.
    if !task.nonblocking {
        script.part(Bcast, &Task { element: 4, ..host.of(1) })?;
    }
    if task.group.layout().host_of(task.team.me) == 0 {
        return Ok(());
    }
    script.part(Bcast, &host)?;
    script.once(|turn| turn.combine(task.bytes()))
}
