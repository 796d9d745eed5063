//! Who runs next, and what time it is for each actor.
//!
//! Every actor has a clock of its own, which is never behind the engine's while the actor runs.
//! Where it is safe, an actor *runs ahead*: it adds its computations to its clock, and goes on until
//! it needs a request that is not complete. What it posts carries its clock, so only flows are
//! events.
//!
//! That is not safe where an action looks at the present, as wildcards, tests and locks do, or
//! where speeds and routes change over time. Each computation is then a timer of the engine. The
//! order of actors within an instant matters only to the first of those, and is then SimGrid's.

use std::collections::VecDeque;

use index_vec::IndexVec;

use super::ids::{ActorId, MessageId, ProcessId};
use super::observer::{ActivityKind, Cause};
use super::requests::{Completion, Handle, Requests};
use super::transport::ReceiveCost;
use super::watch::Watch;
use crate::engine::{Ended, Engine};
use crate::model::Noise;
use crate::trace::Request;
use crate::units::{Duration, Flops, Time};

/// More actors than this at one instant are taken in order of number, where any order will do, so
/// that a million ranks go through memory from end to end and not at random.
pub(super) const CROWD: usize = 4096;

/// Computations that run ahead are not rounded to the precision. A coarser one than this was asked
/// for on purpose, and must hold for them too.
const FINEST_ROUNDING: Duration = Duration(1e-9);

/// A time, with the activity that ended then. Without an observer, the cause means nothing.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Moment {
    pub time: Time,
    pub cause: Cause,
}

impl Moment {
    /// The later of the two; this one if they tie.
    #[inline(always)]
    pub fn or_later(self, other: Self) -> Self {
        if other.time > self.time { other } else { self }
    }
}

/// The order of actors within one instant.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TieOrder {
    /// No time depends on it, so an actor runs until it blocks.
    Any,
    /// Actors take turns as SimGrid's do, giving way after each post.
    Turns,
}

/// What an actor is to its process.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// It goes through the program.
    Program,
    /// It runs a call that the process is inside of, from beginning to end.
    Foreground,
    /// It runs a non-blocking call.
    Background,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Status {
    /// It runs, or is in the queue.
    Ready,
    /// Likewise, but it must see out its wait before its next step.
    Collecting,
    /// It needs a completion.
    Blocked,
    /// It waits for a timer, a task or its process's attention, or has ended.
    Suspended,
}

/// Why an actor has set a timer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum TimerKind {
    /// For the engine to reach the actor's clock.
    CatchUp,
    Sleep,
    Overhead,
    Computation,
}

#[derive(Debug)]
pub(super) struct Actor {
    pub process: ProcessId,
    pub role: Role,
    pub status: Status,
    pub clock: Moment,
    pub requests: Requests,
    /// How often it must give way before it goes on.
    turns: u32,
    timer: TimerKind,
    /// A timer may break off a wait, to pay for a message.
    status_on_waking: Status,
    /// When it last began to wait, among all actors.
    sequence: u64,
}

impl Actor {
    pub fn new(process: ProcessId) -> Self {
        Self {
            process,
            role: Role::Program,
            status: Status::Ready,
            clock: Moment::default(),
            requests: Requests::default(),
            turns: 0,
            timer: TimerKind::CatchUp,
            status_on_waking: Status::Ready,
            sequence: 0,
        }
    }
}

/// What a timer of the engine is for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Alarm {
    /// An actor goes on.
    Actor(ActorId),
    /// A background task looks whether its process is inside MPI.
    Task(ActorId),
    /// A message takes the next step of its protocol.
    Message(MessageId),
}

impl Alarm {
    pub fn token(self) -> u32 {
        match self {
            Self::Actor(actor) => actor.raw() << 2,
            Self::Task(actor) => actor.raw() << 2 | 1,
            Self::Message(message) => message.raw() << 2 | 2,
        }
    }

    pub fn of_token(token: u32) -> Self {
        match token & 3 {
            0 => Self::Actor(ActorId::from_raw(token >> 2)),
            1 => Self::Task(ActorId::from_raw(token >> 2)),
            _ => Self::Message(MessageId::from_raw(token >> 2)),
        }
    }
}

/// System noise, with the phase of each process's node.
#[derive(Debug)]
pub(super) struct NodeNoise {
    pub noise: Noise,
    pub phases: IndexVec<ProcessId, Duration>,
}

