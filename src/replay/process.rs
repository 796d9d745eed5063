//! One rank of one job: where it is in its program, and where its time has gone.

use super::ids::ProcessId;
use super::mailbox::{Context, Envelope};
use super::messages::{Sent, Side};
use super::outcome::ProcessOutcome;
use super::polls::Poll;
use super::tasks::Caller;
use crate::trace::{Action, Cursor, Job, Peer, Request, Transfer};
use crate::units::{Duration, Speed, Time};

/// What a process's time goes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, strum::EnumCount)]
pub(super) enum Occupation {
    /// It has not started yet.
    Nothing,
    Compute,
    Sleep,
    PointToPoint,
    Collective,
    Files,
}

/// Where a process goes on.
#[derive(Debug, Clone)]
pub(super) enum Resume<'r> {
    /// With the wait for its job's start.
    Launch,
    /// With what it computes before its first action.
    Prelude,
    NextAction,
    /// In an action that had to wait half way.
    Within(Action<'r>, Stage),
    /// With any final barrier, now that its last request is complete.
    FinalBarrier,
    Exit,
    Ended,
}

/// The places within an action where a process can go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Begin,
    /// The overhead before the send is spent.
    Post,
    /// An exchange has posted its send.
    PostReceive,
    /// A batch has posted the messages before this one.
    BatchBegin(usize),
    /// A batch has spent the overhead of this message too.
    BatchPost(usize),
    /// A test has spent its time.
    Look,
    /// A wait for any of its requests looks which are complete.
    Choose,
    /// A receive of unknown size polls for its message.
    Poll(Poll),
    /// A call on a window has waited for its accesses, or one on a file for the other members.
    Synchronised,
}

pub(super) struct Process<'r> {
    pub cursor: Cursor<'r>,
    pub resume: Resume<'r>,
    pub job: u32,
    /// The process of its job's rank 0.
    pub first: ProcessId,
    /// The index of the action at hand; `u32::MAX` before the first, and past the last at the end.
    pub action: u32,
    /// Whether it is in a call that waits or tests.
    pub is_inside_mpi: bool,
    /// That of its core.
    pub speed: Speed,
    /// When its last action ended.
    pub finish: Time,
    occupation: Occupation,
    /// When its time was last booked.
    since: Time,
    times: [Duration; <Occupation as strum::EnumCount>::COUNT],
}

impl<'r> Process<'r> {
    /// Rank `rank` of the job of that `number`, whose rank 0 is `first`.
    pub fn new(number: u32, job: &'r Job, first: ProcessId, rank: u32, speed: Speed) -> Self {
        Self {
            cursor: job.trace.cursor(rank),
            resume: Resume::Launch,
            job: number,
            first,
            action: u32::MAX,
            is_inside_mpi: false,
            speed,
            finish: Time::ZERO,
            occupation: Occupation::Nothing,
            since: Time::ZERO,
            times: Default::default(),
        }
    }

    pub fn actions_begun(&self) -> u64 {
        self.cursor.index().wrapping_add(1).into()
    }

    /// Books the time up to `now` to what it was doing, and returns how much that was.
    #[inline(always)]
    pub fn turn_to(&mut self, occupation: Occupation, now: Time) -> Duration {
        let elapsed = now - std::mem::replace(&mut self.since, now);
        self.times[std::mem::replace(&mut self.occupation, occupation) as usize] += elapsed;
        elapsed
    }

    /// The time that is not booked yet turns out to have gone to `occupation`.
    #[inline(always)]
    pub fn reclassify(&mut self, occupation: Occupation) {
        self.occupation = occupation;
    }

    #[inline(always)]
    pub fn caller(&self, process: ProcessId, request: Request) -> Caller {
        Caller { process, job: self.job as usize, first: self.first, action: self.action, request }
    }

    /// Its side of `transfer`, whose peer is not null. `id` is its own number.
    #[inline(always)]
    pub fn side(&self, id: ProcessId, transfer: &Transfer, request: Request) -> Side {
        let peer = match transfer.peer {
            Peer::ANY => Envelope::ANY_SOURCE,
            Peer(rank) => self.first.plus(rank),
        };
        let (source, destination) = if transfer.mode.receives() { (peer, id) } else { (id, peer) };
        let context = Context::user(transfer.communicator);
        let envelope = Envelope { destination, source, context, tag: transfer.tag };
        Side { actor: id.actor(), action: self.action, envelope, bytes: transfer.bytes, request }
    }

    /// Its part of the outcome, if it has got as far as `end`.
    pub fn outcome(&mut self, end: Time, sent: Sent) -> ProcessOutcome {
        let end = end.max(self.since);
        self.turn_to(self.occupation, end);
        let is_finished =
            matches!(self.resume, Resume::FinalBarrier | Resume::Exit | Resume::Ended);
        let time = |occupation: Occupation| self.times[occupation as usize];
        ProcessOutcome {
            finish: if is_finished { self.finish } else { end },
            end,
            compute: time(Occupation::Compute),
            sleep: time(Occupation::Sleep),
            point_to_point: time(Occupation::PointToPoint),
            collectives: time(Occupation::Collective),
            files: time(Occupation::Files),
            actions: self.actions_begun().saturating_sub(u64::from(!is_finished)),
            messages: sent.messages,
            bytes: sent.bytes,
        }
    }
}
