//! Rings: each rank only ever talks to its two neighbours.

use super::{composed, halving, pairwise};
use crate::collective::parts::{KIB, MIB, Parts, elements_near, even, segment_count};
use crate::collective::script::{Flow, Run, Script, Turn};
use crate::collective::task::Task;
use crate::collective::team::Team;
use crate::trace::CollectiveKind;

/// One lap. A rank passes on the block of position `first`, then those before it, but for one.
pub fn lap(team: &Team, script: &mut Script, first: u64, bytes_of: impl Fn(u64) -> u64) -> Flow {
    let (next, previous) = (team.ahead(1), team.behind(1));
    script.repeat(team.size - 1, |turn, step| {
        let block = if step > first { first + team.size - step } else { first - step };
        turn.shift(next, previous, bytes_of(block));
    })
}

/// A lap in which a rank adds its share to each block before it passes it on, and is left with its
/// own.
fn reducing_lap(team: &Team, script: &mut Script, bytes_of: impl Fn(u64) -> u64) -> Flow {
    let (next, previous) = (team.ahead(1), team.behind(1));
    script.repeat(team.size - 1, |turn, step| {
        turn.shift(next, previous, bytes_of(team.before(step + 1)));
        turn.combine(bytes_of(team.before(step + 2)));
    })
}

/// Step `step` of a reducing lap in which the next receive is posted before the last one is waited
/// for. `bytes_at` gives the block that a step passes on, which is the one that came in before.
fn overlapped_step(team: &Team, turn: &mut Turn, step: u64, bytes_at: impl Fn(u64) -> u64) {
    let bytes = bytes_at(step);
    turn.irecv_as(team.behind(1), step % 2);
    if step > 0 {
        turn.wait((step - 1) % 2);
        turn.combine(bytes);
    }
    turn.send(team.ahead(1), bytes);
    if step + 2 == team.size {
        turn.wait(step % 2);
        turn.combine(bytes_at(step + 1));
    }
}

pub fn barrier(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.repeat(if team.size > 1 { 2 } else { 0 }, |turn, _| {
        if team.me > 0 {
            turn.recv(team.behind(1));
        }
        turn.send(team.ahead(1), 0);
        if team.me == 0 {
            turn.recv(team.behind(1));
        }
    })
}

pub fn allgather(task: &Task, script: &mut Script) -> Flow {
    lap(&task.team, script, task.team.me, |owner| task.block(owner))
}

pub fn preposted_allgather(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.repeat(team.size - 1, |turn, step| turn.irecv_as(team.behind(1), step))?;
    script.repeat(team.size - 1, |turn, step| {
        turn.isend(team.ahead(1), task.bytes());
        turn.wait(step);
        turn.wait_all();
    })
}

/// A lap that reduces `blocks`, then one that spreads them.
pub fn reduce_then_spread(team: &Team, script: &mut Script, blocks: Parts) -> Flow {
    reducing_lap(team, script, |block| blocks.bytes(block))?;
    lap(team, script, team.me, |block| blocks.bytes(block))
}

pub fn allreduce(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    if task.count < team.size {
        return composed::reduce_then_bcast(task, script);
    }
    let left = task.count % team.size;
    reduce_then_spread(&team, script, Parts::tail(&task.of(task.count - left), team.size))?;
    if left == 0 { Ok(()) } else { script.configured(CollectiveKind::Allreduce, &task.of(left)) }
}

pub fn allreduce_in_mebibytes(task: &Task, script: &mut Script) -> Flow {
    let per_lap = task.team.size * (MIB / task.element).max(1);
    if task.count < per_lap {
        return allreduce(task, script);
    }
    let is_rounded_up = task.count % per_lap > per_lap / 2;
    even_allreduce(task, script, task.count / per_lap + u64::from(is_rounded_up))
}

/// With one reducing lap for each segment of a block, if the task has a segment size. A vector with
/// fewer elements than ranks goes by recursive doubling.
pub fn segmented_allreduce(task: &Task, script: &mut Script) -> Flow {
    let ranks = task.team.size;
    if task.count < ranks {
        return halving::doubling_allreduce(task, script);
    }
    let per_lap = ranks * elements_near(task, task.segment);
    if task.segment < task.element || task.count < per_lap {
        return even_allreduce(task, script, 1);
    }
    let left = task.count % per_lap;
    let is_rounded_up = left >= ranks && left > per_lap / 2;
    even_allreduce(task, script, task.count / per_lap + u64::from(is_rounded_up))
}

