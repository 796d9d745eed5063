//! Trees that carry a message in segments, so that their levels work at the same time.

use super::flat::{self, hand_over};
use crate::collective::parts::{KIB, Parts, segment_count};
use crate::collective::script::{Flow, Script, Stop, Turn};
use crate::collective::task::Task;
use crate::collective::team::Peer;
use crate::collective::tree::{FourNomial, Node, Shape};
use crate::trace::CollectiveKind;

/// How a stream passes a segment on.
#[derive(Clone, Copy)]
pub enum Forwarding {
    Posted,
    Blocking,
}

/// Passes 8 KiB segments from `source` to `targets`, with every receive posted from the start.
/// Returns the number of elements that did not fill a segment and are still to be moved.
fn stream(
    task: &Task,
    script: &mut Script,
    source: Option<Peer>,
    targets: impl Iterator<Item = Peer> + Clone,
    forwarding: Forwarding,
) -> Result<u64, Stop> {
    let elements = (8 * KIB / task.element).max(1);
    if task.count <= elements {
        script.once(|turn| {
            if let Some(source) = source {
                turn.recv(source);
                turn.combine(task.bytes());
            }
            targets.clone().for_each(|target| turn.send(target, task.bytes()));
        })?;
        return Ok(0);
    }
    let (segments, bytes) = (segment_count(task.count / elements)?, elements * task.element);
    if let Some(source) = source {
        script.repeat(segments, |turn, segment| turn.irecv_as(source, segment))?;
    }
    script.repeat(segments, |turn, segment| {
        if source.is_some() {
            turn.wait(segment);
            turn.combine(bytes);
        }
        targets.clone().for_each(|target| match forwarding {
            Forwarding::Posted => turn.isend(target, bytes),
            Forwarding::Blocking => turn.send(target, bytes),
        });
    })?;
    script.wait_all()?;
    Ok(task.count % elements)
}

/// A streamed broadcast down a tree that has position 0 on top.
pub fn relayed_stream(
    task: &Task,
    script: &mut Script,
    parent: Option<Peer>,
    children: impl Iterator<Item = Peer> + Clone,
    forwarding: Forwarding,
) -> Flow {
    hand_over(task, script, task.root, 0)?;
    match stream(task, script, parent, children, forwarding)? {
        0 => Ok(()),
        left => script.configured(CollectiveKind::Bcast, &task.of(left)),
    }
}

pub fn streamed_bcast(task: &Task, script: &mut Script, shape: Shape) -> Flow {
    let node = shape.node(task.team);
    relayed_stream(task, script, node.parent, node.each_child(), Forwarding::Posted)
}

pub fn streamed_reduce(task: &Task, script: &mut Script) -> Flow {
    let node = Shape::CHAIN.node(task.rooted());
    let source = node.each_child().next();
    match stream(task, script, source, node.parent.into_iter(), Forwarding::Posted)? {
        0 => Ok(()),
        left => flat::gather(&task.of(left), script),
    }
}

/// Completes receive `index` of `total`, having posted the next, so that two are pending.
fn windowed_recv(turn: &mut Turn, index: u64, total: u64, source: impl Fn(u64) -> Peer) {
    if total == 1 {
        return turn.recv(source(0));
    }
    if index == 0 {
        turn.irecv_as(source(0), 0);
    }
    if index + 1 < total {
        turn.irecv_as(source(index + 1), (index + 1) % 2);
    }
    turn.wait(index % 2);
}

pub fn pipelined_bcast(task: &Task, script: &mut Script) -> Flow {
    let is_below =
        |slope: f64, offset: f64| (task.team.size as f64) < slope * task.bytes() as f64 + offset;
    let kibibytes = match () {
        _ if is_below(1.6134e-6, 2.1102) => 128,
        _ if is_below(2.3679e-6, 1.1787) => 64,
        _ if is_below(3.2118e-6, 8.7936) => 16,
        _ => 128,
    };
    let node = Shape::CHAIN.node(task.rooted());
    bcast_down(script, node.parent, node.each_child(), Parts::segments(task, kibibytes * KIB)?)
}

/// A rank sends each segment to all its children at once, and waits for them.
pub fn bcast_down(
    script: &mut Script,
    parent: Option<Peer>,
    children: impl Iterator<Item = Peer> + Clone,
    segments: Parts,
) -> Flow {
    script.repeat(segments.count, |turn, segment| {
        if let Some(parent) = parent {
            windowed_recv(turn, segment, segments.count, |_| parent);
        }
        let mut is_leaf = true;
        for child in children.clone() {
            turn.isend(child, segments.bytes(segment));
            is_leaf = false;
        }
        if !is_leaf {
            turn.wait_all();
        }
    })
}

