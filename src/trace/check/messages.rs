//! Every receive needs a message that fits it, and every message a receive.
//!
//! Between two ranks, the k-th send with a tag meets the k-th receive with that tag, on any
//! platform. Wildcards break that rule, so where a rank has them, messages are only counted.

use std::collections::BTreeMap;

use super::channels::{Calls, Channel, Tail, first_calls, uneven_channels};
use crate::trace::action::{ANY_TAG, Peer};
use crate::trace::error::{Fault, TraceError, TraceProblem};
use crate::trace::options::Dialect;
use crate::trace::whole::Trace;

/// Sizes that do not fit, receives that nothing matches, and messages that nothing receives.
pub fn message_faults(trace: &Trace) -> Vec<Fault> {
    let mut channels = uneven_channels(trace);
    let misfit_of = |(channel, calls): &(Channel, Calls)| Some((*channel, misfit(calls)?));
    let mut faults: Vec<(Channel, Fault)> = channels.iter().filter_map(misfit_of).collect();
    let mut tails = Vec::new();
    let mailbox = |channel: &Channel| (channel.destination, channel.communicator);
    for channels in channels.chunk_by_mut(|(a, _), (b, _)| mailbox(a) == mailbox(b)) {
        tails.extend(unmatched(channels));
    }
    for (tail, first) in tails.iter().zip(first_calls(trace, &tails)) {
        faults.push((
            tail.channel,
            Fault::new(error_of(tail, trace.dialect()), Vec::from_iter(first)),
        ));
    }
    // A message that nobody takes is the mildest fault, and often the echo of another.
    faults.sort_by_key(|(channel, fault)| {
        (matches!(*fault.error.problem, TraceProblem::UnmatchedSends { .. }), *channel)
    });
    let faults = faults.into_iter().map(|(_, fault)| fault).collect();
    trace.check_storage().map_or_else(|error| vec![error.into()], |()| faults)
}

fn misfit(calls: &Calls) -> Option<Fault> {
    let ((send, sent), (receive, room)) = calls.misfit?;
    let problem = TraceProblem::Truncated { sender: send.rank, receiver: receive.rank, sent, room };
    Some(Fault::new(problem, [send, receive]))
}

/// The calls into one rank on one communicator that are sure to have no match.
fn unmatched(mailbox: &mut [(Channel, Calls)]) -> impl Iterator<Item = Tail> {
    // With both kinds of half-open receive, counting cannot say which takes what.
    let is_tangled =
        mailbox.iter().any(|(channel, _)| channel.any_tag && channel.source != Peer::ANY)
            && mailbox.iter().any(|(channel, _)| !channel.any_tag && channel.source == Peer::ANY);
    let is_balanced = mailbox.iter().map(|(_, calls)| calls.surplus).sum::<i64>() == 0;
    absorb(mailbox);
    mailbox.iter().filter_map(move |&(channel, Calls { surplus, .. })| {
        let is_sure = !(is_tangled && is_balanced) || (surplus < 0 && !channel.is_wildcard());
        let tail = Tail { channel, receives: surplus < 0, calls: surplus.unsigned_abs() };
        (surplus != 0 && is_sure).then_some(tail)
    })
}

/// Hands spare sends to the wildcards, the choosiest first.
fn absorb(mailbox: &mut [(Channel, Calls)]) {
    let wildcards: BTreeMap<Channel, usize> = (mailbox.iter().enumerate())
        .filter(|(_, (channel, _))| channel.is_wildcard())
        .map(|(place, (channel, _))| (*channel, place))
        .collect();
    for (any_source, any_tag) in [(false, true), (true, false), (true, true)] {
        for place in 0..mailbox.len() {
            let (channel, Calls { surplus, .. }) = mailbox[place];
            let source = if any_source { Peer::ANY } else { channel.source };
            let tag = if any_tag { ANY_TAG } else { channel.tag };
            if surplus > 0
                && (!any_tag || channel.tag >= 0)
                && let Some(&wildcard) = wildcards.get(&Channel { source, any_tag, tag, ..channel })
            {
                let taken = surplus.min(-mailbox[wildcard].1.surplus);
                mailbox[place].1.surplus -= taken;
                mailbox[wildcard].1.surplus += taken;
            }
        }
    }
}

fn error_of(tail: &Tail, dialect: Dialect) -> TraceError {
    let Channel { destination, source, any_tag, tag, .. } = tail.channel;
    let count = tail.calls;
    if !tail.receives {
        return TraceProblem::UnmatchedSends { rank: source.0, to: destination, tag, count }.into();
    }
    let mut from = source.rank().map_or("any rank".to_owned(), |rank| format!("rank {rank}"));
    if dialect.has_tags() && !any_tag {
        from = format!("{from} with tag {tag}");
    }
    TraceProblem::UnmatchedReceives { rank: destination, from, count }.help(match dialect {
        Dialect::Tagged => {
            "the sender's file may be cut off; and SimGrid records neither MPI_Cancel nor an \
             MPI_Sendrecv with MPI_PROC_NULL"
        }
        _ => "the sender's file may be missing or cut off",
    })
}
