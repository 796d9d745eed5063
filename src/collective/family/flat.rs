//! Every message goes straight from the rank that has the data to the rank that wants it.

use super::burst;
use crate::collective::parts::{KIB, Parts};
use crate::collective::script::{Flow, Run, Script, Turn};
use crate::collective::task::Task;
use crate::collective::team::{Peer, Team};
use crate::trace::CollectiveKind;

/// The schedule of a non-blocking call for which the user chose no algorithm.
pub fn nonblocking(kind: CollectiveKind) -> Run {
    use CollectiveKind::*;
    match kind {
        Barrier => barrier,
        Bcast | Scatter | Scatterv => scatter,
        Reduce | Gather | Gatherv => gather,
        Allreduce | Allgather | Allgatherv => allgather,
        Alltoall => burst::alltoall,
        Alltoallv => burst::alltoallv,
        ReduceScatter | ReduceScatterBlock => {
            |task, script| exchange(task, script, |other| task.block(other))
        }
        Scan | Exscan => background_scan,
    }
}

/// A phase with a turn for each other member, in rising order, given also its position.
pub fn each_other(
    team: &Team,
    script: &mut Script,
    mut body: impl FnMut(&mut Turn, Peer, u64),
) -> Flow {
    script.repeat(team.size - 1, |turn, index| {
        let position = team.other(index);
        body(turn, team.at(position), position);
    })
}

fn collect_at_root(task: &Task, script: &mut Script) -> Flow {
    each_other(&task.team, script, |turn, other, _| turn.irecv(other))?;
    script.wait_all()
}

fn send_to_root(task: &Task, script: &mut Script) -> Flow {
    script.once(|turn| turn.send(task.team.at(task.root), task.bytes()))
}

fn recv_from_root(task: &Task, script: &mut Script) -> Flow {
    script.once(|turn| turn.recv(task.team.at(task.root)))
}

pub fn barrier(task: &Task, script: &mut Script) -> Flow {
    let empty = task.among(task.team).of(0);
    if empty.is_root() {
        collect_at_root(&empty, script)?;
    } else {
        send_to_root(&empty, script)?;
    }
    scatter(&empty, script)
}

/// Also a reduce.
pub fn gather(task: &Task, script: &mut Script) -> Flow {
    if task.is_root() {
        return collect_at_root(task, script);
    }
    script.once(|turn| turn.isend_and_wait(task.team.at(task.root), task.own_block()))
}

pub fn gather_in_turn(task: &Task, script: &mut Script) -> Flow {
    if !task.is_root() {
        return send_to_root(task, script);
    }
    each_other(&task.team, script, |turn, other, _| turn.recv(other))
}

pub fn reduce_in_turn(task: &Task, script: &mut Script) -> Flow {
    if !task.is_root() {
        return send_to_root(task, script);
    }
    let team = task.team;
    script
        .repeat(team.size - 1, |turn, index| turn.recv(team.at(team.other(team.size - 2 - index))))
}

/// The root invites each rank to send, and waits for the head of its block before the next.
pub fn gather_on_invitation(task: &Task, script: &mut Script) -> Flow {
    if task.is_root() {
        each_other(&task.team, script, |turn, other, _| {
            turn.irecv_as(other, 0);
            turn.send(other, 0);
            turn.irecv(other);
            turn.wait(0);
        })?;
        return script.wait_all();
    }
    let (root, bytes) = (task.team.at(task.root), task.bytes());
    let head = bytes.min(if bytes > 90 * KIB { 32 * KIB } else { KIB });
    script.once(|turn| {
        turn.recv(root);
        turn.send(root, head);
        turn.send(root, bytes - head);
    })
}

/// Also a broadcast.
pub fn scatter(task: &Task, script: &mut Script) -> Flow {
    if !task.is_root() {
        return recv_from_root(task, script);
    }
    each_other(&task.team, script, |turn, other, position| {
        turn.isend(other, task.block(position))
    })?;
    script.wait_all()
}

/// Also a broadcast.
pub fn scatter_in_turn(task: &Task, script: &mut Script) -> Flow {
    if !task.is_root() {
        return recv_from_root(task, script);
    }
    each_other(&task.team, script, |turn, other, _| turn.send(other, task.bytes()))
}

pub fn bcast_in_segments(task: &Task, script: &mut Script) -> Flow {
    if task.bytes() < 8 * KIB {
        return scatter(task, script);
    }
    let team = task.team;
    let segments = Parts::long_tailed_segments(task, (8 * KIB / task.element).max(1))?;
    if task.is_root() {
        return script.repeat((team.size - 1) * segments.count, |turn, index| {
            let other = team.at(team.other(index / segments.count));
            turn.send(other, segments.bytes(index % segments.count));
        });
    }
    script.repeat(segments.count, |turn, _| turn.irecv(team.at(task.root)))?;
    script.wait_all()
}

pub fn allgather(task: &Task, script: &mut Script) -> Flow {
    exchange(task, script, |_| task.own_block())
}

fn exchange(task: &Task, script: &mut Script, bytes_for: impl Fn(u64) -> u64) -> Flow {
    each_other(&task.team, script, |turn, other, position| {
        turn.isend(other, bytes_for(position));
        turn.irecv(other);
    })?;
    script.wait_all()
}

pub fn scan(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.repeat(team.me, |turn, lower| turn.irecv_as(team.at(lower), lower))?;
    isend_to_higher(task, script)?;
    script.repeat(team.me, |turn, lower| turn.wait(lower))?;
    script.wait_all()
}

fn background_scan(task: &Task, script: &mut Script) -> Flow {
    script.repeat(task.team.me, |turn, lower| turn.irecv(task.team.at(lower)))?;
    isend_to_higher(task, script)?;
    script.wait_all()
}

fn isend_to_higher(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.repeat(team.size - 1 - team.me, |turn, index| {
        turn.isend(team.ahead(index + 1), task.bytes());
    })
}

/// Moves the whole vector from one position to another, unless they are the same.
pub fn hand_over(task: &Task, script: &mut Script, from: u64, to: u64) -> Flow {
    let team = task.team;
    script.once(|turn| match (team.me == from, team.me == to) {
        (true, false) => turn.send(team.at(to), task.bytes()),
        (false, true) => turn.recv(team.at(from)),
        _ => {}
    })
}
