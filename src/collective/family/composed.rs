//! Collectives made of other collectives, rooted at rank 0.

use super::flat::{self, Serving};
use super::whole_tree;
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::trace::CollectiveKind::{self, Allgather, Alltoall, Bcast, Gather, Reduce, Scatter};

/// Whatever reduce and broadcast the user chose play no part in it.
pub fn default_allreduce(task: &Task, script: &mut Script) -> Flow {
    flat::gather(task, script)?;
    whole_tree::binomial_bcast(task, script)
}

pub fn linear_allreduce(task: &Task, script: &mut Script) -> Flow {
    flat::reduce_in_turn(task, script)?;
    flat::scatter(task, script)
}

pub fn binomial_reduce_scatter(task: &Task, script: &mut Script) -> Flow {
    whole_tree::up(task.team, script, task.bytes())?;
    flat::scatter(task, script)
}

pub fn reduce_then_scatter(task: &Task, script: &mut Script) -> Flow {
    script.configured(Reduce, task)?;
    if task.kind == CollectiveKind::ReduceScatterBlock {
        return script.configured(Scatter, &task.of(task.count / task.team.size));
    }
    flat::sparse_scatter(task, script, Serving::InTurn)
}

pub fn flat_reduce_scatter(task: &Task, script: &mut Script) -> Flow {
    flat::gather(&task.of(task.count), script)?;
    flat::scatter(task, script)
}

pub fn reduce_then_bcast(task: &Task, script: &mut Script) -> Flow {
    script.configured(Reduce, task)?;
    script.configured(Bcast, task)
}

pub fn alltoall_then_allgather(task: &Task, script: &mut Script) -> Flow {
    let ranks = task.team.size;
    let is_short = (1..ranks).contains(&task.count);
    let block = task.of(if is_short { ranks } else { task.count.div_ceil(ranks) });
    script.configured(Alltoall, &block)?;
    script.once(|turn| turn.combine((ranks - 1) * block.bytes()))?;
    script.configured(Allgather, &block)
}

pub fn gather_then_bcast(task: &Task, script: &mut Script) -> Flow {
    script.configured(Gather, task)?;
    script.configured(Bcast, &task.of(task.count * task.team.size))
}

pub fn gatherv_then_bcast(task: &Task, script: &mut Script) -> Flow {
    flat::gather(task, script)?;
    script.configured(Bcast, task)
}

/// The blocks are broadcast as a single element, which no algorithm can cut.
pub fn gatherv_then_whole_bcast(task: &Task, script: &mut Script) -> Flow {
    flat::sparse_gather(task, script, Serving::InTurn)?;
    match task.bytes() {
        0 => Ok(()),
        element => script.configured(Bcast, &Task { element, ..task.of(1) }),
    }
}
