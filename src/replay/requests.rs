//! The requests of one actor, and how it collects them.
//!
//! A wait never searches. It moves what is already complete out of the slots and counters, and
//! notes how many more completions it needs.

use std::collections::VecDeque;

use index_vec::IndexVec;

use super::ids::{ActorId, SlotId};
use crate::trace::{Quorum, Request, RequestSet};
use crate::units::Duration;

/// Whom to tell when a call is complete, and under which request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Handle {
    pub actor: ActorId,
    pub request: Request,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Slot {
    /// No request, or one that was collected.
    Idle,
    Pending,
    /// Pending, and needed by the wait at hand.
    Awaited,
    /// Pending, and one of a set of which any will do.
    Watched,
    /// A send that was complete as soon as it was posted.
    Sent,
    /// Complete, with what collecting it costs.
    Done(Duration),
}

impl Slot {
    fn is_complete(self) -> bool {
        matches!(self, Self::Sent | Self::Done(_))
    }
}

/// The anonymous requests that no wait has taken yet.
#[derive(Debug, Default)]
struct Anonymous {
    open: u32,
    /// How many of the open ones were complete as soon as they were posted.
    sent: u32,
    /// How many of the open ones have completed since.
    done: u32,
    /// How many completions a wait has claimed in advance.
    claimed: u32,
    /// What collecting each of the done ones costs, from the first that costs anything.
    costs: VecDeque<Duration>,
}

/// What a completion means to the wait at hand.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Completion {
    /// Nothing: the request stays for a later wait.
    Kept,
    /// The wait has collected the request.
    Collected,
    /// The wait is over, and has yet to choose which of its requests to collect.
    Noticed,
}

#[derive(Debug, Default)]
pub(super) struct Requests {
    /// Completions to go before the wait at hand is over.
    awaited: u32,
    /// Requests that no wait names, and that are still under way.
    dropped: u32,
    /// How many more of those the wait at hand has claimed, as at the end of a rank.
    dropped_claimed: u32,
    /// The cost of the requests collected so far, which the actor has yet to spend.
    pub owed: Duration,
    anonymous: Anonymous,
    slots: IndexVec<SlotId, Slot>,
}

impl Requests {
    /// Whether the wait at hand needs further completions.
    #[inline(always)]
    pub fn are_awaited(&self) -> bool {
        self.awaited > 0
    }

    #[inline(always)]
    fn set_slot(&mut self, slot: u32, state: Slot) {
        if self.slots.len() <= slot as usize {
            self.slots.resize(slot as usize + 1, Slot::Idle);
        }
        self.slots[SlotId::from_raw(slot)] = state;
    }

    /// Opens a request. A blocking one is awaited from the start.
    #[inline(always)]
    pub fn open(&mut self, request: Request) {
        match request {
            Request::Blocking => self.awaited += 1,
            Request::Anonymous => self.anonymous.open += 1,
            Request::Named(slot) => self.set_slot(slot, Slot::Pending),
            Request::Dropped => self.dropped += 1,
        }
    }

    /// Opens a request that is complete from the start.
    #[inline(always)]
    pub fn open_complete(&mut self, request: Request) {
        match request {
            Request::Blocking | Request::Dropped => {}
            Request::Anonymous => {
                self.anonymous.open += 1;
                self.anonymous.sent += 1;
            }
            Request::Named(slot) => self.set_slot(slot, Slot::Sent),
        }
    }

    /// Collects the request in `slot`, now or when it completes. Returns how many requests it found
    /// done, since under SimGrid's order each of those costs a turn.
    #[inline(always)]
    pub fn take(&mut self, slot: SlotId) -> u32 {
        let state = &mut self.slots[slot];
        match std::mem::replace(state, Slot::Idle) {
            Slot::Pending | Slot::Watched => {
                *state = Slot::Awaited;
                self.awaited += 1;
            }
            Slot::Done(cost) => {
                self.owed += cost;
                return 1;
            }
            Slot::Awaited => *state = Slot::Awaited,
            Slot::Idle | Slot::Sent => {}
        }
        0
    }

    /// Collects the first `count` anonymous requests to complete, and returns what `take` does.
    #[inline(always)]
    pub fn take_anonymous(&mut self, count: u32) -> u32 {
        let pool = &mut self.anonymous;
        let count = count.min(pool.open);
        let sent = count.min(pool.sent);
        let done = (count - sent).min(pool.done);
        let pending = count - sent - done;
        if !pool.costs.is_empty() {
            let free = pool.done as usize - pool.costs.len();
            self.owed += pool.costs.drain(..(done as usize).saturating_sub(free)).sum();
        }
        pool.open -= count;
        pool.sent -= sent;
        pool.done -= done;
        pool.claimed += pending;
        self.awaited += pending;
        done
    }

    /// Collects all of `set`, and returns what `take` does.
    pub fn take_set(&mut self, set: &RequestSet) -> u32 {
        let named: u32 = slots_of(set).map(|slot| self.take(slot)).sum();
        named + self.take_anonymous(set.anonymous)
    }

    /// Collects every request that is left.
    pub fn take_all(&mut self) {
        for slot in 0..self.slots.len() {
            self.take(SlotId::new(slot));
        }
        self.take_anonymous(u32::MAX);
        self.take_dropped();
    }

    /// Waits for the requests that no wait names.
    pub fn take_dropped(&mut self) {
        self.awaited += self.dropped;
        self.dropped_claimed += std::mem::take(&mut self.dropped);
    }

