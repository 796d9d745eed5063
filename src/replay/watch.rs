//! What a replay keeps for its observer alone.
//!
//! Actors run ahead of the engine, so what they do waits here until the engine's clock gets there.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use index_vec::{Idx, IndexVec};

use super::ids::{ActorId, MessageId, ProcessId};
use super::observer::{
    ActionSpan, Activity, ActivityKind, Cause, FlowActivity, Label, Match, Observer, Stall,
};
use super::scheduler::Moment;
use super::transport::Parcel;
use crate::engine::Launch;
use crate::engine::slab::Slab;
use crate::trace::{Action, CollectiveKind};
use crate::units::{Duration, Time};

/// On whose behalf something happens.
#[derive(Debug, Clone, Copy)]
struct Origin {
    process: u32,
    action: u32,
    label: Label,
    collective: Option<CollectiveKind>,
}

impl Default for Origin {
    fn default() -> Self {
        Self { process: 0, action: u32::MAX, label: Label::START, collective: None }
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct WatchedActor {
    origin: Origin,
    /// What its timer stands for.
    timed: ActivityKind,
    /// A task that has waited for its process is behind until this time.
    catches_up: Time,
}

#[derive(Debug, Clone, Copy, Default)]
struct WatchedMessage {
    origin: Origin,
    sent: Time,
    received: Option<(Time, u32)>,
    /// How long it has waited for a process to call MPI, since its last flow.
    stalled: Duration,
    /// What it is doing in the network, and since when.
    leg: ActivityKind,
    start: Moment,
}

/// An action, as far as it is known when it begins.
#[derive(Debug, Clone)]
struct Begun<'r> {
    index: u32,
    call: Option<Action<'r>>,
    label: Label,
    start: Time,
}

impl Begun<'_> {
    fn span(&self, process: ProcessId, end: Time) -> ActionSpan<'_> {
        let Self { index: action, label, start, .. } = *self;
        ActionSpan { process: process.raw(), action, call: self.call.as_ref(), label, start, end }
    }
}

/// Something to tell the observer when its time has come.
#[derive(Debug, Clone)]
enum Note<'r> {
    Begins(ProcessId, Begun<'r>),
    Ends(ProcessId),
    Departs(MessageId),
    Matches(Match),
    Stalls(Stall),
}

pub(super) struct Watch<'r> {
    observer: &'r mut dyn Observer,
    actors: IndexVec<ActorId, WatchedActor>,
    messages: IndexVec<MessageId, WatchedMessage>,
    /// The action that the observer last saw each process begin.
    current: IndexVec<ProcessId, Option<Begun<'r>>>,
    /// What set off the end of each process.
    last_causes: IndexVec<ProcessId, Cause>,
    notes: Slab<Option<Note<'r>>>,
    /// The notes by their time's bits, which sort as times do, and then in order of coming.
    due: BinaryHeap<Reverse<(u64, u64, u32)>>,
    noted: u64,
    /// Activities to go before the observer is shown the live causes.
    countdown: usize,
}

fn entry<I: Idx, T: Default + Clone>(records: &mut IndexVec<I, T>, id: I) -> &mut T {
    if records.len() <= id.index() {
        records.resize(id.index() + 1, T::default());
    }
    &mut records[id]
}

impl<'r> Watch<'r> {
    pub fn new(observer: &'r mut dyn Observer, processes: usize) -> Self {
        let watched = |process| WatchedActor {
            origin: Origin { process, ..Origin::default() },
            ..WatchedActor::default()
        };
        Self {
            observer,
            actors: (0..processes as u32).map(watched).collect(),
            messages: IndexVec::new(),
            current: index_vec::index_vec![None; processes],
            last_causes: index_vec::index_vec![Cause::START; processes],
            notes: Slab::default(),
            due: BinaryHeap::new(),
            noted: 0,
            countdown: 1,
        }
    }

