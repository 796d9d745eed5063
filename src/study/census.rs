//! The collective calls of a workload, counted by kind, ranks and size.

use std::collections::BTreeMap;

use crate::collective::decision_size;
use crate::trace::{CollectiveKind, Operation, Request, Trace, WindowCall, Workload};

/// What a decision table can tell calls apart by.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct CallClass {
    pub kind: CollectiveKind,
    pub ranks: u32,
    pub size: Option<u64>,
    pub element: u64,
}

#[derive(Debug, Default)]
pub(super) struct Census {
    calls: BTreeMap<CallClass, u64>,
    nonblocking: [bool; CollectiveKind::ALL.len()],
}

impl Census {
    pub fn of(workload: &Workload) -> Self {
        let mut census = Self::default();
        workload.jobs.iter().for_each(|job| census.add(&job.trace));
        census
    }

    /// All members of a communicator make the same calls on it, so its first speaks for it.
    fn add(&mut self, trace: &Trace) {
        let members = |communicator: u32| trace.communicators()[communicator as usize].ranks();
        let mut firsts: Vec<u32> =
            trace.communicators().iter().flat_map(|group| group.ranks().first()).copied().collect();
        firsts.sort_unstable();
        firsts.dedup();
        for rank in firsts {
            for action in trace.cursor(rank) {
                let (call, request) = match action.operation() {
                    Some(Operation::Collective(call)) => (call, action.request()),
                    Some(Operation::Window(window, WindowCall::Fence)) => {
                        self.add_fence(members(trace.windows()[*window as usize]), rank);
                        continue;
                    }
                    _ => continue,
                };
                let (kind, ranks) = (call.kind, members(call.communicator));
                if ranks[0] == rank {
                    let ranks = ranks.len() as u32;
                    let size = decision_size(kind, call.count, &call.counts, call.element, ranks);
                    let class = CallClass { kind, ranks, size, element: call.element };
                    *self.calls.entry(class).or_default() += 1;
                    self.nonblocking[kind as usize] |= request != Request::Blocking;
                }
            }
        }
    }

    /// A fence ends with a barrier, by whichever algorithm is chosen for barriers.
    fn add_fence(&mut self, members: &[u32], rank: u32) {
        if members[0] == rank {
            let (kind, ranks) = (CollectiveKind::Barrier, members.len() as u32);
            *self.calls.entry(CallClass { kind, ranks, size: None, element: 1 }).or_default() += 1;
        }
    }

    pub fn classes(&self, kind: CollectiveKind) -> impl Iterator<Item = CallClass> {
        self.calls.keys().copied().filter(move |class| class.kind == kind)
    }

    pub fn calls(&self, kind: CollectiveKind) -> u64 {
        self.classes(kind).map(|class| self.calls[&class]).sum()
    }

    pub fn kinds(&self) -> Vec<CollectiveKind> {
        CollectiveKind::ALL.into_iter().filter(|kind| self.calls(*kind) > 0).collect()
    }

    /// The size of the largest call of `kind`.
    pub fn largest(&self, kind: CollectiveKind) -> u64 {
        self.classes(kind).filter_map(|class| class.size).max().unwrap_or(0)
    }

    /// The messages that the calls of `kind` would take if each rank sent one to each.
    pub fn meetings(&self, kind: CollectiveKind) -> u64 {
        let of =
            |class: CallClass| self.calls[&class].saturating_mul(u64::from(class.ranks).pow(2));
        self.classes(kind).map(of).fold(0, u64::saturating_add)
    }

    pub fn has_nonblocking(&self, kind: CollectiveKind) -> bool {
        self.nonblocking[kind as usize]
    }
}
