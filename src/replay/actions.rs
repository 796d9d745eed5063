//! What each action of a program does, in terms of the replay's parts.

use super::ids::{ActorId, ProcessId, SlotId};
use super::mailbox::Context;
use super::messages::Side;
use super::observer::{ActivityKind, Label};
use super::outcome::ReplayError;
use super::polls::Poll;
use super::process::{Occupation, Resume, Stage};
use super::{Fallible, Replay, files};
use crate::trace::{
    Action, FileAccess, Mode, Operation, OperationRef, Peer, Quorum, Request, RequestSet, Transfer,
    WindowCall,
};

/// How far one step has taken an action.
#[derive(Debug, Clone, Copy, Default)]
struct Step {
    /// Where the action goes on, unless it needs no further step.
    next: Option<Stage>,
    /// A task that runs in the process's place.
    task: Option<ActorId>,
}

impl Step {
    const DONE: Self = Self { next: None, task: None };

    fn then(stage: Stage) -> Self {
        Self { next: Some(stage), task: None }
    }

    fn hand_to(task: ActorId) -> Self {
        Self { next: None, task: Some(task) }
    }
}

impl<'r> Replay<'r> {
    /// Takes the process one step further. Returns the task that runs in its place, if any.
    #[inline(always)]
    pub(super) fn step_process(&mut self, id: ProcessId) -> Fallible<Option<ActorId>> {
        let process = &mut self.processes[id];
        if !matches!(process.resume, Resume::NextAction) {
            return self.resume_process(id);
        }
        let clock = &mut self.scheduler.actors[id.actor()].clock;
        if std::mem::take(&mut process.is_inside_mpi) {
            self.messages.transit.leave_mpi(id, clock.time);
        }
        let mut next = process.cursor.next();
        // Nearly half of all actions are computations, and most need no turn of their own.
        while let Some(Action::Compute(flops)) = next
            && self.computes_plainly
        {
            process.turn_to(Occupation::Compute, clock.time);
            clock.time = clock.time + flops / process.speed;
            next = process.cursor.next();
        }
        let Some(action) = &next else { return self.drain(id).map(|()| None) };
        let now = *clock;
        process.action = process.cursor.index();
        if let Some(watch) = &mut self.scheduler.watch {
            let (site, phase) = (process.cursor.site(), process.cursor.phase());
            let label = Label { name: action.name(), site, phase };
            watch.begin_action(id, process.action, Some(action.clone()), label, now.time);
        }
        if let Action::Compute(flops) = *action {
            process.turn_to(Occupation::Compute, now.time);
            if self.scenario.model.computes {
                self.scheduler.compute(id.actor(), self.speedups.apply(id, flops));
            }
            return Ok(None);
        }
        process.turn_to(Occupation::PointToPoint, now.time);
        let enters_mpi = self.messages.transit.follows_progress() && waits_or_tests(action);
        process.is_inside_mpi = enters_mpi;
        let task = self.perform(id, action, Stage::Begin)?;
        if enters_mpi {
            self.messages.transit.enter_mpi(&mut self.scheduler, id, now)?;
        }
        Ok(task)
    }

    /// Goes on within an action, before the first or after the last.
    #[inline(never)]
    fn resume_process(&mut self, id: ProcessId) -> Fallible<Option<ActorId>> {
        let (process, model) = (&mut self.processes[id], &self.scenario.model);
        let (job, now) =
            (&self.workload.jobs[process.job as usize], self.scheduler.actors[id.actor()].clock);
        match std::mem::replace(&mut process.resume, Resume::NextAction) {
            Resume::Within(action, stage) => return self.perform(id, &action, stage),
            Resume::Launch => {
                process.resume = Resume::Prelude;
                self.scheduler.spend(id.actor(), job.start + model.startup, ActivityKind::Startup);
            }
            Resume::Prelude | Resume::NextAction => {
                process.turn_to(Occupation::Compute, now.time);
                self.scheduler.compute(id.actor(), job.prelude);
            }
            Resume::FinalBarrier if model.final_barrier => {
                process.resume = Resume::Exit;
                process.turn_to(Occupation::PointToPoint, now.time);
                return Ok(Some(self.barrier(id, 0, Context::collective(0))));
            }
            Resume::FinalBarrier | Resume::Exit | Resume::Ended => {
                process.resume = Resume::Ended;
                self.running -= 1;
                self.scheduler.end(id);
            }
        }
        Ok(None)
    }

