//! MPI on top of the engine: ranks as state machines, with their requests and messages.
//!
//! [`replay`] is a pure function: no globals, one thread, and no I/O but its cursors' reading. A
//! rank is a cursor, a clock and a few counters, so a million of them fit in memory and a switch
//! between two costs nothing.
//!
//! An *actor* is anything that can wait: a process (one rank of one job), or a *task* that runs a
//! collective for it. Each part below owns its state, and uses only the parts above it.
//!
//! | Part | Job |
//! | --- | --- |
//! | `requests` | What one actor has pending, and what its wait needs |
//! | `mailbox`, `locks` | Who meets whom; who holds a window |
//! | `transport` | The protocol, processor time and flows of a message |
//! | `progress` | When each process is inside MPI |
//! | `scheduler` | Clocks, the run queue and the order of ties |
//! | `transit`, `messages` | A message from its match to its end; posting and matching |
//! | `tasks`, `windows`, `files`, `polls` | Collectives; one-sided calls; MPI-IO; tests and polls |
//! | `actions` | What each action does with these |

mod actions;
mod deadlock;
mod files;
mod ids;
mod locks;
mod mailbox;
mod messages;
mod observer;
mod outcome;
mod polls;
mod process;
mod progress;
mod requests;
mod scheduler;
mod speedups;
mod tasks;
mod transit;
mod transport;
mod watch;
mod windows;

use std::sync::atomic::{AtomicBool, Ordering};

use index_vec::IndexVec;

pub use observer::{
    ActionSpan, Activity, ActivityKind, Cause, FlowActivity, Label, Match, Observer, Stall,
};
pub use outcome::{Outcome, ProcessAction, ProcessOutcome, ReplayError, Stuck};

use crate::engine::{Ended, Engine, Setup};
use crate::scenario::Scenario;
use crate::trace::{CollectiveKind, Request, Workload};
use crate::units::{Duration, Time};
use ids::{ActorId, MessageId, ProcessId};
use mailbox::Half;
use messages::Messages;
use polls::Polls;
use process::{Occupation, Process};
use progress::Errand;
use requests::{Completion, Handle};
use scheduler::{Alarm, CROWD, NodeNoise, Scheduler, Status, TieOrder};
use speedups::Speedups;
use tasks::{Finished, Tasks, Turn};
use transit::Transit;
use transport::{ReceiveCost, Transport};
use watch::Watch;
use windows::Windows;

/// Who wants to know about a replay while it runs, and what may cut it short.
#[derive(Default)]
pub struct Watchers<'w> {
    /// Told of every action and activity.
    pub observer: Option<&'w mut dyn Observer>,
    /// Told now and then how many actions have begun.
    pub progress: Option<&'w dyn Fn(u64)>,
    /// The replay stops at this simulated time, with an outcome that [says so](Outcome::stopped).
    pub until: Option<Time>,
    /// Once another thread has set this, the replay ends with [`ReplayError::Cancelled`].
    pub cancel: Option<&'w AtomicBool>,
}

/// Replays `workload` in `scenario`, which must have been made for it.
pub fn replay(
    workload: &Workload,
    scenario: &Scenario,
    watchers: Watchers<'_>,
) -> Result<Outcome, ReplayError> {
    let Watchers { observer, progress, until, cancel } = watchers;
    let until = until.unwrap_or(Time::NEVER);
    let watch = observer.map(|observer| Box::new(Watch::new(observer, workload.processes())));
    let check_in = |replay: &Replay<'_>| {
        progress.iter().for_each(|progress| progress(replay.actions_begun()));
        match cancel.is_some_and(|cancel| cancel.load(Ordering::Relaxed)) {
            true => Err(Box::new(ReplayError::Cancelled)),
            false => Ok(()),
        }
    };
    Replay::new(workload, scenario, until, watch).run(until, &check_in).map_err(|error| *error)
}

/// An actor that has run ahead for this many steps lets the others catch up, so that one which only
/// sends cannot fill the memory with its messages.
const STRIDE: u32 = 1024;
/// Progress and cancelling are looked after once in this many turns, and four more for each process.
const TURNS_BETWEEN_CHECKS: usize = 1 << 14;

/// Boxed, to keep the result of every step in registers.
type Fallible<T> = Result<T, Box<ReplayError>>;

