//! The time that ranks spend waiting for one another, and not for the network.

use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Roster;
use crate::replay::{ActionSpan, Activity, ActivityKind, Cause, Observer};
use crate::trace::{Action, Collective, CollectiveKind, Operation, Request, WindowCall};
use crate::units::{Duration, Time};

/// The waits of the average rank.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waits {
    /// In a receive, probe or wait, before the message that ends it was sent.
    pub late_sender: Duration,
    /// In a send or wait, before the receive of the message that ends it was posted.
    pub late_receiver: Duration,
    /// In a blocking collective or a fence, before its last member had entered it; in a broadcast
    /// or a scatter, its root.
    pub at_collective: Duration,
}

impl Waits {
    /// Each kind, with its name for people.
    pub fn parts(&self) -> [(&'static str, Duration); 3] {
        [
            ("late sender", self.late_sender),
            ("late receiver", self.late_receiver),
            ("at a collective", self.at_collective),
        ]
    }
}

/// The last messages that a process saw end, in one direction.
#[derive(Debug, Clone, Copy, Default)]
struct Ending {
    end: Time,
    /// When the other side of the latest of them was posted.
    posted: Time,
}

impl Ending {
    fn note(&mut self, end: Time, posted: Time) {
        *self =
            Self { end, posted: if end == self.end { posted.max(self.posted) } else { posted } };
    }
}

#[derive(Debug, Clone, Copy, Default)]
struct Endings {
    incoming: Ending,
    outgoing: Ending,
}

/// Where ranks meet, always in the same order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
enum Venue {
    Communicator(u32),
    Window(u32),
}

/// A collective or a fence that some of its members have yet to leave.
#[derive(Debug, Default)]
struct Meeting {
    /// When those who have left entered it, and left.
    stays: Vec<(Time, Time)>,
    /// When the last of them that the others need entered it.
    quorate: Time,
}

/// The observer that measures [`Waits`].
pub struct WaitMeter<'a> {
    roster: &'a Roster<'a>,
    endings: Vec<Endings>,
    /// How many meetings each process has left at each venue.
    attended: FxHashMap<(u32, Venue), u32>,
    /// By job, venue and that number.
    meetings: FxHashMap<(usize, Venue, u32), Meeting>,
    total: Waits,
}

impl<'a> WaitMeter<'a> {
    /// Before a replay.
    pub fn new(roster: &'a Roster<'a>) -> Self {
        Self {
            roster,
            endings: vec![Endings::default(); roster.processes() as usize],
            attended: FxHashMap::default(),
            meetings: FxHashMap::default(),
            total: Waits::default(),
        }
    }

    /// After it.
    pub fn finish(self) -> Waits {
        let (Waits { late_sender, late_receiver, at_collective }, ranks) =
            (self.total, f64::from(self.roster.processes()));
        Waits {
            late_sender: late_sender / ranks,
            late_receiver: late_receiver / ranks,
            at_collective: at_collective / ranks,
        }
    }

    fn leave_collective(&mut self, span: &ActionSpan, call: &Collective) {
        let needs_root_only = matches!(
            call.kind,
            CollectiveKind::Bcast | CollectiveKind::Scatter | CollectiveKind::Scatterv
        );
        self.leave(
            span,
            Venue::Communicator(call.communicator),
            needs_root_only.then_some(call.root),
        );
    }

    /// The members wait for the one at the place `root`, or else for all.
    fn leave(&mut self, span: &ActionSpan, venue: Venue, root: Option<u32>) {
        let (job, rank) = self.roster.rank(span.process);
        let trace = &self.roster.job(span.process).trace;
        let communicator = match venue {
            Venue::Communicator(communicator) => communicator,
            Venue::Window(window) => trace.windows()[window as usize],
        };
        let members = trace.communicators()[communicator as usize].ranks();
        let attended = self.attended.entry((span.process, venue)).or_default();
        *attended += 1;
        let key = (job, venue, *attended);
        let meeting = self.meetings.entry(key).or_default();
        if root.is_none_or(|root| members[root as usize] == rank) {
            meeting.quorate = meeting.quorate.max(span.start);
        }
        meeting.stays.push((span.start, span.end));
        if meeting.stays.len() == members.len() {
            let wait = |&(start, end): &(Time, Time)| meeting.quorate.min(end).max(start) - start;
            self.total.at_collective += meeting.stays.iter().map(wait).sum();
            self.meetings.remove(&key);
        }
    }
}

impl Observer for WaitMeter<'_> {
    #[inline]
    fn action(&mut self, span: &ActionSpan) {
        match (span.call, span.call.and_then(Action::operation)) {
            (Some(Action::Operation(_, Request::Blocking)), Some(Operation::Collective(call))) => {
                self.leave_collective(span, call)
            }
            (_, Some(Operation::Window(window, WindowCall::Fence))) => {
                self.leave(span, Venue::Window(*window), None)
            }
            (_, Some(Operation::Probe(_))) => self.total.late_sender += span.end - span.start,
            (Some(Action::Compute(_) | Action::Sleep(_)), _) | (_, Some(Operation::Window(..))) => {
            }
            _ => {
                let Endings { incoming, outgoing } = self.endings[span.process as usize];
                if incoming.end == span.end && incoming.posted > span.start {
                    self.total.late_sender += incoming.posted - span.start;
                } else if outgoing.end == span.end && outgoing.posted > span.start {
                    self.total.late_receiver += outgoing.posted - span.start;
                }
            }
        }
    }

    #[inline]
    fn activity(&mut self, activity: &Activity) -> Cause {
        match &activity.kind {
            _ if activity.collective.is_some() => {}
            ActivityKind::Flow(flow) => {
                if let Some((received, _)) = flow.received {
                    self.endings[flow.destination as usize].incoming.note(activity.end, flow.sent);
                    self.endings[flow.source as usize].outgoing.note(activity.end, received);
                }
            }
            // A receive goes on past its message's arrival, for its overhead.
            ActivityKind::Overhead => {
                let incoming = &mut self.endings[activity.process as usize].incoming;
                if incoming.end == activity.start {
                    incoming.end = activity.end;
                }
            }
            _ => {}
        }
        Cause::START
    }
}
