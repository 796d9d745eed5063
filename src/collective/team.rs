//! A numbered subset of a communicator, seen from one of its members.
//!
//! Algorithms count in positions of a team, so the same code runs among all ranks, within a host,
//! among the hosts' leaders, or relative to a root.

/// A rank of the communicator. Only a [`Team`] makes one, so no position is mistaken for a rank.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Peer(u32);

impl Peer {
    pub fn rank(self) -> u32 {
        self.0
    }
}

#[derive(Clone, Copy)]
enum Members<'a> {
    Spaced { first: u64, stride: u64 },
    Listed(&'a [u32]),
}

#[derive(Clone, Copy)]
pub(super) struct Team<'a> {
    members: Members<'a>,
    /// The member at position 0.
    origin: u64,
    /// The member that has changed places with member 0.
    exchanged: u64,
    pub size: u64,
    /// The caller's position.
    pub me: u64,
}

impl<'a> Team<'a> {
    /// The `size` ranks `first`, `first + stride`, ...
    pub fn spaced(first: u64, stride: u64, size: u64, me: u64) -> Self {
        Self { members: Members::Spaced { first, stride }, origin: 0, exchanged: 0, size, me }
    }

    pub fn listed(ranks: &'a [u32], me: u64) -> Self {
        Self {
            members: Members::Listed(ranks),
            origin: 0,
            exchanged: 0,
            size: ranks.len() as u64,
            me,
        }
    }

    /// The same members, turned so that `root` is at position 0.
    pub fn rooted_at(self, root: u64) -> Self {
        Self { origin: self.wrap(self.origin + root), me: self.before(root), ..self }
    }

    /// The same members, with `root` and the first in each other's places.
    pub fn exchanging(self, root: u64) -> Self {
        let team = Self { exchanged: root, ..self };
        Self { me: team.exchange(self.me), ..team }
    }

    fn exchange(&self, member: u64) -> u64 {
        if member == 0 || member == self.exchanged { member ^ self.exchanged } else { member }
    }

    /// `position` modulo the size, without a division: it must be under twice the size.
    fn wrap(&self, position: u64) -> u64 {
        if position >= self.size { position - self.size } else { position }
    }

    /// The position `distance` after the caller's, round the ring.
    pub fn after(&self, distance: u64) -> u64 {
        self.wrap(self.me + distance)
    }

    /// The position `distance` before the caller's, round the ring.
    pub fn before(&self, distance: u64) -> u64 {
        self.wrap(self.me + self.size - distance)
    }

    /// The `index`th position other than the caller's, in rising order.
    pub fn other(&self, index: u64) -> u64 {
        index + u64::from(index >= self.me)
    }

    pub fn at(&self, position: u64) -> Peer {
        let member = self.exchange(self.wrap(self.origin + position));
        Peer(match self.members {
            Members::Spaced { first, stride } => (first + member * stride) as u32,
            Members::Listed(ranks) => ranks[member as usize],
        })
    }

    pub fn ahead(&self, distance: u64) -> Peer {
        self.at(self.after(distance))
    }

    pub fn behind(&self, distance: u64) -> Peer {
        self.at(self.before(distance))
    }

    /// The member whose position differs from the caller's in `bits`.
    pub fn across(&self, bits: u64) -> Peer {
        self.at(self.me ^ bits)
    }
}
