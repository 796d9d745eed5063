//! Algorithms that take each run of consecutive ranks for a host, wherever those really are.

use super::halving::{self, Remainder};
use super::segmented::{self, Forwarding};
use super::{burst, by_size, flat, pairwise, ring, whole_tree};
use crate::collective::parts::{KIB, Parts};
use crate::collective::script::{Flow, Script, Stop};
use crate::collective::task::{Scope, Task};
use crate::collective::team::Team;
use crate::collective::tree::Shape;

/// The caller's group, and the groups' first ranks if it is one of those.
struct Groups<'a> {
    own: Team<'a>,
    heads: Option<Team<'a>>,
    count: u64,
    /// If not, every rank is a group.
    hosts_are_uniform: bool,
}

impl<'a> Groups<'a> {
    fn discover(task: &Task<'a>, script: &mut Script) -> Result<Self, Stop> {
        script.discover_hosts()?;
        let team = task.team;
        if task.scope == Scope::WithinHost {
            return Ok(Self { own: team, heads: None, count: 1, hosts_are_uniform: true });
        }
        let ranks_per_host = task.group.layout().ranks_per_host;
        let size = ranks_per_host.unwrap_or(1);
        let (count, place) = (team.size / size, team.me % size);
        Ok(Self {
            own: Team::spaced(team.me - place, 1, size, place),
            heads: (place == 0).then(|| Team::spaced(0, size, count, team.me / size)),
            count,
            hosts_are_uniform: ranks_per_host.is_some(),
        })
    }
}

pub fn binomial_bcast(task: &Task, script: &mut Script) -> Flow {
    let groups = Groups::discover(task, script)?;
    if !groups.hosts_are_uniform {
        return by_size::bcast(task, script);
    }
    flat::hand_over(task, script, task.root, 0)?;
    if let Some(heads) = groups.heads {
        whole_tree::down(heads, script, task.bytes())?;
    }
    whole_tree::down(groups.own, script, task.bytes())
}

/// The binomial broadcast, unless the ranks are those of one host.
pub fn binomial_or_sized_bcast(task: &Task, script: &mut Script) -> Flow {
    match task.scope {
        Scope::WithinHost => by_size::bcast(task, script),
        _ => binomial_bcast(task, script),
    }
}

/// A message whose halves are shorter than a segment goes along the chains.
pub fn split_or_chained_bcast(task: &Task, script: &mut Script) -> Flow {
    let segment = if task.bytes() < 370_728 { KIB } else { 8 * KIB };
    if task.count / 2 * task.element < segment {
        return chained_bcast(task, script);
    }
    segmented::split_in_segments(task, script, segment)
}

pub fn binary_bcast(task: &Task, script: &mut Script) -> Flow {
    let groups = Groups::discover(task, script)?;
    streamed_bcast(task, script, &groups, Shape::HEAP)
}

pub fn chained_bcast(task: &Task, script: &mut Script) -> Flow {
    let groups = Groups::discover(task, script)?;
    if groups.count == 1 {
        return whole_tree::binomial_bcast(task, script);
    }
    streamed_bcast(task, script, &groups, Shape::CHAIN)
}

fn streamed_bcast(task: &Task, script: &mut Script, groups: &Groups, shape: Shape) -> Flow {
    if !groups.hosts_are_uniform {
        return by_size::bcast(task, script);
    }
    let (outer, inner) = (groups.heads.map(|heads| shape.node(heads)), shape.node(groups.own));
    let parent = outer.map_or(inner.parent, |outer| outer.parent);
    let children = outer.iter().flat_map(|outer| outer.each_child()).chain(inner.each_child());
    segmented::relayed_stream(task, script, parent, children, Forwarding::Blocking)
}

/// How the heads of the groups combine their vectors.
#[derive(Clone, Copy)]
pub enum Middle {
    Binomial,
    Doubling,
    Halving,
    Ring,
    /// A ring that passes whole vectors if they are too short to cut.
    PaddedRing,
}

