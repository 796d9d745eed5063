//! Checks a call, and replaces the rank's ids in it by job-wide numbers.
//!
//! Lowering changes nothing, and depends only on the call, on what is fixed for the whole pass, and on
//! what it asks of its [`View`]. So its result can be kept for the line's repeats.

mod collective;
mod intercommunicator;

use super::inferences::{Inferences, less_one};
use super::registry::distinct_ranks;
use super::requests::Habits;
use super::scope::{Communicator, Scope, View};
use super::step::{Decoded, Lowered, NO_KEY, Origin, Post, Step};
use crate::trace::action::{FileAccess, Operation, Peer, Request, Transfer, WindowCall};
use crate::trace::call::{Call, Declaration, Key, Requests};
use crate::trace::caveat::{CaveatKind, Doubts};
use crate::trace::error::{TraceError, TraceProblem, expected, no_such_rank};
use crate::trace::limits;
use crate::trace::options::ReadOptions;
use crate::units::Bytes;

/// What is fixed for a whole assembly.
#[derive(Clone, Copy)]
pub(super) struct Rules<'r> {
    pub ranks: u32,
    pub options: &'r ReadOptions,
    pub inferences: &'r Inferences,
}

pub(super) struct Lowerer<'l, 'v> {
    rules: Rules<'l>,
    habits: &'l Habits,
    view: &'l mut View<'v>,
    doubts: Doubts,
}

impl<'l, 'v> Lowerer<'l, 'v> {
    #[inline]
    pub fn lower(
        decoded: Decoded,
        rules: Rules<'l>,
        habits: &'l Habits,
        view: &'l mut View<'v>,
    ) -> Result<Lowered, TraceError> {
        let Decoded { call, site, doubts, default_unit, is_start } = decoded;
        let site = site.map(|id| view.site(id)).transpose()?;
        let mut lowerer = Self { rules, habits, view, doubts };
        let step = match call {
            Call::Init => Step::Init { default_unit },
            Call::Finalize => Step::Finalize,
            Call::Compute(flops) => amount(flops.0).map(|()| Step::Compute(flops))?,
            Call::Sleep(duration) => amount(duration.0).map(|()| Step::Sleep(duration))?,
            Call::Message(transfer, request) => lowerer.message(transfer, request, is_start)?,
            Call::Exchange { send, receive, request } => {
                lowerer.exchange(send, receive, request)?
            }
            Call::Probe(pattern) => {
                let probe = Operation::Probe(lowerer.transfer(pattern)?);
                Step::Call(probe.into(), Request::Blocking)
            }
            Call::Persistent(transfer, id) => Step::Persistent(lowerer.transfer(transfer)?, id),
            Call::Start(ids) => Step::Start(ids),
            Call::Free(ids) => Step::Free(ids),
            Call::Wait(Requests::Oldest(key)) => Step::WaitOldest(lowerer.key_of_wait(key)),
            Call::Test(Requests::Oldest(key)) => {
                Step::Test(Requests::Oldest(lowerer.key_of_wait(key)))
            }
            Call::Wait(requests) => Step::Wait(requests),
            Call::Test(requests) => Step::Test(requests),
            Call::Collective(call, request) => lowerer.collective(*call, request)?,
            Call::OneSided(window, call, request) => lowerer.one_sided(window, call, request)?,
            Call::File(access, request) => lowerer.file(access, request)?,
            Call::Declare(declaration) => {
                check(&declaration).map(|()| Step::Declare(declaration))?
            }
            Call::Location(site) => {
                let location = Operation::Location(site.to_string().into());
                Step::Location(lowerer.view.site_number(&site)?, location.into())
            }
            Call::Unmodelled(name) => lowerer.unmodelled(name)?,
            Call::Ignored => Step::Ignored,
        };
        Ok(Lowered { step, site, doubts: lowerer.doubts })
    }

