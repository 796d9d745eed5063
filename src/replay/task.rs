//! Collectives, each run by a task: an actor of its own, with its own requests.
//!
//! A blocking collective is a task that its process waits for, and a non-blocking one is the same
//! task left to run in the background.

use rustc_hash::{FxHashMap, FxHashSet};

use super::actor::{Actor, Handle};
use super::mailbox::Context;
use super::message::Side;
use super::process::Occupation;
use super::{Fallible, ProcessAction, Replay, ReplayError, Turn};
use crate::collective::{Call, Group, Schedule, Step};
use crate::engine::slab::Slab;
use crate::trace::{Collective, CollectiveKind, Mode, Request, Transfer};
use crate::units::{Bytes, Duration, Flops};

/// The tag of blocking collectives, whose messages line up by their order alone. Each background
/// one takes the next number from 0.
const BLOCKING_TAG: i32 = -1;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Progress {
    Stepping,
    /// The overhead of the send at hand is spent.
    Paid,
    /// It has no step left, and ends when what it has begun does.
    Closing,
}

pub(super) struct Task<'r> {
    pub action: u32,
    /// Its process's request for it.
    parent: Handle,
    progress: Progress,
    in_background: bool,
    /// `None` for a barrier that no line of the trace stands for.
    call: Option<&'r Collective>,
    communicator: u32,
    /// Its process's place in the communicator.
    member: u32,
    /// The members' ranks, and the process of rank 0.
    ranks: &'r [u32],
    first: u32,
    context: Context,
    tag: i32,
    schedule: Schedule,
    steps: Vec<Step>,
    position: usize,
}

impl Task<'_> {
    pub fn kind(&self) -> Option<CollectiveKind> {
        (!self.ranks.is_empty())
            .then(|| self.call.map_or(CollectiveKind::Barrier, |call| call.kind))
    }

    pub fn parent(&self) -> Handle {
        self.parent
    }
}

#[derive(Default)]
pub(super) struct Tasks<'r> {
    slab: Slab<Task<'r>>,
    /// How many background collectives each (process, communicator) has begun.
    begun: FxHashMap<(u32, u32), i32>,
    /// The (process, communicator) that have been through host discovery, but for communicator 0.
    know_hosts: FxHashSet<(u32, u32)>,
}

impl<'r> std::ops::Index<u32> for Tasks<'r> {
    type Output = Task<'r>;
    fn index(&self, task: u32) -> &Task<'r> {
        &self.slab[task]
    }
}

impl<'r, const OBSERVED: bool> Replay<'r, OBSERVED> {
    pub(super) fn collective(&mut self, id: u32, call: &'r Collective, request: Request) -> Turn {
        let (actor, task) =
            self.spawn(id, request, call.communicator, Context::collective(call.communicator));
        self.tasks.slab[task].call = Some(call);
        if request == Request::Blocking {
            return self.wait_for_task(id, actor, call.kind);
        }
        let begun = self.tasks.begun.entry((id, call.communicator)).or_default();
        self.tasks.slab[task].tag = std::mem::replace(begun, begun.checked_add(1).unwrap_or(0));
        // The call posts its first messages before the process goes on.
        self.runnable.push_front(id);
        Turn::Switch(actor)
    }

    /// A barrier that is part of something else.
    pub(super) fn barrier(&mut self, id: u32, communicator: u32, context: Context) -> Turn {
        let (actor, _) = self.spawn(id, Request::Blocking, communicator, context);
        self.wait_for_task(id, actor, CollectiveKind::Barrier)
    }

    /// An actor that completes `request` of process `id` once its own requests are complete.
    pub(super) fn join(&mut self, id: u32, request: Request) -> u32 {
        let (actor, task) = self.spawn(id, request, 0, Context::user(0));
        (self.tasks.slab[task].progress, self.tasks.slab[task].ranks) = (Progress::Closing, &[]);
        self.runnable.push_back(actor);
        if OBSERVED {
            self.watch.hand_over(actor);
        }
        actor
    }

    /// The process is in no queue meanwhile: the task hands back to it directly.
    fn wait_for_task(&mut self, id: u32, actor: u32, kind: CollectiveKind) -> Turn {
        self.processes[id as usize].occupation = Occupation::Collective(kind);
        Turn::Switch(actor)
    }

    /// A new task, as (actor, task).
    #[inline(always)]
    fn spawn(
        &mut self,
        id: u32,
        request: Request,
        communicator: u32,
        context: Context,
    ) -> (u32, u32) {
        let process = &self.processes[id as usize];
        let members =
            &self.jobs[process.job as usize].job.trace.communicators()[communicator as usize];
        let number = self.tasks.slab.recycle(|| Task {
            action: 0,
            parent: Handle::NONE,
            progress: Progress::Stepping,
            in_background: false,
            call: None,
            communicator,
            member: 0,
            ranks: &[],
            first: 0,
            context,
            tag: BLOCKING_TAG,
            schedule: Schedule::default(),
            steps: Vec::new(),
            position: 0,
        });
        let task = &mut self.tasks.slab[number];
        (task.action, task.parent) = (process.action, self.actors[id as usize].open(id, request));
        (task.progress, task.in_background, task.call) =
            (Progress::Stepping, request != Request::Blocking, None);
        (task.communicator, task.ranks, task.first) =
            (communicator, members.ranks(), process.first);
        task.member = members.position(id - process.first).unwrap_or_default();
        (task.context, task.tag, task.position) = (context, BLOCKING_TAG, 0);
        task.steps.clear();
        task.schedule.start();
        let actor = self.processes.len() + number as usize;
        match self.actors.get_mut(actor) {
            Some(reused) => reused.process = id,
            None => self.actors.push(Actor::new(id)),
        }
        (actor as u32, number)
    }

