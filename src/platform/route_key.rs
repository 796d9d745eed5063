//! What decides a message's route: its two ends, and the choice of path between them.

use super::{HostId, Platform};
use crate::units::Bytes;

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

/// All that a route depends on. Equal keys have equal routes, so a key can name a cached route.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RouteKey {
    /// The sender.
    pub from: Endpoint,
    /// The receiver.
    pub to: Endpoint,
    /// The way between them.
    pub path: PathChoice,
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

impl Platform {
    /// The endpoint of the rank that comes at `place`, from 0, among the `ranks` of `host`.
    pub fn endpoint(&self, host: HostId, _place: u32, _ranks: u32) -> Endpoint {
        host.into()
    }

    /// The key of a message of `bytes`. A `flow` is the sending and the receiving rank.
    #[inline]
    pub fn route_key(
        &self,
        from: Endpoint,
        to: Endpoint,
        _flow: (u32, u32),
        _bytes: Bytes,
    ) -> RouteKey {
        RouteKey { from, to, path: PathChoice::default() }
    }
}
