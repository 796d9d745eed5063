//! Posting sends and receives, and matching them. `transit` takes over from the match.

use index_vec::IndexVec;
use rustc_hash::FxHashMap;

use super::Fallible;
use super::ids::{ActorId, MessageId, ProcessId};
use super::mailbox::{Envelope, Half, Mailbox, Meeting, Post, Scope};
use super::observer::ActivityKind;
use super::outcome::{ProcessAction, ReplayError};
use super::requests::Handle;
use super::scheduler::Scheduler;
use super::transit::{Message, State, Transit};
use super::transport::{Parcel, Protocol, ReceiveCost};
use crate::trace::{Mode, Request};
use crate::units::Bytes;

/// One side of a message, as an actor posts it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Side {
    pub actor: ActorId,
    pub action: u32,
    pub envelope: Envelope,
    /// The size of a send, or the room of a receive.
    pub bytes: Bytes,
    pub request: Request,
}

impl Side {
    #[inline(always)]
    pub fn parcel(&self) -> Parcel {
        let Envelope { source, destination, .. } = self.envelope;
        Parcel { source, destination, bytes: self.bytes }
    }
}

/// What one process has sent.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Sent {
    pub messages: u64,
    pub bytes: Bytes,
}

pub(super) struct Messages<'r> {
    pub transit: Transit<'r>,
    pub mailbox: Mailbox,
    pub sent: IndexVec<ProcessId, Sent>,
    /// The processes that wait for a send to be posted, with the pattern that it must fit.
    pub probes: FxHashMap<ProcessId, (Envelope, Handle)>,
    /// Which processes have wildcards; empty if none has.
    wildcards: IndexVec<ProcessId, bool>,
    refuses_truncation: bool,
}

impl<'r> Messages<'r> {
    pub fn new(
        transit: Transit<'r>,
        mut wildcards: IndexVec<ProcessId, bool>,
        refuses_truncation: bool,
    ) -> Self {
        let sent = index_vec::index_vec![Sent::default(); wildcards.len()];
        if !wildcards.contains(&true) {
            wildcards.clear();
        }
        let (mailbox, probes) = Default::default();
        Self { transit, mailbox, sent, probes, wildcards, refuses_truncation }
    }

    #[inline(always)]
    fn scope(&self, envelope: Envelope) -> Scope {
        match self.wildcards.get(envelope.destination) {
            Some(true) if envelope.context.is_user() => Scope::Wildcards,
            _ => Scope::Exact,
        }
    }

    #[inline(always)]
    pub fn count_sent(&mut self, parcel: Parcel) {
        let sent = &mut self.sent[parcel.source];
        sent.messages += 1;
        sent.bytes += parcel.bytes;
    }

    #[inline(always)]
    pub fn send(&mut self, scheduler: &mut Scheduler<'_>, side: Side, mode: Mode) -> Fallible<()> {
        let (Side { actor, action, envelope, request, .. }, parcel) = (side, side.parcel());
        let plan = self.transit.transport.send_plan(parcel, mode);
        let sender = if plan.is_detached {
            scheduler.actors[actor].requests.open_complete(request);
            None
        } else {
            Some(scheduler.open(actor, request))
        };
        let now = scheduler.actors[actor].clock;
        self.count_sent(parcel);
        scheduler.give_way(actor, 1);

        let goes_first =
            plan.protocol == Protocol::Eager && self.transit.transport.prefers_eager_data();
        let half = if goes_first { Half::EagerSend } else { Half::Send };
        let new = Message {
            sender,
            protocol: plan.protocol,
            ..Message::new(State::Waiting, parcel, action, now)
        };
        let post = Post { envelope, half, scope: self.scope(envelope) };
        let meeting = self.mailbox.meet(post, || self.transit.messages.insert(new));
        if let Some(watch) = &mut scheduler.watch {
            watch.post_send(meeting.message(), actor, now.time, matches!(meeting, Meeting::Met(_)));
            if let Meeting::Met(id) = meeting {
                watch.pair(id, parcel, plan.is_detached);
            }
        }
        match meeting {
            Meeting::Met(id) => {
                let message = &mut self.transit.messages[id];
                let Message {
                    parcel: Parcel { bytes: room, .. },
                    action: receive,
                    ready: received,
                    ..
                } = *message;
                message.parcel = parcel;
                message.protocol = plan.protocol;
                message.sender = sender;
                self.check_room(parcel, room, action, receive)?;
                self.transit.start_matched(scheduler, id, now, received)?;
            }
            Meeting::Filed(id) => {
                if !self.probes.is_empty() {
                    self.wake_prober(scheduler, parcel.destination, id);
                }
                self.transit.send_alone(scheduler, id, now)?;
            }
        }
        scheduler.occupy(actor, plan.overlapped, ActivityKind::Overhead);
        Ok(())
    }

