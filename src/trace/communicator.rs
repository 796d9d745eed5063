//! The communicators and windows of a job.

use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;

use super::rank_list::RankList;

/// The members of a communicator. Copies made by `MPI_Comm_dup` share one.
#[derive(Debug)]
pub struct Members {
    ranks: Vec<u32>,
    /// Empty if the members are ranks 0, 1, 2... in that order.
    positions: FxHashMap<u32, u32>,
    list: OnceLock<RankList>,
}

impl Members {
    pub(super) fn new(ranks: Vec<u32>) -> Self {
        let is_prefix = (0..).zip(&ranks).all(|(position, rank)| position == *rank);
        let positions =
            if is_prefix { FxHashMap::default() } else { ranks.iter().copied().zip(0..).collect() };
        Self { ranks, positions, list: OnceLock::new() }
    }

    /// The members' ranks in the job, in the communicator's order.
    pub fn ranks(&self) -> &[u32] {
        &self.ranks
    }

    /// The same ranks, as a declaration has them.
    pub fn list(&self) -> &RankList {
        self.list.get_or_init(|| self.ranks().into())
    }

    /// How many members there are.
    pub fn size(&self) -> u32 {
        self.ranks.len() as u32
    }

    /// The place in the communicator of this rank of the job.
    #[inline]
    pub fn position(&self, rank: u32) -> Option<u32> {
        match self.positions.is_empty() {
            true => (rank < self.size()).then_some(rank),
            false => self.positions.get(&rank).copied(),
        }
    }
}

/// The communicators and windows of a job, by their job-wide numbers.
#[derive(Debug)]
pub(super) struct Groups {
    pub communicators: Vec<Arc<Members>>,
    /// The communicator of each window.
    pub windows: Vec<u32>,
    memberships: OnceLock<Vec<Memberships>>,
}

/// The communicators, other than the whole job, and the windows that one rank is in.
#[derive(Debug, Clone, Default)]
pub(super) struct Memberships {
    pub communicators: Vec<u32>,
    pub windows: Vec<u32>,
}

impl Groups {
    /// A job with the one communicator of all its ranks.
    pub fn world(ranks: u32) -> Self {
        Self {
            communicators: vec![Arc::new(Members::new((0..ranks).collect()))],
            windows: Vec::new(),
            memberships: OnceLock::new(),
        }
    }

    /// Only for groups that are complete, since the answer is kept.
    pub fn memberships(&self, rank: u32) -> &Memberships {
        let of_all_ranks = || {
            let mut all = vec![Memberships::default(); self.communicators[0].ranks.len()];
            for (number, members) in (0..).zip(&self.communicators).skip(1) {
                for member in members.ranks() {
                    all[*member as usize].communicators.push(number);
                }
            }
            for (window, communicator) in (0..).zip(&self.windows) {
                for member in self.communicators[*communicator as usize].ranks() {
                    all[*member as usize].windows.push(window);
                }
            }
            all
        };
        &self.memberships.get_or_init(of_all_ranks)[rank as usize]
    }
}