struct Replay<'r> {
    workload: &'r Workload,
    scenario: &'r Scenario,
    processes: IndexVec<ProcessId, Process<'r>>,
    scheduler: Scheduler<'r>,
    messages: Messages<'r>,
    tasks: Tasks<'r>,
    windows: Windows,
    polls: Polls,
    speedups: Speedups<'r>,
    /// Whether a computation does nothing but move its process's clock on.
    computes_plainly: bool,
    /// The processes that have not ended.
    running: usize,
    collective_times: [Duration; CollectiveKind::ALL.len()],
}

impl<'r> Replay<'r> {
    fn new(
        workload: &'r Workload,
        scenario: &'r Scenario,
        until: Time,
        watch: Option<Box<Watch<'r>>>,
    ) -> Self {
        let (count, model) = (workload.processes(), &scenario.model);
        let mut processes = IndexVec::<ProcessId, _>::with_capacity(count);
        let mut wildcards = IndexVec::new();
        for (number, job) in (0..).zip(&workload.jobs) {
            let (first, ranks) = (processes.next_idx(), 0..job.trace.ranks());
            let speed =
                |rank| scenario.platform.host(scenario.hosts[first.plus(rank).index()]).speed;
            processes.extend(
                ranks.clone().map(|rank| Process::new(number, job, first, rank, speed(rank))),
            );
            wildcards.extend(ranks.map(|rank| job.trace.has_wildcards(rank)));
        }
        let transport = Transport::new(scenario);
        let engine = Engine::new(&Setup {
            platform: &scenario.platform,
            hosts: &scenario.hosts,
            network: &model.network,
            sharing: model.sharing,
            limits: transport.node_limits(),
            precision: model.precision,
            computes_in_background: workload.traces().any(|trace| trace.computes_in_background()),
        });
        let has_races = workload.traces().any(|trace| trace.has_races());
        let order = if has_races { TieOrder::Turns } else { TieOrder::Any };
        let noise = model.noise().ok().flatten().map(|noise| NodeNoise {
            noise,
            phases: scenario.hosts.iter().map(|host| noise.phase(host.0)).collect(),
        });
        let scheduler = Scheduler::new(engine, count, order, until, noise, watch);
        Self {
            computes_plainly: scheduler.is_unhindered()
                && model.computes
                && model.speedups.is_empty(),
            workload,
            scenario,
            processes,
            scheduler,
            messages: Messages::new(
                Transit::new(transport, count),
                wildcards,
                model.errors_are_fatal,
            ),
            tasks: Tasks::new(workload, scenario),
            windows: Windows::default(),
            polls: Polls::new(model.polling),
            speedups: Speedups::new(&model.speedups),
            running: count,
            collective_times: Default::default(),
        }
    }

    fn run(mut self, until: Time, check_in: &dyn Fn(&Self) -> Fallible<()>) -> Fallible<Outcome> {
        let (mut ended, mut turns_left) = (Ended::default(), 0);
        loop {
            while let Some(actor) = self.scheduler.next_runnable() {
                if turns_left == 0 {
                    check_in(&self)?;
                    turns_left = TURNS_BETWEEN_CHECKS + 4 * self.processes.len();
                }
                turns_left -= 1;
                self.show_live_causes();
                self.resume(actor)?;
            }
            if self.running == 0 {
                return Ok(self.outcome(None));
            } else if !self.scheduler.engine.advance(&mut ended) {
                return Err(Box::new(self.deadlock()));
            } else if self.scheduler.engine.now() > until {
                return Ok(self.outcome(Some(until)));
            }
            self.deliver(&mut ended)?;
        }
    }

    /// Passes on what has ended at this instant: timers first, and then flows.
    #[inline(always)]
    fn deliver(&mut self, ended: &mut Ended) -> Fallible<()> {
        let (scheduler, messages) = (&mut self.scheduler, &mut self.messages);
        scheduler.begin_instant(ended);
        if scheduler.takes_turns() {
            scheduler.order_alarms(&mut ended.wakes);
            // SimGrid ends the flows of an instant in the order in which they started.
            let flows = &messages.transit.messages;
            ended.flows.sort_unstable_by_key(|flow| flows[MessageId::from_raw(*flow)].sequence);
        } else if ended.flows.len() > CROWD {
            ended.flows.sort_unstable();
        }
        for &(_, token) in &ended.wakes {
            match Alarm::of_token(token) {
                Alarm::Actor(id) => scheduler.wake(id),
                Alarm::Task(id) => messages.transit.ring(scheduler, Errand::Task(id))?,
                Alarm::Message(id) => messages.transit.ring(scheduler, Errand::Message(id))?,
            }
        }
        for id in ended.flows.iter().copied().map(MessageId::from_raw) {
            if let Some(at) = messages.transit.arrive(scheduler, id)? {
                self.windows.arrive(scheduler, messages, id, at)?;
            }
        }
        scheduler.order_runnable();
        ended.clear();
        Ok(())
    }