    /// The program is over, and the process waits for its requests. It stays inside MPI for good.
    #[cold]
    fn drain(&mut self, id: ProcessId) -> Fallible<()> {
        let (process, now) = (&mut self.processes[id], self.scheduler.actors[id.actor()].clock);
        if let Some(error) = process.cursor.failure() {
            return Err(Box::new(ReplayError::Unreadable(error)));
        }
        process.action = process.cursor.index().wrapping_add(1);
        process.resume = Resume::FinalBarrier;
        process.finish = now.time;
        process.turn_to(Occupation::PointToPoint, now.time);
        if let Some(watch) = &mut self.scheduler.watch {
            watch.begin_action(id, process.action, None, Label::EXIT, now.time);
        }
        self.scheduler.collect(id.actor()).take_all();
        self.messages.transit.enter_mpi(&mut self.scheduler, id, now)
    }

    #[inline(always)]
    fn perform(
        &mut self,
        id: ProcessId,
        action: &Action<'r>,
        stage: Stage,
    ) -> Fallible<Option<ActorId>> {
        let actor = id.actor();
        let step = match action {
            Action::Transfer(transfer, request) => self.transfer(id, transfer, *request, stage)?,
            Action::Wait(slot) => {
                let turns = self.scheduler.collect(actor).take(SlotId::from_raw(*slot));
                self.scheduler.give_way(actor, turns);
                Step::DONE
            }
            Action::WaitAnonymous(count) => {
                let turns = self.scheduler.collect(actor).take_anonymous(*count);
                self.scheduler.give_way(actor, turns);
                Step::DONE
            }
            Action::Operation(operation, request) => {
                self.operation(id, operation, *request, stage)?
            }
            Action::Sleep(duration) => {
                self.processes[id].reclassify(Occupation::Sleep);
                self.scheduler.spend(
                    actor,
                    self.speedups.apply(id, *duration),
                    ActivityKind::Sleep,
                );
                Step::DONE
            }
            Action::Marker(_) | Action::Compute(_) => Step::DONE,
        };
        if let Some(stage) = step.next {
            self.processes[id].resume = Resume::Within(action.clone(), stage);
        }
        Ok(step.task)
    }

    #[inline(never)]
    fn operation(
        &mut self,
        id: ProcessId,
        operation: &OperationRef<'r>,
        request: Request,
        stage: Stage,
    ) -> Fallible<Step> {
        let caller = self.processes[id].caller(id, request);
        Ok(match &**operation {
            Operation::Collective(call) => {
                if request == Request::Blocking {
                    self.processes[id].reclassify(Occupation::Collective);
                } else {
                    // The call posts its first messages before the process goes on.
                    self.scheduler.run_next(id.actor());
                }
                Step::hand_to(self.tasks.collective(
                    &mut self.scheduler,
                    caller,
                    operation.clone(),
                    call,
                ))
            }
            Operation::Exchange { send, receive } => {
                self.exchange(id, send, receive, request, stage)?
            }
            Operation::Wait(requests) => self.wait(id, requests),
            Operation::Test { then_wait: Some(requests), .. } if stage == Stage::Choose => {
                self.wait(id, requests)
            }
            Operation::Test { requests, then_wait } => {
                self.test(id, requests, then_wait.as_deref(), stage)
            }
            Operation::Probe(Transfer { peer: Peer::NULL, .. }) => Step::DONE,
            Operation::Probe(receive) => {
                let pattern = self.processes[id].side(id, receive, request).envelope;
                self.messages.probe(&mut self.scheduler, pattern);
                Step::DONE
            }
            Operation::Batch(batch) => self.batch(id, batch, stage)?,
            Operation::Window(window, call) => self.one_sided(id, *window, call, request, stage)?,
            Operation::File(access) => self.file_access(id, access, request, stage),
            Operation::Location(location) => {
                self.speedups.pass(id, location);
                Step::DONE
            }
        })
    }

