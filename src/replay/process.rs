//! One rank of one job, going through its actions.
//!
//! An action that has to wait half way, as for an overhead before a send, is entered again at a
//! later `stage`.

use super::mailbox::Context;
use super::message::Side;
use super::{ActionSpan, ActivityKind, Fallible, ProcessOutcome, Replay, Turn};
use crate::collective::Group;
use crate::engine::slab::NONE;
use crate::scenario::Scenario;
use crate::trace::{
    Action, CollectiveKind, Job, Mode, Operation, Peer, Program, Request, Transfer, Workload,
};
use crate::units::Time;

pub(super) struct JobState<'r> {
    pub job: &'r Job,
    /// For each communicator that a collective has used.
    pub groups: Vec<Option<Group>>,
}

/// What a process's time goes to.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Occupation {
    /// It has not started yet.
    Nothing,
    Compute,
    Sleep,
    PointToPoint,
    Collective(CollectiveKind),
}

/// Where a process is outside its program.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Phase {
    Created,
    Started,
    Program,
    Drained,
    Leaving,
    Ended,
}

pub(super) struct Process<'r> {
    program: Program<'r>,
    /// The action at hand, which is the last one begun.
    pub action: u32,
    /// 0 once the action at hand needs no further step.
    pub stage: u32,
    pub job: u32,
    /// The process of its job's rank 0.
    pub first: u32,
    pub phase: Phase,
    pub occupation: Occupation,
    pub has_wildcards: bool,
    /// Whether it has been through host discovery on the communicator of the whole job.
    pub knows_hosts: bool,
    /// Failed tests and polls in a row.
    pub failed_tests: u32,
    pub failed_polls: u32,
    /// When its time was last accounted for.
    since: Time,
    pub outcome: ProcessOutcome,
}

pub(super) fn launch<'r>(
    workload: &'r Workload,
    scenario: &Scenario,
) -> (Vec<JobState<'r>>, Vec<Process<'r>>) {
    let (mut jobs, mut processes) = (Vec::new(), Vec::with_capacity(scenario.hosts.len()));
    for (number, job) in (0..).zip(&workload.jobs) {
        let first = processes.len() as u32;
        jobs.push(JobState {
            job,

            groups: job.trace.communicators().iter().map(|_| None).collect(),
        });
        processes.extend((0..job.trace.ranks()).map(|rank| Process {
            program: job.trace.program(rank),
            action: NONE,
            stage: 0,
            job: number,
            first,
            phase: Phase::Created,
            occupation: Occupation::Nothing,
            has_wildcards: job.trace.has_wildcards(rank),
            knows_hosts: false,
            failed_tests: 0,
            failed_polls: 0,
            since: Time::ZERO,
            outcome: ProcessOutcome::default(),
        }));
    }
    (jobs, processes)
}

impl<'r, const OBSERVED: bool> Replay<'r, OBSERVED> {
    /// If the actor is a process, books the time since the last call to what it was doing.
    #[inline(always)]
    pub(super) fn account(&mut self, id: u32) {
        let now = self.engine.now();
        if let Some(process) = self.processes.get_mut(id as usize) {
            let elapsed = now - std::mem::replace(&mut process.since, now);
            match process.occupation {
                Occupation::Nothing => {}
                Occupation::Compute => process.outcome.compute += elapsed,
                Occupation::Sleep => process.outcome.sleep += elapsed,
                Occupation::PointToPoint => process.outcome.point_to_point += elapsed,
                Occupation::Collective(kind) => {
                    process.outcome.collectives += elapsed;
                    self.collective_times[kind as usize] += elapsed;
                }
            }
        }
    }

