//! One-sided communication: flows that need no receive, and the synchronisation around them.

use rustc_hash::FxHashMap;

use super::Fallible;
use super::ids::{MessageId, ProcessId};
use super::locks::{Claim, Locks};
use super::mailbox::{Context, Envelope};
use super::messages::{Messages, Side};
use super::observer::ActivityKind;
use super::requests::Handle;
use super::scheduler::{Moment, Scheduler};
use super::tasks::Caller;
use super::transit::{Message, State};
use super::transport::{Parcel, ReceiveCost};
use crate::trace::{Access, Mode, Peer, Request, WindowCall};
use crate::units::Bytes;

const POST_TAG: i32 = 0;
const COMPLETE_TAG: i32 = 1;

/// The accesses that a flush waits for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
struct Epoch {
    origin: ProcessId,
    window: u32,
    /// `None` for all targets.
    target: Option<ProcessId>,
}

impl Epoch {
    /// An access to one target counts in both of these.
    fn with_all_targets(self) -> [Self; 2] {
        [self, Self { target: None, ..self }]
    }
}

#[derive(Debug, Default)]
struct Unfinished {
    accesses: u32,
    flush: Option<Handle>,
}

#[derive(Debug, Default)]
pub(super) struct Windows {
    unfinished: FxHashMap<Epoch, Unfinished>,
    /// The epoch of each message of an access, and the size of the reply that it calls for.
    legs: FxHashMap<MessageId, (Epoch, Option<Bytes>)>,
    /// By job and window.
    locks: FxHashMap<(usize, u32), Locks>,
}

impl Windows {
    /// If `call` begins by waiting for the caller's accesses, makes the caller wait.
    pub fn flush(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        caller: Caller,
        window: u32,
        call: &WindowCall,
    ) {
        let target = match call {
            WindowCall::Flush(target) | WindowCall::Unlock(target) => *target,
            WindowCall::Fence | WindowCall::Complete(_) => None,
            _ => return,
        };
        let target = target.map(|rank| caller.first.plus(rank));
        if let Some(unfinished) =
            self.unfinished.get_mut(&Epoch { origin: caller.process, window, target })
        {
            unfinished.flush = Some(scheduler.block(caller.process.actor()));
        }
    }

    /// Does what comes after any flush, but for the barrier of a fence.
    pub fn perform(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        messages: &mut Messages<'_>,
        caller: Caller,
        window: u32,
        call: &WindowCall,
    ) -> Fallible<()> {
        let signals = Signals { caller, window };
        match call {
            WindowCall::Access(_, Peer::NULL, _) => {
                scheduler.actors[caller.process.actor()].requests.open_complete(caller.request);
            }
            WindowCall::Access(access, target, bytes) => {
                let target = caller.first.plus(target.0);
                let parcel = Parcel { source: caller.process, destination: target, bytes: *bytes };
                self.access(scheduler, messages, caller, window, *access, parcel)?;
            }
            WindowCall::Flush(_) | WindowCall::Fence => {}
            WindowCall::Post(origins) => signals.send(scheduler, messages, origins, POST_TAG)?,
            WindowCall::Start(targets) => {
                signals.receive(scheduler, messages, targets, POST_TAG)?
            }
            WindowCall::Complete(targets) => {
                signals.send(scheduler, messages, targets, COMPLETE_TAG)?
            }
            WindowCall::Wait(origins) => {
                signals.receive(scheduler, messages, origins, COMPLETE_TAG)?
            }
            WindowCall::Lock { .. } | WindowCall::Unlock(_) => {
                self.lock(scheduler, caller, window, call)
            }
        }
        Ok(())
    }

    /// Asks for a lock, or releases one.
    fn lock(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        caller: Caller,
        window: u32,
        call: &WindowCall,
    ) {
        let (locks, origin) = (self.locks.entry((caller.job, window)).or_default(), caller.process);
        let mut granted = Vec::new();
        let awaited = match *call {
            WindowCall::Lock { target: Some(rank), exclusive } => {
                let claim = if exclusive { Claim::Exclusive } else { Claim::Shared };
                locks.ask(origin, caller.first.plus(rank), claim, &mut granted);
                1
            }
            WindowCall::Unlock(target) => {
                locks.release(origin, target.map(|rank| caller.first.plus(rank)), &mut granted);
                0
            }
            _ => locks.ask_everywhere(origin),
        };
        (0..awaited).for_each(|_| _ = scheduler.block(origin.actor()));
        let now = scheduler.actors[origin.actor()].clock;
        for holder in granted {
            let handle = Handle { actor: holder.actor(), request: Request::Blocking };
            scheduler.complete(handle, ReceiveCost::default(), now);
        }
    }

