//! The requests that a rank has pending at some point of its program.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::survey::Fate;
use crate::queues::{QueueKey, Queues};
use crate::trace::action::Request;
use crate::trace::assemble::step::{Origin, Post};
use crate::trace::call::Key;
use crate::trace::store::{Place, StoreWriter};
use crate::units::Bytes;

/// The place in `live` of a request that is gone.
const GONE: u32 = u32::MAX;

impl QueueKey for Key {
    #[inline(always)]
    fn folded(self) -> u64 {
        u64::from(self.source.0) << 42
            ^ u64::from(self.destination.0) << 21
            ^ u64::from(self.tag as u32)
    }
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Posted {
    /// The action that made it.
    pub index: u32,
    pub origin: Origin,
    /// The size of a single message; `None` for any other call.
    pub bytes: Option<Bytes>,
    /// Where its call is written, unless that is a `startall`.
    pub place: Option<Place>,
    pub has_id: bool,
    /// Whether a test or a partial wait has named it, and so may have taken it.
    pub is_tested: bool,
    pub fate: Fate,
    is_queued: bool,
    /// Its place in `live`.
    position: u32,
}

/// Requests by slot, with a queue for each key.
#[derive(Debug, Default)]
pub(super) struct Pending {
    slots: Vec<Posted>,
    free: Vec<u32>,
    live: Vec<u32>,
    queues: Queues<Key>,
    /// What a wait by number should look at, as (slot, action).
    recent: Vec<(u32, u32)>,
    /// What it need not look at yet, as (the last action to name it, slot, action).
    set_aside: BinaryHeap<Reverse<(u32, u32, u32)>>,
}

impl std::ops::Index<u32> for Pending {
    type Output = Posted;
    #[inline]
    fn index(&self, slot: u32) -> &Posted {
        &self.slots[slot as usize]
    }
}

impl std::ops::IndexMut<u32> for Pending {
    #[inline]
    fn index_mut(&mut self, slot: u32) -> &mut Posted {
        &mut self.slots[slot as usize]
    }
}

impl Pending {
    /// Gives a request a slot, and writes its call.
    #[inline(always)]
    pub fn post(&mut self, index: u32, post: &mut Post, out: &mut StoreWriter) -> u32 {
        let slot = self.insert(index, post.origin, post.bytes, post.id.is_some());
        self[slot].place = Some(out.call(&mut post.call, Request::Named(slot)));
        slot
    }

    /// Gives a request a slot.
    #[inline(always)]
    pub fn insert(
        &mut self,
        index: u32,
        origin: Origin,
        bytes: Option<Bytes>,
        has_id: bool,
    ) -> u32 {
        let posted = Posted {
            index,
            origin,
            bytes,
            place: None,
            has_id,
            is_tested: false,
            fate: Fate::default(),
            is_queued: false,
            position: self.live.len() as u32,
        };
        let slot = self.free.pop().unwrap_or_else(|| {
            self.slots.push(posted);
            self.slots.len() as u32 - 1
        });
        self[slot] = posted;
        self.live.push(slot);
        slot
    }

    /// Takes a free slot out of use, if the next one is below `limit`.
    pub fn lend(&mut self, limit: u32) -> Option<u32> {
        self.free.pop_if(|slot| *slot < limit)
    }

    pub fn give_back(&mut self, slot: u32) {
        self.free.push(slot);
    }

    /// Forgets a request that is in no queue, but keeps its slot out of use.
    #[inline(always)]
    pub fn abandon(&mut self, slot: u32) {
        let position = std::mem::replace(&mut self[slot].position, GONE);
        self.live.swap_remove(position as usize);
        if let Some(&moved) = self.live.get(position as usize) {
            self[moved].position = position;
        }
    }

    /// Forgets a request that is in no queue, and frees its slot.
    #[inline(always)]
    pub fn remove(&mut self, slot: u32) {
        self.abandon(slot);
        self.free.push(slot);
    }

    /// Whether `slot` still holds the request of action `index`.
    pub fn holds(&self, slot: u32, index: u32) -> bool {
        self[slot].position != GONE && self[slot].index == index
    }

    /// Makes a request the newest of `key`.
    #[inline(always)]
    pub fn enqueue(&mut self, slot: u32, key: Key) {
        self[slot].is_queued = true;
        self.queues.push(key, slot);
    }

    #[inline(always)]
    pub fn oldest(&self, key: Key) -> Option<u32> {
        self.queues.oldest(key)
    }

    /// Takes the oldest request of `key` out of its queue. It stays pending.
    #[inline(always)]
    pub fn dequeue(&mut self, key: Key) -> Option<u32> {
        self.queues.pop(key).inspect(|slot| self[*slot].is_queued = false)
    }

    pub fn len(&self) -> usize {
        self.live.len()
    }

    pub fn slots(&self) -> impl Iterator<Item = u32> {
        self.live.iter().copied()
    }

    /// Drops the requests that are gone from a list of (slot, action), if most of it is that.
    pub fn drop_stale(&self, list: &mut Vec<(u32, u32)>) {
        if list.len() > 2 * self.len() {
            list.retain(|&(slot, index)| self.holds(slot, index));
        }
    }

    pub fn tidy(&mut self) {
        let mut recent = std::mem::take(&mut self.recent);
        self.drop_stale(&mut recent);
        self.recent = recent;
    }

    /// Lets the next wait by number look at a request.
    #[inline(always)]
    pub fn reconsider(&mut self, slot: u32, index: u32) {
        self.recent.push((slot, index));
    }

    /// Fills `chosen` with the slots of the anonymous requests that no action after `after` names, or
    /// of all requests, oldest first. They leave their queues, but stay pending.
    pub fn choose(&mut self, after: Option<u32>, chosen: &mut Vec<u32>) {
        chosen.clear();
        match after {
            None => {
                chosen.extend(&self.live);
                self.recent.clear();
                self.set_aside.clear();
            }
            Some(now) => self.choose_unnamed(now, chosen),
        }
        chosen.sort_unstable_by_key(|slot| self[*slot].index);
        let mut skipped = Vec::new();
        for &slot in chosen.iter() {
            if !self[slot].is_queued {
                continue;
            }
            let key = self.queues.key_of(slot);
            if self.oldest(key) == Some(slot) {
                self.dequeue(key);
                continue;
            }
            // Tests have turned the queue, so all of it must go round.
            while let Some(other) = self.dequeue(key) {
                if after.is_some_and(|now| self[other].fate.named_until > now) {
                    skipped.push(other);
                }
            }
            skipped.drain(..).for_each(|other| self.enqueue(other, key));
        }
    }

    fn choose_unnamed(&mut self, now: u32, chosen: &mut Vec<u32>) {
        while let Some(&Reverse((_, slot, index))) =
            self.set_aside.peek().filter(|Reverse((until, ..))| *until < now)
        {
            self.set_aside.pop();
            self.recent.push((slot, index));
        }
        while let Some((slot, index)) = self.recent.pop() {
            match self[slot].fate.named_until {
                _ if !self.holds(slot, index) => {}
                until if until > now => self.set_aside.push(Reverse((until, slot, index))),
                _ => chosen.push(slot),
            }
        }
    }
}