    #[inline(always)]
    pub(super) fn step_process(&mut self, id: u32) -> Fallible<Turn> {
        let process = &mut self.processes[id as usize];
        if process.phase != Phase::Program {
            return Ok(self.step_outside(id));
        }
        if process.stage == 0 {
            if OBSERVED && let Some(start) = self.watch.next_action(id, self.engine.now()) {
                self.watch.observer.action(&ActionSpan {
                    process: id,
                    action: process.action,
                    start,
                    end: self.engine.now(),
                });
            }
            process.action = process.action.wrapping_add(1);
            self.actions_begun += 1;
        }
        process.occupation = Occupation::PointToPoint;
        match process.program.action(process.action) {
            Some(Action::Compute(flops)) if self.model.computes => {
                process.occupation = Occupation::Compute;
                let flops =
                    if self.model.speedups.is_empty() { flops } else { flops / self.speedup(id) };
                Ok(self.compute(id, id, flops))
            }
            Some(Action::Transfer(transfer, request)) => self.transfer(id, transfer, request),
            Some(Action::Wait(slot)) => {
                let turns = self.actors[id as usize].take(slot);
                self.give_way(id, turns);
                Ok(Turn::Continue)
            }
            Some(Action::WaitAnonymous(count)) => {
                let turns = self.actors[id as usize].take_anonymous(count);
                self.give_way(id, turns);
                Ok(Turn::Continue)
            }
            Some(Action::Operation(operation, request)) => {
                self.operation(id, operation.stored(), request)
            }
            Some(Action::Sleep(duration)) => {
                process.occupation = Occupation::Sleep;
                Ok(self.sleep(id, duration / self.speedup(id), ActivityKind::Sleep))
            }
            Some(Action::Marker(_) | Action::Compute(_)) => Ok(Turn::Continue),
            None => {
                (process.outcome.finish, process.phase) = (self.engine.now(), Phase::Drained);
                self.actors[id as usize].take_all();
                Ok(Turn::Continue)
            }
        }
    }

    /// What comes before the first action, and after the last.
    #[cold]
    fn step_outside(&mut self, id: u32) -> Turn {
        let process = &mut self.processes[id as usize];
        let job = self.jobs[process.job as usize].job;
        match process.phase {
            Phase::Created => {
                process.phase = Phase::Started;
                self.sleep(id, job.start + self.model.startup, ActivityKind::Startup)
            }
            Phase::Started | Phase::Program => {
                (process.phase, process.occupation) = (Phase::Program, Occupation::Compute);
                self.compute(id, id, job.prelude)
            }
            Phase::Drained if self.model.final_barrier => {
                process.phase = Phase::Leaving;
                self.barrier(id, 0, Context::collective(0))
            }
            Phase::Drained | Phase::Leaving | Phase::Ended => {
                (process.outcome.end, process.phase) = (self.engine.now(), Phase::Ended);
                self.running -= 1;
                if OBSERVED {
                    self.watch.end_process(id, self.engine.now());
                }
                Turn::Stop
            }
        }
    }

    /// By how much the user has sped up the code between the process's last two locations.
    fn speedup(&self, id: u32) -> f64 {
        self.speedups.get(&id).map_or(1.0, |(_, speedup)| *speedup)
    }

    #[inline(always)]
    pub(super) fn side(&self, actor: u32, id: u32, transfer: &Transfer, request: Request) -> Side {
        let process = &self.processes[id as usize];
        Side {
            actor,
            process: id,
            action: process.action,
            peer: if transfer.peer == Peer::ANY { NONE } else { process.first + transfer.peer.0 },
            context: Context::user(transfer.communicator),
            tag: transfer.tag,
            bytes: transfer.bytes,
            request,
        }
    }

    /// Posts a message of process `id`, whose request belongs to `actor`.
    #[inline(always)]
    fn post(&mut self, actor: u32, id: u32, transfer: &Transfer, request: Request) -> Fallible<()> {
        if transfer.peer == Peer::NULL {
            self.actors[actor as usize].open_complete(request);
            return Ok(());
        }
        let side = self.side(actor, id, transfer, request);
        if transfer.mode.receives() {
            self.post_receive(side)
        } else {
            self.post_send(side, transfer.mode)
        }
    }