pub(super) struct Scheduler<'r> {
    pub engine: Engine<'r>,
    pub actors: IndexVec<ActorId, Actor>,
    pub watch: Option<Box<Watch<'r>>>,
    runnable: VecDeque<ActorId>,
    order: TieOrder,
    runs_ahead: bool,
    /// An actor whose clock is past this lets the engine catch up.
    frontier: Time,
    precision: Duration,
    noise: Option<NodeNoise>,
    /// Counts waits and flows, to order them.
    sequence: u64,
}

impl<'r> Scheduler<'r> {
    /// Every process is ready at time 0. None will run ahead past `limit`.
    pub fn new(
        engine: Engine<'r>,
        processes: usize,
        order: TieOrder,
        limit: Time,
        noise: Option<NodeNoise>,
        watch: Option<Box<Watch<'r>>>,
    ) -> Self {
        let processes = (0..processes).map(ProcessId::new);
        let runs_ahead =
            order == TieOrder::Any && engine.is_steady() && engine.precision() <= FINEST_ROUNDING;
        Self {
            actors: processes.clone().map(Actor::new).collect(),
            runnable: processes.map(ProcessId::actor).collect(),
            frontier: if runs_ahead { limit } else { Time::ZERO + engine.precision() },
            precision: engine.precision(),
            engine,
            watch,
            order,
            runs_ahead,
            noise,
            sequence: 0,
        }
    }

    #[inline(always)]
    pub fn takes_turns(&self) -> bool {
        self.order == TieOrder::Turns
    }

    /// Whether actors run ahead without limit, noise or observer.
    pub fn is_unhindered(&self) -> bool {
        self.frontier == Time::NEVER && self.noise.is_none() && self.watch.is_none()
    }

    /// The last time that counts as the engine's present instant.
    #[inline(always)]
    pub fn present(&self) -> Time {
        self.engine.now() + self.precision
    }

    /// A number above all those given before.
    #[inline(always)]
    pub fn next_sequence(&mut self) -> u64 {
        self.sequence += 1;
        self.sequence
    }

    #[inline(always)]
    pub fn next_runnable(&mut self) -> Option<ActorId> {
        self.runnable.pop_front()
    }

    pub fn has_runnable(&self) -> bool {
        !self.runnable.is_empty()
    }

    /// Lets `id` go on as soon as the actor that is running stops.
    pub fn run_next(&mut self, id: ActorId) {
        self.runnable.push_front(id);
    }

    /// Lets a suspended actor go on, no sooner than `at`.
    pub fn resume_at(&mut self, id: ActorId, at: Moment) {
        let actor = &mut self.actors[id];
        actor.clock = actor.clock.or_later(at);
        actor.status = Status::Collecting;
        self.runnable.push_back(id);
    }

    /// Sends the actor to the back of the queue before its next step, if order matters.
    #[inline(always)]
    pub fn give_way(&mut self, id: ActorId, turns: u32) {
        if self.takes_turns() {
            self.actors[id].turns += turns;
        }
    }

    /// Whether the actor can take its next step. If not, it is in the queue or waits for something.
    #[inline(always)]
    pub fn may_step(&mut self, id: ActorId) -> bool {
        let actor = &mut self.actors[id];
        debug_assert_ne!(actor.status, Status::Blocked, "an actor was in the queue twice");
        if actor.status == Status::Ready && actor.turns == 0 && actor.clock.time <= self.frontier {
            return true;
        } else if actor.status == Status::Suspended {
            return false;
        }
        if actor.turns > 0 {
            actor.turns -= 1;
            if !self.runnable.is_empty() {
                self.runnable.push_back(id);
                return false;
            }
            actor.turns = 0;
        }
        if actor.status == Status::Collecting && !self.sees_out_wait(id) {
            return false;
        }
        self.actors[id].clock.time <= self.frontier || self.is_caught_up(id)
    }

    #[inline(always)]
    fn sees_out_wait(&mut self, id: ActorId) -> bool {
        let mut actor = &mut self.actors[id];
        if actor.requests.owed > Duration::ZERO {
            let owed = std::mem::take(&mut actor.requests.owed);
            self.spend(id, owed, ActivityKind::Overhead);
            actor = &mut self.actors[id];
            if actor.status == Status::Suspended {
                return false;
            }
        }
        if actor.requests.are_awaited() {
            self.sequence += 1;
            actor.status = Status::Blocked;
            actor.sequence = self.sequence;
            return false;
        }
        actor.status = Status::Ready;
        // A rank that the system has taken off its core notices nothing until it is back.
        self.add_noise(id, Duration::ZERO);
        true
    }

