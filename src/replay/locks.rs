//! The locks of one window. They are granted in order of asking, and send no message.
//!
//! A lock on every member is stored once, and queues only where an exclusive one is held or wanted.

use std::collections::{BTreeSet, VecDeque};

use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::ProcessId;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Claim {
    Shared,
    Exclusive,
    /// A shared lock that is part of one on every member.
    Everywhere,
}

/// The lock on one member's part of the window.
#[derive(Debug, Default)]
struct Lock {
    /// Those who hold this part alone.
    holders: FxHashSet<ProcessId>,
    is_exclusive: bool,
    queue: VecDeque<(ProcessId, Claim)>,
    /// How many in the queue claim every member.
    queued_everywhere: usize,
}

#[derive(Debug, Default)]
pub(super) struct Locks {
    targets: FxHashMap<ProcessId, Lock>,
    /// Those who hold every part at which they are not queued.
    everywhere: BTreeSet<ProcessId>,
    /// The parts that are held exclusively, or have a queue.
    contested: BTreeSet<ProcessId>,
}

impl Locks {
    /// Queues `origin` at `target`, and grants what can be granted.
    pub fn ask(
        &mut self,
        origin: ProcessId,
        target: ProcessId,
        claim: Claim,
        granted: &mut Vec<ProcessId>,
    ) {
        let lock = self.targets.entry(target).or_default();
        lock.queue.push_back((origin, claim));
        lock.queued_everywhere += usize::from(claim == Claim::Everywhere);
        self.grant(target, granted);
    }

    /// Gives `origin` every part that is free, and returns for how many others it must wait.
    pub fn ask_everywhere(&mut self, origin: ProcessId) -> usize {
        self.everywhere.insert(origin);
        for target in self.contested.clone() {
            self.ask(origin, target, Claim::Everywhere, &mut Vec::new());
        }
        self.contested.len()
    }

    /// Releases `origin`'s lock on `target`, or else on every member.
    pub fn release(
        &mut self,
        origin: ProcessId,
        target: Option<ProcessId>,
        granted: &mut Vec<ProcessId>,
    ) {
        match target {
            Some(target) => {
                self.targets.entry(target).or_default().holders.remove(&origin);
                self.grant(target, granted);
            }
            None => {
                self.everywhere.remove(&origin);
                self.contested.clone().into_iter().for_each(|target| self.grant(target, granted));
            }
        }
    }

    /// Hands the lock to those at the front of its queue who can have it.
    fn grant(&mut self, target: ProcessId, granted: &mut Vec<ProcessId>) {
        let lock = self.targets.entry(target).or_default();
        lock.is_exclusive &= !lock.holders.is_empty();
        while let Some(&(origin, claim)) = lock.queue.front() {
            let is_held =
                !lock.holders.is_empty() || self.everywhere.len() > lock.queued_everywhere;
            if lock.is_exclusive || (claim == Claim::Exclusive && is_held) {
                break;
            }
            lock.queue.pop_front();
            match claim {
                Claim::Everywhere => lock.queued_everywhere -= 1,
                Claim::Shared | Claim::Exclusive => _ = lock.holders.insert(origin),
            }
            lock.is_exclusive = claim == Claim::Exclusive;
            granted.push(origin);
        }
        if lock.is_exclusive || !lock.queue.is_empty() {
            self.contested.insert(target);
        } else {
            self.contested.remove(&target);
        }
    }

    /// Each process that waits for a lock, with one that holds it.
    pub fn waits(&self) -> impl Iterator<Item = (ProcessId, ProcessId)> {
        self.targets.values().flat_map(|lock| {
            let is_queued =
                |origin: &&ProcessId| lock.queue.contains(&(**origin, Claim::Everywhere));
            let everywhere = || self.everywhere.iter().find(|origin| !is_queued(origin));
            let holder = lock.holders.iter().min().or_else(everywhere).copied();
            lock.queue.iter().filter_map(move |(origin, _)| Some((*origin, holder?)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lock_on_all_queues_only_behind_exclusive_ones() {
        let [a, b, c, target] = [0, 1, 2, 3].map(ProcessId::new);
        let (mut locks, mut granted) = (Locks::default(), Vec::new());
        assert_eq!(locks.ask_everywhere(a), 0);
        locks.ask(b, target, Claim::Exclusive, &mut granted);
        assert_eq!(locks.ask_everywhere(c), 1);
        assert_eq!(granted, [a; 0]);

        locks.release(a, None, &mut granted);
        assert_eq!(granted, [b]);
        locks.release(b, Some(target), &mut granted);
        assert_eq!(granted, [b, c]);
        assert_eq!(locks.waits().count(), 0);
    }
}
