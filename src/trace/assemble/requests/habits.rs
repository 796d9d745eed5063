//! How a rank refers to its requests, and the keys that SimGrid's waits know them by.

use rustc_hash::FxHashSet;

use crate::trace::action::Peer;
use crate::trace::assemble::inferences::KeyReading;
use crate::trace::assemble::step::Step;
use crate::trace::call::{Key, Requests};
use crate::trace::collective_kind::CollectiveKind;
use crate::trace::options::Dialect;

/// The ways of singling out an anonymous request. Allowing for one that a rank does not use costs
/// time, and changes nothing else.
#[derive(Debug, Clone, Copy, Default)]
pub(in crate::trace::assemble) struct WaitStyles {
    /// The oldest with a key.
    pub keyed: bool,
    /// The newest.
    pub stacked: bool,
}

impl WaitStyles {
    #[inline]
    pub fn note(&mut self, step: &Step) {
        match step {
            Step::WaitOldest(_) | Step::Test(Requests::Oldest(_)) => self.keyed = true,
            Step::Wait(Requests::Newest) | Step::Test(Requests::Newest) => self.stacked = true,
            _ => {}
        }
    }
}

/// Which kinds of call a rank makes, so that it pays only for those.
#[derive(Debug, Default)]
pub(in crate::trace::assemble) struct Habits {
    pub(super) waits: WaitStyles,
    pub(super) reading: KeyReading,
    /// Whether these are known, and not guessed. A guess has none of the habits below.
    pub(super) is_surveyed: bool,
    pub(super) keyed_tests: bool,
    pub(super) partial_waits: bool,
    pub(super) polls_unnamed: bool,
    /// Whether it has any of SimGrid's `Start` lines.
    pub(super) has_starts: bool,
    /// The tags of the `Start` receives, whose waits have a source that the receive lacks.
    pub(super) sourceless_tags: FxHashSet<i32>,
    /// The sources that ordinary receives with those tags name, with the tag. A wait that names one
    /// means that receive, and not a `Start`.
    pub(super) named_sources: FxHashSet<(Peer, i32)>,
    /// The two ends in the waits for `isendRecv`, whose tag the call lacks.
    pub(super) tagless_ends: FxHashSet<(Peer, Peer)>,
}

impl Habits {
    /// A rank probably waits as those before it do, and the first as is usual in its dialect.
    pub fn guess(rank: u32, dialect: Dialect, so_far: WaitStyles, reading: KeyReading) -> Self {
        let usual = WaitStyles { keyed: dialect == Dialect::Tagged, stacked: !dialect.has_tags() };
        Self { waits: if rank == 0 { usual } else { so_far }, reading, ..Self::default() }
    }

    /// Whether what a call takes may depend on later lines.
    pub(super) fn looks_ahead(&self) -> bool {
        self.keyed_tests || self.polls_unnamed || (self.waits.keyed && self.partial_waits)
    }

    /// `key` without the parts that only one of a request and its wait has.
    #[inline]
    pub fn blur(&self, rank: u32, key: Key) -> Key {
        let Key { source, destination, tag } = key;
        if tag < 0
            && source == destination
            && CollectiveKind::ALL.iter().any(|kind| kind.wait_tag() == tag)
        {
            Key { source: Peer::ANY, destination: Peer::ANY, tag }
        } else if destination.0 == rank
            && self.sourceless_tags.contains(&tag)
            && !self.named_sources.contains(&(source, tag))
        {
            Key { source: Peer::ANY, ..key }
        } else if self.tagless_ends.contains(&(source, destination)) {
            Key { tag: 0, ..key }
        } else if self.reading == KeyReading::Unordered {
            Key { source: source.min(destination), destination: source.max(destination), tag }
        } else {
            key
        }
    }
}
