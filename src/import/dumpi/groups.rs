//! The groups of one rank, followed through the calls that make them.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::record::{GroupRecipe, Range};

/// Ranks of the job, in order.
pub(super) type Members = Arc<[u32]>;

const EMPTY: u16 = 2;

#[derive(Debug, Default)]
pub(super) struct Groups(FxHashMap<u16, Members>);

impl Groups {
    /// Nothing if a call that the trace lacks made the group, or one that it comes from.
    pub fn get(&self, group: u16) -> Option<Members> {
        if group == EMPTY { Some(Members::default()) } else { self.0.get(&group).cloned() }
    }

    pub fn set(&mut self, group: u16, members: Option<Members>) {
        match members {
            Some(members) => self.0.insert(group, members),
            None => self.0.remove(&group),
        };
    }

    pub fn make(
        &mut self,
        new: u16,
        recipe: &GroupRecipe,
        communicator: impl FnOnce(u16) -> Option<Members>,
    ) {
        self.set(new, self.members(recipe, communicator));
    }

    fn members(
        &self,
        recipe: &GroupRecipe,
        communicator: impl FnOnce(u16) -> Option<Members>,
    ) -> Option<Members> {
        Some(match *recipe {
            GroupRecipe::OfCommunicator(comm) => communicator(comm)?,
            GroupRecipe::Union(first, second) => {
                let first = self.get(first)?;
                [first.clone(), without(&self.get(second)?, &first)].concat().into()
            }
            GroupRecipe::Intersection(first, second) => {
                let first = self.get(first)?;
                without(&first, &without(&first, &self.get(second)?))
            }
            GroupRecipe::Difference(first, second) => {
                without(&self.get(first)?, &self.get(second)?)
            }
            GroupRecipe::Including(old, ref ranges) => pick(&self.get(old)?, ranges)?.into(),
            GroupRecipe::Excluding(old, ref ranges) => {
                let old = self.get(old)?;
                without(&old, &pick(&old, ranges)?)
            }
        })
    }
}

fn without(members: &[u32], unwanted: &[u32]) -> Members {
    let unwanted: FxHashSet<&u32> = unwanted.iter().collect();
    members.iter().filter(|member| !unwanted.contains(member)).copied().collect()
}

/// Nothing if the ranges go beyond the group, or name more members than it has.
fn pick(members: &[u32], ranges: &[Range]) -> Option<Vec<u32>> {
    let mut picked = Vec::new();
    for range in ranges {
        let [first, last, stride] = [range.first, range.last, range.stride].map(i64::from);
        for step in 0..=(last - first).checked_div(stride)? {
            picked.push(*members.get(usize::try_from(first + step * stride).ok()?)?);
            if picked.len() > members.len() {
                return None;
            }
        }
    }
    Some(picked)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn groups_keep_the_order_that_the_standard_gives_them() {
        let mut groups = Groups::default();
        let mut make = |new, recipe| {
            groups.make(new, &recipe, |_| Some((10..16).collect()));
            groups.get(new).map(|members| members.to_vec())
        };
        let range = |first, last, stride| vec![Range { first, last, stride }];
        make(3, GroupRecipe::OfCommunicator(2));
        assert_eq!(make(4, GroupRecipe::Including(3, range(5, 0, -2))).unwrap(), [15, 13, 11]);
        assert_eq!(make(5, GroupRecipe::Excluding(3, range(0, 2, 1))).unwrap(), [13, 14, 15]);
        assert_eq!(make(6, GroupRecipe::Union(4, 5)).unwrap(), [15, 13, 11, 14]);
        assert_eq!(make(6, GroupRecipe::Intersection(4, 5)).unwrap(), [15, 13]);
        assert_eq!(make(6, GroupRecipe::Difference(5, 4)).unwrap(), [14]);
        assert_eq!(make(6, GroupRecipe::Including(3, range(0, 6, 1))), None);
    }
}
