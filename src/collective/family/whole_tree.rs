//! Trees that carry each message in one piece.

use super::flat::Serving;
use crate::collective::script::{Flow, Script};
use crate::collective::task::Task;
use crate::collective::team::Team;
use crate::collective::tree::{FourNomial, Shape, binomial_subtree};

/// A broadcast from position 0 down the binomial tree, the largest subtree first.
pub fn down(team: Team, script: &mut Script, bytes: u64) -> Flow {
    script.once(|turn| Shape::Binomial.node(team).down(turn, bytes))
}

/// A reduction to position 0 up the binomial tree.
pub fn up(team: Team, script: &mut Script, bytes: u64) -> Flow {
    script.once(|turn| Shape::Binomial.node(team).up(turn, bytes))
}

pub fn binomial_barrier(task: &Task, script: &mut Script) -> Flow {
    up(task.team, script, 0)?;
    down(task.team, script, 0)
}

pub fn binomial_bcast(task: &Task, script: &mut Script) -> Flow {
    down(task.rooted(), script, task.bytes())
}

pub fn binomial_reduce(task: &Task, script: &mut Script) -> Flow {
    if task.count == 0 { Ok(()) } else { up(task.rooted(), script, task.bytes()) }
}

pub fn binomial_gather(task: &Task, script: &mut Script) -> Flow {
    let team = task.rooted();
    up(team, script, binomial_subtree(team.me, team.size) * task.bytes())
}

/// Which of its subtrees a node serves first.
#[derive(Clone, Copy, PartialEq)]
pub enum First {
    Smallest,
    Largest,
}

pub fn binomial_scatter(task: &Task, script: &mut Script, first: First) -> Flow {
    let node = Shape::Binomial.node(task.rooted());
    script.once(|turn| {
        node.parent.into_iter().for_each(|parent| turn.recv(parent));
        for served in 0..node.children {
            let index = if first == First::Smallest { served } else { node.children - 1 - served };
            let blocks = binomial_subtree(node.child_position(index), task.team.size);
            turn.send(node.child(index), blocks * task.bytes());
        }
    })
}

pub fn four_nomial_bcast(task: &Task, script: &mut Script) -> Flow {
    let tree = FourNomial::new(task.rooted());
    script.discover_hosts()?;
    script.once(|turn| tree.parent().into_iter().for_each(|parent| turn.recv(parent)))?;
    script.repeat(tree.levels.into(), |turn, index| {
        for child in tree.children(tree.levels - 1 - index as u32) {
            turn.isend(child, task.bytes());
        }
        turn.wait_all();
    })
}

pub fn four_nomial_reduce(task: &Task, script: &mut Script) -> Flow {
    if task.count == 0 {
        return Ok(());
    }
    let tree = FourNomial::new(task.rooted());
    script.once(|turn| {
        let children = (0..tree.levels).flat_map(|level| tree.children(level).rev());
        children.clone().for_each(|child| turn.irecv(child));
        turn.wait_all();
        turn.combine(children.count() as u64 * task.bytes());
        if let Some(parent) = tree.parent() {
            turn.isend_and_wait(parent, task.bytes());
        }
    })
}

pub fn nary_bcast(task: &Task, script: &mut Script, serving: Serving) -> Flow {
    let node = Shape::Nary(task.parameter).node(task.rooted());
    script.once(|turn| node.parent.into_iter().for_each(|parent| turn.recv(parent)))?;
    script.repeat(node.children, |turn, index| {
        turn.isend(node.child(index), task.bytes());
        if serving == Serving::InTurn || index + 1 == node.children {
            turn.wait_all();
        }
    })
}

pub fn nary_reduce(task: &Task, script: &mut Script) -> Flow {
    let node = Shape::Nary(task.parameter).node(task.rooted());
    script.repeat(node.children, |turn, index| turn.irecv(node.child(index)))?;
    script.once(|turn| {
        turn.wait_all();
        turn.combine(node.children * task.bytes());
        node.parent.into_iter().for_each(|parent| turn.send(parent, task.bytes()));
    })
}

pub fn nary_barrier(task: &Task, script: &mut Script) -> Flow {
    let token = Task { element: 1, ..task.of(1) };
    nary_reduce(&token, script)?;
    nary_bcast(&token, script, Serving::Together)
}

/// A rank hands the nearer half of those in its charge to the first of them, until none is left.
pub fn halving_bcast(task: &Task, script: &mut Script) -> Flow {
    let team = task.rooted();
    script.once(|turn| {
        // Follows the hand-overs that lead to this rank; `holder` is in charge of `first..end`.
        let (mut holder, mut first, mut end) = (0, 1, team.size);
        while first < end {
            let kept_from = first + (end - first).div_ceil(2);
            if holder == team.me {
                turn.isend_and_wait(team.at(first), task.bytes());
            } else if first == team.me {
                turn.recv(team.at(holder));
            }
            if (first..kept_from).contains(&team.me) {
                (holder, first, end) = (first, first + 1, kept_from);
            } else {
                first = kept_from;
            }
        }
    })
}
