//! The life of a message: posting, matching, its flow, and telling both ends.
//!
//! | Protocol | The flow starts | The send is complete |
//! | --- | --- | --- |
//! | eager | when the send is posted | at once |
//! | detached | when both sides are posted | at once |
//! | rendezvous | when both sides are posted | when the flow ends |

use super::actor::Handle;
use super::mailbox::{Context, Envelope, Post};
use super::{ActivityKind, Fallible, ProcessAction, Replay, ReplayError, Turn};
use crate::engine::slab::NONE;
use crate::model::Overheads;
use crate::trace::{Mode, Request};
use crate::units::{Bytes, Duration};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// One side is posted, and no data moves.
    Waiting,
    /// Eager data that no receive has claimed is on its way.
    Leaving,
    /// It has arrived.
    Arrived,
    /// Both sides are posted, and the data is on its way.
    Flowing,
    /// A leg of a one-sided call, which needs no receive.
    OneSided,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Message {
    pub state: State,
    /// Processes.
    pub source: u32,
    pub destination: u32,
    /// [`Handle::NONE`] if the send is complete already.
    pub sender: Handle,
    pub receiver: Handle,
    /// The action that posted it first.
    pub action: u32,
    /// Its size or, until the send is posted, the room of the receive.
    pub bytes: Bytes,
    /// When its flow started, among all.
    pub sequence: u64,
}

/// One side of a message, as an actor posts it.
#[derive(Debug, Clone, Copy)]
pub(super) struct Side {
    pub actor: u32,
    pub process: u32,
    pub action: u32,
    /// A process; [`NONE`] for any source.
    pub peer: u32,
    pub context: Context,
    pub tag: i32,
    pub bytes: Bytes,
    pub request: Request,
}