    /// Spends a send's overhead if the action is at `stage`. True if the process must wait for it.
    #[inline(always)]
    fn pays_overhead(&mut self, id: u32, stage: u32, transfer: &Transfer, blocking: bool) -> bool {
        let is_due = self.has_overheads
            && self.processes[id as usize].stage == stage
            && !transfer.mode.receives()
            && transfer.peer != Peer::NULL;
        let pays = is_due
            && matches!(
                self.send_overhead(id, transfer.mode, transfer.bytes, blocking),
                Turn::Stop
            );
        if pays {
            self.processes[id as usize].stage = stage + 1;
        }
        pays
    }

    #[inline(always)]
    fn transfer(&mut self, id: u32, transfer: Transfer, request: Request) -> Fallible<Turn> {
        if self.pays_overhead(id, 0, &transfer, request == Request::Blocking) {
            return Ok(Turn::Stop);
        }
        if transfer.mode == Mode::PolledReceive
            && let Some(turn) = self.poll(id, &transfer)?
        {
            return Ok(turn);
        }
        self.processes[id as usize].stage = 0;
        self.actors[id as usize].collecting = request == Request::Blocking;
        self.post(id, id, &transfer, request).map(|()| Turn::Continue)
    }

    #[inline(never)]
    fn operation(&mut self, id: u32, operation: &'r Operation, request: Request) -> Fallible<Turn> {
        Ok(match operation {
            Operation::Collective(call) => self.collective(id, call, request),
            Operation::Exchange { send, receive } => {
                return self.exchange(id, send, receive, request);
            }
            Operation::Wait(requests) => self.wait(id, requests),
            Operation::Test { requests, then_wait } => {
                self.test(id, requests, then_wait.as_deref())
            }
            Operation::File(_) => Turn::Continue,
            Operation::Probe(pattern) => self.probe(id, pattern),
            Operation::Batch(batch) => return self.batch(id, batch),
            Operation::Window(window, call) => return self.one_sided(id, *window, call, request),
            Operation::WideTransfer(transfer) => return self.transfer(id, *transfer, request),
            Operation::Location(location) => {
                if !self.model.speedups.is_empty() {
                    let (previous, speedup) = self.speedups.entry(id).or_insert((":0".into(), 1.0));
                    *speedup = self
                        .model
                        .speedups
                        .get(&format!("{previous}:{location}"))
                        .copied()
                        .unwrap_or(1.0);
                    previous.clone_from(location);
                }
                Turn::Continue
            }
        })
    }

    /// `sendRecv`: the send, the receive, then a wait for both. Without blocking, a task does the
    /// waiting and stands for the one request.
    fn exchange(
        &mut self,
        id: u32,
        send: &Transfer,
        receive: &Transfer,
        request: Request,
    ) -> Fallible<Turn> {
        const SENT: u32 = 2;
        let process = &self.processes[id as usize];
        let (stage, own) = (process.stage, Peer(id - process.first));
        if send.peer == own && receive.peer == own {
            self.actors[id as usize].open_complete(request);
            return Ok(Turn::Continue);
        }
        if self.pays_overhead(id, 0, send, false) {
            return Ok(Turn::Stop);
        }
        self.processes[id as usize].stage = 0;
        let waiter = if request == Request::Blocking { id } else { self.join(id, request) };
        if stage != SENT {
            self.post(waiter, id, send, Request::Blocking)?;
            if self.ordered && waiter == id {
                self.processes[id as usize].stage = SENT;
                return Ok(Turn::Continue);
            }
        }
        self.actors[waiter as usize].collecting = true;
        self.post(waiter, id, receive, Request::Blocking).map(|()| Turn::Continue)
    }

    /// `startall`: each message has two stages, for its overhead and for its post.
    fn batch(&mut self, id: u32, batch: &[(Transfer, u32)]) -> Fallible<Turn> {
        let position = self.processes[id as usize].stage / 2;
        let (transfer, slot) = &batch[position as usize];
        if self.pays_overhead(id, 2 * position, transfer, false) {
            return Ok(Turn::Stop);
        }
        self.processes[id as usize].stage = 2 * (position + 1) % (2 * batch.len() as u32);
        self.post(id, id, transfer, Request::Named(*slot)).map(|()| Turn::Continue)
    }
}
