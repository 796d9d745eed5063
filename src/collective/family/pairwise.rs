//! Pairwise exchanges: one partner at a time, until each rank has met every other.

use super::flat::each_other;
use crate::collective::script::{Flow, Script, Turn};
use crate::collective::task::Task;
use crate::collective::team::Team;
use crate::trace::CollectiveKind;

/// Who meets whom in step j.
#[derive(Clone, Copy)]
pub enum Pairing {
    /// Send to the rank j ahead, receive from the rank j behind.
    Shifted,
    /// Swap with the rank whose number differs by the bits of j.
    Xor,
}

impl Pairing {
    /// The positions to send to and to receive from.
    fn partners(self, team: &Team, step: u64) -> (u64, u64) {
        match self {
            Self::Shifted => (team.after(step), team.before(step)),
            Self::Xor => (team.me ^ step, team.me ^ step),
        }
    }
}

/// What keeps the ranks in step with one another.
#[derive(Clone, Copy, PartialEq)]
pub enum Pacing {
    Free,
    BarrierFirst,
    BarrierEachStep,
    /// From the second step on, a rank tells its next sender that it is ready.
    Token,
}

/// Each rank sends each other the block meant for it.
pub fn alltoall(task: &Task, script: &mut Script, pairing: Pairing, pacing: Pacing) -> Flow {
    let (team, barrier) = (task.team, task.of(0));
    if matches!(pacing, Pacing::BarrierFirst | Pacing::BarrierEachStep) {
        script.configured(CollectiveKind::Barrier, &barrier)?;
    }
    let paced = pacing == Pacing::BarrierEachStep;
    if paced && team.size > 1 {
        script.configured(CollectiveKind::Barrier, &barrier)?;
    }
    script.repeat(team.size - 1, |turn, index| {
        let (to, from) = pairing.partners(&team, index + 1);
        if pacing == Pacing::Token && index > 0 {
            turn.shift(team.at(from), team.at(to), 1);
        }
        turn.shift(team.at(to), team.at(from), task.block(to));
        turn.combine(task.own_block());
        if paced && index + 2 < team.size {
            turn.then_configured(CollectiveKind::Barrier, &barrier);
        }
    })
}

pub fn shifted(task: &Task, script: &mut Script) -> Flow {
    alltoall(task, script, Pairing::Shifted, Pacing::Free)
}

pub fn xor(task: &Task, script: &mut Script) -> Flow {
    alltoall(task, script, Pairing::Xor, Pacing::Free)
}

pub fn xor_where_possible(task: &Task, script: &mut Script) -> Flow {
    if task.team.size.is_power_of_two() { xor(task, script) } else { shifted(task, script) }
}

/// Posts the receive from one position and the send to another, but not for an empty block.
fn post_unless_empty(task: &Task, turn: &mut Turn, to: u64, from: u64) {
    if task.expects_from(from) {
        turn.irecv(task.team.at(from));
    }
    if task.block(to) > 0 {
        turn.isend(task.team.at(to), task.block(to));
    }
}

pub fn sparse_shifted(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.repeat(team.size - 1, |turn, index| {
        post_unless_empty(task, turn, team.after(index + 1), team.before(index + 1));
        turn.wait_all();
    })
}

/// An all-to-all in place, in which step j swaps with both ranks that are j away.
pub fn swaps_by_distance(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.repeat(team.size / 2, |turn, index| {
        let (ahead, behind) = (team.after(index + 1), team.before(index + 1));
        post_unless_empty(task, turn, ahead, ahead);
        if behind != ahead {
            post_unless_empty(task, turn, behind, behind);
        }
        turn.wait_all();
    })
}

/// An all-to-all in place, in which each rank swaps with the others in the order of their ranks.
pub fn swaps_by_rank(task: &Task, script: &mut Script) -> Flow {
    each_other(&task.team, script, |turn, other, position| turn.swap(other, task.block(position)))
}

pub fn reduce_scatter(task: &Task, script: &mut Script) -> Flow {
    if task.count == 0 { Ok(()) } else { shifted(task, script) }
}

pub fn shifted_allgather(task: &Task, script: &mut Script) -> Flow {
    shifted(&own_block_for_all(task), script)
}

pub fn xor_allgather(task: &Task, script: &mut Script) -> Flow {
    xor(&own_block_for_all(task), script)
}

fn own_block_for_all<'a>(task: &Task<'a>) -> Task<'a> {
    Task { element: 1, ..task.of(task.own_block()) }
}
