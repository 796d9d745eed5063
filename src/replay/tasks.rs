//! Collectives, each run by a task: an actor of its own, with its own requests.
//!
//! A blocking collective is a task that its process waits for, and a non-blocking one is the same
//! task left to run in the background.

use rustc_hash::FxHashMap;

use super::Fallible;
use super::ids::{ActorId, ProcessId, SlotId, TaskId};
use super::mailbox::{Context, Envelope};
use super::messages::{Messages, Side};
use super::observer::ActivityKind;
use super::outcome::{ProcessAction, ReplayError};
use super::progress::Errand;
use super::requests::Handle;
use super::scheduler::{Actor, Role, Scheduler, Status};
use super::transport::{HostDiscovery, ReceiveCost};
use crate::collective::{Call, Group, Memo, Schedule, Step};
use crate::engine::slab::Slab;
use crate::scenario::Scenario;
use crate::trace::{
    Collective, CollectiveKind, Mode, Operation, OperationRef, Request, Trace, Transfer, Workload,
};
use crate::units::{Bytes, Flops, Time};

/// The tag of blocking collectives, whose messages line up by their order alone. Each background
/// one takes the next number from 0, and the lanes of forked parts take those below this.
const BLOCKING_TAG: i32 = -1;

/// The action that a task works for.
#[derive(Debug, Clone, Copy)]
pub(super) struct Caller {
    pub process: ProcessId,
    pub job: usize,
    /// The process of its job's rank 0.
    pub first: ProcessId,
    pub action: u32,
    pub request: Request,
}

/// Where a task goes on.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
enum Stage {
    #[default]
    NextStep,
    /// The overhead of the send at hand is spent.
    Post,
    /// A wait in the background is over, and the next step needs the process inside MPI.
    Attention,
    /// It has no step left, and ends when what it has begun does.
    Close,
}

/// What a task does, among whom.
#[derive(Debug, Clone)]
struct Assignment<'r> {
    caller: Caller,
    /// The task that forked this one, to run a part of its call.
    fork_of: Option<ActorId>,
    /// `None` for a barrier that no line of the trace stands for, and for a task that only waits.
    operation: Option<OperationRef<'r>>,
    kind: Option<CollectiveKind>,
    communicator: u32,
    /// The members' ranks, and the caller's place among them.
    ranks: &'r [u32],
    member: u32,
    context: Context,
    tag: i32,
}

impl Assignment<'_> {
    fn parent(&self) -> Handle {
        match self.fork_of {
            Some(actor) => Handle { actor, request: Request::Dropped },
            None => Handle { actor: self.caller.process.actor(), request: self.caller.request },
        }
    }

    fn collective(&self) -> Option<&Collective> {
        match self.operation.as_deref()? {
            Operation::Collective(call) => Some(call),
            _ => None,
        }
    }

    /// What the trace says that the rank computes after the communication.
    fn flops(&self) -> Flops {
        self.collective().map_or(Flops::ZERO, Collective::flops)
    }
}

struct Task<'r> {
    assignment: Assignment<'r>,
    stage: Stage,
    /// When it began to compute the flops of its call.
    computes_since: Option<Time>,
    schedule: Schedule,
    steps: Vec<Step>,
    position: usize,
}

/// What a step has made of a task's turn.
#[derive(Debug, Clone, Copy)]
pub(super) enum Turn {
    Continues,
    /// The task will be put in the queue again, if it is not there already.
    Over,
    Finished(Finished),
}

/// A task that has ended.
#[derive(Debug, Clone, Copy)]
pub(super) struct Finished {
    pub caller: Caller,
    pub kind: Option<CollectiveKind>,
    pub computes_since: Option<Time>,
}

pub(super) struct Tasks<'r> {
    scenario: &'r Scenario,
    /// For each job: its trace, and the hosts of each communicator that a collective has used.
    jobs: Vec<(&'r Trace, Vec<Option<Group>>)>,
    tasks: Slab<Task<'r>, TaskId>,
    /// The first actor that is a task.
    first_actor: u32,
    /// How many background collectives each process has begun on each communicator.
    begun: FxHashMap<(ProcessId, u32), i32>,
    discovery: HostDiscovery,
    memo: Memo,
}

