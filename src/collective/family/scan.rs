//! Scans: each rank gets the reduction of the vectors of the ranks before it.

use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::trace::CollectiveKind;

fn is_exclusive(task: &Task) -> bool {
    task.kind == CollectiveKind::Exscan
}

/// Each rank sends its vector to every higher rank.
pub fn all_at_once(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.repeat(team.me, |turn, lower| {
        if task.nonblocking {
            turn.irecv(team.at(lower));
        } else {
            turn.irecv_as(team.at(lower), lower);
        }
    })?;
    script.repeat(team.size - 1 - team.me, |turn, index| {
        turn.isend(team.ahead(index + 1), task.bytes());
    })?;
    script.repeat(if task.nonblocking { 0 } else { team.me }, |turn, lower| turn.wait(lower))?;
    script.once(|turn| {
        turn.wait_all();
        turn.combine(team.me.saturating_sub(is_exclusive(task).into()) * task.bytes());
    })
}

pub fn chain(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    let is_last = team.me + 1 == team.size;
    script.once(|turn| {
        if team.me > 0 {
            turn.recv(team.behind(1));
            if !(is_last && is_exclusive(task)) {
                turn.combine(task.bytes());
            }
        }
        if !is_last {
            turn.send(team.ahead(1), task.bytes());
        }
    })
}

/// A rank keeps the total of its growing group beside its result. What comes from a lower rank
/// goes into both, but for an exclusive scan's first arrival, which becomes the result.
pub fn doubling(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.rising(team.size, |turn, hop| {
        if team.me ^ hop >= team.size {
            return;
        }
        let becomes_result = is_exclusive(task) && team.me.is_multiple_of(hop);
        let into_result = team.me & hop != 0 && !becomes_result;
        turn.swap(team.across(hop), task.bytes());
        turn.combine((1 + u64::from(into_result)) * task.bytes());
    })
}