impl<'r, const OBSERVED: bool> Replay<'r, OBSERVED> {
    fn overheads(&self, process: u32) -> &'r Overheads {
        self.scenario
            .host_overheads
            .get(&self.scenario.hosts[process as usize])
            .unwrap_or(&self.model.overheads)
    }

    #[inline(always)]
    fn is_detached(&self, mode: Mode, bytes: Bytes) -> bool {
        mode == Mode::BufferedSend
            || (mode == Mode::Send && bytes < crate::model::simgrid::thresholds(self.model).1)
    }

    /// Spends the overhead that comes before a send, if there is any.
    pub(super) fn send_overhead(
        &mut self,
        actor: u32,
        mode: Mode,
        bytes: Bytes,
        blocking: bool,
    ) -> Turn {
        let overheads = self.overheads(self.actors[actor as usize].process);
        let overhead = match blocking {
            false => overheads.immediate_send.of(bytes),
            true if self.is_detached(mode, bytes) => overheads.send.of(bytes),
            true => Duration::ZERO,
        };
        self.sleep(actor, overhead, ActivityKind::Overhead)
    }

    #[inline(always)]
    pub(super) fn is_open(&self, destination: u32, context: Context) -> bool {
        self.ordered && context.is_user() && self.processes[destination as usize].has_wildcards
    }

    #[inline(always)]
    pub(super) fn post_send(&mut self, side: Side, mode: Mode) -> Fallible<()> {
        let Side { actor, process: source, peer: destination, context, tag, bytes, action, .. } =
            side;
        let is_detached = self.is_detached(mode, bytes);
        let is_eager = is_detached && bytes < crate::model::simgrid::thresholds(self.model).0;
        let sender = if is_detached {
            self.actors[actor as usize].open_complete(side.request);
            Handle::NONE
        } else {
            self.actors[actor as usize].open(actor, side.request)
        };
        self.count_sent(source, bytes);
        self.give_way(actor, 1);
        let envelope = Envelope { destination, source, context, tag };
        let post =
            Post { envelope, is_send: true, is_eager, is_open: self.is_open(destination, context) };
        let state = if is_eager { State::Leaving } else { State::Waiting };
        let new = Message {
            state,
            source,
            destination,
            sender,
            receiver: Handle::NONE,
            action,
            bytes,
            sequence: 0,
        };
        let met = self.mailbox.meet(post, || self.messages.insert(new));
        let (Ok(id) | Err(id)) = met;
        if OBSERVED {
            self.observe_post(id, &side, true, met.is_err());
        }
        if met.is_ok() {
            let message = &mut self.messages[id];
            let (room, receive) = (message.bytes, message.action);
            (message.state, message.source, message.sender, message.bytes) =
                (State::Flowing, source, sender, bytes);
            if bytes > room {
                self.overflow(
                    ProcessAction { process: source, action },
                    ProcessAction { process: destination, action: receive },
                    bytes,
                    room,
                )?;
            }
        } else if !self.probes.is_empty() {
            self.wake_prober(destination);
        }
        if met.is_ok() || is_eager { self.launch(id) } else { Ok(()) }
    }

    #[inline(always)]
    pub(super) fn post_receive(&mut self, side: Side) -> Fallible<()> {
        let Side {
            actor,
            process: destination,
            peer: source,
            context,
            tag,
            bytes: room,
            action,
            ..
        } = side;
        let receiver = self.actors[actor as usize].open(actor, side.request);
        self.give_way(actor, 1);
        let envelope = Envelope { destination, source, context, tag };
        let post = Post {
            envelope,
            is_send: false,
            is_eager: false,
            is_open: self.is_open(destination, context),
        };
        let new = Message {
            state: State::Waiting,
            source,
            destination,
            sender: Handle::NONE,
            receiver,
            action,
            bytes: room,
            sequence: 0,
        };
        let met = self.mailbox.meet(post, || self.messages.insert(new));
        if OBSERVED {
            let (Ok(id) | Err(id)) = met;
            self.observe_post(id, &side, false, met.is_err());
        }
        let Ok(id) = met else { return Ok(()) };
        let message = &mut self.messages[id];
        let (state, send, bytes) = (
            message.state,
            ProcessAction { process: message.source, action: message.action },
            message.bytes,
        );
        (message.state, message.receiver) = (State::Flowing, receiver);
        if bytes > room {
            self.overflow(send, ProcessAction { process: destination, action }, bytes, room)?;
        }
        match state {
            State::Waiting => return self.launch(id),
            State::Arrived => {
                self.give_way(actor, u32::from(side.request == Request::Blocking));
                self.hand_in(id);
            }
            _ => {}
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn count_sent(&mut self, process: u32, bytes: Bytes) {
        let totals = &mut self.processes[process as usize].outcome;
        totals.messages += 1;
        totals.bytes += bytes;
    }

    #[cold]
    fn overflow(
        &self,
        send: ProcessAction,
        receive: ProcessAction,
        sent: Bytes,
        room: Bytes,
    ) -> Fallible<()> {
        if self.model.errors_are_fatal {
            Err(Box::new(ReplayError::Truncated { send, receive, sent, room }))
        } else {
            Ok(())
        }
    }

    /// Starts a message's flow.
    pub(super) fn launch(&mut self, id: u32) -> Fallible<()> {
        self.sequence += 1;
        let message = &mut self.messages[id];
        message.sequence = self.sequence;
        let hosts = &self.scenario.hosts;
        let launch = self.engine.send(
            hosts[message.source as usize],
            hosts[message.destination as usize],
            message.bytes,
            id,
        );
        let launch = launch.map_err(|error| Box::new(ReplayError::Platform(error)))?;
        if OBSERVED {
            self.observe_launch(id, launch);
        }
        Ok(())
    }

    /// A message's flow has ended.
    #[inline(always)]
    pub(super) fn deliver(&mut self, id: u32) -> Fallible<()> {
        if OBSERVED {
            self.observe_flow(id);
        }
        match self.messages[id].state {
            State::Flowing => self.hand_in(id),
            State::OneSided => return self.deliver_one_sided(id),
            _ => self.messages[id].state = State::Arrived,
        }
        Ok(())
    }

    #[inline(always)]
    fn hand_in(&mut self, id: u32) {
        let Message { sender, receiver, destination, bytes, .. } = self.messages[id];
        self.messages.release(id);
        if sender.actor == NONE {
            let cost = if self.has_overheads {
                self.overheads(destination).receive.of(bytes)
            } else {
                Duration::ZERO
            };
            // Each overhead is a sleep of its own, and so no shorter than the precision.
            self.complete(
                receiver,
                if cost > Duration::ZERO { cost.max(self.model.precision) } else { cost },
            );
            return;
        }
        let waits_since = |handle: Handle| self.actors[handle.actor as usize].sequence;
        let ends = if self.ordered && waits_since(receiver) < waits_since(sender) {
            [receiver, sender]
        } else {
            [sender, receiver]
        };
        for end in ends {
            self.complete(end, Duration::ZERO);
        }
    }
}