impl<'r> Tasks<'r> {
    pub fn new(workload: &'r Workload, scenario: &'r Scenario) -> Self {
        let traces = workload.jobs.iter().map(|job| &*job.trace);
        Self {
            scenario,
            jobs: traces.map(|trace| (trace, vec![None; trace.communicators().len()])).collect(),
            tasks: Slab::default(),
            first_actor: workload.processes() as u32,
            begun: FxHashMap::default(),
            discovery: HostDiscovery::default(),
            memo: Memo::default(),
        }
    }

    fn task_of(&self, actor: ActorId) -> TaskId {
        TaskId::from_raw(actor.raw() - self.first_actor)
    }

    /// The request that a task stands for; `None` if the actor is a process.
    pub fn parent(&self, actor: ActorId) -> Option<Handle> {
        let task = TaskId::from_raw(actor.raw().checked_sub(self.first_actor)?);
        Some(self.tasks[task].assignment.parent())
    }

    /// Starts the collective `call`, which is that of `operation`.
    #[inline(always)]
    pub fn collective(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        caller: Caller,
        operation: OperationRef<'r>,
        call: &Collective,
    ) -> ActorId {
        let (communicator, kind) = (call.communicator, Some(call.kind));
        let barrier = self.assignment(caller, communicator, Context::collective(communicator));
        let mut assignment = Assignment { operation: Some(operation), kind, ..barrier };
        if caller.request != Request::Blocking {
            let begun = self.begun.entry((caller.process, communicator)).or_default();
            assignment.tag = std::mem::replace(begun, begun.checked_add(1).unwrap_or(0));
        }
        self.spawn(scheduler, assignment, Stage::NextStep)
    }

    /// Starts a barrier that is part of something else.
    pub fn barrier(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        caller: Caller,
        communicator: u32,
        context: Context,
    ) -> ActorId {
        self.spawn(scheduler, self.assignment(caller, communicator, context), Stage::NextStep)
    }

    /// An actor that completes the caller's request once its own requests are complete.
    pub fn waiter(&mut self, scheduler: &mut Scheduler<'_>, caller: Caller) -> ActorId {
        let assignment = Assignment { kind: None, ..self.assignment(caller, 0, Context::user(0)) };
        let actor = self.spawn(scheduler, assignment, Stage::Close);
        scheduler.resume_at(actor, scheduler.actors[actor].clock);
        actor
    }

    /// Starts the part of its call that the task `actor` has forked.
    fn fork(&mut self, scheduler: &mut Scheduler<'_>, actor: ActorId, lane: u8) {
        let parent = self.task_of(actor);
        let tag = BLOCKING_TAG - 1 - i32::from(lane);
        let assignment =
            Assignment { fork_of: Some(actor), tag, ..self.tasks[parent].assignment.clone() };
        let child = self.spawn(scheduler, assignment, Stage::NextStep);
        scheduler.run_next(child);
        let child = self.task_of(child);
        let mut schedule = std::mem::take(&mut self.tasks[child].schedule);
        self.tasks[parent].schedule.fork(&mut schedule);
        self.tasks[child].schedule = schedule;
    }