    /// Whether the engine has reached the actor's clock. If not, the actor is suspended until it has.
    #[inline(never)]
    pub fn is_caught_up(&mut self, id: ActorId) -> bool {
        let time = self.actors[id].clock.time;
        let is_caught_up = time <= self.present();
        if !is_caught_up {
            self.suspend(id, TimerKind::CatchUp);
            self.engine.set_timer(time, Alarm::Actor(id).token());
        }
        is_caught_up
    }

    /// Ends the turn of an actor that could go on, until the engine has reached its clock.
    pub fn rest(&mut self, id: ActorId) {
        if self.may_step(id) && self.is_caught_up(id) {
            self.run_next(id);
        }
    }

    /// The process will not run again.
    pub fn end(&mut self, process: ProcessId) {
        let actor = &mut self.actors[process.actor()];
        actor.status = Status::Suspended;
        if let Some(watch) = &mut self.watch {
            watch.end_process(process, actor.clock);
        }
    }

    fn suspend(&mut self, id: ActorId, timer: TimerKind) {
        let sequence = self.next_sequence();
        let actor = &mut self.actors[id];
        actor.status_on_waking = std::mem::replace(&mut actor.status, Status::Suspended);
        actor.timer = timer;
        actor.sequence = sequence;
    }

    /// Suspends the actor for an activity that the engine will end.
    fn begin_timed(&mut self, id: ActorId, timer: TimerKind, kind: ActivityKind) -> u32 {
        self.suspend(id, timer);
        if let Some(watch) = &mut self.watch {
            watch.begin_timed(id, kind);
        }
        Alarm::Actor(id).token()
    }

    /// Moves the actor's clock on to `end`, for an activity of this kind.
    #[inline(always)]
    fn reach(&mut self, id: ActorId, end: Time, kind: impl FnOnce() -> ActivityKind) {
        let clock = &mut self.actors[id].clock;
        if let Some(watch) = &mut self.watch {
            clock.cause = watch.activity(id, kind(), *clock, end);
        }
        clock.time = end;
    }

    /// Adds the detours that fall into the `work` that the actor has just done.
    #[inline(always)]
    fn add_noise(&mut self, id: ActorId, work: Duration) {
        if self.noise.is_some() {
            self.add_detours(id, work);
        }
    }

    #[cold]
    fn add_detours(&mut self, id: ActorId, work: Duration) {
        let Some(NodeNoise { noise, phases }) = &self.noise else { return };
        let Actor { process, clock, .. } = self.actors[id];
        let lost = noise.lost(phases[process], clock.time, work);
        if lost > Duration::ZERO {
            self.reach(id, clock.time + lost, || ActivityKind::Noise);
        }
    }

    /// Keeps the actor's core busy. The actor's clock may get ahead of the engine's in any mode.
    #[inline(always)]
    pub fn occupy(&mut self, id: ActorId, work: Duration, kind: ActivityKind) {
        if work > Duration::ZERO {
            self.reach(id, self.actors[id].clock.time + work, || kind);
            self.add_noise(id, work);
        }
    }

    /// Lets time pass for the actor: no less than the precision, as in SimGrid.
    #[inline(always)]
    pub fn spend(&mut self, id: ActorId, duration: Duration, kind: ActivityKind) {
        if duration > Duration::ZERO {
            self.spend_some(id, duration.max(self.precision), kind);
        }
    }

    fn spend_some(&mut self, id: ActorId, duration: Duration, kind: ActivityKind) {
        let is_idle = matches!(kind, ActivityKind::Sleep | ActivityKind::Startup);
        let end = self.actors[id].clock.time + duration;
        if self.runs_ahead {
            self.reach(id, end, || kind);
            self.add_noise(id, if is_idle { Duration::ZERO } else { duration });
        } else {
            let timer = if is_idle { TimerKind::Sleep } else { TimerKind::Overhead };
            let token = self.begin_timed(id, timer, kind);
            self.engine.set_timer(end, token);
        }
    }

    #[inline(always)]
    pub fn compute(&mut self, id: ActorId, flops: Flops) {
        if flops <= Flops::ZERO {
            return;
        }
        if self.runs_ahead {
            let speed = self.engine.speed(self.actors[id].process.raw());
            self.occupy(id, flops / speed, ActivityKind::Compute(flops));
        } else {
            self.compute_timed(id, flops, 1.0, ActivityKind::Compute(flops));
        }
    }

    /// Computes with at most the share `usage` of one core, on a timer.
    pub fn compute_timed(&mut self, id: ActorId, flops: Flops, usage: f64, kind: ActivityKind) {
        let Actor { process, clock, .. } = self.actors[id];
        let token = self.begin_timed(id, TimerKind::Computation, kind);
        self.engine.compute(process.raw(), flops, usage, clock.time, token);
    }