    fn position(&self, communicator: u32, rank: u32) -> Result<u32, TraceError> {
        if rank >= self.rules.ranks {
            return Err(no_such_rank(rank, self.rules.ranks));
        }
        self.view.members(communicator).position(rank).ok_or_else(|| not_member(rank))
    }

    #[inline]
    fn transfer(&mut self, mut transfer: Transfer) -> Result<Transfer, TraceError> {
        let Communicator { number, groups } = self.view.communicator(transfer.communicator)?;
        transfer.communicator = number;
        if !transfer.mode.receives() {
            size(transfer.bytes)?;
        }
        match transfer.peer {
            Peer::NULL => {}
            Peer::ANY if transfer.mode.receives() => {}
            Peer::UNDECIDED if transfer.mode.receives() => {
                let (sources, rank) = (&self.rules.inferences.sources, self.view.rank());
                let source =
                    sources.get(&(rank, None)).or(sources.get(&(rank, Some(transfer.tag))));
                transfer.peer = source.copied().unwrap_or(Peer::UNDECIDED);
            }
            Peer(peer) => {
                self.position(number, peer)?;
                if groups
                    .is_some_and(|groups| self.view.list(groups.remote).position(peer).is_none())
                {
                    return Err(not_member(peer));
                }
            }
        }
        Ok(transfer)
    }

    /// The same for a call that posts its message.
    #[inline]
    fn posted(&mut self, transfer: Transfer) -> Result<Transfer, TraceError> {
        let transfer = self.transfer(transfer)?;
        if transfer.peer == Peer::ANY {
            self.doubts.insert(CaveatKind::AnySource);
        }
        Ok(transfer)
    }

    #[inline]
    fn message(
        &mut self,
        transfer: Transfer,
        request: Request,
        is_start: bool,
    ) -> Result<Step, TraceError> {
        let transfer = self.posted(transfer)?;
        let Some(id) = id_of(request) else { return Ok(Step::Call(transfer.into(), request)) };
        let (own, peer) = (Peer(self.view.rank()), transfer.peer.rank().map_or(Peer::ANY, Peer));
        let (source, destination, origin) = match (transfer.mode.receives(), is_start) {
            (false, false) => (own, peer, Origin::Send),
            (false, true) => (own, peer, Origin::StartedSend),
            (true, false) => (peer, own, Origin::Receive),
            (true, true) => (peer, own, Origin::StartedReceive),
        };
        let key = self.habits.blur(own.0, Key { source, destination, tag: transfer.tag });
        Ok(Step::Post(Post { call: transfer.into(), id, key, origin, bytes: Some(transfer.bytes) }))
    }

    /// The step of an operation, whose request a wait may know by `key`.
    fn operation(&self, operation: Operation, request: Request, key: Key) -> Step {
        let Some(id) = id_of(request) else { return Step::Call(operation.into(), request) };
        let origin = match operation {
            Operation::Exchange { .. } => Origin::Exchange,
            _ => Origin::Other,
        };
        let key = self.habits.blur(self.view.rank(), key);
        Step::Post(Post { call: operation.into(), id, key, origin, bytes: None })
    }

    fn exchange(
        &mut self,
        send: Transfer,
        receive: Transfer,
        request: Request,
    ) -> Result<Step, TraceError> {
        if send.mode.receives() || !receive.mode.receives() {
            return Err(TraceProblem::Misuse("an exchange is one send and one receive").into());
        }
        let mut receive = self.posted(Transfer { communicator: send.communicator, ..receive })?;
        let mut send = self.posted(send)?;
        let inferred = &self.rules.inferences.tags;
        if !inferred.is_empty()
            && let Some(tags) = inferred.get(&self.view.action())
        {
            send.tag = tags.send;
            receive.tag = tags.receive;
        }
        // In the wait for an `isendRecv`, SimGrid writes each end less one.
        let key = Key { source: less_one(receive.peer), destination: less_one(send.peer), tag: 0 };
        Ok(self.operation(Operation::Exchange { send, receive }, request, key))
    }

