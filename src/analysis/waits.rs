//! The time that ranks spend waiting for one another, and not for the network.
//!
//! A call waits until the last thing that it needs of another rank has happened: a send, a receive,
//! the entry into a collective, or the return into MPI that lets a transfer go on.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::ledger::{Code, Culprit, Ledger};
use super::meetings::{MeetingId, Meetings, Summons};
use super::{Occupation, Roster};
use crate::replay::{ActionSpan, Match, Stall};
use crate::trace::{Action, Operation, Request, RequestSet, SiteId};
use crate::units::{Duration, Time};

/// What a rank can wait for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum WaitKind {
    /// See [`Waits::late_sender`].
    LateSender,
    /// See [`Waits::late_receiver`].
    LateReceiver,
    /// See [`Waits::at_collective`].
    AtCollective,
    /// See [`Waits::for_progress`].
    ForProgress,
}

/// The waits of the average rank.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Waits {
    /// In a receive, probe or wait, before the last message that it needs was sent.
    pub late_sender: Duration,
    /// In a send or wait, before the last receive that it needs was posted.
    pub late_receiver: Duration,
    /// In a collective, a fence or the wait for one, before its last member had entered it; in a
    /// broadcast or a scatter, its root.
    pub at_collective: Duration,
    /// For a transfer that both sides had posted, until the other side called MPI again to move it.
    #[serde(default)]
    pub for_progress: Duration,
}

impl Waits {
    /// Each kind, with its name for people.
    pub fn parts(&self) -> [(&'static str, Duration); 4] {
        [
            ("late sender", self.late_sender),
            ("late receiver", self.late_receiver),
            ("at a collective", self.at_collective),
            ("for progress", self.for_progress),
        ]
    }

    pub(super) fn add(&mut self, kind: WaitKind, time: Duration) {
        *match kind {
            WaitKind::LateSender => &mut self.late_sender,
            WaitKind::LateReceiver => &mut self.late_receiver,
            WaitKind::AtCollective => &mut self.at_collective,
            WaitKind::ForProgress => &mut self.for_progress,
        } += time;
    }
}

/// The part of one action that went to waiting for another rank.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Wait {
    /// What for.
    pub kind: WaitKind,
    /// How long, from the start of the action.
    pub time: Duration,
    /// Where the delay began; none for a probe of any source.
    pub culprit: Option<Culprit>,
}

/// The earlier actions whose requests an action waits for, besides its own.
#[derive(Debug, Clone, Default)]
struct Awaited {
    /// In order.
    actions: Vec<u32>,
    /// Whether it takes requests that the trace does not tell apart.
    takes_any: bool,
}

#[derive(Debug, Clone, Default)]
struct Process {
    action: u32,
    start: Time,
    /// Whether the action at hand can wait for what it posts itself.
    blocks: bool,
    awaited: Awaited,
    meeting: Option<(MeetingId, Summons)>,
    wait: Option<Wait>,
    /// The action that last made the request in each slot.
    slots: Vec<u32>,
    /// The site of its last call of MPI.
    last_call: Option<SiteId>,
    ledger: Ledger,
}

impl Process {
    fn begin(&mut self, span: &ActionSpan<'_>) {
        self.action = span.action;
        self.start = span.start;
        self.blocks = span.call.is_some_and(|call| call.request() == Request::Blocking);
        self.awaited.actions.clear();
        self.awaited.takes_any = false;
        match span.call {
            None | Some(Action::WaitAnonymous(_)) => self.awaited.takes_any = true,
            Some(Action::Wait(slot)) => self.awaited.actions.extend(self.slots.get(*slot as usize)),
            Some(call) => match (call.operation(), call.request()) {
                (_, Request::Named(slot)) => self.fill(slot),
                (Some(Operation::Batch(batch)), _) => {
                    self.blocks = false;
                    batch.iter().for_each(|(_, slot)| self.fill(*slot));
                }
                (Some(Operation::Wait(requests)), _) => self.await_all(requests),
                (Some(Operation::Test { then_wait: Some(requests), .. }), _) => {
                    self.await_all(requests)
                }
                _ => {}
            },
        }
    }

    fn fill(&mut self, slot: u32) {
        self.slots.resize(self.slots.len().max(slot as usize + 1), u32::MAX);
        self.slots[slot as usize] = self.action;
    }

    fn await_all(&mut self, requests: &RequestSet) {
        let makers = requests.named.iter().filter_map(|slot| self.slots.get(*slot as usize));
        self.awaited.actions.extend(makers);
        self.awaited.actions.sort_unstable();
        self.awaited.takes_any = requests.anonymous > 0;
    }

    /// Whether it is now waiting for something that its action of this index has posted.
    fn awaits(&self, action: u32) -> bool {
        match action == self.action {
            true => self.blocks,
            false => self.awaited.takes_any || self.awaited.actions.binary_search(&action).is_ok(),
        }
    }
}

