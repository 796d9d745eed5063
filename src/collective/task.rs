//! A collective as an algorithm sees it: the user's call, or a part of one.

use std::ops::Range;

use super::group::Group;
use super::library::Library;
use super::team::Team;
use crate::trace::CollectiveKind;

/// Which members of the communicator take part.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Scope {
    Everyone,
    /// The ranks of the caller's host.
    WithinHost,
    /// The ranks that have the caller's place on their hosts.
    AcrossHosts,
}

impl Scope {
    pub fn team(self, group: &Group, rank: u64) -> Team<'_> {
        match self {
            Self::Everyone => Team::spaced(0, 1, group.size().into(), rank),
            Self::WithinHost => group.layout().neighbours(rank),
            Self::AcrossHosts => group.layout().counterparts(rank),
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Task<'a> {
    pub kind: CollectiveKind,
    pub team: Team<'a>,
    /// A position in `team`.
    pub root: u64,
    /// Elements; the sum of `counts` if there are any.
    pub count: u64,
    pub element: u64,
    pub counts: &'a [u64],
    pub received: &'a [u64],
    /// The algorithm's own number: the arity of its tree, or the side of its mesh.
    pub parameter: u64,
    /// The bytes of a segment, for an algorithm that takes a size; 0 leaves the message whole.
    pub segment: u64,
    pub group: &'a Group,
    pub scope: Scope,
    pub nonblocking: bool,
    pub in_place: bool,
    /// Whose decisions hold for this task and for those nested in it.
    pub library: Library,
}

impl<'a> Task<'a> {
    pub fn bytes(&self) -> u64 {
        self.count * self.element
    }

    /// The bytes of the block that belongs to `position`.
    pub fn block(&self, position: u64) -> u64 {
        self.counts.get(position as usize).unwrap_or(&self.count) * self.element
    }

    pub fn own_block(&self) -> u64 {
        self.block(self.team.me)
    }

    /// Whether the block that comes from `position` has any elements.
    pub fn expects_from(&self, position: u64) -> bool {
        self.received.get(position as usize).map_or_else(|| self.block(position) > 0, |n| *n > 0)
    }

    /// The bytes of the blocks of `positions`.
    pub fn blocks(&self, positions: Range<u64>) -> u64 {
        let elements = match self.counts {
            [] => self.count * (positions.end - positions.start),
            counts => counts[positions.start as usize..positions.end as usize].iter().sum(),
        };
        elements * self.element
    }

    pub fn has_equal_blocks(&self) -> bool {
        self.counts.windows(2).all(|pair| pair[0] == pair[1])
    }

    pub fn is_root(&self) -> bool {
        self.team.me == self.root
    }

    /// The team, with positions relative to the root.
    pub fn rooted(&self) -> Team<'a> {
        self.team.rooted_at(self.root)
    }

    /// The same data among `team`, rooted at its first member.
    pub fn among(&self, team: Team<'a>) -> Self {
        Self { team, root: 0, ..*self }
    }

    /// A task of the whole communicator, among the caller's neighbours instead. It is rooted at
    /// the one who has `place`.
    pub fn within_host(&self, place: u64) -> Self {
        let scope = Scope::WithinHost;
        Self { team: scope.team(self.group, self.team.me), root: place, scope, ..*self }
    }

    /// A task of the whole communicator, among the ranks that have `place` on their hosts instead,
    /// if the caller is one. It is rooted on the host of the root.
    pub fn across_hosts(&self, place: u64) -> Option<Self> {
        let (layout, scope) = (self.group.layout(), Scope::AcrossHosts);
        (layout.place_of(self.team.me) == place).then(|| Self {
            team: scope.team(self.group, self.team.me),
            root: layout.host_of(self.root),
            scope,
            ..*self
        })
    }

    /// The same members with `count` elements, and no lists.
    pub fn of(&self, count: u64) -> Self {
        Self { count, counts: &[], received: &[], ..*self }
    }
}
