//! Every message goes straight from the rank that has the data to the rank that wants it.

use crate::collective::parts::{KIB, Parts};
use crate::collective::script::{Flow, Script, Turn};
use crate::collective::task::Task;
use crate::collective::team::{Peer, Team};

/// How a rank serves several others.
#[derive(Clone, Copy, PartialEq)]
pub enum Serving {
    Together,
    InTurn,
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
        collect_at_root(task, script)?;
        return script.once(|turn| turn.combine((task.team.size - 1) * task.bytes()));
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
    script.repeat(team.size - 1, |turn, index| {
        turn.recv(team.at(team.other(team.size - 2 - index)));
        turn.combine(task.bytes());
    })
}

/// A gather of blocks of any sizes, in which the empty ones are not sent.
pub fn sparse_gather(task: &Task, script: &mut Script, serving: Serving) -> Flow {
    if !task.is_root() {
        return match task.own_block() {
            0 => Ok(()),
            bytes => script.once(|turn| turn.send(task.team.at(task.root), bytes)),
        };
    }
    each_other(&task.team, script, |turn, other, position| match serving {
        _ if !task.expects_from(position) => {}
        Serving::Together => turn.irecv(other),
        Serving::InTurn => turn.recv(other),
    })?;
    script.wait_all()
}

/// A scatter of blocks of any sizes, in which the empty ones are not sent.
pub fn sparse_scatter(task: &Task, script: &mut Script, serving: Serving) -> Flow {
    if !task.is_root() {
        return if task.own_block() == 0 { Ok(()) } else { recv_from_root(task, script) };
    }
    each_other(&task.team, script, |turn, other, position| {
        match (task.block(position), serving) {
            (0, _) => {}
            (bytes, Serving::Together) => turn.isend(other, bytes),
            (bytes, Serving::InTurn) => turn.send(other, bytes),
        }
    })?;
    script.wait_all()
}

/// A gather on invitation whose head is 1 KiB, or 32 KiB of a large block.
pub fn gather_with_sized_head(task: &Task, script: &mut Script) -> Flow {
    let bytes = task.bytes();
    invite_each(task, script, bytes.min(if bytes > 90 * KIB { 32 * KIB } else { KIB }))
}

/// A gather on invitation whose head is the first segment.
pub fn gather_on_invitation(task: &Task, script: &mut Script) -> Flow {
    invite_each(task, script, Parts::chosen_segments(task)?.bytes(0))
}

/// The root invites each rank to send, and waits for the head of its block before the next.
fn invite_each(task: &Task, script: &mut Script, head: u64) -> Flow {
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

/// Each rank sends each other the block meant for it, in the order of their ranks.
pub fn alltoall(task: &Task, script: &mut Script) -> Flow {
    exchange(task, script, |other| task.block(other))
}

fn exchange(task: &Task, script: &mut Script, bytes_for: impl Fn(u64) -> u64) -> Flow {
    each_other(&task.team, script, |turn, other, position| {
        turn.isend(other, bytes_for(position));
        turn.irecv(other);
    })?;
    script.wait_all()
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