    #[inline(always)]
    pub(super) fn step_task(&mut self, actor: u32) -> Fallible<Turn> {
        let (number, process) =
            (actor - self.processes.len() as u32, self.actors[actor as usize].process);
        let task = &mut self.tasks.slab[number];
        let Some(&step) = task.steps.get(task.position) else {
            return self.between_rounds(actor, number, process);
        };
        let (peer, sent, request) = match step {
            Step::Send { to, bytes } => (to, Some(bytes), Request::Blocking),
            Step::Isend { to, bytes } => (to, Some(bytes), Request::Anonymous),
            Step::Recv { from } => (from, None, Request::Blocking),
            Step::Irecv { from } => (from, None, Request::Anonymous),
            Step::IrecvAs { from, slot } => (from, None, Request::Named(slot)),
            Step::Combine { .. } | Step::Fork { .. } | Step::Join => {
                task.position += 1;
                return Ok(Turn::Continue);
            }
            Step::WaitAll | Step::Wait(_) => {
                task.position += 1;
                let waiter = &mut self.actors[actor as usize];
                let turns = if let Step::Wait(slot) = step {
                    waiter.take(slot)
                } else {
                    waiter.take_anonymous(u32::MAX)
                };
                self.give_way(actor, turns);
                return Ok(Turn::Continue);
            }
        };
        let bytes = sent.map_or(Transfer::ANY_SIZE, Bytes);
        if self.has_overheads && sent.is_some() && task.progress == Progress::Stepping {
            task.progress = Progress::Paid;
            return Ok(self.send_overhead(actor, Mode::Send, bytes, request == Request::Blocking));
        }
        (task.position, task.progress) = (task.position + 1, Progress::Stepping);
        let peer = task.first + task.ranks[peer as usize];
        let side = Side {
            actor,
            process,
            action: task.action,
            peer,
            context: task.context,
            tag: task.tag,
            bytes,
            request,
        };
        self.actors[actor as usize].collecting = request == Request::Blocking;
        if sent.is_some() { self.post_send(side, Mode::Send) } else { self.post_receive(side) }
            .map(|()| Turn::Continue)
    }

    fn between_rounds(&mut self, actor: u32, number: u32, process: u32) -> Fallible<Turn> {
        if self.tasks[number].progress == Progress::Stepping && self.next_round(number, process)? {
            return Ok(Turn::Continue);
        }
        let task = &mut self.tasks.slab[number];
        let (parent, in_background, kind) = (task.parent, task.in_background, task.kind());
        let flops = task.call.map_or(Flops::ZERO, Collective::flops);
        if task.progress == Progress::Stepping && flops > Flops::ZERO {
            task.progress = Progress::Closing;
            if !in_background {
                self.account(process);
                self.processes[process as usize].occupation = Occupation::Compute;
            }
            return Ok(self.compute(actor, process, flops));
        }
        self.tasks.slab.release(number);
        let was_blocked = self.actors[process as usize].blocked;
        let taken = self.complete(parent, Duration::ZERO);
        if !in_background {
            return Ok(Turn::Switch(process));
        }
        // Time spent waiting for a background collective belongs to that collective.
        if let Some(kind) = kind.filter(|_| taken && was_blocked) {
            self.processes[process as usize].occupation = Occupation::Collective(kind);
            self.account(process);
            self.processes[process as usize].occupation = Occupation::PointToPoint;
        }
        Ok(Turn::Stop)
    }

    /// Fills the task's steps. False when the collective is over.
    fn next_round(&mut self, number: u32, id: u32) -> Fallible<bool> {
        let (task, process) = (&mut self.tasks.slab[number], &mut self.processes[id as usize]);
        let hosts = &self.scenario.hosts[task.first as usize..];
        let group = self.jobs[process.job as usize].groups[task.communicator as usize]
            .get_or_insert_with(|| {
                Group::new(task.ranks.iter().map(|rank| hosts[*rank as usize].0))
            });
        let (rank, nonblocking) = (task.member, task.in_background);
        let barrier = Call {
            kind: CollectiveKind::Barrier,
            rank,
            root: 0,
            count: 0,
            element: 1,
            counts: &[],
            received: &[],
            nonblocking,
            in_place: false,
            group,
        };
        let call = task.call.map_or(barrier, |call| {
            let Collective { kind, root, count, element, in_place, .. } = *call;
            Call {
                kind,
                root,
                count,
                element,
                in_place,
                counts: &call.counts,
                received: &call.received,
                ..barrier
            }
        });
        let place = (id, task.communicator);
        let knew = if task.communicator == 0 {
            process.knows_hosts
        } else {
            self.tasks.know_hosts.contains(&place)
        };
        let mut knows = knew;
        task.steps.clear();
        task.position = 0;
        let more =
            task.schedule.next_round(&call, &self.scenario.selection, &mut knows, &mut task.steps);
        match task.communicator {
            0 => process.knows_hosts = knows,
            _ if knows != knew => _ = self.tasks.know_hosts.insert(place),
            _ => {}
        }
        more.map_err(|error| {
            Box::new(ReplayError::Collective {
                at: ProcessAction { process: id, action: task.action },
                error,
            })
        })
    }
}