    fn note(&mut self, time: Time, note: Note<'r>) {
        self.noted += 1;
        self.due.push(Reverse((time.0.to_bits(), self.noted, self.notes.insert(Some(note)))));
    }

    /// Tells the observer all that has happened up to `now`.
    pub fn release(&mut self, now: Time) {
        while let Some(&Reverse((bits, _, number))) = self.due.peek()
            && bits <= now.0.to_bits()
        {
            self.due.pop();
            self.notes.release(number);
            if let Some(note) = self.notes[number].take() {
                self.tell(note, Time(f64::from_bits(bits)));
            }
        }
    }

    fn tell(&mut self, note: Note<'r>, time: Time) {
        match note {
            Note::Begins(process, begun) => {
                match &self.current[process] {
                    Some(last) => self.observer.action(&last.span(process, time)),
                    None => self.observer.process_started(process.raw(), time),
                }
                self.observer
                    .action_started(&self.current[process].insert(begun).span(process, time));
            }
            Note::Ends(process) => {
                self.observer.process_ended(process.raw(), time, self.last_causes[process]);
            }
            Note::Matches(message) => self.observer.matched(&message),
            Note::Stalls(stall) => self.observer.stalled(&stall),
            Note::Departs(message) => {
                if let ActivityKind::Flow(flow) = &self.messages[message].leg {
                    self.observer.departure(flow, time);
                }
            }
        }
    }

    /// A process begins an action or, without one, its final wait.
    pub fn begin_action(
        &mut self,
        process: ProcessId,
        index: u32,
        call: Option<Action<'r>>,
        label: Label,
        start: Time,
    ) {
        let origin = &mut self.actors[process.actor()].origin;
        origin.action = index;
        origin.label = label;
        self.note(start, Note::Begins(process, Begun { index, call, label, start }));
    }

    pub fn end_process(&mut self, process: ProcessId, at: Moment) {
        self.last_causes[process] = at.cause;
        self.note(at.time, Note::Ends(process));
    }

    /// `task` now works for the action that `parent` is at.
    pub fn spawn(&mut self, task: ActorId, parent: ActorId, collective: Option<CollectiveKind>) {
        let origin = Origin { collective, ..self.actors[parent].origin };
        *entry(&mut self.actors, task) = WatchedActor { origin, ..WatchedActor::default() };
    }

    pub fn begin_timed(&mut self, actor: ActorId, kind: ActivityKind) {
        self.actors[actor].timed = kind;
    }

    pub fn timed(&self, actor: ActorId) -> ActivityKind {
        self.actors[actor].timed
    }

    /// Reports an activity of `actor`, and returns the cause that it has become.
    pub fn activity(
        &mut self,
        actor: ActorId,
        kind: ActivityKind,
        from: Moment,
        end: Time,
    ) -> Cause {
        self.report(self.actors[actor].origin, kind, from, end)
    }

    /// Reports a step of a message's protocol that is no flow.
    pub fn handshake(
        &mut self,
        id: MessageId,
        kind: ActivityKind,
        from: Moment,
        end: Time,
    ) -> Cause {
        self.report(self.messages[id].origin, kind, from, end)
    }

    fn report(&mut self, origin: Origin, kind: ActivityKind, from: Moment, end: Time) -> Cause {
        let Origin { process, action, label, collective } = origin;
        let Moment { time: start, cause } = from;
        self.countdown = self.countdown.saturating_sub(1);
        self.observer.activity(&Activity {
            kind,
            process,
            action,
            label,
            collective,
            start,
            end,
            cause,
        })
    }

    /// `actor` has posted the send of a message. The receive is forgotten unless it came first.
    pub fn post_send(&mut self, id: MessageId, actor: ActorId, time: Time, is_received: bool) {
        let message = entry(&mut self.messages, id);
        message.origin = self.actors[actor].origin;
        message.sent = time;
        message.stalled = (self.actors[actor].catches_up - time).max(Duration::ZERO);
        message.received = message.received.filter(|_| is_received);
    }

