//! The communicators of MPI, and how one rank sees them.

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::definitions::{Definitions, Group, Numbering};
use crate::calls::Handle;

#[derive(Debug)]
pub(super) struct Communicators<'d> {
    by_id: FxHashMap<u32, Kind>,
    /// By their members.
    families: IndexMap<&'d [u32], Family, FxBuildHasher>,
    /// The first that has all ranks in order.
    world: Option<u32>,
    /// The families that each rank is in.
    memberships: Vec<Vec<usize>>,
    /// Those that are each rank alone.
    own: Vec<u32>,
}

#[derive(Debug, Clone, Copy)]
enum Kind {
    Listed { family: usize, numbering: Numbering },
    Own,
    Inter,
}

/// The communicators that have the same members, as after `MPI_Comm_dup`.
#[derive(Debug)]
pub(super) struct Family {
    /// In rising order, without the world.
    ids: Vec<u32>,
    positions: FxHashMap<u32, u32>,
}

/// A communicator, from one of its members.
#[derive(Debug, Clone, Copy)]
pub(super) struct View<'c> {
    pub id: u32,
    pub position: u32,
    /// The members and what else has them; nothing for the rank alone.
    pub listed: Option<(&'c [u32], &'c Family)>,
    numbering: Numbering,
}

/// Why a rank cannot use a communicator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unusable {
    Inter,
    NotMember,
}

impl<'d> Communicators<'d> {
    pub fn new(definitions: &'d Definitions) -> Self {
        let ranks = definitions.rank_locations.len() as u32;
        let mut all = Self {
            by_id: FxHashMap::default(),
            families: IndexMap::default(),
            world: None,
            memberships: vec![Vec::new(); ranks as usize],
            own: Vec::new(),
        };
        let mut kinds_of_groups = FxHashMap::default();
        for (&id, group) in &definitions.communicators {
            let kind = match group {
                None => Some(Kind::Inter),
                Some(group) => *kinds_of_groups
                    .entry(group)
                    .or_insert_with(|| all.kind_of(definitions.groups.get(group)?, ranks)),
            };
            if let Some(Kind::Listed { family, .. }) = kind
                && let Some((members, family)) = all.families.get_index_mut(family)
            {
                match all.world.is_none() && members.iter().copied().eq(0..ranks) {
                    true => all.world = Some(id),
                    false => family.ids.push(id),
                }
            }
            if let Some(Kind::Own) = kind {
                all.own.push(id);
            }
            all.by_id.extend(kind.map(|kind| (id, kind)));
        }
        all
    }

    /// Nothing if the group lists a rank twice, or one that the job lacks.
    fn kind_of(&mut self, group: &'d Group, ranks: u32) -> Option<Kind> {
        let Group::Ranks { members, numbering } = group else { return Some(Kind::Own) };
        let positions: FxHashMap<u32, u32> = members.iter().copied().zip(0..).collect();
        if positions.len() < members.len() || members.iter().any(|member| *member >= ranks) {
            return None;
        }
        let entry = self.families.entry(members);
        let family = entry.index();
        entry.or_insert_with(|| {
            members.iter().for_each(|member| self.memberships[*member as usize].push(family));
            Family { ids: Vec::new(), positions }
        });
        Some(Kind::Listed { family, numbering: *numbering })
    }

    pub fn world(&self) -> Handle {
        self.world.map_or(-1, Handle::from)
    }

    /// The id and members of each communicator of `rank` but the world. Those with the same members
    /// come in the order of their ids on every rank, which pairs them up.
    pub fn of_rank(&self, rank: u32) -> impl Iterator<Item = (u32, Vec<u32>)> {
        let families = self.memberships[rank as usize]
            .iter()
            .filter_map(|family| self.families.get_index(*family));
        let listed = families
            .flat_map(|(members, family)| family.ids.iter().map(|id| (*id, members.to_vec())));
        listed.chain(self.own.iter().map(move |id| (*id, vec![rank])))
    }

    /// Whether two ranks share any communicator but the world.
    pub fn has_others(&self) -> bool {
        self.families.iter().any(|(members, family)| members.len() > 1 && !family.ids.is_empty())
    }

    pub fn view(&self, id: u32, rank: u32) -> Result<View<'_>, Unusable> {
        match *self.by_id.get(&id).ok_or(Unusable::NotMember)? {
            Kind::Inter => Err(Unusable::Inter),
            Kind::Own => {
                Ok(View { id, position: 0, listed: None, numbering: Numbering::Positions })
            }
            Kind::Listed { family, numbering } => {
                let (members, family) =
                    self.families.get_index(family).ok_or(Unusable::NotMember)?;
                let position = *family.positions.get(&rank).ok_or(Unusable::NotMember)?;
                Ok(View { id, position, listed: Some((members, family)), numbering })
            }
        }
    }
}

impl View<'_> {
    pub fn size(&self) -> u32 {
        self.listed.map_or(1, |(members, _)| members.len() as u32)
    }

    /// The position of the member that an event calls `peer`.
    #[inline]
    pub fn position_of(&self, peer: u32) -> Option<u32> {
        match (self.numbering, self.listed) {
            (Numbering::RanksOfTheJob, Some((_, family))) => family.positions.get(&peer).copied(),
            _ => (peer < self.size()).then_some(peer),
        }
    }
}
