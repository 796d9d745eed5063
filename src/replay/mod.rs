//! MPI on top of the engine: ranks as state machines, with their requests and messages.
//!
//! [`replay`] is a pure function: no I/O, no globals, one thread. A rank is a program counter and
//! a few counters, so a million of them fit in memory and a switch between two costs nothing.
//!
//! An *actor* is anything that can wait: a process (one rank of one job), or a *task* that runs a
//! collective for it. Actors that can go on take turns from one queue. Their order within an
//! instant only matters to wildcards, polls and locks. A trace that has those gets SimGrid's order;
//! in any other, an actor runs until it blocks.

mod actor;
mod deadlock;
mod mailbox;
mod message;
mod observer;
mod one_sided;
mod outcome;
mod process;
mod task;
mod waiting;

use std::collections::VecDeque;

use rustc_hash::FxHashMap;

pub use observer::{ActionSpan, Activity, ActivityKind, Cause, FlowActivity, Observer};
pub use outcome::{Outcome, ProcessAction, ProcessOutcome, ReplayError, Stuck};

use crate::engine::slab::{NONE, Slab};
use crate::engine::{Ended, Engine};
use crate::model::Model;
use crate::scenario::Scenario;
use crate::trace::{CollectiveKind, Workload};
use crate::units::{Duration, Flops};
use actor::{Actor, Timer};
use mailbox::Mailbox;
use message::Message;
use process::{JobState, Process};

/// Who wants to know about a replay while it runs.
#[derive(Default)]
pub struct Watchers<'w> {
    /// Told of every action and activity.
    pub observer: Option<&'w mut dyn Observer>,
    /// Told now and then how many actions have begun.
    pub progress: Option<&'w dyn Fn(u64)>,
}

/// Replays `workload` in `scenario`, which must have been made for it.
pub fn replay(
    workload: &Workload,
    scenario: &Scenario,
    watchers: Watchers<'_>,
) -> Result<Outcome, ReplayError> {
    let progress = watchers.progress.unwrap_or(&|_| ());
    match watchers.observer {
        Some(observer) => Replay::<true>::new(workload, scenario, observer).run(progress),
        None => Replay::<false>::new(workload, scenario, &mut ()).run(progress),
    }
}

/// More actors than this at one instant are taken in order of number, where any order will do, so
/// that a million ranks go through memory from end to end and not at random.
const CROWD: usize = 4096;

/// How an actor's step ends.
enum Turn {
    /// It can take the next.
    Continue,
    /// It waits for a timer, or has ended.
    Stop,
    /// This other actor goes on in its place.
    Switch(u32),
}

/// Boxed, to keep the result of every step in registers.
type Fallible<T> = Result<T, Box<ReplayError>>;

/// Without `OBSERVED`, everything that only an observer needs is compiled out.
struct Replay<'r, const OBSERVED: bool> {
    scenario: &'r Scenario,
    model: &'r Model,
    engine: Engine<'r>,
    jobs: Vec<JobState<'r>>,
    processes: Vec<Process<'r>>,
    /// The processes, then the tasks.
    actors: Vec<Actor>,
    tasks: task::Tasks<'r>,
    messages: Slab<Message>,
    mailbox: Mailbox,
    windows: one_sided::Windows,
    probes: waiting::Probes,
    /// With an adjustment file: the last source location of each process, and its speed-up.
    speedups: FxHashMap<u32, (Box<str>, f64)>,
    runnable: VecDeque<u32>,
    /// Whether the order within an instant matters.
    ordered: bool,
    has_overheads: bool,
    /// Counts posts and waits, to order them.
    sequence: u64,
    running: usize,
    actions_begun: u64,
    collective_times: [Duration; CollectiveKind::ALL.len()],
    watch: observer::Watch<'r>,
}

impl<'r, const OBSERVED: bool> Replay<'r, OBSERVED> {
    fn new(workload: &'r Workload, scenario: &'r Scenario, observer: &'r mut dyn Observer) -> Self {
        let (jobs, processes) = process::launch(workload, scenario);
        let traces = || workload.jobs.iter().map(|job| &job.trace);
        let (common, count) = (&scenario.model.overheads, processes.len() as u32);
        Self {
            scenario,
            model: &scenario.model,
            engine: Engine::new(scenario, traces().any(|trace| trace.computes_in_background())),
            jobs,
            actors: (0..count).map(Actor::new).collect(),
            running: processes.len(),
            processes,
            tasks: task::Tasks::default(),
            messages: Slab::default(),
            mailbox: Mailbox::default(),
            windows: one_sided::Windows::default(),
            probes: waiting::Probes::default(),
            speedups: FxHashMap::default(),
            runnable: (0..count).collect(),
            ordered: traces().any(|trace| trace.has_races()),
            has_overheads: !scenario.host_overheads.is_empty()
                || common.send.is_set()
                || common.immediate_send.is_set()
                || common.receive.is_set(),
            sequence: 0,
            actions_begun: 0,
            collective_times: Default::default(),
            watch: observer::Watch::new(observer),
        }
    }

