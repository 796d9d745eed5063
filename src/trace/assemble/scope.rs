//! What a rank's earlier lines mean for its later ones.
//!
//! A line is lowered once, and the result is kept for its repeats. That is right by construction:
//! lowering sees the rank's state only through a [`View`], which notes whether it was asked anything,
//! and the state counts a new generation whenever an answer could change.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use super::registry::{Basis, ListId, Registry};
use crate::trace::action::ActionId;
use crate::trace::call::Declaration;
use crate::trace::communicator::Members;
use crate::trace::error::{TraceError, TraceProblem, expected};
use crate::trace::site::{Site, SiteId};

/// What a decoder may ask about the rank whose line it reads.
pub(in crate::trace) trait Scope {
    fn rank(&self) -> u32;

    /// The bytes in an element of the datatype of a line that names none.
    fn default_unit(&mut self) -> u64;

    /// The sizes of the communicator with this id.
    fn group_sizes(&mut self, id: u32) -> Result<GroupSizes, TraceError>;
}

/// The two differ only on an intercommunicator.
#[derive(Debug, Clone, Copy)]
pub(in crate::trace) struct GroupSizes {
    /// Of the group that the rank is in.
    pub own: u32,
    /// Of the group that it exchanges data with.
    pub peers: u32,
}

/// A communicator as one rank knows it.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub(super) struct Communicator {
    /// That of an intercommunicator has the members of both groups.
    pub number: u32,
    pub groups: Option<TwoGroups>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct TwoGroups {
    pub own: ListId,
    pub remote: ListId,
}

/// The meaning of a rank's ids. A lowered line is valid up to a generation.
#[derive(Debug)]
pub(super) struct RankState {
    generation: u64,
    default_unit: u64,
    communicators: FxHashMap<u32, Communicator>,
    windows: FxHashMap<u32, u32>,
    sites: FxHashMap<u32, SiteId>,
    /// How many declarations of each basis the rank has made.
    ordinals: FxHashMap<Basis, u32>,
}

impl Default for RankState {
    fn default() -> Self {
        Self {
            generation: 1,
            default_unit: 1,
            communicators: FxHashMap::default(),
            windows: FxHashMap::default(),
            sites: FxHashMap::default(),
            ordinals: FxHashMap::default(),
        }
    }
}

impl RankState {
    #[inline(always)]
    pub fn generation(&self) -> u64 {
        self.generation
    }

    pub fn set_default_unit(&mut self, unit: u64) {
        self.generation += u64::from(std::mem::replace(&mut self.default_unit, unit) != unit);
    }

    /// Takes in a declaration of `rank`, if it is of an id.
    pub fn declare(
        &mut self,
        rank: u32,
        declaration: &Declaration,
        registry: &mut Registry,
    ) -> Result<(), TraceError> {
        let changed = match *declaration {
            Declaration::Communicator { id: 0, .. } => {
                return Err(expected("an id from 1, as 0 is the whole job", Some("0")));
            }
            Declaration::Communicator { id, ref members, ref remote } => {
                let own = registry.list(members)?;
                registry.members(own).position(rank).ok_or(TraceProblem::NotMember(rank))?;
                let remote = remote.as_ref().map(|remote| registry.list(remote)).transpose()?;
                let basis = match remote {
                    None => Basis::Communicator(own),
                    Some(remote) => Basis::Intercommunicator(own.min(remote), own.max(remote)),
                };
                let groups = remote.map(|remote| TwoGroups { own, remote });
                let communicator = Communicator { number: self.next(basis, registry)?, groups };
                redefines(&mut self.communicators, id, communicator)
            }
            Declaration::Window { id, communicator } => {
                let basis = Basis::Window(self.communicator(communicator)?.number);
                let window = self.next(basis, registry)?;
                redefines(&mut self.windows, id, window)
            }
            Declaration::Site(id, ref site) => redefines(&mut self.sites, id, registry.site(site)?),
            _ => false,
        };
        self.generation += u64::from(changed);
        Ok(())
    }