    /// Spends the overhead that comes before `transfer`. Returns whether there was any.
    #[inline(always)]
    fn pays_before(&mut self, id: ProcessId, transfer: &Transfer, is_blocking: bool) -> bool {
        let transport = &self.messages.transit.transport;
        if !transport.has_costs_before() || transfer.mode.receives() || transfer.peer == Peer::NULL
        {
            return false;
        }
        let parcel = self.processes[id].side(id, transfer, Request::Blocking).parcel();
        let cost = transport.cost_before(parcel, transfer.mode, is_blocking);
        self.scheduler.spend(id.actor(), cost, ActivityKind::Overhead);
        cost.0 > 0.0
    }

    /// Posts a message of process `id`, whose request belongs to `actor`.
    #[inline(always)]
    fn post(
        &mut self,
        id: ProcessId,
        actor: ActorId,
        transfer: &Transfer,
        request: Request,
    ) -> Fallible<()> {
        if transfer.peer == Peer::NULL {
            self.scheduler.actors[actor].requests.open_complete(request);
            return Ok(());
        }
        let side = Side { actor, ..self.processes[id].side(id, transfer, request) };
        if transfer.mode.receives() {
            self.messages.receive(&mut self.scheduler, side)
        } else {
            self.messages.send(&mut self.scheduler, side, transfer.mode)
        }
    }

    #[inline(always)]
    fn transfer(
        &mut self,
        id: ProcessId,
        transfer: &Transfer,
        request: Request,
        stage: Stage,
    ) -> Fallible<Step> {
        let is_blocking = request == Request::Blocking;
        if stage == Stage::Begin && self.pays_before(id, transfer, is_blocking) {
            return Ok(Step::then(Stage::Post));
        }
        if transfer.mode == Mode::PolledReceive
            && transfer.peer != Peer::NULL
            && stage != Stage::Poll(Poll::Found)
        {
            return self.poll(id, transfer, stage);
        }
        if is_blocking {
            self.scheduler.collect(id.actor());
        }
        self.post(id, id.actor(), transfer, request).map(|()| Step::DONE)
    }

    #[cold]
    fn poll(&mut self, id: ProcessId, receive: &Transfer, stage: Stage) -> Fallible<Step> {
        let pattern = self.processes[id].side(id, receive, Request::Blocking).envelope;
        let poll = if let Stage::Poll(poll) = stage { poll } else { Poll::First };
        match self.polls.step(&mut self.scheduler, &mut self.messages, pattern, poll) {
            Poll::Hopeless => Err(Box::new(self.deadlock())),
            next => Ok(Step::then(Stage::Poll(next))),
        }
    }

    /// `sendrecv`: the send, the receive, then a wait for both. Without blocking, a task does the
    /// waiting and stands for the one request.
    fn exchange(
        &mut self,
        id: ProcessId,
        send: &Transfer,
        receive: &Transfer,
        request: Request,
        stage: Stage,
    ) -> Fallible<Step> {
        let caller = self.processes[id].caller(id, request);
        if stage == Stage::Begin && self.pays_before(id, send, false) {
            return Ok(Step::then(Stage::Post));
        }
        let waiter = match request {
            Request::Blocking => id.actor(),
            _ => self.tasks.waiter(&mut self.scheduler, caller),
        };
        if stage != Stage::PostReceive {
            self.post(id, waiter, send, Request::Blocking)?;
            if self.scheduler.takes_turns() && request == Request::Blocking {
                return Ok(Step::then(Stage::PostReceive));
            }
        }
        self.scheduler.collect(waiter);
        self.post(id, waiter, receive, Request::Blocking).map(|()| Step::DONE)
    }

    /// `startall`: a step for each message, and another for its overhead.
    fn batch(&mut self, id: ProcessId, batch: &[(Transfer, u32)], stage: Stage) -> Fallible<Step> {
        let position = match stage {
            Stage::BatchBegin(position) | Stage::BatchPost(position) => position,
            _ => 0,
        };
        let Some((transfer, slot)) = batch.get(position) else { return Ok(Step::DONE) };
        if stage != Stage::BatchPost(position) && self.pays_before(id, transfer, false) {
            return Ok(Step::then(Stage::BatchPost(position)));
        }
        self.post(id, id.actor(), transfer, Request::Named(*slot))?;
        Ok(Step::then(Stage::BatchBegin(position + 1)))
    }