    /// The actor's timer has rung.
    pub fn wake(&mut self, id: ActorId) {
        let Actor { clock, timer, .. } = self.actors[id];
        if timer != TimerKind::CatchUp {
            let end = clock.time.max(self.engine.now());
            let kind = self.watch.as_ref().map(|watch| watch.timed(id)).unwrap_or_default();
            self.reach(id, end, || kind);
            if timer != TimerKind::Sleep {
                self.add_noise(id, end - clock.time);
            }
        }
        let actor = &mut self.actors[id];
        actor.status = actor.status_on_waking;
        self.runnable.push_back(id);
    }

    /// The engine's clock has moved.
    #[inline(always)]
    pub fn begin_instant(&mut self, ended: &Ended) {
        if !self.runs_ahead {
            self.frontier = self.present();
        }
        if let Some(watch) = &mut self.watch {
            watch.release(self.engine.now());
            ended.held.iter().for_each(|&(flow, held)| watch.hold(MessageId::from_raw(flow), held));
        }
    }

    /// All that ended at this instant has woken its actors.
    #[inline(always)]
    pub fn order_runnable(&mut self) {
        if self.runnable.len() > CROWD && !self.takes_turns() {
            self.runnable.make_contiguous().sort_unstable();
        }
    }

    /// SimGrid's order of timers: by exact date, then by when they began; of those begun together,
    /// sleeps in reverse and then computations.
    pub fn order_alarms(&self, alarms: &mut [(Time, u32)]) {
        alarms.sort_unstable_by_key(|&(date, token)| {
            let among_equals = match Alarm::of_token(token) {
                Alarm::Actor(id) => {
                    let Actor { clock, timer, sequence, .. } = self.actors[id];
                    let computes = timer == TimerKind::Computation;
                    (clock.time.0.to_bits(), computes, if computes { sequence } else { !sequence })
                }
                _ => (u64::MAX, true, token.into()),
            };
            (date.0.to_bits(), among_equals)
        });
    }

    /// Of two requests that complete together, whether `first`'s actor has waited longer.
    #[inline(always)]
    pub fn has_waited_longer(&self, first: Handle, second: Handle) -> bool {
        self.actors[first.actor].sequence < self.actors[second.actor].sequence
    }

    /// Opens a request of the actor. If it blocks, the actor waits for it before its next step.
    #[inline(always)]
    pub fn open(&mut self, id: ActorId, request: Request) -> Handle {
        self.actors[id].requests.open(request);
        Handle { actor: id, request }
    }

    /// Makes the actor see out what it awaits before its next step, and returns its requests.
    #[inline(always)]
    pub fn collect(&mut self, id: ActorId) -> &mut Requests {
        let actor = &mut self.actors[id];
        actor.status = Status::Collecting;
        &mut actor.requests
    }

    /// Makes the actor wait until the returned request is complete.
    pub fn block(&mut self, id: ActorId) -> Handle {
        self.collect(id);
        self.open(id, Request::Blocking)
    }

    /// Whether the actor is blocked, and needs the request of `handle` and no other to go on.
    #[inline(always)]
    pub fn is_blocked_on(&self, handle: Handle) -> bool {
        let actor = &self.actors[handle.actor];
        actor.status == Status::Blocked && actor.requests.needs_only(handle.request)
    }

    /// Completes a request at `at`, and wakes its actor if that can go on. The moment may lie in the
    /// future only if the actor [is blocked on](Self::is_blocked_on) this request.
    #[inline(always)]
    pub fn complete(&mut self, handle: Handle, cost: ReceiveCost, at: Moment) -> Completion {
        let id = handle.actor;
        let actor = &mut self.actors[id];
        let completion = actor.requests.complete(handle.request, cost.total());
        let cost = match completion {
            Completion::Kept => return completion,
            Completion::Collected => cost,
            Completion::Noticed => ReceiveCost::default(),
        };
        if actor.status != Status::Blocked {
            actor.requests.owed += cost.total();
            return completion;
        }
        actor.requests.owed += cost.added;
        if !actor.requests.are_awaited() || actor.requests.owed > Duration::ZERO {
            actor.status = Status::Collecting;
            self.runnable.push_back(id);
        }
        // An actor that had the time to spare handled the message while it was on its way.
        if at.time >= actor.clock.time + cost.overlapped {
            actor.clock = at;
        } else {
            self.occupy(id, cost.overlapped, ActivityKind::Overhead);
        }
        completion
    }
}