    fn next(&mut self, basis: Basis, registry: &mut Registry) -> Result<u32, TraceError> {
        let earlier = self.ordinals.entry(basis).or_default();
        *earlier += 1;
        registry.number(basis, *earlier - 1)
    }

    fn communicator(&self, id: u32) -> Result<Communicator, TraceError> {
        match id {
            0 => Ok(Communicator::default()),
            _ => declared(&self.communicators, "communicator", id),
        }
    }

    #[inline]
    pub fn site(&self, id: u32) -> Result<SiteId, TraceError> {
        declared(&self.sites, "site", id)
    }
}

/// Gives `id` a meaning, and returns whether it had another. A new id changes no line that is kept,
/// since a line that used it would have failed.
fn redefines<K: Eq + Hash, T: Copy + PartialEq>(ids: &mut FxHashMap<K, T>, id: K, new: T) -> bool {
    ids.insert(id, new).is_some_and(|old| old != new)
}

#[inline]
fn declared<T: Copy>(
    ids: &FxHashMap<u32, T>,
    what: &'static str,
    id: u32,
) -> Result<T, TraceError> {
    ids.get(&id).copied().ok_or_else(|| TraceProblem::Undeclared(what, id).into())
}

/// All that the lowering of one line can see of its rank.
pub(super) struct View<'v> {
    action: ActionId,
    state: &'v RankState,
    registry: &'v mut Registry,
    valid_until: u64,
}

impl<'v> View<'v> {
    pub fn new(action: ActionId, state: &'v RankState, registry: &'v mut Registry) -> Self {
        Self { action, state, registry, valid_until: u64::MAX }
    }

    /// The last generation in which the answers so far hold.
    pub fn valid_until(&self) -> u64 {
        self.valid_until
    }

    fn state(&mut self) -> &'v RankState {
        self.valid_until = self.valid_until.min(self.state.generation);
        self.state
    }

    /// Which of the line's repeats this is. Whatever depends on that is not kept.
    pub fn action(&mut self) -> ActionId {
        self.valid_until = 0;
        self.action
    }

    #[inline]
    pub fn communicator(&mut self, id: u32) -> Result<Communicator, TraceError> {
        if id == 0 { Ok(Communicator::default()) } else { self.state().communicator(id) }
    }

    /// The number of the window with this id, and that of its communicator.
    pub fn window(&mut self, id: u32) -> Result<(u32, u32), TraceError> {
        let window = declared(&self.state().windows, "window", id)?;
        Ok((window, self.registry.groups.windows[window as usize]))
    }

    pub fn site(&mut self, id: u32) -> Result<SiteId, TraceError> {
        self.state().site(id)
    }

    pub fn site_number(&mut self, site: &Site) -> Result<SiteId, TraceError> {
        self.registry.site(site)
    }

    pub fn members(&self, communicator: u32) -> &Members {
        &self.registry.groups.communicators[communicator as usize]
    }

    pub fn list(&self, list: ListId) -> &Members {
        self.registry.members(list)
    }

    /// The communicator of `root` and the group `others` of an intercommunicator, the root first.
    pub fn rooted(
        &mut self,
        intercommunicator: u32,
        root: u32,
        others: ListId,
    ) -> Result<u32, TraceError> {
        self.registry.number(Basis::Rooted { intercommunicator, root, others }, 0)
    }
}

impl Scope for View<'_> {
    fn rank(&self) -> u32 {
        self.action.rank
    }

    fn default_unit(&mut self) -> u64 {
        self.state().default_unit
    }

    fn group_sizes(&mut self, id: u32) -> Result<GroupSizes, TraceError> {
        let Communicator { number, groups } = self.communicator(id)?;
        let (own, peers) = match groups {
            None => (self.members(number), self.members(number)),
            Some(TwoGroups { own, remote }) => (self.list(own), self.list(remote)),
        };
        Ok(GroupSizes { own: own.size(), peers: peers.size() })
    }
}
