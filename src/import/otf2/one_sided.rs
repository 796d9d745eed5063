//! One-sided communication, which Score-P records from version 6.

use super::communicators::View;
use super::definitions::Group;
use super::encoding::UNDEFINED;
use super::events::WindowEvent;
use super::rank::Rank;
use super::role::{Role, WindowRole};
use crate::calls::{Call, Form, Operation, Peer, Synchronisation};
use crate::import::error::Stop;
use crate::trace::Access;

impl Rank<'_, '_, '_> {
    /// An event on the window with this global id.
    pub fn one_sided(&mut self, window: u32, event: WindowEvent) -> Result<(), Stop> {
        let Some(view) = self.windows.get(&window).copied() else {
            return self.create_window(window, event);
        };
        self.call.has_events = true;
        let role = self.call.role;
        let call = match (event, role) {
            (WindowEvent::Put { target, bytes }, _) => {
                return self.access(window, Access::Put, self.target(&view, target)?, bytes);
            }
            (WindowEvent::Get { target, bytes }, _) => {
                return self.access(window, Access::Get, self.target(&view, target)?, bytes);
            }
            (WindowEvent::Atomic { target, sent, received }, Role::Access(access)) => {
                let bytes = if access == Access::Accumulate { sent } else { received };
                return self.access(window, access, self.target(&view, target)?, bytes);
            }
            (WindowEvent::CollectiveEnd, Role::Window(WindowRole::Free)) => {
                self.pending.unflushed.retain(|other| *other != window);
                return self.feed.call(Call::WindowFree(window.into()));
            }
            (WindowEvent::CollectiveEnd, Role::Window(WindowRole::Fence)) => Synchronisation::Fence,
            (WindowEvent::GroupSync { group }, Role::Window(role)) => match role {
                WindowRole::Post => Synchronisation::Post(self.group(group)?),
                WindowRole::Start => Synchronisation::Start(self.group(group)?),
                WindowRole::Complete => Synchronisation::Complete,
                WindowRole::Wait => Synchronisation::Wait,
                _ => return Ok(()),
            },
            (WindowEvent::Lock { target, exclusive }, _) => {
                Synchronisation::Lock { target: self.target(&view, target)?, exclusive }
            }
            (WindowEvent::Unlock { target }, _) => {
                Synchronisation::Unlock(self.target(&view, target)?)
            }
            // The wait for `MPI_Rput` or one of its kin.
            (WindowEvent::Complete, Role::Completion) => Synchronisation::Flush(None),
            _ => return Ok(()),
        };
        self.feed.call(Call::Synchronise { window: window.into(), call })
    }

    fn create_window(&mut self, window: u32, event: WindowEvent) -> Result<(), Stop> {
        let WindowEvent::Create = event else {
            return match self.call.role {
                Role::Access(_) | Role::Window(_) => self.lost_call(),
                _ => Ok(()),
            };
        };
        let communicator = self.archive.definitions.windows.get(&window);
        let communicator = *communicator.ok_or_else(|| self.feed.damaged("no such window"))?;
        let Some(view) = self.communicator(communicator)? else { return Ok(()) };
        self.windows.insert(window, view);
        self.feed.call(Call::Window { handle: window.into(), comm: view.id.into() })
    }

    /// An undefined target stands for all members.
    fn target(&self, view: &View<'_>, target: u32) -> Result<Option<Peer>, Stop> {
        match view.position_of(target) {
            Some(position) => Ok(Some(Peer::Rank(position))),
            None if target == UNDEFINED => Ok(None),
            None => Err(self.feed.damaged("the target is not in the window")),
        }
    }

    fn group(&self, group: u32) -> Result<Vec<u32>, Stop> {
        match self.archive.definitions.groups.get(&self.local.groups.global(group)) {
            Some(Group::Ranks { members, .. }) => Ok(members.clone()),
            Some(Group::Own) => Ok(vec![self.feed.rank()]),
            None => Err(self.feed.damaged("the group is not defined")),
        }
    }

    fn access(
        &mut self,
        window: u32,
        access: Access,
        target: Option<Peer>,
        bytes: u64,
    ) -> Result<(), Stop> {
        if !self.pending.unflushed.contains(&window) {
            self.pending.unflushed.push(window);
        }
        let operation = Operation::Access { access, target: target.unwrap_or(Peer::Null), bytes };
        self.feed.call(Call::Operation { form: Form::Blocking, on: window.into(), operation })
    }

    /// A flush has no event that says what it is for, so it waits for all transfers since the last.
    pub fn flush_windows(&mut self) -> Result<(), Stop> {
        for window in std::mem::take(&mut self.pending.unflushed) {
            let call = Synchronisation::Flush(None);
            self.feed.call(Call::Synchronise { window: window.into(), call })?;
        }
        Ok(())
    }
}