pub fn allreduce(task: &Task, script: &mut Script, middle: Middle) -> Flow {
    let (groups, bytes) = (Groups::discover(task, script)?, task.bytes());
    whole_tree::up(groups.own, script, bytes)?;
    if let Some(heads) = groups.heads {
        match middle {
            Middle::Binomial => {
                whole_tree::up(heads, script, bytes)?;
                whole_tree::down(heads, script, bytes)?;
            }
            Middle::Doubling => halving::doubling_allreduce(&task.among(heads), script)?,
            Middle::Halving => halving::allreduce(&task.among(heads), script, Remainder::InLast)?,
            Middle::PaddedRing if task.count < heads.size => {
                ring::reduce_then_spread(&heads, script, Parts::repeated(task, heads.size))?;
            }
            Middle::Ring | Middle::PaddedRing => {
                ring::reduce_then_spread(&heads, script, Parts::tail(task, heads.size))?;
            }
        }
    }
    whole_tree::down(groups.own, script, bytes)
}

/// The four walks of the binomial allreduce, each a segment behind the one before.
pub fn pipelined_allreduce(task: &Task, script: &mut Script) -> Flow {
    let groups = Groups::discover(task, script)?;
    let segments = Parts::long_tailed_segments(task, 4096)?;
    let inner = Some(Shape::Binomial.node(groups.own));
    let outer = groups.heads.map(|heads| Shape::Binomial.node(heads));
    script.repeat(segments.count + 3, |turn, newest| {
        for (lag, node) in (0..).zip([&inner, &outer, &outer, &inner]) {
            let segment = newest.checked_sub(lag).filter(|segment| *segment < segments.count);
            match (node, segment) {
                (Some(node), Some(segment)) if lag < 2 => node.up(turn, segments.bytes(segment)),
                (Some(node), Some(segment)) => node.down(turn, segments.bytes(segment)),
                _ => {}
            }
        }
    })
}

pub fn simple_allgather(task: &Task, script: &mut Script) -> Flow {
    let groups = Groups::discover(task, script)?;
    let own = task.among(groups.own);
    pairwise::shifted(&own, script)?;
    if let Some(heads) = groups.heads {
        let bytes = groups.own.size * task.bytes();
        burst::by_distance(&heads, script, Team::behind, Team::ahead, bytes)?;
    }
    flat::scatter_in_turn(&own.of(task.count * task.team.size), script)
}

/// Each group's blocks go round the heads, and from each head along its group.
pub fn chained_allgather(task: &Task, script: &mut Script) -> Flow {
    let groups = Groups::discover(task, script)?;
    if groups.count == 1 {
        return flat::allgather(task, script);
    }
    let (bytes, messages) = (groups.own.size * task.bytes(), groups.count - 1);
    let chain = Shape::CHAIN.node(groups.own);
    pairwise::shifted(&task.among(groups.own), script)?;
    let Some(heads) = groups.heads else {
        return script.repeat(messages, |turn, _| chain.down(turn, bytes));
    };
    script.repeat(messages, |turn, message| turn.irecv_as(heads.behind(1), message))?;
    script.once(|turn| turn.isend(heads.ahead(1), bytes))?;
    script.repeat(messages, |turn, message| {
        turn.wait(message);
        if message + 1 < messages {
            turn.isend(heads.ahead(1), bytes);
        }
        chain.down(turn, bytes);
    })?;
    script.wait_all()
}

/// Every rank is on a ring across the groups, and shares what it gets with its own group.
pub fn loose_allgather(task: &Task, script: &mut Script) -> Flow {
    let Groups { own, count: rounds, .. } = Groups::discover(task, script)?;
    let team = task.team;
    script.repeat(rounds * own.size, |turn, index| {
        let (is_last_round, place) = (index / own.size + 1 == rounds, index % own.size);
        if place != own.me {
            turn.irecv(own.at(place));
            turn.isend(own.at(place), task.bytes());
        } else if !is_last_round {
            turn.irecv_as(team.behind(own.size), 0);
            turn.isend(team.ahead(own.size), task.bytes());
        }
        if place + 1 == own.size && !is_last_round {
            turn.wait(0);
        }
    })?;
    script.wait_all()
}
