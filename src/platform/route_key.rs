//! What decides a message's route: its two ends, and the choice of path between them.

use std::hash::{Hash, Hasher};

use super::resource::HostId;
use crate::random::Key;

/// Where a rank meets the network.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Endpoint {
    /// The rank's host.
    pub host: HostId,
    /// The adapter or device of the host that the rank is bound to, from 0.
    pub port: u32,
}

impl From<HostId> for Endpoint {
    /// The host's first port.
    fn from(host: HostId) -> Self {
        Self { host, port: 0 }
    }
}

/// Which of the paths between two endpoints a message takes. The default is the static route.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct PathChoice(u32);

impl PathChoice {
    const STRIPED: u32 = 1 << 31;
    const DETOUR: u32 = 1 << 30;
    const HASH: u32 = Self::DETOUR - 1;

    /// The path that switches pick for a flow with this hash.
    pub(super) fn hashed(hash: Key) -> Self {
        Self(hash.0 as u32 & Self::HASH)
    }

    /// The same, over every adapter of the two hosts.
    pub(super) fn striped(self) -> Self {
        Self(self.0 | Self::STRIPED)
    }

    /// The same, by way of other groups or routers of a dragonfly.
    pub(super) fn detoured(self) -> Self {
        Self(self.0 | Self::DETOUR)
    }

    /// The path of one stripe, which switches hash as a flow of its own.
    pub(super) fn of_stripe(self, stripe: u32) -> Self {
        Self(self.0 & Self::DETOUR | Self::hashed(self.hash().child(stripe)).0)
    }

    pub(super) fn is_striped(self) -> bool {
        self.0 & Self::STRIPED != 0
    }

    pub(super) fn is_detour(self) -> bool {
        self.0 & Self::DETOUR != 0
    }

    /// Which of some equal `ways` the hash picks. Each `step` of a route picks independently.
    #[inline]
    pub(super) fn pick(self, step: u32, ways: u32) -> u32 {
        (((self.hash().child(step).0 >> 32) * u64::from(ways)) >> 32) as u32
    }

    fn hash(self) -> Key {
        Key((self.0 & Self::HASH).into())
    }
}

/// All that a route depends on. Equal keys have equal routes, so a key can name a cached route.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct RouteKey {
    /// The sender.
    pub from: Endpoint,
    /// The receiver.
    pub to: Endpoint,
    /// The way between them.
    pub path: PathChoice,
}

/// Every message looks its key up, so it is hashed as one word.
impl Hash for RouteKey {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let Self { from, to, path } = self;
        let word = |end: &Endpoint| end.host.0 ^ end.port.rotate_right(8);
        state.write_u64(u64::from(word(from)) << 32 | u64::from(word(to) ^ path.0));
    }
}

impl RouteKey {
    /// The static route between the first ports of two hosts.
    pub fn between(from: HostId, to: HostId) -> Self {
        Self { from: from.into(), to: to.into(), path: PathChoice::default() }
    }

    /// The key of the way back, which acknowledgements take.
    pub fn reversed(self) -> Self {
        Self { from: self.to, to: self.from, ..self }
    }
}
