//! Post a set of receives, send to a set of peers, then wait for it all.

use super::flat::each_other;
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::collective::team::{Peer, Team};

/// A burst with the peers that `from` and `to` give for the distances 1 to size - 1.
pub fn by_distance<'a>(
    team: &Team<'a>,
    script: &mut Script,
    from: impl Fn(&Team<'a>, u64) -> Peer,
    to: impl Fn(&Team<'a>, u64) -> Peer,
    bytes: u64,
) -> Flow {
    script.repeat(team.size - 1, |turn, index| turn.irecv(from(team, index + 1)))?;
    script.repeat(team.size - 1, |turn, index| turn.isend(to(team, index + 1), bytes))?;
    script.wait_all()
}

pub fn alltoall(task: &Task, script: &mut Script) -> Flow {
    by_distance(&task.team, script, Team::ahead, Team::behind, task.bytes())
}

pub fn allgather(task: &Task, script: &mut Script) -> Flow {
    by_distance(&task.team, script, Team::ahead, Team::ahead, task.bytes())
}

pub fn alltoallv(task: &Task, script: &mut Script) -> Flow {
    each_other(&task.team, script, |turn, other, _| turn.irecv(other))?;
    each_other(&task.team, script, |turn, other, position| {
        turn.isend(other, task.block(position))
    })?;
    script.wait_all()
}

pub fn sparse_alltoallv(task: &Task, script: &mut Script) -> Flow {
    each_other(&task.team, script, |turn, other, position| {
        if task.expects_from(position) {
            turn.irecv(other);
        }
    })?;
    each_other(&task.team, script, |turn, other, position| match task.block(position) {
        0 => {}
        bytes => turn.isend(other, bytes),
    })?;
    script.wait_all()
}

/// One burst for each `batch` distances, from `nearest` on. Distance 0 is a message to self.
fn batches(task: &Task, script: &mut Script, batch: u64, nearest: u64, empties: Empties) -> Flow {
    let team = task.team;
    script.repeat(team.size.div_ceil(batch), |turn, index| {
        let distances = (index * batch).max(nearest)..((index + 1) * batch).min(team.size);
        for from in distances.clone().map(|distance| team.after(distance)) {
            if empties == Empties::Sent || task.expects_from(from) {
                turn.irecv(team.at(from));
            }
        }
        for to in distances.map(|distance| team.before(distance)) {
            if empties == Empties::Sent || task.block(to) > 0 {
                turn.isend(team.at(to), task.block(to));
            }
        }
        turn.wait_all();
    })
}

/// What becomes of empty blocks.
#[derive(Clone, Copy, PartialEq)]
enum Empties {
    Sent,
    Skipped,
}

/// Batches of the size that the task was given.
pub fn in_batches(task: &Task, script: &mut Script) -> Flow {
    batches(task, script, task.parameter, 1, Empties::Skipped)
}

pub fn alltoallv_in_fours(task: &Task, script: &mut Script) -> Flow {
    batches(task, script, 4, 1, Empties::Sent)
}

pub fn alltoall_in_fours(task: &Task, script: &mut Script) -> Flow {
    if task.count == 0 { Ok(()) } else { batches(task, script, 4, 0, Empties::Sent) }
}

/// The length of the rows of the most nearly square mesh of `ranks`.
pub fn mesh_row(ranks: u64) -> Option<u64> {
    let rows = (1..=ranks.isqrt()).rev().find(|rows| ranks.is_multiple_of(*rows))?;
    (rows > 1 || ranks < 4).then_some(ranks / rows)
}

/// The side of the square planes that `ranks` are stacked in.
pub fn mesh_side(ranks: u64) -> Option<u64> {
    let cube_root = (1..).take_while(|side| side * side * side <= ranks).last()?;
    let longest = if ranks == 1 { 1 } else { ranks.isqrt().min(ranks / 3) };
    (cube_root..=longest).find(|side| ranks.is_multiple_of(side * side))
}

/// Along the rows, then the columns. Each rank starts with `blocks` blocks.
pub fn mesh_2d(task: &Task, script: &mut Script, blocks: u64) -> Flow {
    let (team, row) = (task.team, task.parameter);
    mesh_phase(&line(&team, 1, row), script, Team::other, blocks * task.bytes())?;
    mesh_phase(&line(&team, row, team.size / row), script, Team::other, row * task.bytes())
}

/// Along the rows, the columns, then across the planes. Each rank starts with `blocks` blocks.
pub fn mesh_3d(task: &Task, script: &mut Script, blocks: u64) -> Flow {
    let (team, side) = (task.team, task.parameter);
    let (own, plane) = (blocks * task.bytes(), side * side);
    mesh_phase(&line(&team, 1, side), script, Team::other, own)?;
    mesh_phase(&line(&team, side, side), script, Team::other, own.saturating_mul(side))?;
    let across = line(&team, plane, team.size / plane);
    mesh_phase(&across, script, |line, index| line.after(index + 1), plane * task.bytes())
}

/// The line of a mesh through the caller: `length` ranks, `stride` apart.
fn line(team: &Team, stride: u64, length: u64) -> Team<'static> {
    let place = team.me / stride % length;
    Team::spaced(team.me - place * stride, stride, length, place)
}

fn mesh_phase<'a>(
    line: &Team<'a>,
    script: &mut Script,
    order: impl Fn(&Team<'a>, u64) -> u64,
    bytes: u64,
) -> Flow {
    script.repeat(line.size - 1, |turn, index| turn.irecv(line.at(order(line, index))))?;
    script.repeat(line.size - 1, |turn, index| turn.send(line.at(order(line, index)), bytes))?;
    script.wait_all()
}
