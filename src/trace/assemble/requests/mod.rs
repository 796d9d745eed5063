//! Decides, before any replay, which requests each wait and test takes.
//!
//! A request that some call singles out gets a slot, and that call names the slot. The others stay
//! anonymous, and their waits only count them. So the replay never searches for a request, and is
//! the same for stacks, keys and ids.
//!
//! Usually a wait's meaning is plain when it comes, and a rank is resolved in one pass on a guess of
//! its [`Habits`]. Where SimGrid's recorder has left the meaning to later lines, or the guess is
//! wrong, the pass stops with [`Stop::NeedsSurvey`], and is made again after a [`Survey`].

mod by_id;
mod habits;
mod lanes;
mod pending;
mod pool;
mod survey;

pub(super) use habits::{Habits, WaitStyles};
pub(super) use survey::{Future, Survey};

use super::step::{Origin, Post, Stop};
use crate::trace::action::{ActionId, Operation, Quorum, Request, RequestSet};
use crate::trace::call::{Key, Requests};
use crate::trace::caveat::{CaveatKind, Caveats};
use crate::trace::error::TraceError;
use crate::trace::options::Dialect;
use crate::trace::store::{StoreWriter, Tag};
use by_id::Ids;
use lanes::Lanes;
use pending::{Pending, Posted};

/// The number of requests of a `waitall` that takes them all.
const ALL: u32 = u32::MAX;

/// Follows the requests of one rank, and writes the calls that make and take them.
pub(super) struct Resolver<'r> {
    rank: u32,
    /// Whether the trace leaves the outcome of polling to be worked out.
    infers: bool,
    habits: &'r Habits,
    future: Future,
    pub caveats: Caveats,
    /// How many waits and tests have a key that no pending request has.
    pub unmatched_keys: u64,
    /// Whether a wait by number has taken requests that a later line may yet name.
    has_guessed: bool,
    pending: Pending,
    ids: Ids,
    lanes: Lanes,
    /// By slot: where the tests of its request are written.
    tests: Vec<Vec<u64>>,
    /// (slot, action) of each request, for the calls that take the newest.
    stack: Vec<(u32, u32)>,
    /// Anonymous requests that no call can single out any more, so that only their number is sure.
    counted: Vec<(u32, Origin)>,
    /// (slot, action) of tested requests that a poll has left for the next wait by number.
    passed_over: Vec<(u32, u32)>,
    /// Buffers for slots.
    tested: Vec<u32>,
    named: Vec<u32>,
}

impl<'r> Resolver<'r> {
    pub fn new(rank: u32, dialect: Dialect, habits: &'r Habits, future: Future) -> Self {
        Self {
            rank,
            infers: dialect != Dialect::Native,
            habits,
            future,
            caveats: Caveats::default(),
            unmatched_keys: 0,
            has_guessed: false,
            pending: Pending::default(),
            ids: Ids::default(),
            lanes: Lanes::default(),
            tests: Vec::new(),
            stack: Vec::new(),
            counted: Vec::new(),
            passed_over: Vec::new(),
            tested: Vec::new(),
            named: Vec::new(),
        }
    }

    pub fn raise(&mut self, kind: CaveatKind, index: u32) {
        self.caveats.raise(kind, ActionId { rank: self.rank, index });
    }

    /// Drops what it remembers of requests that are gone. Call it every few thousand lines.
    pub fn tidy(&mut self) {
        self.pending.drop_stale(&mut self.stack);
        self.pending.drop_stale(&mut self.passed_over);
        self.pending.tidy();
        self.ids.tidy(&self.pending);
    }

    /// Stops the pass unless the rank was surveyed.
    fn require_survey(&self) -> Result<(), Stop> {
        if self.habits.is_surveyed { Ok(()) } else { Err(Stop::NeedsSurvey) }
    }

    #[inline(always)]
    pub fn post(&mut self, index: u32, post: &mut Post, out: &mut StoreWriter) -> Result<(), Stop> {
        let habits = self.habits;
        if let Some(id) = post.id {
            let slot = self.pending.post(index, post, out);
            self.ids.give(id, slot, index);
            return Ok(());
        }
        if let Origin::StartedSend | Origin::StartedReceive | Origin::Exchange = post.origin {
            self.require_survey()?;
        }
        if !habits.waits.keyed && !habits.waits.stacked {
            // Where no call singles a request out, counting them is enough.
            self.future.fate();
            self.counted.push((index, post.origin));
            out.call(&mut post.call, Request::Anonymous);
            return Ok(());
        }
        let slot = self.pending.post(index, post, out);
        if habits.is_surveyed {
            self.foresee(slot, index, post.key);
        }
        if habits.waits.keyed {
            self.pending.enqueue(slot, post.key);
        }
        if habits.waits.stacked {
            self.stack.push((slot, index));
        }
        Ok(())
    }

    /// Applies what the survey has found to a new anonymous request.
    fn foresee(&mut self, slot: u32, index: u32, key: Key) {
        self.pending[slot].fate = self.future.fate();
        if self.habits.partial_waits || self.habits.polls_unnamed {
            self.pending.reconsider(slot, index);
        }
        // A request that was polled and is not named again must not stand in for the next of its key.
        if self.habits.keyed_tests
            && self.infers
            && let Some(oldest) = self.pending.oldest(key).map(|slot| &self.pending[slot])
            && oldest.is_tested
            && !oldest.fate.waited_for
            && oldest.fate.named_until < index
        {
            self.pending.dequeue(key);
        }
    }

