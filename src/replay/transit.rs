//! Takes a message through the steps of its protocol, from its match to telling both ends.

use super::Fallible;
use super::ids::{MessageId, ProcessId};
use super::observer::{ActivityKind, Cause};
use super::outcome::ReplayError;
use super::progress::{Attention, Errand, Progress};
use super::requests::Handle;
use super::scheduler::{Alarm, Moment, Role, Scheduler};
use super::transport::{Parcel, Protocol, ReceiveCost, Transport};
use crate::engine::slab::Slab;
use crate::units::Time;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    /// One side is posted, and no data moves.
    Waiting,
    /// The data is on its way, and no receive has claimed it.
    Leaving,
    /// It has arrived, and is still unclaimed.
    Arrived,
    /// The request is with the receiver, who must be inside MPI to act on it.
    Requested,
    /// The answer is with the sender, who must be inside MPI to write the data.
    Answered,
    /// Both sides are posted, and the data is on its way.
    Moving,
    /// The receiver has the data, and its notice is on the way to the sender.
    Notifying,
    /// A leg of a one-sided call, which needs no receive.
    OneSided,
    /// A read or a write of the file system.
    File,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Message {
    pub state: State,
    pub protocol: Protocol,
    /// Until the send is posted, the size is the room of the receive.
    pub parcel: Parcel,
    /// `None` if the send is complete already.
    pub sender: Option<Handle>,
    pub receiver: Option<Handle>,
    /// The action that posted it first.
    pub action: u32,
    /// Its next step comes no sooner than this.
    pub ready: Moment,
    /// When its flow started, among all.
    pub sequence: u64,
}

impl Message {
    /// One that neither side has a request for yet.
    #[inline(always)]
    pub fn new(state: State, parcel: Parcel, action: u32, ready: Moment) -> Self {
        let protocol = Protocol::Eager;
        Self { state, protocol, parcel, sender: None, receiver: None, action, ready, sequence: 0 }
    }
}

/// The messages that exist, and what moves them.
pub(super) struct Transit<'r> {
    pub transport: Transport<'r>,
    pub messages: Slab<Message, MessageId>,
    /// Whether a flow has gone from one host to another.
    pub uses_network: bool,
    progress: Option<Progress>,
    /// A buffer for the errands that are taken off a process.
    unparked: Vec<Errand>,
}

impl<'r> Transit<'r> {
    pub fn new(transport: Transport<'r>, processes: usize) -> Self {
        Self {
            progress: transport.needs_progress().then(|| Progress::new(processes)),
            transport,
            messages: Slab::default(),
            uses_network: false,
            unparked: Vec::new(),
        }
    }

    /// Starts the flow of the message's data at `at`.
    #[inline(always)]
    pub fn launch(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        id: MessageId,
        at: Moment,
    ) -> Fallible<()> {
        let message = &mut self.messages[id];
        message.ready = message.ready.or_later(at);
        message.sequence = scheduler.next_sequence();
        let parcel = message.parcel;
        let plan = self.transport.flow_plan(parcel, message.protocol);
        self.uses_network |= plan.route.from.host != plan.route.to.host;
        let launch = scheduler.engine.start_flow(&plan, at.time, id.raw());
        let launch = launch.map_err(|error| Box::new(ReplayError::Platform(error)))?;
        if let Some(watch) = &mut scheduler.watch {
            watch.depart_as_flow(id, parcel, launch, at);
        }
        Ok(())
    }

    /// The send is posted at `at`, and has found no receive.
    #[inline(always)]
    pub fn send_alone(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        id: MessageId,
        at: Moment,
    ) -> Fallible<()> {
        let message = &mut self.messages[id];
        if !matches!(message.protocol, Protocol::Eager | Protocol::Acknowledged) {
            return Ok(());
        }
        message.state = State::Leaving;
        self.launch(scheduler, id, at)
    }

    /// Both sides are posted, at these moments, and nothing has moved yet.
    #[inline(always)]
    pub fn start_matched(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        id: MessageId,
        sent: Moment,
        received: Moment,
    ) -> Fallible<()> {
        let message = &mut self.messages[id];
        let at = match message.protocol {
            Protocol::Eager => {
                message.ready = sent;
                sent
            }
            Protocol::Acknowledged => sent,
            Protocol::Matched => sent.or_later(received),
            Protocol::Read | Protocol::Copy | Protocol::Push => {
                return self.request(scheduler, id, sent, received);
            }
        };
        message.state = State::Moving;
        self.launch(scheduler, id, at)
    }

