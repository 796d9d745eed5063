//! One operation, with its peers as ranks of the job and its handles as the trace's ids.

use super::Impossible;
use super::call::{Collective, Message, Operation, Peer, Root, Sharing, Synchronisation};
use super::scopes::Scope;
use crate::trace::{
    self, Buffer, CollectiveCall, CollectiveKind, Direction, FileAccess, Mode, Transfer, WindowCall,
};
use crate::units::Bytes;

/// The call of `operation` by rank `caller` of the job. A neighbourhood collective has none: it is
/// its [`messages`].
pub(super) fn call(
    operation: Operation,
    scope: &Scope,
    caller: u32,
    request: trace::Request,
) -> Result<trace::Call, Impossible> {
    Ok(match operation {
        Operation::Message(mode, message) => {
            trace::Call::Message(transfer(mode, message, scope)?, request)
        }
        Operation::Exchange { sent, received } => trace::Call::Exchange {
            send: transfer(Mode::Send, sent, scope)?,
            receive: transfer(Mode::Receive, received, scope)?,
            request,
        },
        Operation::Collective(call) => {
            trace::Call::Collective(Box::new(collective(call, scope, caller)?), request)
        }
        Operation::Neighbours { .. } => trace::Call::Ignored,
        Operation::Access { access, target, bytes } => {
            let access = WindowCall::Access(access, scope.in_job(target)?, Bytes(bytes));
            let blocks = request == trace::Request::Blocking;
            let request = if blocks { trace::Request::Dropped } else { request };
            trace::Call::OneSided(scope.id, access, request)
        }
        Operation::File { direction, sharing, bytes } => {
            let communicator = (sharing == Sharing::Collective).then_some(scope.id);
            trace::Call::File(FileAccess { direction, bytes: Bytes(bytes), communicator }, request)
        }
    })
}

/// The messages of a neighbourhood collective that have a peer.
pub(super) fn messages(
    received: Vec<Message>,
    sent: Vec<Message>,
) -> impl Iterator<Item = Operation> {
    let receives = received.into_iter().map(|message| (Mode::Receive, message));
    let all = receives.chain(sent.into_iter().map(|message| (Mode::Send, message)));
    all.filter(|(_, message)| message.envelope.peer != Peer::Null)
        .map(|(mode, message)| Operation::Message(mode, message))
}

pub(super) fn transfer(
    mode: Mode,
    message: Message,
    scope: &Scope,
) -> Result<Transfer, Impossible> {
    let peer = scope.in_job(message.envelope.peer)?;
    let tag = if peer == trace::Peer::NULL { 0 } else { message.envelope.tag };
    Ok(Transfer { mode, peer, tag, communicator: scope.id, bytes: Bytes(message.bytes) })
}

pub(super) fn barrier(scope: &Scope) -> trace::Call {
    let barrier = CollectiveCall::new(CollectiveKind::Barrier, scope.id);
    trace::Call::Collective(Box::new(barrier), trace::Request::Blocking)
}

/// What opening or closing a file costs: all its ranks meet, and ask the file system.
pub(super) fn empty_write(scope: &Scope) -> trace::Call {
    let (direction, communicator) = (Direction::Write, Some(scope.id));
    let access = FileAccess { direction, bytes: Bytes(0), communicator };
    trace::Call::File(access, trace::Request::Blocking)
}

/// Nothing if the target is `MPI_PROC_NULL`.
pub(super) fn synchronisation(
    call: Synchronisation,
    scope: &Scope,
) -> Result<Option<trace::Call>, Impossible> {
    use Synchronisation::{Complete, Fence, Flush, Lock, Post, Start, Unlock, Wait};
    let in_job = |target: Option<Peer>| {
        target.map(|peer| scope.in_job(peer)?.rank().ok_or(Impossible::NoTarget)).transpose()
    };
    let call = match call {
        Flush(Some(Peer::Null)) | Unlock(Some(Peer::Null)) => return Ok(None),
        Lock { target: Some(Peer::Null), .. } => return Ok(None),
        Fence => WindowCall::Fence,
        Flush(target) => WindowCall::Flush(in_job(target)?),
        Lock { target, exclusive } => WindowCall::Lock { target: in_job(target)?, exclusive },
        Unlock(target) => WindowCall::Unlock(in_job(target)?),
        Post(origins) => WindowCall::Post(origins.into()),
        Start(targets) => WindowCall::Start(targets.into()),
        Complete => WindowCall::Complete(Box::default()),
        Wait => WindowCall::Wait(Box::default()),
    };
    Ok(Some(trace::Call::OneSided(scope.id, call, trace::Request::Blocking)))
}

fn collective(call: Collective, scope: &Scope, caller: u32) -> Result<CollectiveCall, Impossible> {
    use CollectiveKind::*;
    let Collective { kind, unit, count, incoming, counts, received, in_place, .. } = call;
    let root = match call.root {
        _ if !matches!(kind, Bcast | Reduce | Gather | Gatherv | Scatter | Scatterv) => None,
        Root::Rank(root) => Some(scope.in_job(Peer::Rank(root))?),
        Root::Caller => Some(trace::Peer(caller)),
        Root::Bystander => Some(trace::Peer::NULL),
    };
    // A trace has no elements without a size, so any number of those are none of one byte.
    let block = |count| if unit == 0 { Buffer::block(0, 1) } else { Buffer::block(count, unit) };
    let list = |counts: Vec<u64>| match unit {
        0 => Buffer::list(vec![0; counts.len()], 1),
        _ => Buffer::list(counts, unit),
    };
    let (sent, received) = match kind {
        Barrier => (Buffer::default(), Buffer::default()),
        Bcast | Reduce | Allreduce | Scan | Exscan | ReduceScatterBlock => {
            (block(count), Buffer::default())
        }
        ReduceScatter => (list(counts), Buffer::default()),
        Gather | Scatter | Allgather | Alltoall => (block(count), block(incoming)),
        Gatherv => (block(count), list(received)),
        Scatterv => (list(counts), block(count)),
        Allgatherv => (block(count), list(counts)),
        Alltoallv => (list(counts), list(received)),
    };
    Ok(CollectiveCall { root, sent, received, in_place, ..CollectiveCall::new(kind, scope.id) })
}
