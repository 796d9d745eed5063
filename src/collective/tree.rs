//! The shapes of trees over the positions of a team, and the two plain walks of one.

use super::parts::{doublings, power_within};
use super::script::Turn;
use super::team::{Peer, Team};

/// All but `InOrder` have position 0 on top.
#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// The children of v are v + 1, v + 2, v + 4, ..., up to its lowest set bit.
    Binomial,
    /// The children of v are v + 2^k, for each 2^k above v.
    RisingBinomial,
    /// The children of v are a·v + 1 to a·v + a: a chain for a = 1, a binary heap for a = 2.
    Nary(u64),
    /// Binary, with each level's first children before its second ones.
    Strided,
    /// Up to this many chains that hang from the top, the longer ones first.
    Chains(u64),
    /// Binary, with the last position of each range on top of it.
    InOrder,
}

impl Shape {
    pub const CHAIN: Self = Self::Nary(1);
    pub const HEAP: Self = Self::Nary(2);

    /// The caller's place in this tree over `team`.
    pub fn node(self, team: Team<'_>) -> Node<'_> {
        let Team { me, size, .. } = team;
        let (parent, children, spacing) = match self {
            Self::Binomial => {
                let parent = (me > 0).then(|| me & (me - 1));
                (parent, doublings(binomial_subtree(me, size)), Spacing::Doubling(1))
            }
            Self::RisingBinomial => {
                let nearest = (me + 1).next_power_of_two();
                let children = doublings(size - me).saturating_sub(nearest.ilog2().into());
                let parent = (me > 0).then(|| me - power_within(me));
                (parent, children, Spacing::Doubling(nearest))
            }
            Self::Nary(arity) => {
                let first = arity * me + 1;
                let parent = me.checked_sub(1).map(|before| before / arity);
                (parent, size.saturating_sub(first).min(arity), Spacing::every(first, 1))
            }
            Self::Strided => strided(me, size),
            Self::Chains(most) => chains(me, size, most),
            Self::InOrder => in_order(me, size),
        };
        Node { team, parent: parent.map(|parent| team.at(parent)), children, spacing }
    }
}

/// The number of positions in the binomial subtree of `position`, which are consecutive.
pub(super) fn binomial_subtree(position: u64, size: u64) -> u64 {
    match position {
        0 => size,
        _ => (1 << position.trailing_zeros()).min(size - position),
    }
}

/// A position's parent, its number of children, and where those are.
type Family = (Option<u64>, u64, Spacing);

fn strided(me: u64, size: u64) -> Family {
    let width = power_within(me + 1);
    let parent = (me > 0).then(|| me - if me + 1 < width + width / 2 { width / 2 } else { width });
    let children = ((size - 1 - me) / width).min(2);
    (parent, children, Spacing::every(me + width, width as i64))
}

fn chains(me: u64, size: u64, most: u64) -> Family {
    let count = most.min(size - 1);
    if count == 0 {
        return (None, 0, Spacing::Doubling(1));
    }
    let (length, longer) = ((size - 1) / count, (size - 1) % count);
    if me == 0 {
        return (None, count, Spacing::Even { first: 1, gap: length as i64, longer });
    }
    let (depth, length) = match (me - 1).checked_sub(longer * (length + 1)) {
        None => ((me - 1) % (length + 1), length + 1),
        Some(past_longer) => (past_longer % length, length),
    };
    let parent = if depth == 0 { 0 } else { me - 1 };
    (Some(parent), u64::from(depth + 1 < length), Spacing::every(me + 1, 1))
}

fn in_order(me: u64, size: u64) -> Family {
    let (mut start, mut top, mut parent) = (0, size - 1, None);
    loop {
        let upper_start = start + (top + 1 - start) / 2;
        if me == top {
            // With one child, the upper range is empty and the lower one ends just below.
            let gap = upper_start as i64 - top as i64;
            return (parent, (top - start).min(2), Spacing::every(top.saturating_sub(1), gap));
        }
        parent = Some(top);
        (start, top) =
            if me < upper_start { (start, upper_start - 1) } else { (upper_start, top - 1) };
    }
}

#[derive(Clone, Copy)]
enum Spacing {
    /// This far from the parent, then twice as far, and so on.
    Doubling(u64),
    /// `gap` apart, and one more after each of the `longer` first.
    Even { first: u64, gap: i64, longer: u64 },
}

impl Spacing {
    fn every(first: u64, gap: i64) -> Self {
        Self::Even { first, gap, longer: 0 }
    }
}

/// One member's links in a tree.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    team: Team<'a>,
    pub parent: Option<Peer>,
    pub children: u64,
    spacing: Spacing,
}

impl Node<'_> {
    pub fn child_position(&self, index: u64) -> u64 {
        match self.spacing {
            Spacing::Doubling(nearest) => self.team.me + (nearest << index),
            Spacing::Even { first, gap, longer } => {
                first.wrapping_add_signed(gap * index as i64) + index.min(longer)
            }
        }
    }

    pub fn child(&self, index: u64) -> Peer {
        self.team.at(self.child_position(index))
    }

    pub fn each_child(&self) -> impl DoubleEndedIterator<Item = Peer> + Clone {
        (0..self.children).map(|index| self.child(index))
    }

    /// Receives from the parent, then sends to each child, the last first.
    pub fn down(&self, turn: &mut Turn, bytes: u64) {
        self.parent.into_iter().for_each(|parent| turn.recv(parent));
        self.each_child().rev().for_each(|child| turn.send(child, bytes));
    }

    /// Receives from each child in order, then sends to the parent.
    pub fn up(&self, turn: &mut Turn, bytes: u64) {
        for child in self.each_child() {
            turn.recv(child);
            turn.combine(bytes);
        }
        self.parent.into_iter().for_each(|parent| turn.send(parent, bytes));
    }
}

/// One member's links in the tree whose positions are read in base 4.
#[derive(Clone, Copy)]
pub(super) struct FourNomial<'a> {
    team: Team<'a>,
    /// The number of digits that its children can differ in.
    pub levels: u32,
}

impl<'a> FourNomial<'a> {
    pub fn new(team: Team<'a>) -> Self {
        let levels = match team.me {
            0 => team.size.ilog(4) + 1,
            me => me.trailing_zeros() / 2,
        };
        Self { team, levels }
    }

    pub fn parent(&self) -> Option<Peer> {
        (self.team.me > 0).then(|| self.team.at(self.team.me & !(3 << (2 * self.levels))))
    }

    /// Those that differ from this member in digit `level`.
    pub fn children(&self, level: u32) -> impl DoubleEndedIterator<Item = Peer> + Clone {
        let positions = (1..4).map(move |digit| self.team.me + (digit << (2 * level)));
        positions.filter(|position| *position < self.team.size).map(|child| self.team.at(child))
    }
}
