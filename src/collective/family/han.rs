//! Open MPI's han: collectives made of one within each host and one across the hosts.
//!
//! The ranks that work across the hosts are those that have the root's place on theirs.

use crate::collective::parts::{KIB, Parts};
use crate::collective::script::{Flow, Nested, Script, Subcall};
use crate::collective::task::Task;
use crate::trace::CollectiveKind::{self, Allgather, Barrier, Bcast, Gather, Reduce, Scatter};

const SEGMENT: u64 = 64 * KIB;

/// The task within the caller's host, and across the hosts if the caller takes part there.
fn levels<'a>(task: &Task<'a>) -> (Task<'a>, Option<Task<'a>>) {
    let place = task.group.layout().place_of(task.root);
    (task.within_host(place), task.across_hosts(place))
}

/// Runs a `kind` across the hosts, each of which stands for the blocks of all its ranks.
fn for_whole_hosts(task: &Task, script: &mut Script, kind: CollectiveKind) -> Flow {
    match levels(task) {
        (host, Some(across)) => script.part(kind, &across.of(task.count * host.team.size)),
        (_, None) => Ok(()),
    }
}

pub fn barrier(task: &Task, script: &mut Script) -> Flow {
    let (host, _) = levels(task);
    script.part(Barrier, &host)?;
    for_whole_hosts(task, script, Barrier)?;
    script.part(Barrier, &host)
}

pub fn gather(task: &Task, script: &mut Script) -> Flow {
    script.part(Gather, &levels(task).0)?;
    for_whole_hosts(task, script, Gather)
}

pub fn scatter(task: &Task, script: &mut Script) -> Flow {
    for_whole_hosts(task, script, Scatter)?;
    script.part(Scatter, &levels(task).0)
}

pub fn allgather(task: &Task, script: &mut Script) -> Flow {
    let (host, _) = levels(task);
    script.part(Gather, &host)?;
    for_whole_hosts(task, script, Allgather)?;
    script.part(Bcast, &host.of(task.count * task.team.size))
}

/// One of the collectives that each segment goes through.
#[derive(Clone, Copy)]
enum Stage {
    WithinHost(CollectiveKind),
    AcrossHosts(CollectiveKind),
}

pub fn bcast(task: &Task, script: &mut Script) -> Flow {
    pipeline(task, script, &[Stage::AcrossHosts(Bcast), Stage::WithinHost(Bcast)])
}

pub fn reduce(task: &Task, script: &mut Script) -> Flow {
    pipeline(task, script, &[Stage::WithinHost(Reduce), Stage::AcrossHosts(Reduce)])
}

pub fn allreduce(task: &Task, script: &mut Script) -> Flow {
    use Stage::{AcrossHosts, WithinHost};
    let stages = [WithinHost(Reduce), AcrossHosts(Reduce), AcrossHosts(Bcast), WithinHost(Bcast)];
    pipeline(task, script, &stages)
}

/// Each step moves every stage on by one segment. It starts the stages across the hosts, which are
/// non-blocking, runs those within the host beside them, and waits for all.
fn pipeline(task: &Task, script: &mut Script, stages: &[Stage]) -> Flow {
    let (host, across) = levels(task);
    let segments = Parts::segments(task, SEGMENT)?;
    let subcall = |stage: u64, segment: u64, count: u64| match stages[stage as usize] {
        Stage::WithinHost(kind) => Some(Subcall { count, ..Subcall::new(kind, &host) }),
        // The very first call has nothing to overlap with, and blocks.
        Stage::AcrossHosts(kind) => across.as_ref().map(|across| Subcall {
            count,
            nonblocking: stage + segment > 0,
            ..Subcall::new(kind, across)
        }),
    };
    let depth = stages.len() as u64;
    if segments.count == 1 {
        return script.repeat(depth, |turn, stage| {
            if let Some(part) = subcall(stage, 0, task.count) {
                turn.then(Nested::Part(part));
            }
        });
    }
    // A step goes over the stages twice, for those that it forks and for the others, then joins.
    let turns = 2 * depth + 1;
    script.repeat((segments.count + depth - 1) * turns, |turn, index| {
        let (step, pass, stage) = (index / turns, index % turns / depth, index % turns % depth);
        if pass == 2 {
            return turn.join();
        }
        let segment = step.checked_sub(stage).filter(|segment| *segment < segments.count);
        let part = segment.and_then(|at| subcall(stage, at, segments.bytes(at) / task.element));
        match part {
            Some(part) if pass == 0 && part.nonblocking => {
                turn.then(Nested::Beside { part, lane: stage as u8 % 2 });
            }
            Some(part) if pass == 1 && !part.nonblocking => turn.then(Nested::Part(part)),
            _ => {}
        }
    })
}