    fn key_of_wait(&mut self, key: Key) -> Key {
        let (key, repair) = self.rules.inferences.keys.of_wait(key);
        repair.inspect(|kind| self.doubts.insert(*kind));
        self.habits.blur(self.view.rank(), key)
    }

    fn one_sided(
        &mut self,
        id: u32,
        call: WindowCall,
        request: Request,
    ) -> Result<Step, TraceError> {
        let (window, communicator) = self.view.window(id)?;
        let group = match &call {
            WindowCall::Access(_, target, _) => std::slice::from_ref(&target.0),
            WindowCall::Flush(target)
            | WindowCall::Lock { target, .. }
            | WindowCall::Unlock(target) => target.as_slice(),
            WindowCall::Post(ranks) | WindowCall::Start(ranks) => ranks,
            WindowCall::Fence | WindowCall::Complete(_) | WindowCall::Wait(_) => &[],
        };
        let has_no_target = group == [Peer::NULL.0];
        if !has_no_target {
            for rank in distinct_ranks(group.iter().copied(), self.rules.ranks)? {
                self.position(communicator, rank)?;
            }
        }
        Ok(match call {
            WindowCall::Access(_, _, bytes) => {
                size(bytes)?;
                let request =
                    if let Request::Named(_) = request { request } else { Request::Dropped };
                self.operation(Operation::Window(window, call), request, NO_KEY)
            }
            _ if has_no_target => Step::Ignored,
            WindowCall::Flush(_) | WindowCall::Fence => {
                Step::Call(Operation::Window(window, call).into(), Request::Blocking)
            }
            _ => Step::Epoch(window, call),
        })
    }

    fn file(&mut self, mut access: FileAccess, request: Request) -> Result<Step, TraceError> {
        size(access.bytes)?;
        if let Some(communicator) = &mut access.communicator {
            *communicator = self.view.communicator(*communicator)?.number;
        }
        Ok(self.operation(Operation::File(access), request, NO_KEY))
    }

    fn unmodelled(&mut self, name: String) -> Result<Step, TraceError> {
        if !self.rules.options.skip_unmodelled {
            return Err(TraceProblem::Unmodelled(crate::diagnostic::excerpt(&name)).help(
                "pass --skip-unmodelled to replay the rest; the times will then be too short",
            ));
        }
        self.doubts.insert(CaveatKind::Skipped);
        Ok(Step::Skipped(name))
    }
}

/// `None` if no wait can refer to the call, and else the id of its request, if that has one.
#[inline]
fn id_of(request: Request) -> Option<Option<u32>> {
    match request {
        Request::Blocking | Request::Dropped => None,
        Request::Anonymous => Some(None),
        Request::Named(id) => Some(Some(id)),
    }
}

fn not_member(rank: u32) -> TraceError {
    TraceProblem::NotMember(rank).help("peers and roots are ranks of the whole job")
}

fn amount(amount: f64) -> Result<(), TraceError> {
    match (0.0..=limits::AMOUNT).contains(&amount) {
        true => Ok(()),
        false => Err(expected("flops or seconds from 0 to 1e30", Some(&format!("{amount:e}")))),
    }
}

#[inline]
fn size(bytes: Bytes) -> Result<(), TraceError> {
    if bytes.0 <= limits::BYTES { Ok(()) } else { Err(TraceProblem::TooLarge.into()) }
}

fn check(declaration: &Declaration) -> Result<(), TraceError> {
    match declaration {
        Declaration::Measured(time) => amount(time.0),
        Declaration::Threads(count) if !(1..=limits::THREADS).contains(count) => {
            Err(expected("a number of threads from 1 to 65536", Some(&count.to_string())))
        }
        Declaration::Communicator { remote: Some(remote), .. } if remote.is_empty() => {
            Err(expected("the ranks of the other group", None))
        }
        _ => Ok(()),
    }
}