    #[inline(always)]
    pub fn receive(&mut self, scheduler: &mut Scheduler<'_>, side: Side) -> Fallible<()> {
        let Side { actor, action, envelope, bytes: room, request } = side;
        let receiver = Some(scheduler.open(actor, request));
        let now = scheduler.actors[actor].clock;
        scheduler.give_way(actor, 1);

        let new = Message { receiver, ..Message::new(State::Waiting, side.parcel(), action, now) };
        let post = Post { envelope, half: Half::Receive, scope: self.scope(envelope) };
        let meeting = self.mailbox.meet(post, || self.transit.messages.insert(new));
        if let Some(watch) = &mut scheduler.watch {
            watch.post_receive(meeting.message(), actor, now.time);
            if let Meeting::Met(id) = meeting {
                let Message { parcel, sender, .. } = self.transit.messages[id];
                watch.pair(id, parcel, sender.is_none());
            }
        }
        let Meeting::Met(id) = meeting else { return Ok(()) };
        let message = &mut self.transit.messages[id];
        message.receiver = receiver;
        let Message { state, parcel, action: send, ready: sent, .. } = *message;
        self.check_room(parcel, room, send, action)?;
        if state == State::Waiting {
            return self.transit.start_matched(scheduler, id, sent, now);
        }
        scheduler
            .give_way(actor, u32::from(state == State::Arrived && request == Request::Blocking));
        self.transit.claim(scheduler, id, now)
    }

    /// `send` and `receive` are the actions that posted the two sides.
    #[inline(always)]
    fn check_room(&self, parcel: Parcel, room: Bytes, send: u32, receive: u32) -> Fallible<()> {
        if parcel.bytes <= room || !self.refuses_truncation {
            return Ok(());
        }
        Err(Box::new(ReplayError::Truncated {
            send: ProcessAction { process: parcel.source.raw(), action: send },
            receive: ProcessAction { process: parcel.destination.raw(), action: receive },
            sent: parcel.bytes,
            room,
        }))
    }

    /// Whether a send that fits `pattern` has been posted, and not yet received.
    pub fn is_announced(&self, pattern: Envelope) -> bool {
        self.mailbox.has_send(pattern, self.scope(pattern))
    }

    /// Makes the destination of `pattern` wait until a send that fits it has been posted.
    pub fn probe(&mut self, scheduler: &mut Scheduler<'_>, pattern: Envelope) {
        if !self.is_announced(pattern) {
            let process = pattern.destination;
            self.probes.insert(process, (pattern, scheduler.block(process.actor())));
        }
    }

    /// The send `id` to `process` has found no receive.
    fn wake_prober(&mut self, scheduler: &mut Scheduler<'_>, process: ProcessId, id: MessageId) {
        if let Some(&(pattern, handle)) = self.probes.get(&process)
            && self.is_announced(pattern)
        {
            self.probes.remove(&process);
            scheduler.complete(handle, ReceiveCost::default(), self.transit.messages[id].ready);
        }
    }
}