    #[inline(always)]
    pub fn wait_oldest(&mut self, index: u32, key: Key, out: &mut StoreWriter) -> Result<(), Stop> {
        let Some(slot) = self.pending.dequeue(key) else {
            if !self.habits.waits.keyed || self.has_guessed {
                self.require_survey()?;
            }
            self.unmatched_keys += 1;
            self.wait_for(index, None, out);
            return Ok(());
        };
        if let Some(next) = self.pending.oldest(key)
            && self.infers
            && self.pending[slot].bytes != self.pending[next].bytes
        {
            self.raise(CaveatKind::SharedKey, index);
        }
        self.wait_for(index, Some(slot), out);
        Ok(())
    }

    #[inline(always)]
    fn wait_for(&mut self, index: u32, slot: Option<u32>, out: &mut StoreWriter) {
        match slot {
            Some(slot) => {
                self.pending.remove(slot);
                out.wait(&[slot], 0, Quorum::All);
            }
            None => {
                self.raise(CaveatKind::WaitWithoutRequest, index);
                out.tag(Tag::Bookkeeping, 0);
            }
        }
    }

    pub fn wait(
        &mut self,
        index: u32,
        which: &Requests,
        out: &mut StoreWriter,
    ) -> Result<(), Stop> {
        match *which {
            Requests::Ids(ref ids, quorum) => Ok(self.wait_for_ids(ids, quorum, out)?),
            Requests::Pending(Quorum::All) => self.wait_all(index, ALL, &[], out),
            Requests::Counted { count, ref ids } => {
                self.wait_all(index, count.min(ALL - 1), ids, out)
            }
            Requests::Pending(_) => self.wait_any(index, ALL, out),
            Requests::OneOf(size) => self.wait_any(index, size, out),
            Requests::Oldest(key) => self.wait_oldest(index, key, out),
            Requests::Newest => {
                let newest = self.newest()?;
                self.wait_for(index, newest, out);
                Ok(())
            }
        }
    }

    pub fn test(
        &mut self,
        index: u32,
        which: &Requests,
        out: &mut StoreWriter,
    ) -> Result<(), Stop> {
        if let Requests::Ids(ids, quorum) = which {
            return Ok(self.test_ids(ids, *quorum, out)?);
        }
        self.require_survey()?;
        match *which {
            Requests::Oldest(key) => {
                let slot = self.pending.dequeue(key);
                slot.inspect(|slot| self.pending.enqueue(*slot, key));
                self.unmatched_keys += u64::from(slot.is_none());
                self.test_of(slot, out);
            }
            Requests::Newest => {
                let newest = self.newest()?;
                self.test_of(newest, out);
            }
            Requests::Pending(quorum) => self.poll_all(index, quorum, out),
            _ => self.poll_all(index, Quorum::Any, out),
        }
        Ok(())
    }

    fn test_of(&mut self, slot: Option<u32>, out: &mut StoreWriter) {
        let Some(slot) = slot else { return out.tag(Tag::Bookkeeping, 0) };
        self.tests.resize_with(self.tests.len().max(slot as usize + 1), Vec::new);
        let tests = &mut self.tests[slot as usize];
        // Only a wait for some of the requests has to change any test but the last.
        if !std::mem::replace(&mut self.pending[slot].is_tested, true) || !self.habits.partial_waits
        {
            tests.clear();
        }
        tests.push(out.replaceable(test(only(slot), None)));
    }

    fn newest(&mut self) -> Result<Option<u32>, Stop> {
        if !self.habits.waits.stacked {
            return Err(Stop::NeedsSurvey);
        }
        while let Some(&(slot, index)) = self.stack.last() {
            if self.pending.holds(slot, index) {
                return Ok(Some(slot));
            }
            self.stack.pop();
        }
        Ok(None)
    }

    /// Accounts for the requests that are still pending after the last line.
    pub fn finish(&mut self, out: &mut StoreWriter) -> Result<(), TraceError> {
        self.close_taken_lanes();
        let mut left = Vec::new();
        self.pending.choose(None, &mut left);
        for slot in left {
            let Posted { index, origin, is_tested, has_id, place, .. } = self.pending[slot];
            if !is_tested {
                self.counted.push((index, origin));
                place.filter(|_| !has_id).inspect(|place| out.redirect(*place, Request::Anonymous));
            } else if self.infers {
                self.end_in_last_test(slot, out);
            }
        }
        for (index, origin) in std::mem::take(&mut self.counted) {
            let kind = match origin.sends() {
                true => CaveatKind::SendNeverCompleted,
                false => CaveatKind::ReceiveNeverCompleted,
            };
            self.raise(kind, index);
        }
        self.future.check()
    }
}

fn only(slot: u32) -> RequestSet {
    RequestSet { named: [slot].into(), anonymous: 0, quorum: Quorum::All }
}

fn test(requests: RequestSet, then_wait: Option<RequestSet>) -> Operation {
    Operation::Test { requests, then_wait: then_wait.map(Box::new) }
}
