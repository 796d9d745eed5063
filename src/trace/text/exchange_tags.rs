//! SimGrid records `sendRecv` without its tags. Tag 0 serves while such calls meet one another. A
//! half that meets a plain send or receive takes the tag which that call would leave unmatched.

use std::collections::BTreeMap;

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use crate::trace::action::{ANY_TAG, ActionId, Operation, Peer};
use crate::trace::assemble::ExchangeTags;
use crate::trace::whole::Trace;

/// One end of a message: a plain call with its tag, or half of a `sendRecv`.
#[derive(Debug, Clone, Copy)]
enum End {
    Plain(i32),
    Half(ActionId),
}

/// The ends between one source and one destination, in the order of their programs.
#[derive(Debug, Default)]
struct Channel {
    sends: Vec<End>,
    receives: Vec<End>,
}

/// The tags of the calls that need any but 0.
pub(super) fn infer(trace: &Trace) -> FxHashMap<ActionId, ExchangeTags> {
    let mut tags = FxHashMap::<ActionId, ExchangeTags>::default();
    if plain_calls_cancel_out(trace) {
        return tags;
    }
    let mut balance = FxHashMap::<(Peer, u32, i32), i64>::default();
    let mut has_halves = FxHashSet::default();
    for_each_end(trace, |source, destination, receives, end| match end {
        End::Plain(tag) => {
            *balance.entry((source, destination, tag)).or_default() += if receives { -1 } else { 1 }
        }
        End::Half(_) => _ = has_halves.insert(destination),
    });
    // Where the plain calls match one another, there is nothing to work out.
    let uneven = balance
        .iter()
        .filter(|((_, destination, _), spare)| **spare != 0 && has_halves.contains(destination));
    let mut mailboxes: FxHashMap<u32, BTreeMap<Peer, Channel>> =
        uneven.map(|((_, destination, _), _)| (*destination, BTreeMap::new())).collect();
    if mailboxes.is_empty() {
        return tags;
    }
    for_each_end(trace, |source, destination, receives, end| {
        if let Some(channel) =
            mailboxes.get_mut(&destination).map(|mailbox| mailbox.entry(source).or_default())
        {
            if receives { &mut channel.receives } else { &mut channel.sends }.push(end);
        }
    });
    for mut mailbox in mailboxes.into_values() {
        let open = mailbox.remove(&Peer::ANY).unwrap_or_default().receives;
        let mut pairs = pair_with_wildcards(&mut mailbox, open);
        pairs.extend(mailbox.into_values().flat_map(Channel::pairs));
        for pair in pairs {
            match pair {
                (End::Plain(tag), End::Half(action)) => {
                    tags.entry(action).or_default().receive = tag
                }
                (End::Half(action), End::Plain(tag)) if tag != ANY_TAG => {
                    tags.entry(action).or_default().send = tag
                }
                _ => {}
            }
        }
    }
    tags
}

/// Whether the plain sends and receives match one another, as they mostly do. A sum of hashes tells
/// that without keeping any of them.
fn plain_calls_cancel_out(trace: &Trace) -> bool {
    let mut sum = 0u64;
    for_each_end(trace, |source, destination, receives, end| {
        if let End::Plain(tag) = end {
            let hash =
                xxh3_64([source.0, destination, tag as u32].map(u32::to_le_bytes).as_flattened());
            sum = if receives { sum.wrapping_sub(hash) } else { sum.wrapping_add(hash) };
        }
    });
    sum == 0
}

