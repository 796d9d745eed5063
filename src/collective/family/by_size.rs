//! SimGrid's rules that pick one of several families for each call. Most stand for an old MPICH.

use super::halving::{self, Remainder};
use super::{bruck, burst, completion, composed, pairwise, ring, scatter_allgather, whole_tree};
use crate::collective::parts::KIB;
use crate::collective::script::{Flow, Run, Script};
use crate::collective::task::Task;

pub fn alltoall(task: &Task) -> Run {
    match task.bytes() {
        ..256 if task.team.size >= 8 => bruck::alltoall,
        bytes if bytes < 32 * KIB => burst::alltoall_in_fours,
        _ => pairwise::shifted,
    }
}

/// The rule that SimGrid had from 2009 to 2011.
pub fn classic_alltoall(task: &Task) -> Run {
    match task.bytes() {
        ..200 if task.team.size > 12 => bruck::alltoall,
        ..3000 => burst::alltoall,
        _ => pairwise::shifted,
    }
}

pub fn allgather(task: &Task) -> Run {
    let total = task.team.size * task.bytes();
    allgather_by_total(task, total, pairwise::shifted_allgather)
}

pub fn allgatherv(task: &Task) -> Run {
    match task.count {
        0 => |_, _| Ok(()),
        elements => allgather_by_total(task, elements, ring::allgatherv_in_pieces),
    }
}

fn allgather_by_total(task: &Task, total: u64, when_large: Run) -> Run {
    if task.team.size.is_power_of_two() && total < 512 * KIB {
        completion::allgather
    } else if total <= 80 * KIB {
        bruck::allgather
    } else {
        when_large
    }
}

pub fn reduce_scatter(task: &Task) -> Run {
    if task.count > 512 * KIB { pairwise::reduce_scatter } else { completion::reduce_scatter }
}

pub fn flat_reduce_scatter_if_equal(task: &Task) -> Run {
    if task.has_equal_blocks() { composed::flat_reduce_scatter } else { reduce_scatter(task) }
}

/// The broadcast for ranks that are all alike: those of one host, or the leaders.
pub fn bcast(task: &Task, script: &mut Script) -> Flow {
    if task.bytes() < 12 * KIB || task.team.size <= 8 {
        whole_tree::binomial_bcast(task, script)
    } else if task.bytes() < 512 * KIB && task.team.size.is_multiple_of(2) {
        scatter_allgather::by_doubling(task, script)
    } else {
        scatter_allgather::by_ring(task, script)
    }
}

pub fn reduce(task: &Task, script: &mut Script) -> Flow {
    if task.bytes() >= 2 * KIB && halving::is_divisible(task) {
        halving::padded_reduce(task, script)
    } else {
        whole_tree::binomial_reduce(task, script)
    }
}

pub fn allreduce(task: &Task, script: &mut Script) -> Flow {
    if task.bytes() > 2 * KIB && halving::is_divisible(task) {
        halving::allreduce(task, script, Remainder::InLast)
    } else {
        halving::doubling_allreduce(task, script)
    }
}
