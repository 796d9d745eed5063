//! Sets the sends of a trace against its receives, channel by channel.
//!
//! The ranks are followed side by side, and none gets far ahead of its partners. A channel whose
//! calls all have their match is forgotten, so memory follows what is in flight.

use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use rustc_hash::FxHashMap;

use crate::trace::action::{ANY_TAG, ActionId, Peer, Transfer};
use crate::trace::whole::Trace;
use crate::units::Bytes;

/// How many unmatched calls a rank may have before it waits, until no rank can go on that way.
const FIRST_ALLOWANCE: usize = 64;
/// Past this many, messages that do not fit are not worth listing.
const MOST_MISFITS: usize = 1000;

/// Sorts the channels into one rank on one communicator together, the wildcards last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Channel {
    pub destination: u32,
    pub communicator: u32,
    pub source: Peer,
    pub any_tag: bool,
    pub tag: i32,
}

impl Channel {
    /// That of a call of `rank`, unless the call has no peer.
    pub fn of(rank: u32, transfer: &Transfer) -> Option<Self> {
        let Transfer { mode, peer, tag, communicator, .. } = *transfer;
        let (source, destination) =
            if mode.receives() { (peer, rank) } else { (Peer(rank), peer.0) };
        let any_tag = mode.receives() && tag == ANY_TAG;
        (peer != Peer::NULL).then_some(Self { destination, communicator, source, any_tag, tag })
    }

    pub fn is_wildcard(&self) -> bool {
        self.any_tag || self.source == Peer::ANY
    }
}

/// A send or a receive, with its size or its room.
pub(super) type End = (ActionId, Bytes);

/// What is left of the calls on one channel.
#[derive(Debug, Default)]
pub(super) struct Calls {
    /// Sends less receives.
    pub surplus: i64,
    /// The first send that is too large, and its receive.
    pub misfit: Option<(End, End)>,
    /// Those of the surplus, oldest first. Where the receiver has wildcards, they are only counted.
    unmatched: VecDeque<End>,
}

struct Matcher<'t> {
    trace: &'t Trace,
    channels: FxHashMap<Channel, Calls>,
    misfits: usize,
    /// By rank, how many of its calls are in queues.
    unmatched: Vec<usize>,
    allowance: usize,
    ready: Vec<u32>,
}

/// The channels on which something is left or does not fit, in order.
pub(super) fn uneven_channels(trace: &Trace) -> Vec<(Channel, Calls)> {
    let mut cursors: Vec<_> = (0..trace.ranks()).map(|rank| trace.cursor(rank)).collect();
    let mut matcher = Matcher {
        trace,
        channels: FxHashMap::default(),
        misfits: 0,
        unmatched: vec![0; cursors.len()],
        allowance: FIRST_ALLOWANCE,
        ready: (0..trace.ranks()).rev().collect(),
    };
    while !matcher.ready.is_empty() {
        while let Some(rank) = matcher.ready.pop() {
            let cursor = &mut cursors[rank as usize];
            while !matcher.must_wait(rank)
                && let Some(action) = cursor.next()
            {
                let id = ActionId { rank, index: cursor.index() };
                action.for_each_transfer(|transfer| matcher.add(id, transfer));
            }
        }
        matcher.ready = (0..trace.ranks()).filter(|rank| matcher.must_wait(*rank)).collect();
        matcher.allowance *= 2;
    }
    let mut channels = Vec::from_iter(matcher.channels);
    channels.sort_unstable_by_key(|(channel, _)| *channel);
    channels
}

impl Matcher<'_> {
    fn must_wait(&self, rank: u32) -> bool {
        self.unmatched[rank as usize] >= self.allowance
    }

    fn add(&mut self, action: ActionId, transfer: &Transfer) {
        let Some(channel) = Channel::of(action.rank, transfer) else { return };
        let mut entry = match self.channels.entry(channel) {
            Entry::Occupied(entry) => entry,
            Entry::Vacant(entry) => entry.insert_entry(Calls::default()),
        };
        let (calls, end) = (entry.get_mut(), (action, transfer.bytes));
        let step = if transfer.mode.receives() { -1 } else { 1 };
        let has_match = calls.surplus.signum() == -step;
        calls.surplus += step;
        if has_match && let Some(other) = calls.unmatched.pop_front() {
            let (send, receive) = if step > 0 { (end, other) } else { (other, end) };
            if send.1 > receive.1 && calls.misfit.is_none() && self.misfits < MOST_MISFITS {
                calls.misfit = Some((send, receive));
                self.misfits += 1;
            }
            let unmatched = &mut self.unmatched[other.0.rank as usize];
            if *unmatched == self.allowance {
                self.ready.push(other.0.rank);
            }
            *unmatched -= 1;
        } else if !self.trace.has_wildcards(channel.destination) {
            calls.unmatched.push_back(end);
            self.unmatched[action.rank as usize] += 1;
        }
        if calls.surplus == 0 && calls.misfit.is_none() {
            entry.remove();
        }
    }
}

/// The last calls of one side of a channel.
#[derive(Debug, Clone, Copy)]
pub(super) struct Tail {
    pub channel: Channel,
    pub receives: bool,
    pub calls: u64,
}

/// The first call of each tail. One pass counts the calls, and another finds them.
pub(super) fn first_calls(trace: &Trace, tails: &[Tail]) -> Vec<Option<ActionId>> {
    let mut firsts = vec![None; tails.len()];
    let places: FxHashMap<_, _> = tails
        .iter()
        .enumerate()
        .map(|(place, tail)| ((tail.channel, tail.receives), place))
        .collect();
    if places.is_empty() {
        return firsts;
    }
    let place_of = |action: ActionId, transfer: &Transfer| {
        places.get(&(Channel::of(action.rank, transfer)?, transfer.mode.receives())).copied()
    };
    let mut left = vec![0; tails.len()];
    trace.for_each_transfer(|action, transfer| {
        place_of(action, transfer).inspect(|place| left[*place] += 1);
    });
    trace.for_each_transfer(|action, transfer| {
        if let Some(place) = place_of(action, transfer) {
            if left[place] == tails[place].calls {
                firsts[place] = Some(action);
            }
            left[place] -= 1;
        }
    });
    firsts
}