pub fn bcast(task: &Task, script: &mut Script, shape: Shape) -> Flow {
    let node = shape.node(task.rooted());
    bcast_down(script, node.parent, node.each_child(), Parts::chosen_segments(task)?)
}

pub fn four_nomial_bcast(task: &Task, script: &mut Script) -> Flow {
    let tree = FourNomial::new(task.rooted());
    let children = (0..tree.levels).rev().flat_map(|level| tree.children(level));
    bcast_down(script, tree.parent(), children, Parts::chosen_segments(task)?)
}

/// A message whose halves are shorter than a segment goes down a chain instead.
pub fn split_bcast(task: &Task, script: &mut Script) -> Flow {
    // A segment here holds whole elements, rounded down.
    let segment = task.segment / task.element * task.element;
    if task.count < 2 || task.count / 2 * task.element < task.segment {
        return bcast(task, script, Shape::CHAIN);
    }
    split_in_segments(task, script, if segment == 0 { task.bytes() } else { segment })
}

/// Each half of the message goes down one side of a binary tree; then the two sides swap.
pub fn split_in_segments(task: &Task, script: &mut Script, size: u64) -> Flow {
    let (first, second) = (task.of(task.count.div_ceil(2)), task.of(task.count / 2));
    let team = task.rooted();
    let node = Shape::Strided.node(team);
    let halves = [Parts::segments(&first, size)?, Parts::segments(&second, size)?];
    let Some(parent) = node.parent else {
        script.repeat(halves[0].count, |turn, segment| {
            for (child, half) in node.each_child().zip(halves) {
                if segment < half.count {
                    turn.send(child, half.bytes(segment));
                }
            }
        })?;
        let unpaired = u64::from(team.size.is_multiple_of(2));
        return script.repeat(unpaired, |turn, _| turn.send(team.behind(1), second.bytes()));
    };
    let is_first_side = team.me % 2 == 1;
    let half = halves[usize::from(!is_first_side)];
    script.repeat(half.count, |turn, segment| {
        if node.children == 0 {
            return turn.recv(parent);
        }
        windowed_recv(turn, segment, half.count, |_| parent);
        node.each_child().for_each(|child| turn.send(child, half.bytes(segment)));
    })?;
    script.once(|turn| match is_first_side {
        false => turn.swap(team.behind(1), second.bytes()),
        true if team.me + 1 < team.size => turn.swap(team.ahead(1), first.bytes()),
        true => turn.recv(team.at(0)),
    })
}

/// An inner node passes a segment up once it has it from all its children.
fn reduce_up(node: &Node, script: &mut Script, segments: Parts) -> Flow {
    let children = node.children;
    script.repeat(segments.count, |turn, segment| {
        for index in segment * children..(segment + 1) * children {
            windowed_recv(turn, index, segments.count * children, |at| node.child(at % children));
            turn.combine(segments.bytes(segment));
        }
        node.parent.into_iter().for_each(|parent| turn.send(parent, segments.bytes(segment)));
    })
}

pub fn reduce(task: &Task, script: &mut Script, shape: Shape) -> Flow {
    reduce_up(&shape.node(task.rooted()), script, Parts::chosen_segments(task)?)
}

pub fn reduce_in(task: &Task, script: &mut Script, shape: Shape, segment_bytes: u64) -> Flow {
    reduce_up(&shape.node(task.rooted()), script, Parts::segments(task, segment_bytes)?)
}

/// Open MPI's fitted lines, which weigh the number of ranks against the size in KiB.
fn has_more_ranks_than(task: &Task, slope: f64, offset: f64) -> bool {
    task.team.size as f64 > slope * task.bytes() as f64 / 1024.0 + offset
}

pub fn chained_reduce(task: &Task, script: &mut Script) -> Flow {
    reduce_in(task, script, Shape::Chains((task.team.size / 2).min(32)), 64 * KIB)
}

pub fn pipelined_reduce(task: &Task, script: &mut Script) -> Flow {
    let kibibytes = match () {
        _ if has_more_ranks_than(task, 0.0410, 9.7128) => 1,
        _ if has_more_ranks_than(task, 0.0033, 1.6761) => 32,
        _ => 64,
    };
    reduce_in(task, script, Shape::CHAIN, kibibytes * KIB)
}

pub fn binomial_reduce(task: &Task, script: &mut Script) -> Flow {
    let is_cut =
        task.bytes() >= 2 * KIB && task.team.size >= 8 && has_more_ranks_than(task, 0.6016, 1.3496);
    reduce_in(task, script, Shape::Binomial, if is_cut { KIB } else { task.bytes() })
}

pub fn in_order_reduce(task: &Task, script: &mut Script) -> Flow {
    let team = task.team;
    reduce_up(&Shape::InOrder.node(team), script, Parts::chosen_segments(task)?)?;
    hand_over(task, script, team.size - 1, task.root)
}
