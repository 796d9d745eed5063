//! Bruck's dissemination: shifts by 1, 2, 4, ..., on any number of ranks.

use crate::collective::parts::doublings;
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;

pub fn barrier(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.rising(team.size, |turn, hop| turn.shift(team.ahead(hop), team.behind(hop), 0))
}

pub fn alltoall(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.rising(team.size, |turn, hop| {
        // A block takes this hop if the distance that it has to go has this bit set.
        let blocks = team.size / (2 * hop) * hop + (team.size % (2 * hop)).saturating_sub(hop);
        // All the blocks are also rotated before the first hop, and back after the last.
        let rotated = |is_due: bool| if is_due { team.size } else { 0 };
        turn.pack(blocks + rotated(hop == 1), task.bytes());
        turn.shift(team.ahead(hop), team.behind(hop), blocks * task.bytes());
        turn.pack(blocks + rotated(2 * hop >= team.size), task.bytes());
    })
}

pub fn allgather(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    script.rising(team.size, |turn, hop| {
        let end = team.me + hop.min(team.size - hop);
        let wrapped = task.blocks(0..end.saturating_sub(team.size));
        let bytes = task.blocks(team.me..end.min(team.size)) + wrapped;
        turn.shift(team.behind(hop), team.ahead(hop), bytes);
    })
}

/// Bruck's hops in falling order, so that the most data goes the least far. A rank holds the blocks
/// of the ranks behind it by multiples of twice the hop, and each is a message of its own.
pub fn sparbit_allgather(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    for hop in (0..doublings(team.size)).rev().map(|level| 1 << level) {
        script.repeat((team.size - hop).div_ceil(2 * hop), |turn, index| {
            let (sent, received) = (2 * hop * index, 2 * hop * index + hop);
            if task.block(team.before(sent)) > 0 {
                turn.isend(team.ahead(hop), task.block(team.before(sent)));
            }
            if task.block(team.before(received)) > 0 {
                turn.irecv(team.behind(hop));
            }
        })?;
        script.wait_all()?;
    }
    Ok(())
}
