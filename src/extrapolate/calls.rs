//! The parts of a call that depend on the number of ranks.

use std::io;

use crate::trace::{Call, CallSink, Declaration, Peer, Trace, Transfer, WindowCall};

/// Gives `visit` each call of a rank, and the id of its site.
pub(super) fn for_each_call(
    trace: &Trace,
    rank: u32,
    visit: impl FnMut(Call, Option<u32>),
) -> io::Result<()> {
    struct Visitor<F>(F);

    impl<F: FnMut(Call, Option<u32>)> CallSink for Visitor<F> {
        fn put(&mut self, call: &Call, site: Option<u32>) -> io::Result<()> {
            (self.0)(call.clone(), site);
            Ok(())
        }
    }

    trace.calls(rank, &mut Visitor(visit))
}

/// Gives `visit` each rank that the call names as a peer, that of a send first.
pub(super) fn for_each_peer(call: &mut Call, mut visit: impl FnMut(&mut u32)) {
    let mut if_rank = |peer: &mut Peer| {
        if peer.rank().is_some() {
            visit(&mut peer.0);
        }
    };
    match call {
        Call::Message(transfer, _) | Call::Probe(transfer) => if_rank(&mut transfer.peer),
        Call::Exchange { send, receive, .. } => {
            if_rank(&mut send.peer);
            if_rank(&mut receive.peer);
        }
        Call::OneSided(_, call, _) => match call {
            WindowCall::Access(_, target, _) => if_rank(target),
            WindowCall::Flush(target)
            | WindowCall::Lock { target, .. }
            | WindowCall::Unlock(target) => target.iter_mut().for_each(visit),
            WindowCall::Post(group)
            | WindowCall::Start(group)
            | WindowCall::Complete(group)
            | WindowCall::Wait(group) => group.iter_mut().for_each(visit),
            WindowCall::Fence => {}
        },
        _ => {}
    }
}

/// The communicator that a call needs.
pub(super) fn scope(call: &Call) -> Option<u32> {
    match call {
        Call::Message(transfer, _)
        | Call::Probe(transfer)
        | Call::Exchange { send: transfer, .. } => Some(transfer.communicator),
        Call::Collective(call, _) => Some(call.communicator),
        Call::File(access, _) => access.communicator,
        Call::Declare(declaration) => match **declaration {
            Declaration::Window { communicator, .. } => Some(communicator),
            _ => None,
        },
        _ => None,
    }
}

/// The message that a call sends to a rank.
pub(super) fn sent(call: &Call) -> Option<&Transfer> {
    match call {
        Call::Message(send, _) | Call::Exchange { send, .. } => {
            Some(send).filter(|send| !send.mode.receives() && send.peer.rank().is_some())
        }
        _ => None,
    }
}