    /// The receive is posted at `received`, after the data has left.
    #[inline(always)]
    pub fn claim(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        id: MessageId,
        received: Moment,
    ) -> Fallible<()> {
        let message = &mut self.messages[id];
        if std::mem::replace(&mut message.state, State::Moving) == State::Arrived {
            return self.hand_in(scheduler, id, received);
        } else if message.protocol == Protocol::Acknowledged {
            message.ready = message.ready.or_later(received);
        }
        Ok(())
    }

    /// Sends a request, an answer or a notice, which is too small to count as a flow, and returns its arrival.
    fn signal(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        id: MessageId,
        ends: (ProcessId, ProcessId),
        from: Moment,
    ) -> Fallible<Moment> {
        let parcel = self.messages[id].parcel;
        let latency = scheduler.engine.latency(self.transport.route(parcel));
        let latency = latency.map_err(|error| Box::new(ReplayError::Platform(error)))?;
        let mut arrival = from;
        arrival.time = from.time + latency * self.transport.handshake_factor(parcel);
        if let Some(watch) = &mut scheduler.watch {
            let kind = ActivityKind::Handshake { source: ends.0.raw(), destination: ends.1.raw() };
            arrival.cause = watch.handshake(id, kind, from, arrival.time);
        }
        Ok(arrival)
    }

    /// Opens a rendezvous.
    #[inline(never)]
    fn request(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        id: MessageId,
        sent: Moment,
        received: Moment,
    ) -> Fallible<()> {
        let Message { parcel, protocol, .. } = self.messages[id];
        let arrival = self.signal(scheduler, id, (parcel.source, parcel.destination), sent)?;
        let message = &mut self.messages[id];
        message.state = State::Requested;
        message.ready = arrival.or_later(received);
        // A receive that finds the request waiting acts on it, but leaves a copy to its wait.
        if protocol != Protocol::Copy && arrival.time <= received.time {
            return self.run(scheduler, Errand::Message(id), received);
        }
        self.attend(scheduler, Errand::Message(id))
    }

    /// Does an errand at the first moment when it is ready and its process is inside MPI.
    pub fn attend(&mut self, scheduler: &mut Scheduler<'_>, errand: Errand) -> Fallible<()> {
        let (process, ready, handle) = match errand {
            Errand::Task(id) => (scheduler.actors[id].process, scheduler.actors[id].clock, None),
            Errand::Message(id) => match self.messages[id] {
                Message { state: State::Answered, parcel, ready, sender, .. } => {
                    (parcel.source, ready, sender)
                }
                Message { parcel, ready, receiver, .. } => (parcel.destination, ready, receiver),
            },
        };
        let owner = handle.map(|handle| (&scheduler.actors[handle.actor], handle.request));
        let Some(progress) = &mut self.progress else { return self.run(scheduler, errand, ready) };
        let attention = match owner {
            // A rank cannot leave a blocking collective while a message of it is pending.
            Some((actor, _)) if actor.role == Role::Foreground => Attention::At(ready),
            _ => progress.attention(process, ready, scheduler.present()),
        };
        let must_stay = || {
            owner.is_some_and(|(actor, request)| {
                actor.role == Role::Program && actor.requests.must_have(request)
            })
        };
        match attention {
            Attention::At(moment) => {
                if let Some(watch) = scheduler.watch.as_mut().filter(|_| moment.time > ready.time) {
                    match errand {
                        Errand::Task(id) => watch.stall_task(id, ready.time, moment.time),
                        Errand::Message(id) => watch.stall_message(
                            id,
                            self.messages[id].parcel,
                            process,
                            ready.time,
                            moment.time,
                        ),
                    }
                }
                return self.run(scheduler, errand, moment);
            }
            Attention::Perhaps if must_stay() => return self.run(scheduler, errand, ready),
            Attention::Perhaps => {
                scheduler.engine.set_timer(ready.time, Alarm::from(errand).token())
            }
            Attention::Later => progress.park(process, errand),
        }
        Ok(())
    }

    fn run(&mut self, scheduler: &mut Scheduler<'_>, errand: Errand, at: Moment) -> Fallible<()> {
        let id = match errand {
            Errand::Task(id) => {
                scheduler.resume_at(id, at);
                return Ok(());
            }
            Errand::Message(id) => id,
        };
        let Message { state, protocol, parcel, .. } = self.messages[id];
        if (protocol, state) == (Protocol::Push, State::Requested) {
            let answer = self.signal(scheduler, id, (parcel.destination, parcel.source), at)?;
            let message = &mut self.messages[id];
            message.state = State::Answered;
            message.ready = answer;
            return self.attend(scheduler, errand);
        }
        self.messages[id].state = State::Moving;
        self.launch(scheduler, id, at)
    }

    /// Whether anything depends on when processes are inside MPI.
    #[inline(always)]
    pub fn follows_progress(&self) -> bool {
        self.progress.is_some()
    }