    /// That of a barrier.
    #[inline(always)]
    fn assignment(&self, caller: Caller, communicator: u32, context: Context) -> Assignment<'r> {
        let members = &self.jobs[caller.job].0.communicators()[communicator as usize];
        Assignment {
            caller,
            fork_of: None,
            operation: None,
            kind: Some(CollectiveKind::Barrier),
            communicator,
            ranks: members.ranks(),
            member: members.position(caller.process.raw() - caller.first.raw()).unwrap_or_default(),
            context,
            tag: BLOCKING_TAG,
        }
    }

    /// A process that blocks is in no queue meanwhile: its task hands back to it directly.
    #[inline(always)]
    fn spawn(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        assignment: Assignment<'r>,
        stage: Stage,
    ) -> ActorId {
        let (caller, kind, parent) = (assignment.caller, assignment.kind, assignment.parent());
        // A task that has ended leaves its buffers to the next.
        let id = self.tasks.recycle(|| Task {
            assignment: assignment.clone(),
            stage,
            computes_since: None,
            schedule: Schedule::default(),
            steps: Vec::new(),
            position: 0,
        });
        let task = &mut self.tasks[id];
        task.assignment = assignment;
        task.stage = stage;
        task.computes_since = None;
        task.schedule.start();
        task.steps.clear();
        task.position = 0;

        let id = ActorId::from_raw(self.first_actor + id.raw());
        if id == scheduler.actors.next_idx() {
            scheduler.actors.push(Actor::new(caller.process));
        }
        let spawner = &mut scheduler.actors[parent.actor];
        match parent.request {
            Request::Blocking => spawner.status = Status::Suspended,
            request => spawner.requests.open(request),
        }
        let clock = spawner.clock;
        let actor = &mut scheduler.actors[id];
        actor.process = caller.process;
        actor.role =
            if caller.request == Request::Blocking { Role::Foreground } else { Role::Background };
        actor.status = Status::Ready;
        actor.clock = clock;
        if let Some(watch) = &mut scheduler.watch {
            watch.spawn(id, parent.actor, kind);
        }
        id
    }

    /// Takes the next step of the task that `actor` is.
    #[inline(always)]
    pub fn step(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        messages: &mut Messages<'_>,
        actor: ActorId,
    ) -> Fallible<Turn> {
        let id = self.task_of(actor);
        let task = &mut self.tasks[id];
        if task.stage == Stage::Attention {
            task.stage = Stage::NextStep;
            scheduler.actors[actor].status = Status::Suspended;
            return messages.transit.attend(scheduler, Errand::Task(actor)).map(|()| Turn::Over);
        }
        let Some(&step) = task.steps.get(task.position) else {
            return self.between_rounds(scheduler, actor, id);
        };
        let has_waited = match step {
            Step::Send { to, bytes } | Step::Isend { to, bytes } => {
                let is_blocking = matches!(step, Step::Send { .. });
                let request = if is_blocking { Request::Blocking } else { Request::Anonymous };
                let side = task.sending(actor, to, Bytes(bytes), request);
                let cost =
                    messages.transit.transport.cost_before(side.parcel(), Mode::Send, is_blocking);
                if cost.0 > 0.0 && task.stage != Stage::Post {
                    task.stage = Stage::Post;
                    scheduler.spend(actor, cost, ActivityKind::Overhead);
                    return Ok(Turn::Continues);
                }
                messages.send(scheduler, side, Mode::Send)?;
                is_blocking
            }
            Step::Recv { from } | Step::Irecv { from } | Step::IrecvAs { from, .. } => {
                let request = match step {
                    Step::Recv { .. } => Request::Blocking,
                    Step::IrecvAs { slot, .. } => Request::Named(slot),
                    _ => Request::Anonymous,
                };
                messages.receive(scheduler, task.receiving(actor, from, request))?;
                request == Request::Blocking
            }
            Step::WaitAll | Step::Wait(_) => {
                let requests = &mut scheduler.actors[actor].requests;
                let turns = match step {
                    Step::Wait(slot) => requests.take(SlotId::from_raw(slot)),
                    _ => requests.take_anonymous(u32::MAX),
                };
                scheduler.give_way(actor, turns);
                true
            }
            Step::Combine { bytes } => {
                // Flops in the trace stand for the same arithmetic.
                if task.assignment.flops() <= Flops::ZERO {
                    let time = messages.transit.transport.reduction_time(Bytes(bytes));
                    scheduler.occupy(actor, time, ActivityKind::Reduction);
                }
                false
            }
            Step::Pack { blocks, bytes } => {
                let time = messages.transit.transport.packing_time(blocks, Bytes(bytes));
                scheduler.occupy(actor, time, ActivityKind::Overhead);
                false
            }
            Step::Fork { lane } => {
                task.position += 1;
                self.fork(scheduler, actor, lane);
                return Ok(Turn::Continues);
            }
            Step::Join => {
                scheduler.actors[actor].requests.take_dropped();
                true
            }
        };
        task.position += 1;
        task.stage = Stage::NextStep;
        if has_waited {
            scheduler.collect(actor);
            if task.assignment.caller.request != Request::Blocking
                && messages.transit.follows_progress()
            {
                task.stage = Stage::Attention;
            }
        }
        Ok(Turn::Continues)
    }

    fn between_rounds(
        &mut self,
        scheduler: &mut Scheduler<'_>,
        actor: ActorId,
        id: TaskId,
    ) -> Fallible<Turn> {
        if self.tasks[id].stage != Stage::Close && self.next_round(id)? {
            return Ok(Turn::Continues);
        }
        let task = &mut self.tasks[id];
        let Assignment { caller, kind, fork_of, .. } = task.assignment;
        let (flops, parent) = (task.assignment.flops(), task.assignment.parent());
        let has_just_closed = std::mem::replace(&mut task.stage, Stage::Close) != Stage::Close;
        if has_just_closed && flops > Flops::ZERO && fork_of.is_none() {
            task.computes_since = Some(scheduler.actors[actor].clock.time);
            scheduler.compute(actor, flops);
            return Ok(Turn::Continues);
        }
        // A request that is not yet awaited counts as complete from the engine's present on.
        let is_awaited = parent.request == Request::Blocking || scheduler.is_blocked_on(parent);
        if !is_awaited && !scheduler.is_caught_up(actor) {
            return Ok(Turn::Continues);
        }
        let finished = Finished { caller, kind, computes_since: task.computes_since };
        self.tasks.release(id);
        scheduler.actors[actor].status = Status::Suspended;
        if fork_of.is_some() {
            scheduler.complete(parent, ReceiveCost::default(), scheduler.actors[actor].clock);
            return Ok(Turn::Continues);
        }
        Ok(Turn::Finished(finished))
    }

    /// Fills the task's steps. False when the collective is over.
    fn next_round(&mut self, id: TaskId) -> Fallible<bool> {
        let Task { assignment, schedule, steps, position, .. } = &mut self.tasks[id];
        if schedule.is_over() {
            return Ok(false);
        }
        let Assignment { caller, communicator, ranks, member, .. } = *assignment;
        let hosts = &self.scenario.hosts[caller.first.index()..];
        let group = self.jobs[caller.job].1[communicator as usize]
            .get_or_insert_with(|| Group::new(ranks.iter().map(|rank| hosts[*rank as usize].0)));
        let barrier = Call {
            kind: CollectiveKind::Barrier,
            rank: member,
            root: 0,
            count: 0,
            element: 1,
            counts: &[],
            received: &[],
            nonblocking: caller.request != Request::Blocking,
            in_place: false,
            group,
        };
        let call = assignment.collective().map_or(barrier, |call| {
            let Collective { kind, root, count, element, in_place, .. } = *call;
            let (counts, received) = (&call.counts, &call.received);
            Call { kind, root, count, element, in_place, counts, received, ..barrier }
        });
        steps.clear();
        *position = 0;
        let knew_hosts = self.discovery.is_done(caller.process, communicator);
        let mut knows_hosts = knew_hosts;
        let who = u64::from(caller.process.raw()) << 32 | u64::from(communicator);
        let selection = &self.scenario.selection;
        let more = self.memo.next_round(who, schedule, &call, selection, &mut knows_hosts, steps);
        if knows_hosts != knew_hosts {
            self.discovery.mark_done(caller.process, communicator);
        }
        more.map_err(|error| {
            let at = ProcessAction { process: caller.process.raw(), action: caller.action };
            Box::new(ReplayError::Collective { at, error })
        })
    }
}

impl Task<'_> {
    #[inline(always)]
    fn sending(&self, actor: ActorId, to: u32, bytes: Bytes, request: Request) -> Side {
        let Assignment { caller, ranks, context, tag, .. } = self.assignment;
        let destination = caller.first.plus(ranks[to as usize]);
        let envelope = Envelope { destination, source: caller.process, context, tag };
        Side { actor, action: caller.action, envelope, bytes, request }
    }

    #[inline(always)]
    fn receiving(&self, actor: ActorId, from: u32, request: Request) -> Side {
        let side = self.sending(actor, from, Transfer::ANY_SIZE, request);
        Side { envelope: side.envelope.reversed(), ..side }
    }
}