/// Finds the [`Wait`] of each action. An observer passes on to it what it is told.
pub struct WaitMeter<'a> {
    roster: &'a Roster<'a>,
    processes: Vec<Process>,
    meetings: Meetings,
}

impl<'a> WaitMeter<'a> {
    /// Before a replay.
    pub fn new(roster: &'a Roster<'a>) -> Self {
        let processes = vec![Process::default(); roster.processes() as usize];
        Self { roster, processes, meetings: Meetings::default() }
    }

    /// A process begins an action.
    #[inline]
    pub fn action_started(&mut self, span: &ActionSpan<'_>) {
        self.processes[span.process as usize].begin(span);
        let trace = &self.roster.job(span.process).trace;
        let Some(summons) = span.call.and_then(|call| Summons::of(call, trace)) else { return };
        let (member, rank) = ((span.process, span.action), self.roster.rank(span.process));
        let (meeting, released) = self.meetings.enter(summons, member, rank, span.start);
        for (waiter, action) in released {
            self.hold(waiter, action, WaitKind::AtCollective, span.process, span.start);
        }
        let process = &mut self.processes[span.process as usize];
        process.meeting = process.blocks.then_some((meeting, summons));
    }

    /// The later side of a message has been posted.
    #[inline]
    pub fn matched(&mut self, message: &Match) {
        let Match { source, destination, send_action, receive_action, sent, received, .. } =
            *message;
        if sent > received {
            self.hold(destination, receive_action, WaitKind::LateSender, source, sent);
        } else if !message.is_detached {
            self.hold(source, send_action, WaitKind::LateReceiver, destination, received);
        }
    }

    /// A process has come back into MPI, and moves a message that another has been waiting for.
    pub fn stalled(&mut self, stall: &Stall) {
        self.hold(stall.waiter, stall.action, WaitKind::ForProgress, stall.late, stall.until);
    }

    /// What `waiter` has posted in `action` could not go on before `until`, because of `late`.
    fn hold(&mut self, waiter: u32, action: u32, kind: WaitKind, late: u32, until: Time) {
        let process = &self.processes[waiter as usize];
        let time = until - process.start;
        // An exchange waits for both halves of its partner's at once, which counts as a late sender.
        let is_longest = match process.wait {
            Some(wait) => time > wait.time || time == wait.time && kind == WaitKind::LateSender,
            None => time > Duration::ZERO,
        };
        if is_longest && process.awaits(action) {
            let culprit = Some(self.blame(late, waiter));
            self.processes[waiter as usize].wait = Some(Wait { kind, time, culprit });
        }
    }

    fn blame(&self, late: u32, waiter: u32) -> Culprit {
        let [own, punctual] =
            [late, waiter].map(|process| &self.processes[process as usize].ledger);
        let code = Code { site: None, name: "start" };
        own.blame(late, punctual).unwrap_or(Culprit { process: late, code, after: None })
    }

    /// A process is through with an action. Gives the wait in it, if there was one.
    #[inline]
    pub fn action(&mut self, span: &ActionSpan<'_>) -> Option<Wait> {
        let meeting = self.processes[span.process as usize].meeting.take();
        // In a reduction or a scan, some ranks leave before others have entered.
        if let Some((late, entry)) = meeting.and_then(|(meeting, _)| self.meetings.latest(meeting))
        {
            self.hold(span.process, span.action, WaitKind::AtCollective, late, entry);
        }
        let length = span.end - span.start;
        let wait = match span.call.and_then(Action::operation) {
            Some(Operation::Probe(receive)) if length > Duration::ZERO => {
                let first = span.process - self.roster.rank(span.process).1;
                let culprit =
                    receive.peer.rank().map(|rank| self.blame(first + rank, span.process));
                Some(Wait { kind: WaitKind::LateSender, time: length, culprit })
            }
            _ => self.processes[span.process as usize].wait.take(),
        };
        self.book(span, wait, meeting.is_some_and(|(_, summons)| summons.holds_all));
        wait
    }

    fn book(&mut self, span: &ActionSpan<'_>, wait: Option<Wait>, has_met_all: bool) {
        let Process { ledger, last_call, .. } = &mut self.processes[span.process as usize];
        let code = Code { site: span.label.site, name: span.label.name };
        let is_work = Occupation::of(span.call).is_work();
        let mut own = span.end - span.start;
        if has_met_all {
            // Nobody is late any more, so older differences would only mislead.
            ledger.clear();
        } else if own > Duration::ZERO {
            if let Some(Wait { time, culprit: Some(culprit), .. }) = wait {
                ledger.wait(culprit, time);
                own = own - time;
            }
            ledger.spend(code, last_call.filter(|_| is_work), own);
        }
        if !is_work && code.site.is_some() {
            *last_call = code.site;
        }
    }
}
