//! What a platform takes from the replay that it is built for.

use crate::units::{Bandwidth, Duration};

/// The size of a replay, and the parts of its model that shape the platform.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Needs {
    /// A platform of no stated size grows to hold this many.
    pub ranks: usize,
    /// Overrides the platform's own number.
    pub ranks_per_node: Option<usize>,
    /// One for each thread of a rank.
    pub cores_per_rank: u32,
    /// Whose networks the platform follows where its user has not said.
    pub conventions: Conventions,
    /// Of the link that a `<host>` has to itself by default.
    pub loopback_bandwidth: Bandwidth,
    /// Of the same link.
    pub loopback_latency: Duration,
}

/// How a network is cabled and routed, where SimGrid and real machines differ.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Conventions {
    /// As real machines are.
    Real,
    /// A built-in platform routes statically unless a what-if says otherwise. Under static routing,
    /// the cables between two groups of a dragonfly leave from one router, as one link.
    SimGrid,
}

impl Needs {
    /// Room for `ranks` of one thread on a real machine, with SimGrid's default loopback.
    pub fn for_ranks(ranks: usize) -> Self {
        Self {
            ranks,
            ranks_per_node: None,
            cores_per_rank: 1,
            conventions: Conventions::Real,
            loopback_bandwidth: Bandwidth(1e10),
            loopback_latency: Duration::ZERO,
        }
    }
}
