//! Gives job-wide numbers to what the ranks declare, each under an id of its own.
//!
//! Asking twice gives the same number, so a rank may be gone through any number of times.

use std::hash::Hash;
use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::trace::communicator::{Groups, Members};
use crate::trace::error::{TraceError, TraceProblem, no_such_rank};
use crate::trace::limits;
use crate::trace::rank_list::RankList;
use crate::trace::site::{Site, SiteId};

/// The number of a list of members.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ListId(usize);

/// What makes the declarations of several ranks one thing, together with their order.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Basis {
    Communicator(ListId),
    /// The two groups, the lower number first.
    Intercommunicator(ListId, ListId),
    /// The root of collectives on this intercommunicator, and the group that it does not belong to.
    Rooted {
        intercommunicator: u32,
        root: u32,
        others: ListId,
    },
    /// A window on this communicator.
    Window(u32),
}

pub(super) struct Registry {
    pub groups: Groups,
    pub sites: IndexSet<Site, FxBuildHasher>,
    lists: IndexMap<Vec<u32>, Arc<Members>, FxBuildHasher>,
    /// Every member repeats a list, and must not pay for its whole length again.
    spellings: FxHashMap<RankList, ListId>,
    /// By basis, and by how many of that basis a rank has declared before.
    numbers: FxHashMap<(Basis, u32), u32>,
}

impl Registry {
    pub fn new(ranks: u32) -> Self {
        Self {
            groups: Groups::world(ranks),
            sites: IndexSet::default(),
            lists: IndexMap::default(),
            spellings: FxHashMap::default(),
            numbers: FxHashMap::default(),
        }
    }

    pub fn site(&mut self, site: &Site) -> Result<SiteId, TraceError> {
        number_of(&mut self.sites, site).map(SiteId::from_raw)
    }

    pub fn members(&self, list: ListId) -> &Members {
        &self.lists[list.0]
    }

    pub fn list(&mut self, spelling: &RankList) -> Result<ListId, TraceError> {
        if let Some(list) = self.spellings.get(spelling) {
            return Ok(*list);
        }
        let list = self.checked_list(spelling.iter())?;
        self.spellings.insert(spelling.clone(), list);
        Ok(list)
    }

    fn checked_list(&mut self, ranks: impl Iterator<Item = u32>) -> Result<ListId, TraceError> {
        let ranks = distinct_ranks(ranks, self.groups.communicators[0].size())?;
        let entry = self.lists.entry(ranks);
        let list = ListId(entry.index());
        entry.or_insert_with_key(|ranks| Arc::new(Members::new(ranks.clone())));
        Ok(list)
    }

    /// The number of the communicator or window that is a rank's `ordinal`-th of this basis.
    pub fn number(&mut self, basis: Basis, ordinal: u32) -> Result<u32, TraceError> {
        if let Some(number) = self.numbers.get(&(basis, ordinal)) {
            return Ok(*number);
        }
        let number = match basis {
            Basis::Communicator(list) => self.add_communicator(list),
            Basis::Intercommunicator(first, second) => {
                self.add_joined(self.members(first).ranks().to_vec(), second)?
            }
            Basis::Rooted { root, others, .. } => self.add_joined(vec![root], others)?,
            Basis::Window(communicator) => {
                self.groups.windows.push(communicator);
                self.groups.windows.len() as u32 - 1
            }
        };
        self.numbers.insert((basis, ordinal), number);
        Ok(number)
    }

    fn add_joined(&mut self, mut ranks: Vec<u32>, rest: ListId) -> Result<u32, TraceError> {
        ranks.extend(self.members(rest).ranks());
        let list = self.checked_list(ranks.into_iter())?;
        Ok(self.add_communicator(list))
    }

    fn add_communicator(&mut self, list: ListId) -> u32 {
        self.groups.communicators.push(Arc::clone(&self.lists[list.0]));
        self.groups.communicators.len() as u32 - 1
    }
}

/// `list` as a vector, if it has only ranks below `ranks`, and none twice.
pub(super) fn distinct_ranks(
    list: impl Iterator<Item = u32>,
    ranks: u32,
) -> Result<Vec<u32>, TraceError> {
    // A list that is longer than the job shows its fault by then.
    let list: Vec<u32> = list.take(ranks as usize + 1).collect();
    let mut sorted = list.clone();
    sorted.sort_unstable();
    if let Some(stranger) = sorted.last().filter(|last| **last >= ranks) {
        return Err(no_such_rank(stranger, ranks));
    }
    match sorted.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => Err(TraceProblem::RepeatedMember(pair[0]).into()),
        None => Ok(list),
    }
}

/// The place of `name` in `names`, where it is added if it is new.
pub(super) fn number_of<T: Clone + Eq + Hash>(
    names: &mut IndexSet<T, FxBuildHasher>,
    name: &T,
) -> Result<u32, TraceError> {
    match names.get_index_of(name) {
        Some(number) => Ok(number as u32),
        None if names.len() == limits::NAMES => Err(TraceProblem::TooManyNames.into()),
        None => Ok(names.insert_full(name.clone()).0 as u32),
    }
}