    fn run(mut self, progress: &dyn Fn(u64)) -> Result<Outcome, ReplayError> {
        let mut ended = Ended::default();
        for instant in 1u64.. {
            while let Some(actor) = self.runnable.pop_front() {
                self.resume(actor).map_err(|error| *error)?;
            }
            if self.running == 0 {
                break;
            } else if !self.engine.advance(&mut ended) {
                return Err(self.deadlock());
            } else if instant % 1024 == 0 || ended.flows.len() > CROWD {
                progress(self.actions_begun);
            }
            if self.ordered {
                self.sort(&mut ended);
            } else if ended.flows.len() > CROWD {
                ended.flows.sort_unstable();
            }
            for &(_, actor) in &ended.wakes {
                if OBSERVED {
                    self.observe_timer(actor);
                }
                self.runnable.push_back(actor);
            }
            for &message in &ended.flows {
                self.deliver(message).map_err(|error| *error)?;
            }
            if self.runnable.len() > CROWD && !self.ordered {
                self.runnable.make_contiguous().sort_unstable();
            }
            ended.wakes.clear();
            ended.flows.clear();
        }
        Ok(self.outcome())
    }

    /// SimGrid's order of waking: timers by exact date, then by when they began; of those begun
    /// together, sleeps in reverse and then computations. Flows go by when they started.
    fn sort(&self, ended: &mut Ended) {
        ended.wakes.sort_unstable_by_key(|(date, actor)| {
            let Actor { timer, sequence, .. } = self.actors[*actor as usize];
            let among_equals = if timer.computes { sequence } else { u64::MAX - sequence };
            (date.0.to_bits(), timer.start.0.to_bits(), timer.computes, among_equals)
        });
        ended.flows.sort_unstable_by_key(|message| self.messages[*message].sequence);
    }

    /// Runs an actor until it must wait, or give way.
    #[inline(always)]
    fn resume(&mut self, mut id: u32) -> Fallible<()> {
        if OBSERVED {
            self.watch.resume(id);
        }
        self.account(id);
        loop {
            let actor = &mut self.actors[id as usize];
            if actor.turns > 0 {
                actor.turns -= 1;
                if !self.runnable.is_empty() {
                    self.runnable.push_back(id);
                    return Ok(());
                }
                actor.turns = 0;
            }
            if actor.collecting {
                if actor.owed > Duration::ZERO {
                    let owed = std::mem::take(&mut actor.owed);
                    self.sleep(id, owed, ActivityKind::Overhead);
                    return Ok(());
                } else if actor.awaited > 0 {
                    self.sequence += 1;
                    (actor.blocked, actor.sequence) = (true, self.sequence);
                    return Ok(());
                }
                actor.collecting = false;
            }
            let turn = if id == actor.process { self.step_process(id) } else { self.step_task(id) };
            match turn? {
                Turn::Continue => {}
                Turn::Stop => return Ok(()),
                Turn::Switch(other) => {
                    id = other;
                    self.account(id);
                    if OBSERVED {
                        self.watch.hand_over(id);
                    }
                }
            }
        }
    }

    /// Sends the actor to the back of the queue before its next step, if order matters.
    #[inline(always)]
    fn give_way(&mut self, actor: u32, turns: u32) {
        if self.ordered {
            self.actors[actor as usize].turns += turns;
        }
    }

    #[inline(always)]
    fn start_timer(&mut self, actor: u32, computes: bool, kind: ActivityKind) {
        if self.ordered || OBSERVED {
            self.sequence += 1;
            let record = &mut self.actors[actor as usize];
            (record.timer, record.sequence) =
                (Timer { start: self.engine.now(), computes }, self.sequence);
        }
        if OBSERVED {
            self.watch.start_timer(actor, kind);
        }
    }

    fn sleep(&mut self, actor: u32, duration: Duration, kind: ActivityKind) -> Turn {
        if duration <= Duration::ZERO {
            return Turn::Continue;
        }
        self.start_timer(actor, false, kind);
        self.engine.sleep(duration, actor);
        Turn::Stop
    }

    #[inline(always)]
    fn compute(&mut self, actor: u32, process: u32, flops: Flops) -> Turn {
        if flops <= Flops::ZERO {
            return Turn::Continue;
        }
        self.start_timer(actor, true, ActivityKind::Compute(flops));
        self.engine.compute(process, flops, 1.0, actor);
        Turn::Stop
    }

    /// The action that `actor` works on.
    fn action_of(&self, actor: u32) -> u32 {
        match self.processes.get(actor as usize) {
            Some(process) => process.action,
            None if actor == NONE => NONE,
            None => self.tasks[actor - self.processes.len() as u32].action,
        }
    }
}
