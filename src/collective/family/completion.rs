//! Recursive doubling on any number of ranks, without a fold: ranks whose partner does not exist
//! get its data from those who had one.

use std::ops::Range;

use super::bruck;
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::collective::team::Team;

/// `bytes_from` is what an aligned group of positions has for the group next to it.
pub fn doubling(team: &Team, script: &mut Script, bytes_from: impl Fn(Range<u64>) -> u64) -> Flow {
    let Team { me, size, .. } = *team;
    script.rising(size, |turn, hop| {
        let group_of = |position: u64| {
            let first = position & !(hop - 1);
            first.min(size)..(first + hop).min(size)
        };
        if me ^ hop < size {
            turn.swap(team.across(hop), bytes_from(group_of(me)));
            turn.combine(bytes_from(group_of(me ^ hop)));
        }
        let opposite = group_of(me ^ hop);
        let served = opposite.end - opposite.start;
        if served == 0 || served == hop || opposite.start < me {
            return;
        }
        let bytes = bytes_from(opposite);
        for stride in (0..hop.ilog2()).rev().map(|level| 1 << level) {
            let lower = me % stride;
            if lower < served && served <= lower + stride {
                if me & stride == 0 {
                    turn.send(team.across(stride), bytes);
                } else {
                    turn.recv(team.across(stride));
                    turn.combine(bytes);
                }
            }
        }
    })
}

pub fn allgather(task: &Task, script: &mut Script) -> Flow {
    doubling(&task.team, script, |group| task.blocks(group))
}

/// Real libraries double on a power of two only.
pub fn allgather_or_bruck(task: &Task, script: &mut Script) -> Flow {
    let run = if task.team.size.is_power_of_two() { allgather } else { bruck::allgather };
    run(task, script)
}

pub fn allgatherv(task: &Task, script: &mut Script) -> Flow {
    if task.count == 0 { Ok(()) } else { allgather(task, script) }
}

/// An allgather of whole send buffers.
pub fn alltoall(task: &Task, script: &mut Script) -> Flow {
    doubling(&task.team, script, |group| task.blocks(group).saturating_mul(task.team.size))
}

pub fn reduce_scatter(task: &Task, script: &mut Script) -> Flow {
    doubling(&task.team, script, |group| task.bytes() - task.blocks(group))
}
