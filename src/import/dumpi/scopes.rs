//! One rank's calls that concern a whole communicator, window or file.

use super::groups::Members;
use super::rank::{Rank, destination};
use super::record::{self, FileCall, Lists, ScopeCall, WindowCall};
use super::{NULL_COMMUNICATOR, WORLD};
use crate::calls::{
    Call, Collective, Completion, Form, Handle, Operation, Request, Root, Sharing, Synchronisation,
};
use crate::import::error::Stop;
use crate::import::loss::Loss;
use crate::trace::CollectiveKind as Kind;

const UNSEEN: &str = "foreign_communicator";

fn barrier() -> Collective {
    Collective {
        kind: Kind::Barrier,
        root: Root::Rank(0),
        unit: 1,
        count: 0,
        incoming: 0,
        counts: Vec::new(),
        received: Vec::new(),
        in_place: false,
    }
}

impl Rank<'_, '_, '_> {
    /// The handle to use for a communicator. It is unknown to the translator too only if the user
    /// asked to skip what is not modelled.
    #[inline]
    pub fn known(&mut self, comm: u16) -> Result<u16, Stop> {
        if comm == WORLD || self.communicators.contains_key(&comm) {
            Ok(comm)
        } else if self.has_untraced_copies {
            self.feed.lose(Loss::CopyOfTheWorld);
            Ok(WORLD)
        } else {
            self.feed.may_skip("the making of a communicator that is used here").map(|()| comm)
        }
    }

    fn members(&self, comm: u16) -> Option<Members> {
        let world = || self.communicators.get(&WORLD).filter(|_| self.has_untraced_copies);
        Some(self.communicators.get(&comm).or_else(world)?.members.clone())
    }

    pub fn scope(&mut self, call: ScopeCall) -> Result<(), Stop> {
        match call {
            ScopeCall::Rank { .. } => {}
            ScopeCall::Group { new, recipe } => {
                let mut groups = std::mem::take(&mut self.groups);
                groups.make(new, &recipe, |comm| self.members(comm));
                self.groups = groups;
            }
            ScopeCall::Free(comm) => self.free(comm)?,
            ScopeCall::Make { parent, new, .. } => {
                let survey = self.survey.ok_or(Stop::NeedsSurvey)?;
                self.operate(Form::Blocking, parent, Operation::Collective(barrier()))?;
                self.free(new)?;
                if let Some(joined) = survey.joined(self.feed.rank(), self.feed.offset) {
                    let (handle, local) = (new.into(), joined.members.to_vec());
                    self.feed.call(Call::Comm { handle, local, remote: Vec::new() })?;
                    self.communicators.insert(new, joined.clone());
                }
            }
        }
        Ok(())
    }

    fn free(&mut self, comm: u16) -> Result<(), Stop> {
        let is_freed = ![NULL_COMMUNICATOR, WORLD].contains(&comm)
            && self.communicators.remove(&comm).is_some();
        if is_freed { self.feed.call(Call::CommFree(comm.into())) } else { Ok(()) }
    }

    pub fn collective(&mut self, call: record::Collective<'_>) -> Result<(), Stop> {
        let comm = self.known(call.comm)?;
        let Some(membership) = self.communicators.get(&comm) else {
            return self.feed.call(Call::Unmodelled(UNSEEN.into()));
        };
        let own = |list: &[u64]| list.get(membership.position as usize).copied();
        let list = |lists: Lists<'_>| self.datatypes.each(lists).ok_or_else(|| self.unsized_data());
        let received = list(call.received)?;
        // In place, what an `alltoallv` says that it sends may be anything.
        let (mut counts, in_place) = match (call.kind, list(call.counts)) {
            (Kind::Alltoallv, Ok(sent)) if own(&sent) == own(&received) => (sent, false),
            (Kind::Alltoallv, _) => (received.clone(), true),
            (_, counts) => (counts?, false),
        };
        let bytes = own(&counts).or(own(&received)).map_or_else(|| self.bytes(call.block), Ok)?;
        let datatype = call.counts.datatypes.iter().next().unwrap_or(call.block.datatype);
        let unit = self.datatypes.size(datatype).filter(|size| *size > 0 && call.kind.reduces());
        let unit = unit.unwrap_or(1);
        counts.iter_mut().for_each(|bytes| *bytes /= unit);
        let root =
            u32::try_from(call.root).map_err(|_| self.feed.damaged("the root is negative"))?;
        let (kind, root, count) = (call.kind, Root::Rank(root), bytes / unit);
        let collective =
            Collective { kind, root, unit, count, incoming: count, counts, received, in_place };
        let operation = Operation::Collective(collective);
        self.feed.call(Call::Operation { form: Form::Blocking, on: comm.into(), operation })
    }

    pub fn window(&mut self, window: u16, call: WindowCall) -> Result<(), Stop> {
        let handle = Handle::from(window);
        if !matches!(call, WindowCall::Create { .. }) && !self.windows.contains_key(&window) {
            return self.feed.lacks(UNSEEN, "the making of a window that is used here");
        }
        let group = |group| {
            let members = self.groups.get(group).map(|members| members.to_vec());
            members.ok_or_else(|| self.feed.refusal("the making of a group that is used here"))
        };
        let call = match call {
            WindowCall::Create { comm } => {
                let comm = self.known(comm)?;
                self.windows.extend(self.members(comm).map(|members| (window, members)));
                return self.feed.call(Call::Window { handle, comm: comm.into() });
            }
            WindowCall::Free => {
                self.windows.remove(&window);
                return self.feed.call(Call::WindowFree(handle));
            }
            WindowCall::Group { new } => {
                self.groups.set(new, self.windows.get(&window).cloned());
                return Ok(());
            }
            WindowCall::Access { access, data, target } => {
                let (target, bytes) = (destination(target), self.bytes(data)?);
                let operation = Operation::Access { access, target, bytes };
                return self.feed.call(Call::Operation {
                    form: Form::Blocking,
                    on: handle,
                    operation,
                });
            }
            WindowCall::Fence => Synchronisation::Fence,
            WindowCall::Lock { target, exclusive } => {
                Synchronisation::Lock { target: Some(destination(target)), exclusive }
            }
            WindowCall::Unlock { target } => Synchronisation::Unlock(Some(destination(target))),
            WindowCall::Post { group: origins } => Synchronisation::Post(group(origins)?),
            WindowCall::Start { group: targets } => Synchronisation::Start(group(targets)?),
            WindowCall::Complete => Synchronisation::Complete,
            WindowCall::Wait => Synchronisation::Wait,
        };
        self.feed.call(Call::Synchronise { window: handle, call })
    }

    pub fn file(&mut self, file: u16, call: FileCall) -> Result<(), Stop> {
        let on = Handle::from(file);
        // A file has at most one split collective under way, which stands apart from real requests.
        let request = Request { handle: Handle::MIN + on, place: 0 };
        let access = |form, direction, sharing, bytes| Call::Operation {
            form,
            on,
            operation: Operation::File { direction, sharing, bytes },
        };
        let ended = [Completion { request, matched: None, cancelled: false }];
        let call = match call {
            FileCall::Open { comm } => {
                Call::FileOpen { handle: on, comm: self.known(comm)?.into() }
            }
            FileCall::Close => Call::FileClose(on),
            FileCall::Agree => Call::FileAgree(on),
            FileCall::Access { direction, sharing, data } => {
                access(Form::Blocking, direction, sharing, self.bytes(data)?)
            }
            FileCall::Begin { direction, data } => {
                access(Form::Begun(request), direction, Sharing::Collective, self.bytes(data)?)
            }
            FileCall::End => Call::Wait(&ended),
        };
        self.feed.call(call)
    }
}