    /// The process has entered a call that waits or tests, at `start`.
    #[inline(always)]
    pub fn enter_mpi(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        process: ProcessId,
        start: Moment,
    ) -> Fallible<()> {
        let Some(progress) = &mut self.progress else { return Ok(()) };
        if progress.enter(process, start, scheduler.engine.now()) {
            let mut errands = std::mem::take(&mut self.unparked);
            progress.unpark(process, &mut errands);
            errands.drain(..).try_for_each(|errand| self.attend(scheduler, errand))?;
            self.unparked = errands;
        }
        Ok(())
    }

    #[inline(always)]
    pub fn leave_mpi(&mut self, process: ProcessId, end: Time) {
        if let Some(progress) = &mut self.progress {
            progress.leave(process, end);
        }
    }

    /// The timer of an errand, or of a notice to a sender, has rung.
    pub fn ring(&mut self, scheduler: &mut Scheduler<'_>, errand: Errand) -> Fallible<()> {
        match errand {
            Errand::Message(id) if self.messages[id].state == State::Notifying => {
                self.tell_sender(scheduler, id, self.messages[id].ready);
                Ok(())
            }
            _ => self.attend(scheduler, errand),
        }
    }

    /// A message's flow has ended. Returns when, if the next step is for a window to take.
    #[inline(always)]
    pub fn arrive(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        id: MessageId,
    ) -> Fallible<Option<Moment>> {
        let message = &mut self.messages[id];
        let mut at = Moment { time: scheduler.engine.now(), cause: Cause::START };
        if let Some(watch) = &mut scheduler.watch {
            at.cause = watch.arrive(id, at.time);
        }
        // The engine ends at once what is due within its precision, which can be before the post.
        let at = at.or_later(message.ready);
        match message.state {
            State::Leaving => message.state = State::Arrived,
            State::OneSided => return Ok(Some(at)),
            _ => self.hand_in(scheduler, id, at)?,
        }
        Ok(None)
    }

    /// The receiver has the data, and sends the notice that completes the send.
    #[inline(never)]
    fn notify(&mut self, scheduler: &mut Scheduler<'_>, id: MessageId, at: Moment) -> Fallible<()> {
        let Message { parcel, sender, receiver, .. } = self.messages[id];
        if let Some(receiver) = receiver {
            scheduler.complete(receiver, self.transport.receive_cost(parcel, sender.is_none()), at);
        }
        let notice = self.signal(scheduler, id, (parcel.destination, parcel.source), at)?;
        if sender.is_none_or(|sender| scheduler.is_blocked_on(sender)) {
            self.tell_sender(scheduler, id, notice);
        } else {
            let message = &mut self.messages[id];
            message.state = State::Notifying;
            message.ready = notice;
            scheduler.engine.set_timer(notice.time, Alarm::Message(id).token());
        }
        Ok(())
    }

    fn tell_sender(&mut self, scheduler: &mut Scheduler<'_>, id: MessageId, at: Moment) {
        self.messages.release(id);
        if let Some(sender) = self.messages[id].sender {
            scheduler.complete(sender, ReceiveCost::default(), at);
        }
    }

    /// The data has reached its receive.
    #[inline(always)]
    fn hand_in(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        id: MessageId,
        at: Moment,
    ) -> Fallible<()> {
        let Message { mut sender, receiver, parcel, protocol, .. } = self.messages[id];
        if matches!(protocol, Protocol::Read | Protocol::Copy | Protocol::Acknowledged) {
            return self.notify(scheduler, id, at);
        }
        self.messages.release(id);
        let cost = self.transport.receive_cost(parcel, sender.is_none());
        let goes_first = |sender: &mut Handle| {
            !scheduler.takes_turns()
                || !receiver.is_some_and(|receiver| scheduler.has_waited_longer(receiver, *sender))
        };
        if let Some(sender) = sender.take_if(goes_first) {
            scheduler.complete(sender, ReceiveCost::default(), at);
        }
        if let Some(receiver) = receiver {
            scheduler.complete(receiver, cost, at);
        }
        if let Some(sender) = sender {
            scheduler.complete(sender, ReceiveCost::default(), at);
        }
        Ok(())
    }

    /// Every cause that a later step can still name.
    pub fn causes(&mut self) -> impl Iterator<Item = &mut Cause> {
        let messages = self.messages.records_mut().map(|message| &mut message.ready.cause);
        messages.chain(self.progress.iter_mut().flat_map(Progress::causes))
    }
}

impl From<Errand> for Alarm {
    fn from(errand: Errand) -> Self {
        match errand {
            Errand::Message(id) => Self::Message(id),
            Errand::Task(id) => Self::Task(id),
        }
    }
}
