//! Every receive needs a message that fits it, and every message a receive.
//!
//! Between two ranks, the k-th send with a tag meets the k-th receive with that tag, on any
//! platform. Wildcards break that rule, so where a rank has them, messages are only counted.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use crate::trace::action::{ANY_TAG, ActionId, Peer};
use crate::trace::error::{Fault, TraceProblem};
use crate::trace::options::Dialect;
use crate::trace::whole::Trace;
use crate::units::Bytes;

/// Sorts the channels into one rank on one communicator together, the wildcards last.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
struct Channel {
    destination: u32,
    communicator: u32,
    source: Peer,
    any_tag: bool,
    tag: i32,
}

/// The calls on one channel, as (index of the action, bytes).
#[derive(Debug, Default)]
struct Calls {
    sends: Vec<(u32, Bytes)>,
    receives: Vec<(u32, Bytes)>,
    /// How many of the sends a wildcard takes.
    absorbed: usize,
}

impl Calls {
    fn spare(&self) -> usize {
        self.sends.len().saturating_sub(self.receives.len()) - self.absorbed
    }
}

/// Sizes that do not fit, receives that nothing matches, and messages that nothing receives.
pub fn message_faults(trace: &Trace) -> Vec<Fault> {
    let mut channels = FxHashMap::<Channel, Calls>::default();
    trace.for_each_transfer(|action, transfer| {
        let (source, destination) = match (transfer.peer, transfer.mode.receives()) {
            (Peer::NULL, _) => return,
            (source, true) => (source, action.rank),
            (Peer(destination), false) => (Peer(action.rank), destination),
        };
        let any_tag = transfer.mode.receives() && transfer.tag == ANY_TAG;
        let channel = Channel {
            destination,
            communicator: transfer.communicator,
            source,
            any_tag,
            tag: transfer.tag,
        };
        let calls = channels.entry(channel).or_default();
        let side = if transfer.mode.receives() { &mut calls.receives } else { &mut calls.sends };
        side.push((action.index, transfer.bytes));
    });
    let mut channels: Vec<(Channel, Calls)> = channels.into_iter().collect();
    channels.sort_unstable_by_key(|(channel, _)| *channel);
    let mut faults = Vec::new();
    for mailbox in channels.chunk_by_mut(|(a, _), (b, _)| {
        (a.destination, a.communicator) == (b.destination, b.communicator)
    }) {
        check_mailbox(trace.dialect(), mailbox, &mut faults);
    }
    // A message that nobody takes is the mildest fault, and often the echo of another.
    faults.sort_by_key(|fault| matches!(*fault.error.problem, TraceProblem::UnmatchedSends { .. }));
    faults
}

fn is_wildcard(channel: &Channel) -> bool {
    channel.any_tag || channel.source == Peer::ANY
}

fn check_mailbox(dialect: Dialect, mailbox: &mut [(Channel, Calls)], faults: &mut Vec<Fault>) {
    let has_wildcards = mailbox.iter().any(|(channel, _)| is_wildcard(channel));
    // With both kinds of half-open receive, counting cannot say which takes what.
    let is_tangled =
        mailbox.iter().any(|(channel, _)| channel.any_tag && channel.source != Peer::ANY)
            && mailbox.iter().any(|(channel, _)| !channel.any_tag && channel.source == Peer::ANY);
    let missing = if has_wildcards { absorb(mailbox) } else { BTreeMap::new() };
    let sent: usize = mailbox.iter().map(|(_, calls)| calls.sends.len()).sum();
    let is_balanced = sent == mailbox.iter().map(|(_, calls)| calls.receives.len()).sum::<usize>();
    let is_sure = !(is_tangled && is_balanced);

    for (channel, calls) in &*mailbox {
        let (sender, receiver) = (channel.source.0, channel.destination);
        let at = |rank, (index, _): (u32, Bytes)| ActionId { rank, index };
        if !has_wildcards
            && let Some((send, receive)) =
                calls.sends.iter().zip(&calls.receives).find(|(send, receive)| send.1 > receive.1)
        {
            let problem =
                TraceProblem::Truncated { sender, receiver, sent: send.1, room: receive.1 };
            faults.push(Fault::new(problem, [at(sender, *send), at(receiver, *receive)]));
        }
        let unmatched = match is_wildcard(channel) {
            true => missing.get(channel).copied().filter(|_| is_sure).unwrap_or(0),
            false => calls.receives.len().saturating_sub(calls.sends.len()),
        };
        if unmatched > 0 {
            let source =
                channel.source.rank().map_or("any rank".to_owned(), |rank| format!("rank {rank}"));
            let from = match (dialect.has_tags(), channel.any_tag) {
                (true, false) => format!("{source} with tag {}", channel.tag),
                _ => source,
            };
            let problem =
                TraceProblem::UnmatchedReceives { rank: receiver, from, count: unmatched as u64 };
            let help = match dialect {
                Dialect::Tagged => {
                    "the sender's file may be cut off; and SimGrid records neither MPI_Cancel nor an MPI_Sendrecv with MPI_PROC_NULL"
                }
                _ => "the sender's file may be missing or cut off",
            };
            faults.push(Fault::new(
                problem.help(help),
                [at(receiver, calls.receives[calls.receives.len() - unmatched])],
            ));
        }
        if calls.spare() > 0 && is_sure {
            let problem = TraceProblem::UnmatchedSends {
                rank: sender,
                to: receiver,
                tag: channel.tag,
                count: calls.spare() as u64,
            };
            faults.push(Fault::new(
                problem,
                [at(sender, calls.sends[calls.sends.len() - calls.spare()])],
            ));
        }
    }
}

/// Hands spare sends to the wildcards, the choosiest first. Returns how many each still lacks.
fn absorb(mailbox: &mut [(Channel, Calls)]) -> BTreeMap<Channel, usize> {
    let wildcards = mailbox.iter().filter(|(channel, _)| is_wildcard(channel));
    let mut missing: BTreeMap<Channel, usize> =
        wildcards.map(|(channel, calls)| (*channel, calls.receives.len())).collect();
    for (any_source, any_tag) in [(false, true), (true, false), (true, true)] {
        for (channel, calls) in
            mailbox.iter_mut().filter(|(channel, _)| !any_tag || channel.tag >= 0)
        {
            let source = if any_source { Peer::ANY } else { channel.source };
            let tag = if any_tag { ANY_TAG } else { channel.tag };
            if let Some(wanted) = missing.get_mut(&Channel { source, any_tag, tag, ..*channel }) {
                let taken = calls.spare().min(*wanted);
                calls.absorbed += taken;
                *wanted -= taken;
            }
        }
    }
    missing
}