    /// Runs an actor, and those that go on in its place, until one must wait or give way.
    #[inline(always)]
    fn resume(&mut self, mut id: ActorId) -> Fallible<()> {
        for _ in 0..STRIDE {
            if !self.scheduler.may_step(id) {
                return Ok(());
            }
            let successor = if id.index() < self.processes.len() {
                self.step_process(ProcessId::from_raw(id.raw()))?
            } else {
                match self.tasks.step(&mut self.scheduler, &mut self.messages, id)? {
                    Turn::Continues => None,
                    Turn::Over => return Ok(()),
                    Turn::Finished(finished) => self.finish_task(id, finished),
                }
            };
            id = successor.unwrap_or(id);
        }
        self.scheduler.rest(id);
        Ok(())
    }

    /// Books a task's time, and tells its process. Returns the process if it was waiting inside.
    #[inline(always)]
    fn finish_task(&mut self, task: ActorId, finished: Finished) -> Option<ActorId> {
        let Finished { caller, kind, computes_since } = finished;
        let (process, actor) = (&mut self.processes[caller.process], caller.process.actor());
        let end = self.scheduler.actors[task].clock;
        let spent = if caller.request == Request::Blocking {
            let parent = &mut self.scheduler.actors[actor];
            parent.clock = end;
            parent.status = Status::Ready;
            process.turn_to(Occupation::Compute, computes_since.unwrap_or(end.time))
        } else {
            let was_blocked = self.scheduler.actors[actor].status == Status::Blocked;
            let handle = Handle { actor, request: caller.request };
            let completion = self.scheduler.complete(handle, ReceiveCost::default(), end);
            if kind.is_none() || !was_blocked || completion == Completion::Kept {
                return None;
            }
            // Time spent waiting for a background collective belongs to that collective.
            process.reclassify(Occupation::Collective);
            process.turn_to(Occupation::PointToPoint, self.scheduler.actors[actor].clock.time)
        };
        self.collective_times[kind? as usize] += spent;
        (caller.request == Request::Blocking).then_some(actor)
    }

    /// Lets the observer number the causes anew. Between two turns, every one is in a record.
    #[inline(always)]
    fn show_live_causes(&mut self) {
        if let Some(watch) = self.scheduler.watch.as_mut().filter(|watch| watch.wants_causes()) {
            let clocks = self.scheduler.actors.iter_mut().map(|actor| &mut actor.clock.cause);
            watch.show_causes(clocks.chain(self.messages.transit.causes()));
        }
    }

    fn actions_begun(&self) -> u64 {
        self.processes.iter().map(Process::actions_begun).sum()
    }

    /// `stop` is the time limit, if the replay has reached it.
    fn outcome(mut self, stop: Option<Time>) -> Outcome {
        if let Some(watch) = &mut self.scheduler.watch {
            watch.release(stop.unwrap_or(Time::NEVER));
        }
        let waiting = self.messages.mailbox.waiting().into_iter().filter(|_| stop.is_none());
        let sends = waiting.filter(|(_, half, _)| *half != Half::Receive);
        let mut never_received: Vec<ProcessAction> = sends
            .map(|(envelope, _, message)| ProcessAction {
                process: envelope.source.raw(),
                action: self.messages.transit.messages[message].action,
            })
            .collect();
        never_received.sort_unstable();
        let processes = self.processes.iter_mut_enumerated().map(|(id, process)| {
            let has_ended = matches!(process.resume, process::Resume::Ended);
            let end =
                stop.filter(|_| !has_ended).unwrap_or(self.scheduler.actors[id.actor()].clock.time);
            process.outcome(end, self.messages.sent[id])
        });
        let processes: Vec<ProcessOutcome> = processes.collect();
        Outcome {
            makespan: processes.iter().map(|process| process.end).fold(Time::ZERO, Time::max),
            stopped: stop.is_some(),
            processes,
            collectives: self.collective_times,
            uses_network: self.messages.transit.uses_network,
            shared_in_steps: self.scheduler.engine.has_used_steps(),
            never_received,
        }
    }
}