    fn wait(&mut self, id: ProcessId, requests: &RequestSet) -> Step {
        let actor = id.actor();
        if requests.quorum == Quorum::All {
            let turns = self.scheduler.collect(actor).take_set(requests);
            self.scheduler.give_way(actor, turns);
            return Step::DONE;
        }
        // Which requests are complete is known only for the engine's present.
        if self.scheduler.is_caught_up(actor) && self.scheduler.collect(actor).take_first(requests)
        {
            return Step::DONE;
        }
        Step::then(Stage::Choose)
    }

    /// A test first lets time pass, then looks. On requests already taken it costs nothing.
    fn test(
        &mut self,
        id: ProcessId,
        requests: &RequestSet,
        then_wait: Option<&RequestSet>,
        stage: Stage,
    ) -> Step {
        let actor = id.actor();
        if self.scheduler.actors[actor].requests.are_all_taken(requests) {
            return Step::DONE;
        }
        if stage == Stage::Begin {
            self.scheduler.spend(actor, self.polls.test_cost(id), ActivityKind::Polling);
            return Step::then(Stage::Look);
        }
        self.scheduler.give_way(actor, 1);
        self.polls.count_test(id, self.scheduler.collect(actor).take_if_ready(requests));
        then_wait.map_or(Step::DONE, |requests| self.wait(id, requests))
    }

    /// Makes the process wait for a barrier that is part of something else.
    fn barrier(&mut self, id: ProcessId, communicator: u32, context: Context) -> ActorId {
        let process = &mut self.processes[id];
        process.turn_to(Occupation::Collective, self.scheduler.actors[id.actor()].clock.time);
        self.tasks.barrier(
            &mut self.scheduler,
            process.caller(id, Request::Blocking),
            communicator,
            context,
        )
    }

    fn one_sided(
        &mut self,
        id: ProcessId,
        window: u32,
        call: &WindowCall,
        request: Request,
        stage: Stage,
    ) -> Fallible<Step> {
        let caller = self.processes[id].caller(id, request);
        if stage == Stage::Begin {
            self.windows.flush(&mut self.scheduler, caller, window, call);
            return Ok(Step::then(Stage::Synchronised));
        }
        if *call == WindowCall::Fence {
            let communicator = self.workload.jobs[caller.job].trace.windows()[window as usize];
            return Ok(Step::hand_to(self.barrier(id, communicator, Context::window(window))));
        }
        self.windows.perform(&mut self.scheduler, &mut self.messages, caller, window, call)?;
        Ok(Step::DONE)
    }

    /// The members of a blocking collective access meet before their data moves.
    fn file_access(
        &mut self,
        id: ProcessId,
        access: &FileAccess,
        request: Request,
        stage: Stage,
    ) -> Step {
        if let (Some(communicator), Request::Blocking, Stage::Begin) =
            (access.communicator, request, stage)
        {
            let task = self.barrier(id, communicator, Context::collective(communicator));
            return Step { next: Some(Stage::Synchronised), task: Some(task) };
        }
        let process = &mut self.processes[id];
        process.turn_to(Occupation::Files, self.scheduler.actors[id.actor()].clock.time);
        let caller = process.caller(id, request);
        self.scheduler.collect(id.actor());
        files::access(
            &mut self.scheduler,
            &mut self.messages.transit,
            self.scenario,
            caller,
            access.bytes,
        );
        Step::DONE
    }
}

/// Whether a real library drives its other messages on during this action.
#[inline(always)]
fn waits_or_tests(action: &Action<'_>) -> bool {
    match action {
        Action::Transfer(transfer, request) => {
            *request == Request::Blocking || transfer.mode == Mode::PolledReceive
        }
        Action::Wait(_) | Action::WaitAnonymous(_) => true,
        Action::Operation(operation, request) => {
            *request == Request::Blocking
                && !matches!(**operation, Operation::Location(_) | Operation::Batch(_))
        }
        Action::Marker(_) | Action::Compute(_) | Action::Sleep(_) => false,
    }
}
