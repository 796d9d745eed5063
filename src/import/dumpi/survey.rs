//! Rebuilds communicators, whose members DUMPI does not store.
//!
//! The calls on groups and communicators are gathered from all ranks and played again, as a library
//! would: a rank waits in a call that makes a communicator until all of the parent have made it.
//! Every such call comes down to a split, with a colour and a key.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::file::RankFile;
use super::groups::{Groups, Members};
use super::record::{CommRecipe, Record, ScopeCall};
use super::{NULL_COMMUNICATOR, OWN_COMMUNICATOR, WORLD, has_untraced_copies};
use crate::trace::TraceError;

/// A communicator, from one of its members.
#[derive(Debug, Clone)]
pub(super) struct Membership {
    pub members: Members,
    pub position: u32,
}

/// For each rank, what it joined in each of its calls that make a communicator, by their offsets.
/// A call has no entry if it joined none, or if the trace lacks what would tell.
#[derive(Debug)]
pub(super) struct Survey(Vec<FxHashMap<u64, Membership>>);

/// One rank's calls, with their offsets.
struct Script {
    calls: std::vec::IntoIter<(u64, ScopeCall)>,
    /// The ranks that `MPI_Comm_rank` gave in communicators that the library may have reordered.
    observed: FxHashMap<u64, i32>,
    has_untraced_copies: bool,
    groups: Groups,
    /// The number of each handle's communicator, and the rank's position in it.
    communicators: FxHashMap<u16, (usize, u32)>,
}

struct Communicator {
    members: Members,
    /// Those of its grid; none if it is not one.
    extents: Vec<i32>,
    waiting: Vec<Arrival>,
}

/// A rank that waits in a call that makes a communicator.
struct Arrival {
    rank: u32,
    position: u32,
    offset: u64,
    new: u16,
    color: Option<i64>,
    /// Nothing if the rank does not know, and then all keep the parent's order.
    key: Option<i32>,
    extents: Vec<i32>,
}

struct Rebuilder {
    scripts: Vec<Script>,
    communicators: Vec<Communicator>,
    ready: Vec<u32>,
    survey: Survey,
}

impl Survey {
    pub fn take(files: &[PathBuf], world: &Members) -> Result<Self, TraceError> {
        let scripts: Vec<_> = files.par_iter().map(|file| Script::read(file)).collect();
        let mut rebuilder = Rebuilder {
            scripts: scripts.into_iter().collect::<Result<_, _>>()?,
            communicators: Vec::new(),
            ready: world.to_vec(),
            survey: Self(vec![FxHashMap::default(); files.len()]),
        };
        rebuilder.create(world.clone(), Vec::new(), |_| WORLD);
        for &rank in world.iter() {
            rebuilder.create([rank].into(), Vec::new(), |_| OWN_COMMUNICATOR);
        }
        while let Some(rank) = rebuilder.ready.pop() {
            rebuilder.run(rank);
        }
        Ok(rebuilder.survey)
    }

    pub fn joined(&self, rank: u32, offset: u64) -> Option<&Membership> {
        self.0[rank as usize].get(&offset)
    }
}

impl Script {
    fn read(path: &Path) -> Result<Self, TraceError> {
        let mut file = RankFile::open(path)?;
        let (mut calls, mut observed) = (Vec::new(), FxHashMap::default());
        let mut reordered = FxHashMap::default();
        file.for_each_record(|timed| {
            match timed.record {
                Record::Scope(ScopeCall::Rank { comm, rank }) => {
                    observed.extend(reordered.remove(&comm).map(|offset| (offset, rank)));
                }
                Record::Scope(call) => {
                    if let ScopeCall::Make { new, ref recipe, .. } = call {
                        match recipe {
                            CommRecipe::Topology { reorder: true, .. } => {
                                reordered.insert(new, timed.offset)
                            }
                            _ => reordered.remove(&new),
                        };
                    }
                    calls.push((timed.offset, call));
                }
                _ => {}
            }
            Ok::<_, TraceError>(())
        })?;
        Ok(Self {
            calls: calls.into_iter(),
            observed,
            has_untraced_copies: has_untraced_copies(&file.tables.untraced),
            groups: Groups::default(),
            communicators: FxHashMap::default(),
        })
    }

    fn communicator(&self, handle: u16) -> Option<(usize, u32)> {
        let known = |handle| self.communicators.get(&handle).copied();
        known(handle).or_else(|| known(WORLD).filter(|_| self.has_untraced_copies))
    }
}