    pub fn post_receive(&mut self, id: MessageId, actor: ActorId, time: Time) {
        entry(&mut self.messages, id).received = Some((time, self.actors[actor].origin.action));
    }

    /// Both sides of a message have been posted.
    pub fn pair(&mut self, id: MessageId, parcel: Parcel, is_detached: bool) {
        let WatchedMessage { origin, sent, received, .. } = self.messages[id];
        if let (None, Some((received, receive_action))) = (origin.collective, received) {
            let message = Match {
                source: parcel.source.raw(),
                destination: parcel.destination.raw(),
                send_action: origin.action,
                receive_action,
                sent,
                received,
                is_detached,
            };
            self.note(sent.max(received), Note::Matches(message));
        }
    }

    /// A task that was ready `since` has had to wait for its process to call MPI.
    pub fn stall_task(&mut self, task: ActorId, since: Time, until: Time) {
        let catches_up = &mut self.actors[task].catches_up;
        *catches_up = until + ((*catches_up).max(since) - since) + (until - since);
    }

    /// A message that was ready `since` has had to wait for `late`, one of its ends, to call MPI.
    pub fn stall_message(
        &mut self,
        id: MessageId,
        parcel: Parcel,
        late: ProcessId,
        since: Time,
        until: Time,
    ) {
        let message = &mut self.messages[id];
        message.stalled += until - since;
        let (waiter, action) = match message.received {
            _ if message.origin.collective.is_some() => return,
            Some((_, receive)) if late == parcel.source => (parcel.destination, receive),
            _ => (parcel.source, message.origin.action),
        };
        self.note(
            until,
            Note::Stalls(Stall { late: late.raw(), until, waiter: waiter.raw(), action }),
        );
    }

    /// The data of a message has entered the network.
    pub fn depart_as_flow(&mut self, id: MessageId, parcel: Parcel, launch: Launch, start: Moment) {
        let message = &mut self.messages[id];
        let flow = FlowActivity {
            number: id.raw(),
            source: parcel.source.raw(),
            destination: parcel.destination.raw(),
            route: launch.route,
            bytes: parcel.bytes,
            stalled: std::mem::take(&mut message.stalled),
            delay: launch.delay,
            held: Duration::ZERO,
            transfer: launch.transfer,
            sent: message.sent,
            received: message.received,
        };
        self.depart(id, ActivityKind::Flow(flow), start);
    }

    /// A message has begun a leg of this kind.
    pub fn depart(&mut self, id: MessageId, leg: ActivityKind, start: Moment) {
        let message = &mut self.messages[id];
        message.leg = leg;
        message.start = start;
        self.note(start.time, Note::Departs(id));
    }

    pub fn hold(&mut self, id: MessageId, held: Duration) {
        if let ActivityKind::Flow(flow) = &mut self.messages[id].leg {
            flow.held = held;
        }
    }

    /// The leg is over.
    pub fn arrive(&mut self, id: MessageId, now: Time) -> Cause {
        let end = now.max(self.messages[id].start.time);
        self.release(end);
        let WatchedMessage { origin, received, mut leg, start, .. } = self.messages[id];
        self.messages[id].start = Moment::default();
        if let ActivityKind::Flow(flow) = &mut leg {
            flow.received = received;
        }
        self.report(origin, leg, start, end)
    }

    /// Whether the observer is due to be shown the live causes.
    pub fn wants_causes(&self) -> bool {
        self.countdown == 0
    }

    /// Shows the observer these causes, and those kept here.
    pub fn show_causes<'c>(&'c mut self, others: impl Iterator<Item = &'c mut Cause>) {
        let flows = self.messages.iter_mut().map(|message| &mut message.start.cause);
        let mut causes: Vec<_> = others.chain(flows).chain(self.last_causes.iter_mut()).collect();
        self.countdown = self.observer.live_causes(&mut causes).max(1);
    }
}