    /// Whether every request of `set` has been collected already.
    pub fn are_all_taken(&self, set: &RequestSet) -> bool {
        set.anonymous == 0 && slots_of(set).all(|slot| self.slots[slot] == Slot::Idle)
    }

    /// Collects the named requests that a wait on `set` would, if that wait need not block.
    pub fn take_if_ready(&mut self, set: &RequestSet) -> bool {
        let mut states = slots_of(set).map(|slot| self.slots[slot]);
        let anonymous = self.anonymous.sent + self.anonymous.done;
        let is_ready = match set.quorum {
            Quorum::All => states.all(|state| state != Slot::Pending) && anonymous >= set.anonymous,
            _ if set.anonymous > 0 => anonymous > 0,
            _ => states.any(Slot::is_complete) || self.are_all_taken(set),
        };
        for slot in slots_of(set).filter(|_| is_ready) {
            if self.slots[slot].is_complete() {
                self.take(slot);
                if set.quorum == Quorum::Any {
                    break;
                }
            }
        }
        is_ready
    }

    /// Collects from `set` if one of it is complete. If not, awaits the first that will be.
    pub fn take_first(&mut self, set: &RequestSet) -> bool {
        let is_over = self.take_if_ready(set);
        let (from, to) =
            if is_over { (Slot::Watched, Slot::Pending) } else { (Slot::Pending, Slot::Watched) };
        for slot in slots_of(set) {
            if self.slots[slot] == from {
                self.slots[slot] = to;
            }
        }
        self.awaited = u32::from(!is_over);
        is_over
    }

    /// Whether the completion of `request`, which is pending, would help the wait at hand.
    pub fn may_need(&self, request: Request) -> bool {
        match request {
            Request::Anonymous => self.anonymous.claimed > 0,
            Request::Named(slot) => self.slots[SlotId::from_raw(slot)] != Slot::Pending,
            _ => self.must_have(request),
        }
    }

    /// Whether the wait at hand cannot end before `request`, which is pending, is complete.
    #[inline(always)]
    pub fn must_have(&self, request: Request) -> bool {
        match request {
            Request::Blocking => true,
            Request::Anonymous => self.anonymous.open == 0,
            Request::Named(slot) => self.slots[SlotId::from_raw(slot)] == Slot::Awaited,
            Request::Dropped => self.dropped == 0,
        }
    }

    /// Whether `request`, which is pending, is all that the wait at hand still needs.
    #[inline(always)]
    pub fn needs_only(&self, request: Request) -> bool {
        self.awaited == 1 && self.must_have(request)
    }

    /// Marks `request` complete. Unless it is collected on the spot, collecting it will cost `cost`.
    #[inline(always)]
    pub fn complete(&mut self, request: Request, cost: Duration) -> Completion {
        match request {
            Request::Blocking => {}
            Request::Anonymous if self.anonymous.claimed > 0 => self.anonymous.claimed -= 1,
            Request::Anonymous => {
                let pool = &mut self.anonymous;
                pool.done += 1;
                if cost > Duration::ZERO || !pool.costs.is_empty() {
                    pool.costs.push_back(cost);
                }
                return Completion::Kept;
            }
            Request::Dropped if self.dropped_claimed > 0 => self.dropped_claimed -= 1,
            Request::Dropped => {
                self.dropped -= 1;
                return Completion::Kept;
            }
            Request::Named(slot) => {
                let state = &mut self.slots[SlotId::from_raw(slot)];
                match std::mem::replace(state, Slot::Done(cost)) {
                    Slot::Awaited => *state = Slot::Idle,
                    Slot::Watched if std::mem::take(&mut self.awaited) > 0 => {
                        return Completion::Noticed;
                    }
                    _ => return Completion::Kept,
                }
            }
        }
        self.awaited -= 1;
        Completion::Collected
    }
}

fn slots_of(set: &RequestSet) -> impl Iterator<Item = SlotId> {
    set.named.iter().copied().map(SlotId::from_raw)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wait_for_some_anonymous_requests_takes_the_first_to_complete() {
        let mut requests = Requests::default();
        (0..4).for_each(|_| requests.open(Request::Anonymous));
        assert_eq!(requests.complete(Request::Anonymous, Duration::ZERO), Completion::Kept);
        assert_eq!(requests.complete(Request::Anonymous, Duration(2.0)), Completion::Kept);

        assert_eq!(requests.take_anonymous(1), 1);
        assert_eq!(requests.owed, Duration::ZERO);
        assert_eq!(requests.take_anonymous(2), 1);
        assert_eq!(requests.owed, Duration(2.0));
        assert!(requests.are_awaited() && !requests.must_have(Request::Anonymous));
        assert_eq!(requests.complete(Request::Anonymous, Duration::ZERO), Completion::Collected);
        assert!(!requests.are_awaited());
    }

    #[test]
    fn a_wait_for_any_takes_one_and_leaves_the_others_pending() {
        let mut requests = Requests::default();
        (0..3).for_each(|slot| requests.open(Request::Named(slot)));
        let set = RequestSet { named: [0, 1, 2].into(), anonymous: 0, quorum: Quorum::Any };
        assert!(!requests.take_first(&set));
        assert_eq!(requests.complete(Request::Named(2), Duration(1.0)), Completion::Noticed);
        assert_eq!(requests.complete(Request::Named(1), Duration(4.0)), Completion::Kept);

        assert!(requests.take_first(&set));
        assert_eq!(requests.owed, Duration(4.0));
        assert!(!requests.may_need(Request::Named(0)));
    }
}
