//! Reads the actions of one rank, in order.

use super::action::{Action, Operation};
use super::site::{PhaseId, SiteId};
use super::{Program, Trace, TraceError};

index_vec::define_index_type! {
    /// A number below [`Trace::entries`]. Two actions with one entry are of the same rank, and equal
    /// but for their request.
    pub struct EntryId = u32;
}

/// The actions of one rank. Its methods tell about the action that it returned last.
#[derive(Debug, Clone)]
pub struct Cursor<'t> {
    trace: &'t Trace,
    program: Program<'t>,
    index: u32,
}

impl<'t> Cursor<'t> {
    pub(super) fn new(trace: &'t Trace, rank: u32) -> Self {
        Self { trace, program: trace.program(rank), index: u32::MAX }
    }

    /// The `index` of its [`ActionId`](super::ActionId); `u32::MAX` before the first action. Indexes
    /// rise, but not always by one.
    pub fn index(&self) -> u32 {
        self.index
    }

    /// Where the program made the call, if the trace says so.
    pub fn site(&self) -> Option<SiteId> {
        let location = self.program.location_of(self.index)?;
        self.trace.locations.get_index_of(location).map(SiteId::new)
    }

    /// The phase that the rank is in, if the trace has phases.
    pub fn phase(&self) -> Option<PhaseId> {
        None
    }

    /// The number under which whatever depends on the action alone may be cached, if it has one.
    pub fn entry(&self) -> Option<EntryId> {
        None
    }

    /// Why the actions ended early, if they did.
    pub fn failure(&self) -> Option<TraceError> {
        None
    }
}

impl<'t> Iterator for Cursor<'t> {
    type Item = Action<'t>;

    #[inline(always)]
    fn next(&mut self) -> Option<Action<'t>> {
        let action = self.program.action(self.index.wrapping_add(1))?;
        self.index = self.index.wrapping_add(1);
        Some(action)
    }
}

/// A handle on an [`Operation`], cheap to clone.
#[derive(Debug, Clone, PartialEq)]
pub struct OperationRef<'t>(pub(super) &'t Operation);

impl std::ops::Deref for OperationRef<'_> {
    type Target = Operation;

    #[inline(always)]
    fn deref(&self) -> &Operation {
        self.0
    }
}