    /// Each process that waits for a lock, with one that holds it.
    pub fn lock_waits(&self) -> impl Iterator<Item = (ProcessId, ProcessId)> {
        self.locks.values().flat_map(Locks::waits)
    }

    fn access(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        messages: &mut Messages<'_>,
        caller: Caller,
        window: u32,
        access: Access,
        parcel: Parcel,
    ) -> Fallible<()> {
        let (actor, bytes) = (caller.process.actor(), parcel.bytes);
        let (out, reply) = match access {
            Access::Put | Access::Accumulate => (bytes, None),
            Access::Get => (Bytes(0), Some(bytes)),
            Access::GetAccumulate | Access::FetchAndOp => (bytes, Some(bytes)),
            Access::CompareAndSwap => (Bytes(2 * bytes.0), Some(bytes)),
        };
        let epoch = Epoch { origin: caller.process, window, target: Some(parcel.destination) };
        for epoch in epoch.with_all_targets() {
            self.unfinished.entry(epoch).or_default().accesses += 1;
        }
        let (parcel, transport) = (Parcel { bytes: out, ..parcel }, &messages.transit.transport);
        let overlapped = transport.send_plan(parcel, Mode::Send).overlapped;
        scheduler.occupy(
            actor,
            transport.cost_before(parcel, Mode::Send, false),
            ActivityKind::Overhead,
        );

        let now = scheduler.actors[actor].clock;
        let receiver = Some(scheduler.open(actor, caller.request));
        let message =
            Message { receiver, ..Message::new(State::OneSided, parcel, caller.action, now) };
        let id = messages.transit.messages.insert(message);
        if let Some(watch) = &mut scheduler.watch {
            watch.post_send(id, actor, now.time, false);
        }
        self.legs.insert(id, (epoch, reply));
        messages.count_sent(parcel);
        messages.transit.launch(scheduler, id, now)?;
        scheduler.occupy(actor, overlapped, ActivityKind::Overhead);
        Ok(())
    }

    /// A leg of an access has arrived, at `at`.
    pub fn arrive(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        messages: &mut Messages<'_>,
        id: MessageId,
        at: Moment,
    ) -> Fallible<()> {
        let Some((epoch, reply)) = self.legs.remove(&id) else { return Ok(()) };
        let message = &mut messages.transit.messages[id];
        if let Some(bytes) = reply {
            let parcel = message.parcel.reply(bytes);
            message.parcel = parcel;
            self.legs.insert(id, (epoch, None));
            messages.count_sent(parcel);
            return messages.transit.launch(scheduler, id, at);
        }
        let mut complete = |handle| _ = scheduler.complete(handle, ReceiveCost::default(), at);
        message.receiver.into_iter().for_each(&mut complete);
        messages.transit.messages.release(id);
        for epoch in epoch.with_all_targets() {
            let unfinished = self.unfinished.entry(epoch).or_default();
            unfinished.accesses -= 1;
            if unfinished.accesses == 0 {
                unfinished.flush.into_iter().for_each(&mut complete);
                self.unfinished.remove(&epoch);
            }
        }
        Ok(())
    }
}

/// The empty messages with which origins and targets open and close an epoch.
#[derive(Clone, Copy)]
struct Signals {
    caller: Caller,
    window: u32,
}

impl Signals {
    fn side(self, rank: u32, tag: i32) -> Side {
        let Caller { process: source, first, action, .. } = self.caller;
        let context = Context::window(self.window);
        let envelope = Envelope { destination: first.plus(rank), source, context, tag };
        Side {
            actor: source.actor(),
            action,
            envelope,
            bytes: Bytes(0),
            request: Request::Blocking,
        }
    }

    fn send(
        self,
        scheduler: &mut Scheduler<'_>,
        messages: &mut Messages<'_>,
        ranks: &[u32],
        tag: i32,
    ) -> Fallible<()> {
        ranks.iter().try_for_each(|rank| {
            messages.send(scheduler, self.side(*rank, tag), Mode::BufferedSend)
        })
    }

    fn receive(
        self,
        scheduler: &mut Scheduler<'_>,
        messages: &mut Messages<'_>,
        ranks: &[u32],
        tag: i32,
    ) -> Fallible<()> {
        scheduler.collect(self.caller.process.actor());
        ranks.iter().try_for_each(|rank| {
            let side = self.side(*rank, tag);
            messages.receive(scheduler, Side { envelope: side.envelope.reversed(), ..side })
        })
    }
}