impl Rebuilder {
    /// Plays the calls of `rank` until it has to wait.
    fn run(&mut self, rank: u32) {
        let script = &mut self.scripts[rank as usize];
        while let Some((offset, call)) = script.calls.next() {
            match call {
                ScopeCall::Group { new, recipe } => {
                    let mut groups = std::mem::take(&mut script.groups);
                    let members = |comm| {
                        Some(self.communicators[script.communicator(comm)?.0].members.clone())
                    };
                    groups.make(new, &recipe, members);
                    script.groups = groups;
                }
                ScopeCall::Free(comm) => _ = script.communicators.remove(&comm),
                ScopeCall::Rank { .. } => {}
                ScopeCall::Make { parent, new, recipe } => {
                    let found = script.communicator(parent);
                    script.communicators.remove(&new);
                    let Some((number, position)) = found else { continue };
                    let parent = &mut self.communicators[number];
                    let arrival = Arrival::new(rank, position, offset, new, &parent.extents);
                    parent.waiting.push(arrival.following(recipe, script));
                    if parent.waiting.len() == parent.members.len() {
                        let arrivals = std::mem::take(&mut parent.waiting);
                        self.split(arrivals);
                    }
                    return;
                }
            }
        }
    }

    fn split(&mut self, arrivals: Vec<Arrival>) {
        self.ready.extend(arrivals.iter().map(|arrival| arrival.rank));
        let mut by_color = BTreeMap::<i64, Vec<Arrival>>::new();
        for arrival in arrivals.into_iter().filter(|arrival| arrival.new != NULL_COMMUNICATOR) {
            if let Some(color) = arrival.color {
                by_color.entry(color).or_default().push(arrival);
            }
        }
        for mut part in by_color.into_values() {
            let all_have_keys = part.iter().all(|arrival| arrival.key.is_some());
            part.sort_by_key(|arrival| (arrival.key.filter(|_| all_have_keys), arrival.position));
            let members: Members = part.iter().map(|arrival| arrival.rank).collect();
            for (position, arrival) in (0..).zip(&part) {
                let joined = Membership { members: members.clone(), position };
                self.survey.0[arrival.rank as usize].insert(arrival.offset, joined);
            }
            self.create(members, part[0].extents.clone(), |position| part[position].new);
        }
    }

    fn create(&mut self, members: Members, extents: Vec<i32>, handle_at: impl Fn(usize) -> u16) {
        for (position, rank) in members.iter().enumerate() {
            let place = (self.communicators.len(), position as u32);
            self.scripts[*rank as usize].communicators.insert(handle_at(position), place);
        }
        self.communicators.push(Communicator { members, extents, waiting: Vec::new() });
    }
}

impl Arrival {
    /// As in `MPI_Comm_dup`.
    fn new(rank: u32, position: u32, offset: u64, new: u16, extents: &[i32]) -> Self {
        Self { rank, position, offset, new, color: Some(0), key: None, extents: extents.to_vec() }
    }

    fn following(self, recipe: CommRecipe, script: &Script) -> Self {
        match recipe {
            CommRecipe::Copy => self,
            CommRecipe::Split { color, key } => {
                Self { color: Some(color.into()), key: Some(key), extents: Vec::new(), ..self }
            }
            // Ranks may pass different groups, as long as no two overlap.
            CommRecipe::OfGroup(group) => {
                let members = script.groups.get(group).unwrap_or_default();
                let key = (0..).zip(members.iter()).find(|(_, member)| **member == self.rank);
                let color = key.map(|_| members[0].into());
                Self { color, key: key.map(|(key, _)| key), extents: Vec::new(), ..self }
            }
            CommRecipe::Topology { extents, .. } => {
                Self { key: script.observed.get(&self.offset).copied(), extents, ..self }
            }
            CommRecipe::Subgrid { kept } => {
                let axes = self.extents.iter().zip(&kept);
                let extents = axes.filter(|(_, kept)| **kept).map(|(extent, _)| *extent).collect();
                Self { color: self.corner_of_subgrid(&kept), extents, ..self }
            }
        }
    }

    /// The position in the parent's grid with the kept coordinates at 0. Ranks are in row-major order.
    fn corner_of_subgrid(&self, kept: &[bool]) -> Option<i64> {
        let (mut corner, mut stride) = (0, 1i64);
        for (extent, kept) in self.extents.iter().map(|extent| i64::from(*extent)).zip(kept).rev() {
            let coordinate = i64::from(self.position).checked_div(stride)?.checked_rem(extent)?;
            corner += if *kept { 0 } else { coordinate * stride };
            stride = stride.checked_mul(extent)?;
        }
        (kept.len() == self.extents.len()).then_some(corner)
    }
}