/// Takes out of each channel the sends that only a receive from any source can take.
fn pair_with_wildcards(mailbox: &mut BTreeMap<Peer, Channel>, open: Vec<End>) -> Vec<(End, End)> {
    let mut wanted = balance([], open.iter().copied());
    let mut left_over = Vec::new();
    // First the plain sends that a plain wildcard asks for; then halves; then any spare send.
    for round in 0..3 {
        for channel in mailbox.values_mut() {
            let mut surplus = channel.sends.len().saturating_sub(channel.receives.len());
            let mut spare =
                balance(channel.sends.iter().copied(), channel.receives.iter().copied());
            channel.sends.retain(|send| {
                let goes = surplus > 0
                    && match (round, *send) {
                        (0, End::Plain(tag)) => {
                            spare[&tag] > 0
                                && (use_up(&mut wanted, tag, -1)
                                    || use_up(&mut wanted, ANY_TAG, -1))
                                && use_up(&mut spare, tag, 1)
                        }
                        (1, End::Half(_)) => true,
                        (2, End::Plain(tag)) => use_up(&mut spare, tag, 1),
                        _ => false,
                    };
                surplus -= usize::from(goes);
                left_over.extend((goes && round > 0).then_some(*send));
                !goes
            });
        }
    }
    let has_plain = left_over.iter().any(|send| matches!(send, End::Plain(_)));
    let (halves, plain): (Vec<End>, Vec<End>) =
        open.into_iter().partition(|end| matches!(end, End::Half(_)));
    let unserved = plain
        .into_iter()
        .filter(|end| matches!(end, End::Plain(tag) if use_up(&mut wanted, *tag, -1)));
    let open_halves =
        halves.into_iter().filter(|_| has_plain).map(|half| (End::Plain(ANY_TAG), half));
    left_over.into_iter().zip(unserved).chain(open_halves).collect()
}

impl Channel {
    /// The ends that meet, if they can all be paired up.
    fn pairs(mut self) -> Vec<(End, End)> {
        let mut spare = balance(self.sends.iter().copied(), self.receives.iter().copied());
        if self.sends.len() != self.receives.len() || spare.values().all(|spare| *spare == 0) {
            return Vec::new();
        }
        // Messages mostly meet in order. If that leaves plain calls unmatched, only the spare ones
        // are set against the halves.
        let both_plain = self
            .sends
            .iter()
            .copied()
            .zip(self.receives.iter().copied())
            .filter(|pair| matches!(pair, (End::Plain(_), End::Plain(_))));
        if balance(both_plain.clone().map(|pair| pair.0), both_plain.map(|pair| pair.1))
            .values()
            .any(|spare| *spare != 0)
        {
            for (ends, sign) in [(&mut self.sends, 1), (&mut self.receives, -1)] {
                ends.retain(
                    |end| !matches!(end, End::Plain(tag) if !use_up(&mut spare, *tag, sign)),
                );
            }
        }
        self.sends.into_iter().zip(self.receives).collect()
    }
}

/// Plain sends less plain receives, by tag.
fn balance(
    sends: impl IntoIterator<Item = End>,
    receives: impl IntoIterator<Item = End>,
) -> FxHashMap<i32, i64> {
    let mut spare = FxHashMap::default();
    for (end, step) in
        sends.into_iter().map(|end| (end, 1)).chain(receives.into_iter().map(|end| (end, -1)))
    {
        if let End::Plain(tag) = end {
            *spare.entry(tag).or_default() += step;
        }
    }
    spare
}

/// Takes one spare send (`sign` 1) or receive (-1) of `tag` off a balance, if it has one.
fn use_up(balance: &mut FxHashMap<i32, i64>, tag: i32, sign: i64) -> bool {
    balance
        .get_mut(&tag)
        .filter(|spare| spare.signum() == sign)
        .map(|spare| *spare -= sign)
        .is_some()
}

/// Visits each end of a message with its source, its destination, and whether it receives.
fn for_each_end(trace: &Trace, mut visit: impl FnMut(Peer, u32, bool, End)) {
    for rank in 0..trace.ranks() {
        for (index, action) in (0..).zip(trace.cursor(rank)) {
            let is_half = matches!(action.operation(), Some(Operation::Exchange { .. }));
            action.for_each_transfer(|transfer| {
                let end = if is_half {
                    End::Half(ActionId { rank, index })
                } else {
                    End::Plain(transfer.tag)
                };
                match (transfer.peer, transfer.mode.receives()) {
                    (Peer::NULL, _) => {}
                    (source, true) => visit(source, rank, true, end),
                    (Peer(destination), false) => visit(Peer(rank), destination, false, end),
                }
            });
        }
    }
}