/// Blocks that differ by at most one element, reduced in `laps` laps and spread in one.
fn even_allreduce(task: &Task, script: &mut Script, laps: u64) -> Flow {
    let (team, laps) = (task.team, segment_count(laps)?);
    let (shortest, longer) = (task.count / team.size, task.count % team.size);
    let block = |position| shortest + u64::from(position < longer);
    script.repeat(laps * (team.size - 1), |turn, index| {
        let (lap, step) = (index / (team.size - 1), index % (team.size - 1));
        let bytes_at = |step| even(block(team.before(step)), laps, lap) * task.element;
        overlapped_step(&team, turn, step, bytes_at);
    })?;
    lap(&team, script, team.after(1), |position| block(position) * task.element)
}

pub fn reduce_scatter(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.repeat(team.size - 1, |turn, step| {
        overlapped_step(&team, turn, step, |step| task.block(team.before(step + 1)));
    })
}

/// Large blocks go round in pieces, so that they do not hold up the small ones.
pub fn allgatherv_in_pieces(task: &Task, script: &mut Script) -> Flow {
    let smallest = || task.counts.iter().copied().min().unwrap_or(0);
    lap_in_pieces(task, script, || smallest().max(256 * KIB / task.element))
}

pub fn allgatherv_in_small_pieces(task: &Task, script: &mut Script) -> Flow {
    lap_in_pieces(task, script, || 32 * KIB / task.element)
}

/// A lap of the blocks, in pieces of at most `elements`.
fn lap_in_pieces(task: &Task, script: &mut Script, elements: impl FnOnce() -> u64) -> Flow {
    let team = task.team;
    let first_notes = || {
        let piece = elements().max(1);
        segment_count(task.count / piece)?;
        Ok([piece * task.element, 0, 0, 0, 0])
    };
    script.until_done(
        first_notes,
        |turn, [piece, blocks_sent, bytes_sent, blocks_received, bytes_received]| {
            // The next piece of the blocks from `lag` positions back, or `None` after the last.
            let advance = |lag: u64, blocks: &mut u64, bytes: &mut u64| {
                let left = (*blocks + 1 < team.size)
                    .then(|| task.block(team.before(lag + *blocks)) - *bytes)?;
                (*blocks, *bytes) =
                    if left > *piece { (*blocks, *bytes + *piece) } else { (*blocks + 1, 0) };
                Some(left.min(*piece))
            };
            let outgoing = advance(0, blocks_sent, bytes_sent);
            let incoming = advance(1, blocks_received, bytes_received);
            match (outgoing.unwrap_or(0), incoming.unwrap_or(0)) {
                (0, 0) => {}
                (0, _) => turn.recv(team.behind(1)),
                (bytes, 0) => turn.send(team.ahead(1), bytes),
                (bytes, _) => turn.shift(team.ahead(1), team.behind(1), bytes),
            }
            outgoing.or(incoming).is_some()
        },
    )
}

pub fn neighbour_exchange_or_shifts(task: &Task, script: &mut Script) -> Flow {
    neighbour_exchange(task, script, pairwise::shifted_allgather)
}

pub fn neighbour_exchange_or_ring(task: &Task, script: &mut Script) -> Flow {
    neighbour_exchange(task, script, allgather)
}

/// Swaps pairs of blocks with the two neighbours in turn, which halves the number of steps.
fn neighbour_exchange(task: &Task, script: &mut Script, on_odd_count: Run) -> Flow {
    let team = task.team;
    if team.size % 2 == 1 {
        return on_odd_count(task, script);
    }
    let (pairs, is_even) = (team.size / 2, team.me.is_multiple_of(2));
    let neighbour = |ahead: bool| if ahead { team.ahead(1) } else { team.behind(1) };
    script.once(|turn| turn.swap(neighbour(is_even), task.own_block()))?;
    script.repeat(pairs - 1, |turn, index| {
        let step = index + 1;
        let ahead = is_even == (step % 2 == 0);
        // What goes ahead came from behind.
        let pair = (team.me / 2 + if ahead { pairs - step / 2 } else { step / 2 }) % pairs;
        turn.swap(neighbour(ahead), task.blocks(2 * pair..2 * pair + 2));
    })
}
